//! `--baseline`, and the comparison of devices that it shares with `diag diff`.

use opencl_sys::*;
use picocl_tests::{Machine, Outcome, Value, answers, fault, json, real, repository};

/// The script of a GPU with this OpenCL version, this many GiB and these extensions.
fn card(version: &str, gib: u64, extensions: &str) -> Value {
    answers(&[
        (CL_DEVICE_VERSION, json!({ "text": format!("OpenCL {version} x") })),
        (CL_DEVICE_GLOBAL_MEM_SIZE, json!({ "u64": gib << 30 })),
        (CL_DEVICE_EXTENSIONS, json!({ "text": extensions })),
    ])
}

/// A machine with one GPU, whose report is in `good.json`.
fn known_good() -> Machine {
    let machine = Machine::new();
    machine.fake("a", card("1.2", 8, "cl_khr_fp64"));
    assert_eq!(machine.diag(&["--format", "json", "-o", "good.json"]).status, 0);
    machine
}

/// A working GPU as a report lists it.
fn gpu(platform: &str, name: &str, gib: u64, extensions: &[&str]) -> Value {
    json!({
        "name": name, "driver": format!("/lib/{platform}.so"), "platform": platform, "type": "gpu",
        "status": "pass", "visible": true, "vendor": "Acme", "version": "OpenCL 3.0",
        "driver_version": "1.0", "memory_bytes": gib << 30, "extensions": extensions,
    })
}

fn with(device: &Value, field: &str, value: impl Into<Value>) -> Value {
    let mut device = device.clone();
    device[field] = value.into();
    device
}

fn report(devices: &[&Value]) -> Value {
    json!({ "schema": 1, "verdict": "pass", "findings": [], "devices": devices })
}

fn diff(before: &[&Value], after: &[&Value]) -> Outcome {
    let machine = Machine::new();
    machine.write("work/a.json", report(before).to_string());
    machine.write("work/b.json", report(after).to_string());
    machine.diag(&["diff", "a.json", "b.json"])
}

/// Asserts every line of a diff before its verdict, and the status that goes with them.
#[track_caller]
fn assert_changes(before: &[&Value], after: &[&Value], expected: &[&str]) {
    let outcome = diff(before, after);
    let mut lines: Vec<_> = outcome.text.lines().collect();
    lines.pop();
    assert_eq!(lines, expected, "{}", outcome.log);
    assert_eq!(outcome.status, i32::from(expected.iter().any(|line| line.starts_with("worse"))));
}

#[test]
fn losses_are_regressions_and_gains_and_drifts_are_not() {
    let good = gpu("P", "G", 16, &["cl_khr_fp64"]);
    let lesser = with(&gpu("P", "G", 12, &[]), "version", "OpenCL 1.2");
    let losses = [
        "worse   OpenCL version on G: 3.0 -> 1.2",
        "worse   memory on G: 16 GiB -> 12 GiB",
        "worse   cl_khr_fp64 on G: listed -> none",
    ];
    assert_changes(&[&good], &[&lesser], &losses);
    assert_eq!(diff(&[&lesser], &[&good]).prints(&["No regression: 3 changes"]).status, 0);
    let upgraded = with(&lesser, "driver_version", "2.0");
    assert_changes(
        &[&good],
        &[&upgraded],
        &[&["changed driver P: 1.0 -> 2.0"], &losses[..]].concat(),
    );

    assert_changes(&[&good], &[&with(&good, "memory_bytes", 14u64 << 30)], &[]);
    let cpu = |gib| with(&gpu("P", "C", gib, &[]), "type", "cpu");
    assert_changes(&[&cpu(16)], &[&cpu(11)], &[]);
    assert_changes(&[&cpu(16)], &[&cpu(8)], &["worse   memory on C: 16 GiB -> 8 GiB"]);
}

#[test]
fn an_extension_is_missed_even_if_a_newer_one_does_its_job() {
    let [old, new] = ["cl_amd_fp64", "cl_khr_fp64"].map(|name| gpu("P", "G", 8, &[name]));
    assert_eq!(diff(&[&old], &[&new]).prints(&["worse   cl_amd_fp64 on G"]).status, 1);
}

