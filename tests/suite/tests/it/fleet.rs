//! `diag diff`, `diag summary` and the playbook.

use picocl_tests::{Machine, Outcome, Value, artifact, fault, json, library, repository};
use std::process::Command;

/// A machine, and the report of its one healthy driver.
fn healthy() -> (Machine, Value) {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    let mut report = machine.check().json;
    (report["findings"], report["verdict"]) = (json!([]), json!("pass"));
    (machine, report)
}

fn diff(machine: &Machine, before: &Value, after: &Value) -> Outcome {
    // As PowerShell's `>` saves it.
    let text = format!("\u{feff}{before:#}").replace('\n', "\r\n");
    machine
        .write("work/a.json", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    machine.write("work/b.json", after.to_string());
    machine.diag(&["diff", "a.json", "b.json"])
}

#[test]
fn diff_tells_an_upgrade_from_a_regression() {
    let (machine, before) = healthy();
    let mut upgraded = before.clone();
    upgraded["devices"][0]["name"] = "New\u{1b}[2J".into();
    upgraded["devices"][0]["driver_version"] = "99.1".into();
    assert_eq!(
        diff(&machine, &before, &upgraded)
            .prints(&["99.1", r"New\u{1b}[2J", "No regression"])
            .status,
        0
    );

    machine.fake("a", fault("clCreateContext", json!({ "fail": -5 })));
    let broken = machine.check().json;
    assert_eq!(
        diff(&machine, &before, &broken)
            .prints(&["worse   working", "worse   finding context-failed"])
            .status,
        1
    );
    assert_eq!(diff(&machine, &broken, &before).status, 0);
}

#[test]
fn diff_compares_speed_beyond_the_noise() {
    let bench = |speed: f64, latency: f64| {
        let devices =
            json!([{ "name": "G", "results": { "fp32_gflops": speed, "launch_us": latency } }]);
        json!({ "schema": 1, "host": {}, "seconds": 1, "findings": [], "devices": devices })
    };
    let machine = Machine::new();
    let mut renamed = bench(10.0, 5.0);
    renamed["devices"][0]["name"] = "Software".into();
    assert_eq!(diff(&machine, &bench(100.0, 5.0), &renamed).status, 1);
    for (speed, latency, status) in
        [(95.0, 5.2, 0), (200.0, 2.0, 0), (70.0, 5.0, 1), (100.0, 9.0, 1)]
    {
        assert_eq!(
            diff(&machine, &bench(100.0, 5.0), &bench(speed, latency)).status,
            status,
            "{speed} {latency}"
        );
    }
}

#[test]
fn summary_shows_the_odd_ones_out_and_goes_on_past_bad_files() {
    let (machine, mut report) = healthy();
    (0..30).for_each(|host| {
        _ = machine.write(format!("work/all/node{host}.json"), report.to_string())
    });
    report["devices"][0]["driver_version"] = "0.9".into();
    machine.write("work/all/old.json", report.to_string());
    assert_eq!(
        machine.diag(&["summary", "all"]).prints(&["31 hosts: 31 pass", "and 20 more"]).status,
        0
    );

    machine.write("work/all/cut.json", &report.to_string()[..100]);
    machine.write("work/all/newer.json", r#"{"schema": 2}"#);
    let summary = machine.json(&["summary", "all"]);
    let odd: Vec<_> = summary.json["odd_ones_out"].as_object().unwrap().iter().collect();
    assert!(
        matches!(odd[..], [(how, hosts)] if how.contains("0.9") && hosts[0].as_str().unwrap().starts_with("old")),
        "{odd:?}"
    );
    assert_eq!(summary.prints(&["cut.json is damaged", "newer.json has schema 2"]).status, 1);
}

#[test]
fn summary_gives_each_host_its_own_library_and_fix() {
    let machine = Machine::new();
    for (host, entry, library) in [
        ("a", "x", "/opt/libone.so"),
        ("b", "x", "/opt/libone.so"),
        ("c", "y", "/opt/libone.so"),
        ("d", "x", "/opt/libtwo.so"),
    ] {
        let broken = Machine::new();
        broken.fake("good", json!({}));
        broken.register(entry, library);
        machine.write(format!("work/all/{host}.json"), broken.check().text);
    }
    let summary = machine.json(&["summary", "all"]).json;
    let causes = summary["fixes"]["error[library-missing]"]["causes"].as_array().unwrap();
    let outline = |cause: &Value| {
        let hosts = cause["hosts"].as_array().unwrap().iter();
        let hosts: String = hosts.map(|host| &host.as_str().unwrap()[..1]).collect();
        json!([hosts, cause["library"], cause["commands"][0]])
    };
    let expected = json!([
        ["ab", "/opt/libone.so", "rm /etc/OpenCL/vendors/x.icd"],
        ["c", "/opt/libone.so", "rm /etc/OpenCL/vendors/y.icd"],
        ["d", "/opt/libtwo.so", "rm /etc/OpenCL/vendors/x.icd"],
    ]);
    assert_eq!(Value::from_iter(causes.iter().map(outline)), expected);
    machine.diag(&["summary", "all"]).prints(&["library: /opt/libtwo.so", "vendors/y.icd"]);
}

#[test]
fn summary_keeps_a_bounded_number_of_fixes_and_loses_no_host() {
    let (machine, mut report) = healthy();
    for host in 0..120 {
        report["findings"] = json!([{
            "code": "x", "severity": "error", "subject": format!("process {host}"), "message": "",
            "evidence": [], "fix": "Clear\u{1b}[2J",
        }]);
        machine.write(format!("work/all/node{host}.json"), report.to_string());
    }
    let fixes = &machine.json(&["summary", "all"]).json["fixes"]["error[x]"];
    assert_eq!(
        ["causes", "other_hosts"].map(|key| fixes[key].as_array().unwrap().len()),
        [100, 20]
    );
    machine.diag(&["summary", "all"]).prints(&[r"fix: Clear\u{1b}[2J", "and 105 more"]);
}

#[test]
fn a_stored_report_of_schema_1_opens() {
    let stored = repository().join("tests/suite/stored/report-1.json");
    Machine::new()
        .diag(&["summary", stored.to_str().unwrap()])
        .prints(&["1 host: 0 pass, 0 warn, 1 fail", "error[library-missing]"]);
}

/// The machine that runs Ansible, and its command to run the playbook on these hosts.
fn playbook(hosts: &[(&str, Machine)]) -> (Machine, Command) {
    let inventory: Value = hosts.iter().map(|(name, machine)| {
        let environment = json!({ "OCL_ICD_VENDORS": machine.path("vendors/"), "PICOCL_LIBRARY": library("picocl_test_loader") });
        (*name, json!({ "ansible_connection": "local", "ansible_python_interpreter": "/usr/bin/python3", "diag_environment": environment }))
    }).collect();
    let mut control = Machine::new();
    control
        .unset("PICOCL_LIBRARY")
        .set("LC_ALL", "C.UTF-8")
        .write("work/hosts.json", json!({ "all": { "hosts": inventory } }).to_string());
    let variables = json!({ "diag": artifact("diag"), "reports": control.path("reports") });
    let mut ansible = control.command("ansible-playbook");
    ansible
        .args(["-i", "hosts.json", "-e", &variables.to_string()])
        .arg(repository().join("deploy/check.yml"));
    (control, ansible)
}

#[test]
#[ignore = "needs Ansible"]
fn the_playbook_changes_nothing_and_checks_a_baseline_in_check_mode() {
    let hosts = [("node", Machine::new())];
    let host = &hosts[0].1;
    host.install_fake("lib/liba.so", json!({}));
    host.register("a", host.path("lib/liba.so"));
    let (control, mut ansible) = playbook(&hosts);
    assert_eq!(Outcome::new(&mut ansible).prints(&["1 host: ", "0 fail", "changed=0"]).status, 0);

    let kept = std::fs::read(control.path("reports/node.json")).unwrap();
    let inside = Outcome::new(ansible.args(["-e", "diag_baseline=../reports/node.json"]));
    assert_ne!(inside.prints(&["each run replaces the reports"]).status, 0);
    assert_eq!(std::fs::read(control.path("reports/node.json")).unwrap(), kept);

    let mut better: Value = serde_json::from_slice(&kept).unwrap();
    better["devices"][0]["extensions"] = json!(["cl_khr_fp64"]);
    control.write("work/good.json", better.to_string());
    let dry = Outcome::new(ansible.args(["--check", "-e", "diag_baseline=good.json"]));
    assert_ne!(dry.prints(&["error[baseline-unmet]", "changed=0"]).status, 0);
}

#[test]
#[ignore = "needs Ansible"]
fn the_playbook_names_both_broken_hosts() {
    let hosts = ["healthy", "crashing", "stale"].map(|name| (name, Machine::new()));
    // Ansible reaches every host from one sandbox, so each names its driver by its outside path.
    for ((_, host), script) in hosts.iter().zip([json!({}), fault("clCreateContext", "crash")]) {
        host.install_fake("lib/liba.so", script);
        host.register("a", host.path("lib/liba.so"));
    }
    hosts[2].1.register("a", "/opt/gone/libgone.so");
    let (control, mut ansible) = playbook(&hosts);
    let outcome = Outcome::new(&mut ansible);
    assert_ne!(
        outcome.prints(&["3 hosts", "error[driver-crash]", "error[library-missing]"]).status,
        0
    );
    let limited = Outcome::new(ansible.args(["--limit", "stale"]));
    assert_ne!(limited.prints(&["Odd ones out", "stale.json"]).status, 0);
    let findings = control.json(&["summary", "../reports"]).json["findings"].clone();
    for (code, host) in [("error[driver-crash]", "crashing"), ("error[library-missing]", "stale")] {
        assert!(
            matches!(&findings[code].as_array().unwrap()[..], [only] if only.as_str().unwrap().starts_with(host)),
            "{findings}"
        );
    }
}

#[test]
fn summary_passes_over_no_report_that_it_cannot_read() {
    let (machine, report) = healthy();
    machine.write("work/all/good.json", report.to_string());
    machine.link("work/all/gone.json", "unmounted/gone.json");
    machine.link("work/all/loop.json", "loop.json");
    picocl_tests::run(machine.command("mkfifo").arg("all/pipe.json"));
    let summary = machine.diag(&["summary", "all"]);
    summary.prints(&[
        "1 pass",
        "link to unmounted/gone.json",
        "loop.json",
        "pipe.json is not a file",
    ]);
    assert_eq!(summary.status, 1);
}
