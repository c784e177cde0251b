//! Slow drivers are cut off, and neither many devices nor a pause counts as slow.

use super::{assert_nothing_left, eventually};
use picocl_tests::{Machine, Outcome, Value, artifact, fault, json};
use std::time::Duration;

/// A driver whose every query of a device takes this many milliseconds.
fn slow(devices: usize, millis: u64) -> Value {
    let mut script = fault("clGetDeviceInfo", json!({ "sleep": millis }));
    script["devices"] = json!(devices);
    script
}

#[test]
fn a_driver_that_is_slow_in_every_call_is_named_and_the_others_are_checked() {
    let machine = Machine::new();
    machine.fake("good", json!({}));
    machine.fake("slow", slow(8, 400));
    let outcome = machine.json(&["--timeout", "1"]);
    outcome.only(1, "error driver-hang", "libslow.so", &["slowly", "clGetDeviceInfo"]);
    assert_eq!(outcome.statuses("libgood"), ["pass"]);
    assert!(outcome.elapsed < Duration::from_secs(20), "{:?}", outcome.elapsed);

    let outcome = machine.json(&["info", "--timeout", "1"]);
    outcome.prints(&["Fake good"]).names("driver-hang", "libslow.so", &["slowly"]);
    assert_nothing_left(&machine, "a slow driver");
}

#[test]
fn many_sound_devices_may_take_many_timeouts_until_the_limit_for_the_command() {
    let with_devices = |count: usize| {
        let machine = Machine::new();
        let mut script = fault("clBuildProgram", json!({ "sleep": 250 }));
        script["devices"] = json!(count);
        machine.fake("a", script);
        machine.json(&["--timeout", "1"])
    };
    assert_eq!(with_devices(32).expect(0, &[]).statuses("liba"), ["pass"; 32]);

    let outcome = with_devices(120);
    outcome.only(0, "warning check-incomplete", "OpenCL", &["20 s", "liba.so"]);
    let mut statuses = outcome.statuses("liba");
    statuses.dedup();
    assert_eq!(statuses, ["pass", "skipped"]);
}

#[test]
fn no_repair_rests_on_a_rehearsal_that_was_cut_short() {
    let machine = Machine::new();
    machine.fake("good", json!({}));
    machine.fake("slow", slow(8, 400));
    let stale = machine.register("stale", "/usr/lib/libgone.so");
    let outcome =
        machine.diag(&["fix", "--apply", "--state-dir", "/opt/staged/state", "--timeout", "0.8"]);
    assert!(outcome.log.contains("raise --timeout"), "{}{}", outcome.text, outcome.log);
    assert_eq!((outcome.status, stale.exists()), (2, true));
}

#[test]
fn stopping_and_resuming_is_no_hang() {
    let mut machine = Machine::new();
    machine.sandbox(["--unshare-pid", "--proc", "/proc"]);
    // The driver stops `diag`, its warden and its own process in the middle of a call.
    let freeze = r#"warden=$(awk '/^PPid/ { print $2 }' /proc/$PPID/status)
        all="$PPID $warden $(awk '/^PPid/ { print $2 }' /proc/$warden/status)"
        kill -STOP $all; sleep 3; kill -CONT $all; sleep 0.2"#;
    let mut script = fault("clBuildProgram", json!({ "shell": freeze }));
    script["faults"][0]["nth"] = json!(1);
    machine.fake("a", script);
    let outcome = machine.json(&["--timeout", "2"]);
    assert!(outcome.expect(0, &[]).elapsed > Duration::from_secs(3));
}

#[test]
fn a_child_that_hangs_before_it_starts_is_cut_off_too() {
    let mut machine = Machine::new();
    machine.fake("a", json!({}));
    let source = "#include <unistd.h>
        __attribute__((constructor)) static void hang(int count, char **words) {
            while (count > 1 && words[1][0] == '_') pause();
        }";
    let preloaded = machine.compile("libhang.so", source, &[]);
    machine.set("LD_PRELOAD", preloaded).write("work/k.cl", "// padding\n".repeat(100_000));
    for arguments in [&["check"][..], &["build", "k.cl"]] {
        let mut command = machine.command("timeout");
        command.arg("40").arg(artifact("diag")).args(arguments);
        let outcome = Outcome::new(command.args(["--format", "json", "--timeout", "0.1"]));
        outcome.names("check-incomplete", "OpenCL", &["2 s"]);
        assert_eq!((outcome.status, outcome.list("findings").len()), (1, 1), "{}", outcome.text);
        assert!(eventually(|| super::processes(&machine).is_empty()));
    }
}