#[test]
fn like_devices_are_paired_whatever_their_order() {
    let (big, small) = (gpu("P", "G", 80, &["cl_khr_fp64"]), gpu("P", "G", 40, &["cl_khr_fp64"]));
    let other = gpu("P", "H", 8, &[]);
    assert_changes(&[&big, &small, &other], &[&other, &small, &big], &[]);
    let one_lost = ["worse   working gpu devices like G: 3 -> 2"];
    assert_changes(&[&big, &small, &big], &[&small, &big], &one_lost);
    assert_changes(&[&big; 3], &[&big, &with(&big, "visible", false), &big], &one_lost);
    let plain = gpu("P", "G", 80, &[]);
    let two_lesser = ["worse   cl_khr_fp64 on G (2 devices): listed -> none"];
    assert_changes(&[&big; 3], &[&plain, &big, &plain], &two_lesser);

    // Only X can stand for B, so A has to make do with Y.
    let before = [&gpu("P", "A", 8, &[]), &gpu("P", "B", 8, &["cl_khr_fp16"])];
    let after = [&gpu("P", "X", 8, &["cl_khr_fp16"]), &gpu("P", "Y", 8, &[])];
    assert_changes(&before, &after, &["changed device: A -> Y", "changed device: B -> X"]);
    let stranger = with(&gpu("P", "I", 8, &[]), "vendor", "Other");
    assert_eq!(diff(&[&other], &[&stranger]).status, 1);
}

#[test]
fn a_device_that_two_drivers_offer_is_one_device() {
    let (first, second) = (gpu("P", "G", 8, &["cl_khr_fp64"]), gpu("Q", "G", 8, &[]));
    assert_changes(&[&first, &second], &[&second, &first], &[]);
    assert_eq!(diff(&[&first, &second], &[&first]).prints(&["Q 1.0 -> P 1.0"]).status, 0);
    diff(&[&first, &second], &[&second]).prints(&["worse   cl_khr_fp64"]);
    diff(&[&second, &second], &[&first, &second])
        .prints(&["worse   working gpu devices like G: 2 -> 1"]);
    let copy = with(&first, "driver", "/opt/copy.so");
    assert_changes(&[&first, &copy], &[&first], &[]);
    diff(&[&first, &first], &[&first, &copy])
        .prints(&["worse   working gpu devices like G: 2 -> 1"]);
}

#[test]
#[ignore = "needs PoCL 3 and PoCL 7"]
fn a_real_upgrade_is_one_line_and_one_for_the_extension_that_it_drops() {
    let machine = Machine::sandboxed();
    machine.register("pocl", real::pocl());
    let mut old = machine.check().json;
    // The time of one launch on a busy machine may differ by any factor.
    old["devices"][0]["kernel_ns"] = Value::Null;
    machine.write("work/old.json", old.to_string());
    machine.register("pocl", real::pocl7());
    let new = machine.json(&["--baseline", "old.json"]);
    new.names("baseline-unmet", "", &["lacks cl_khr_spir"]);
    machine.write("work/new.json", machine.check().text);
    let upgrade = machine.diag(&["diff", "old.json", "new.json"]);
    upgrade.prints(&["Language: 3.1+debian -> 7.1 (", "worse   cl_khr_spir on"]);
    assert_eq!(upgrade.text.matches("changed ").count(), 1, "{}", upgrade.text);
    machine.json(&["diff", "old.json", "new.json"]).prints(&["pocl7/lib", "cl_khr_subgroups"]);
    assert_eq!(machine.diag(&["diff", "new.json", "old.json"]).status, 1);
}

#[test]
fn a_lesser_machine_fails_and_a_better_one_passes() {
    let machine = known_good();
    let check = || machine.json(&["--baseline", "good.json"]);
    check().expect(0, &[]);
    machine.fake("a", card("2.0", 16, "cl_khr_fp16 cl_khr_fp64"));
    check().expect(0, &[]);
    machine.fake("a", card("1.1", 2, "cl_khr_fp16"));
    let missing = ["OpenCL 1.1, and the baseline 1.2", "2 GiB of memory", "lacks cl_khr_fp64"];
    check().only(1, "error baseline-unmet", "--baseline", &missing);

    machine.diag(&["--save", "saved.json"]);
    for format in ["text", "json", "junit", "prometheus", "markdown"] {
        let options = ["check", "--replay", "saved.json", "--baseline", "good.json"];
        let outcome = machine.diag(&[&options[..], &["--format", format]].concat());
        assert_eq!(outcome.prints(&["baseline-unmet"]).status, 1, "{format}");
    }

    machine.fake("a", fault("clCreateContext", json!({ "fail": -5 })));
    let allowed =
        machine.json(&["--baseline", "good.json", "--allow", "context-failed,no-devices"]);
    allowed.only(1, "error baseline-unmet", "--baseline", &["0 here, 1 in the baseline"]);
}

