//! However the driver behaves and however the run ends, nothing is left behind.

use super::{assert_nothing_left, eventually, processes};
use picocl_tests::{Machine, artifact, fault, json, real, run};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

#[test]
fn unruly_drivers_still_get_a_true_report() {
    let acts = [
        json!({ "flood": 64 }),
        json!("close_output"),
        json!({ "daemon": "600" }),
        json!({ "litter": "core" }),
        json!({ "eat": 512 }),
    ];
    for script in
        acts.map(|act| fault("clBuildProgram", act)).into_iter().chain([json!({ "growing": true })])
    {
        let machine = Machine::new();
        machine.fake("a", script.clone());
        let outcome = machine.check();
        assert_eq!(
            (outcome.status, outcome.statuses("liba")[0]),
            (0, "pass"),
            "{script}: {}",
            outcome.text
        );
        assert!(outcome.text.len() < 100_000, "{script}");
        assert_nothing_left(&machine, &script.to_string());
    }
}

#[test]
fn a_signal_takes_the_children_their_daemons_and_their_files_along() {
    let faults = [
        ("clCreateContext", json!({ "daemon": "600" })),
        ("clCreateContext", json!({ "litter": "x" })),
        ("clBuildProgram", json!("hang")),
    ];
    // A terminal signals the whole group, and a supervisor may signal just the one process.
    for (signal, group) in
        [("INT", "-"), ("TERM", ""), ("TERM", "-"), ("HUP", "-"), ("KILL", ""), ("KILL", "-")]
    {
        let machine = Machine::new();
        machine.fake(
            "a",
            json!({ "faults": faults.clone().map(|(at, act)| json!({ "at": at, "do": act })) }),
        );
        let mut diag = machine
            .command("sh")
            .args(["-c", "echo $$ >../pid; exec \"$0\""])
            .arg(artifact("diag"))
            .process_group(0)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        assert!(eventually(|| processes(&machine).iter().any(|line| line.starts_with("sleep"))));
        let pid = std::fs::read_to_string(machine.path("pid")).unwrap();
        let target = if group.is_empty() { pid } else { format!("-{}", diag.id()) };
        run(Command::new("sh").args(["-c", &format!("kill -s {signal} -- {target}")]));
        assert!(!diag.wait().unwrap().success());
        assert_nothing_left(&machine, &format!("{signal} {group}"));
    }
}

#[test]
fn a_child_whose_parent_is_already_gone_leaves_nothing() {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    let source = r#"#include <signal.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <unistd.h>
        __attribute__((constructor)) static void orphan(int count, char **words) {
            static char setting[32];
            if (count < 2) {
                sprintf(setting, "DIAG=%d", getpid());
                putenv(setting);
                return;
            }
            pid_t diag = atoi(getenv("DIAG"));
            usleep(200000);
            if (getppid() == diag) kill(diag, SIGKILL);
            while (getppid() == diag) usleep(1000);
        }"#;
    let preloaded = machine.compile("liborphan.so", source, &[]);
    let mut command = machine.command("env");
    command.arg(format!("LD_PRELOAD={}", preloaded.display())).arg(artifact("diag"));
    assert_eq!(command.status().unwrap().code(), Some(128 + 9));
    assert!(eventually(|| processes(&machine).is_empty()));
    assert_nothing_left(&machine, "a child with no parent");
}

#[test]
fn a_closed_output_keeps_the_status_and_a_full_one_is_a_failure() {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    for command in ["check", "info", "explain", "fix"] {
        let status = |output: Stdio| {
            machine
                .command(artifact("diag"))
                .arg(command)
                .stdout(output)
                .stderr(Stdio::null())
                .status()
                .unwrap()
                .code()
        };
        let closed = std::io::pipe().unwrap().1;
        assert_eq!(status(closed.into()), Some(0), "{command}");
        assert_eq!(
            status(std::fs::File::create("/dev/full").unwrap().into()),
            Some(2),
            "{command}"
        );
        assert_nothing_left(&machine, command);
    }
}

#[test]
#[ignore = "needs root, PoCL and ocl-icd"]
fn a_user_with_no_home_on_a_read_only_root_gets_a_report_as_root() {
    let mut machine = Machine::sandboxed();
    machine.fake("a", json!({}));
    machine.unset("HOME").unset("TMPDIR").unprivileged(true);
    for place in ["/", "/tmp", "/var", "/opt/staged", "/dev"] {
        machine.sandbox(["--remount-ro", place]);
    }
    machine.check().expect(0, &[]);
    machine.register("pocl", real::pocl());
    machine.check().expect(1, &["error cache-unusable"]);
}

#[test]
#[ignore = "needs root, PoCL and ocl-icd"]
fn a_cache_on_a_noexec_tmp_is_named_as_root() {
    let mut machine = Machine::sandboxed();
    machine.set("HOME", "/tmp").unset("TMPDIR").register("pocl", real::pocl());
    std::fs::copy(artifact("diag"), machine.path("diag")).unwrap();
    let script = "mount -t tmpfs -o noexec none /tmp && ../diag --format json";
    let outcome = picocl_tests::Outcome::new(machine.command("sh").args(["-c", script]));
    outcome.only(1, "error cache-unusable", "/tmp/.cache/pocl", &["noexec", "proven"]);
}
