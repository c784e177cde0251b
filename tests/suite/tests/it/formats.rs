//! Each format, read by the tools that it is for.

use opencl_sys::CL_DEVICE_NAME;
use picocl_tests::{Machine, answers, json, real, repository, run};
use std::process::Command;

const NAME: &str = "a\"b'\\ <x>&]]>\n```\u{1b}[2J 显卡";
const SHOWN: &str = r#"a"b'\ <x>&]]>\n```\u{1b}[2J 显卡"#;

fn hostile() -> Machine {
    let machine = Machine::new();
    let mut script = answers(&[(CL_DEVICE_NAME, json!({ "text": NAME }))]);
    script["devices"] = 2.into();
    machine.fake("a", script);
    machine.register("<&\"stale", "/home/alice/lib/libgone.so");
    machine
}

fn saved(machine: &Machine, options: &[&str]) -> std::path::PathBuf {
    assert_eq!(machine.diag(&[options, &["--output", "report"]].concat()).text, "");
    machine.path("work/report")
}

fn python(script: &str) -> Command {
    let mut python = Command::new("/usr/bin/python3");
    python.env("PYTHONUTF8", "1").args(["-c", script]);
    python
}

#[test]
#[ignore = "needs promtool"]
fn promtool_accepts_the_metrics() {
    let machine = hostile();
    let file = saved(&machine, &["--format", "prometheus"]);
    let mut promtool = Command::new(real::tool("prometheus/usr/bin/promtool"));
    run(promtool.args(["check", "metrics"]).stdin(std::fs::File::open(&file).unwrap()));
    let metrics = std::fs::read_to_string(file).unwrap();
    assert!(
        metrics.contains("\npicocl_check_ok 0\n") && metrics.contains(&json!(SHOWN).to_string()),
        "{metrics}"
    );
}

#[test]
#[ignore = "needs junitparser"]
fn a_junit_parser_gets_the_names_back() {
    let script = "import sys, junitparser
suite, = junitparser.JUnitXml.fromfile(sys.argv[1])
for case in suite: print(case.name, [type(result).__name__ for result in case.result])";
    let machine = hostile();
    let cases = run(python(script).arg(saved(&machine, &["--format", "junit"])));
    assert_eq!(
        cases.lines().filter(|case| case.starts_with(SHOWN) && case.ends_with("[]")).count(),
        2,
        "{cases}"
    );
    assert!(cases.contains("libgone.so ['Failure']"), "{cases}");
}

#[test]
#[ignore = "needs jsonschema and PoCL"]
fn the_schema_describes_every_field_of_real_reports() {
    let script = "import sys, json, jsonschema
close = lambda node: node | {'additionalProperties': False} if 'properties' in node else node
jsonschema.validate(json.load(open(sys.argv[2])), json.load(open(sys.argv[1]), object_hook=close))";
    for (machine, option) in [
        (hostile(), "check"),
        (Machine::new(), "check"),
        (crate::embedding::on_pocl(), "--thorough"),
    ] {
        let report = saved(&machine, &[option, "--format", "json"]);
        run(python(script).arg(repository().join("docs/report.schema.json")).arg(report));
    }
}

#[test]
fn markdown_names_no_private_directory_and_holds_no_markup() {
    let machine = hostile();
    machine.register("b", "/scratch/bob/lib/libb.so");
    machine.register("c", "/home/CORP/carol/libc.so");
    machine.register("d", "/data/Dave van Dyk (old)/libd.so");
    machine.register("e", "/home/erin");
    let outcome = machine.diag(&["--format", "markdown"]);
    outcome.prints(&["\n````text\n", SHOWN, "/home/dir", "/scratch/dir", "/lib/libb.so"]);
    outcome.prints(&["rm /etc/OpenCL/vendors/b.icd", "/libd.so"]);
    for private in ["alice", "bob", "CORP", "carol", "Dave", "Dyk", "(old)", "erin", "staged"] {
        assert!(!outcome.text.contains(private), "{private} is in {}", outcome.text);
    }
    assert!(outcome.text.ends_with("\n````\n"));
    assert_eq!(machine.diag(&["info", "--format", "markdown"]).status, 2);
}

#[test]
fn markdown_takes_an_account_and_a_host_out_of_messages_and_not_out_of_device_names() {
    let mut machine = Machine::new();
    machine.write("passwd", "nvidia:x:4321:4321::/home/nvidia:/bin/sh\n");
    machine.mount("passwd", "/etc/passwd");
    machine.sandbox(["--unshare-user", "--uid", "4321", "--unshare-uts", "--hostname", "lab-7"]);
    let mut script = answers(&[(CL_DEVICE_NAME, json!({ "text": "NVIDIA Orin" }))]);
    let said = "no seat for user nvidia on lab-7: see /home/nvidia/seat.log\n";
    script["faults"] = json!([
        { "at": "clCreateContext", "do": { "print": said } },
        { "at": "clBuildProgram", "do": "crash" },
    ]);
    machine.fake("nvidia", script);
    machine.diag(&["--format", "markdown"]).prints(&[
        "Device NVIDIA Orin",
        "/etc/OpenCL/vendors/nvidia.icd",
        "no seat for user user1 on host1: see /home/dir",
        "/seat.log",
    ]);
}