#[test]
fn an_anonymous_report_tells_nothing_private_of_the_baseline() {
    let mut machine = known_good();
    machine.sandbox(["--unshare-uts", "--hostname", "zanzibar7"]);
    let private = report(&[&gpu("P", "remote on zanzibar7", 8, &[])]);
    machine.write("work/quillon/good.json", private.to_string());
    let outcome = machine.json(&["--baseline", "quillon/good.json", "--anonymous"]);
    outcome.only(1, "error baseline-unmet", "--baseline", &["remote on"]);
    assert!(
        !outcome.text.contains("zanzibar") && !outcome.text.contains("quillon"),
        "{}",
        outcome.text
    );
}

#[test]
fn a_stored_report_is_a_baseline_however_it_was_saved() {
    let machine = known_good();
    let stored =
        std::fs::read_to_string(repository().join("tests/suite/stored/report-1.json")).unwrap();
    let marked = format!("\u{feff}{}", stored.replace('\n', "\r\n"));
    let utf16: Vec<_> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [stored.into_bytes(), marked.into_bytes(), utf16] {
        machine.write("work/stored.json", bytes);
        let outcome = machine.json(&["--baseline", "stored.json"]);
        outcome.only(
            1,
            "error baseline-unmet",
            "--baseline",
            &["cpu devices like pthread-skylake"],
        );
    }
}

#[test]
fn an_unfit_baseline_is_refused_before_any_driver_runs() {
    let machine = known_good();
    let good = std::fs::read(machine.path("work/good.json")).unwrap();
    machine.diag(&["--save", "saved.json"]);
    machine.fake("a", json!({ "trace": true }));
    let bench = json!({ "schema": 1, "host": {}, "seconds": 1, "findings": [], "devices": [] });
    let device = gpu("P", "G", 8, &[]);
    machine.write("work/bench.json", bench.to_string());
    machine.write("work/dead.json", report(&[&with(&device, "status", "fail")]).to_string());
    machine.write("work/vast.json", report(&[&device; 1025]).to_string());
    machine.write("work/cut.json", &good[..100]);
    machine.link("work/alias.json", "good.json");
    for (options, reason) in [
        (&["bench.json"][..], "from diag bench"),
        (&["saved.json"], "is evidence, not a report"),
        (&["dead.json"], "no working device"),
        (&["vast.json"], "at most 1024"),
        (&["cut.json"], "is damaged"),
        (&["absent.json"], "cannot read absent.json"),
        (&["good.json", "--output", "alias.json"], "would destroy good.json"),
        (&["good.json", "--replay", "saved.json", "--save", "good.json"], "would destroy"),
        (&["good.json", "--root", "/"], "cannot be used with"),
    ] {
        let outcome = machine.diag(&[&["--baseline"], options].concat());
        assert!(outcome.status == 2 && outcome.log.contains(reason), "{reason}: {}", outcome.log);
    }
    assert_eq!(std::fs::read(machine.path("work/good.json")).unwrap(), good);
    assert!(!machine.path("lib/liba.so.calls").exists());
    machine.check();
    assert!(machine.path("lib/liba.so.calls").exists());
}

#[test]
fn an_environments_devices_count_too() {
    let in_conda = |device: Value| {
        let environment = json!({ "kind": "conda", "prefix": "/env", "devices": [device] });
        with(&report(&[]), "environments", json!([environment])).to_string()
    };
    let machine = known_good();
    let device = machine.check().json["devices"][0].clone();
    machine.write("work/same.json", in_conda(device.clone()));
    machine.write("work/more.json", in_conda(with(&device, "memory_bytes", 16u64 << 30)));
    let outcome = machine.diag(&["diff", "more.json", "same.json"]);
    assert_eq!(outcome.prints(&["memory on Fake device in /env: 16 GiB -> 8 GiB"]).status, 1);
    machine.json(&["--baseline", "same.json"]).expect(0, &[]);
    machine.json(&["--baseline", "more.json"]).expect(1, &["error baseline-unmet"]);
}
