//! Each fault at each OpenCL function that each command calls.

use super::assert_nothing_left;
use picocl_tests::{Machine, Outcome, Value, fault, json};
use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

const KERNEL: &str = "kernel void multiply(global float *a, global float *b, global float *c) {}";

/// Calls whose failure costs only a detail, or is itself an answer.
const DISPENSABLE: [&str; 5] = [
    "clGetEventProfilingInfo",
    "clGetPlatformInfo",
    "clGetExtensionFunctionAddress",
    "dlopen",
    "exit",
];

fn run(command: &[&str], script: Value, timeout: &str) -> (Machine, Outcome) {
    let machine = Machine::new();
    machine.write("kernel.cl", KERNEL);
    machine.fake("a", script);
    let outcome = machine.json(&[command, &["--timeout", timeout]].concat());
    (machine, outcome)
}

/// What is wrong with how `diag` took one fault.
fn objection(command: &[&str], call: &str, act: &Value) -> Option<String> {
    let case = format!("{command:?} with {act} at {call}");
    let (machine, outcome) =
        run(command, fault(call, act.clone()), if act == "hang" { "1" } else { "30" });
    assert_nothing_left(&machine, &case);
    let breakdown = match act.as_str() {
        Some("hang") => Some("driver-hang"),
        Some("crash") => Some("driver-crash"),
        // A process that is already exiting with status 0 loses nothing by it.
        _ => act.get("exit").filter(|_| call != "exit").map(|_| "driver-crash"),
    };
    let has = |code: &str| outcome.list("findings").iter().any(|finding| finding["code"] == code);
    let must_fail = breakdown.is_some()
        || (command[0] == "check" && act.get("fail").is_some() && !DISPENSABLE.contains(&call));
    let problem = match () {
        () if outcome.json["schema"] != 1 || outcome.status > 1 => "gave no report",
        () if outcome.elapsed > Duration::from_secs(30) => "took too long",
        () if must_fail && outcome.status != 1 => "passed",
        () if outcome.status == 0
            && outcome.list("findings").iter().any(|finding| finding["severity"] == "error") =>
        {
            "exited 0 with an error"
        }
        () if breakdown.is_some_and(|code| !has(code)) => "named another cause",
        () if breakdown.is_none() && has("driver-hang") => "hung",
        () => return None,
    };
    Some(format!("{case} {problem}: {} {}", outcome.json["findings"], outcome.log))
}

fn sweep(command: &[&str]) {
    let (machine, _) = run(command, json!({ "trace": true }), "30");
    let trace = std::fs::read_to_string(machine.path("lib/liba.so.calls")).unwrap();
    let calls: BTreeSet<_> = trace.lines().filter_map(|line| line.split(' ').nth(1)).collect();
    assert!(calls.len() >= 5, "{calls:?}");
    let acts = [
        json!({ "fail": -5 }),
        json!("crash"),
        json!("hang"),
        json!({ "exit": 0 }),
        json!("null"),
        json!({ "size": 1u64 << 40 }),
    ];
    let cases = Mutex::new(calls.iter().flat_map(|call| acts.iter().map(move |act| (call, act))));
    let next = || cases.lock().unwrap().next();
    let objections: Vec<_> = std::thread::scope(|scope| {
        let work = || {
            std::iter::from_fn(next)
                .filter_map(|(call, act)| objection(command, call, act))
                .collect::<Vec<_>>()
        };
        [(); 4]
            .map(|()| scope.spawn(work))
            .into_iter()
            .flat_map(|worker| worker.join().unwrap())
            .collect()
    });
    println!("{command:?}: {} cases", calls.len() * acts.len());
    assert!(objections.is_empty(), "{}", objections.join("\n"));
}

#[test]
fn check() {
    sweep(&["check"]);
}

#[test]
fn thorough() {
    sweep(&["check", "--thorough"]);
}

#[test]
fn info() {
    sweep(&["info"]);
}

#[test]
fn build() {
    sweep(&["build", "../kernel.cl", "--output", "../kernel.bin"]);
}

#[test]
fn bench() {
    sweep(&["bench"]);
}
