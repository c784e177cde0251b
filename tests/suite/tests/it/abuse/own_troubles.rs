//! What goes wrong for `diag` itself is survived or owned, and never laid on a driver.

use super::assert_nothing_left;
use picocl_tests::{Machine, Outcome, artifact, check_denying, fault, json, library};

/// Preloads a library with this C source into `diag` and its children.
fn preload(machine: &mut Machine, source: &str) {
    let preloaded = machine.compile("libpreloaded.so", source, &[]);
    machine.set("LD_PRELOAD", preloaded);
}

/// Checks a healthy machine under a filter that denies these system calls.
fn check_without(calls: &[&str]) -> Outcome {
    let mut machine = Machine::new();
    machine.fake("a", fault("clBuildProgram", json!({ "litter": "mark" })));
    let outcome = check_denying(&mut machine, calls);
    assert_nothing_left(&machine, &format!("a filter on {calls:?}"));
    outcome
}

/// Asserts that `diag` gave no report, and said that it needs this itself.
#[track_caller]
fn assert_gave_up(outcome: &Outcome, needed: &str) {
    assert_eq!((outcome.status, outcome.text.as_str()), (2, ""), "{needed}: {}", outcome.log);
    assert!(outcome.log.contains(needed), "{needed}: {}", outcome.log);
}

#[test]
fn a_filter_on_a_call_that_diag_can_do_without_changes_nothing() {
    let calls = "clone3 execveat fcntl ioctl ppoll prctl prlimit64 recvfrom rt_sigaction sendto \
        setpgid setsid shutdown getpid getppid geteuid getegid uname";
    let of_this_processor = cfg!(target_arch = "x86_64").then_some("poll");
    for call in calls.split(' ').chain(of_this_processor) {
        assert_eq!(check_without(&[call]).expect(0, &[]).statuses("liba"), ["pass"], "{call}");
    }
}

#[test]
fn a_filter_on_a_call_that_only_diag_needs_is_no_finding() {
    for call in ["clone", "socketpair", "pipe2", "chdir", "wait4", "write"] {
        assert_gave_up(&check_without(&[call]), &format!("system call {call} (EPERM)"));
    }
}

#[test]
fn a_filter_that_stops_programs_too_is_a_finding() {
    for calls in [&["lseek"][..], &["getdents64"], &["clone", "clone3"]] {
        check_without(calls).only(1, "error sandbox-denied", calls[0], &["EPERM", "container"]);
    }
}

/// Checks the machine under a limit on open files, given as `soft:hard`.
fn check_with_files(machine: &Machine, limit: &str) -> Outcome {
    let mut command = machine.command("prlimit");
    command.arg(format!("--nofile={limit}")).arg(artifact("diag"));
    Outcome::new(command.args(["--format", "json"]))
}

#[test]
fn a_driver_gets_just_the_descriptors_that_a_program_would() {
    for limit in ["5:100", "8:8", "20:20", "200:1000"] {
        let machine = Machine::new();
        let source = r#"#include <fcntl.h>
            #include <stdio.h>
            #include <stdlib.h>
            __attribute__((constructor)) static void count(void) {
                int spare = 0;
                while (open("/", O_RDONLY) >= 0) spare++;
                fprintf(stderr, ": %d to spare", spare);
                exit(1);
            }"#;
        let driver = machine.compile("libgreedy.so", source, &[]);
        machine.register("greedy", &driver);
        let mut program = machine.command("prlimit");
        program.args([&format!("--nofile={limit}"), "env"]);
        let spare =
            Outcome::new(program.arg(format!("LD_PRELOAD={}", driver.display())).arg("true"));
        assert!(spare.log.ends_with("to spare"), "{}", spare.log);
        check_with_files(&machine, limit).prints(&[&spare.log]);
    }
}

#[test]
fn too_few_descriptors_for_diag_are_no_finding() {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    for limit in ["4:4", "5:5", "7:7"] {
        assert_gave_up(&check_with_files(&machine, limit), "ulimit -n");
    }
}

#[test]
#[ignore = "needs root"]
fn three_processes_are_enough_and_fewer_are_a_finding_as_root() {
    let mut machine = Machine::new();
    for name in ["a", "b", "c"] {
        machine.fake(name, json!({}));
    }
    machine.write("loader.so", std::fs::read(library("picocl_test_loader")).unwrap());
    machine.write("diag", std::fs::read(artifact("diag")).unwrap());
    machine.chmod("diag", 0o755);
    machine.set("PICOCL_LIBRARY", machine.installed("loader.so"));
    // The limit counts all of an account's processes, so the account is this test's alone.
    let account = format!("--reuid={}", 1_000_000 + std::process::id());
    for limit in [3, 2, 1] {
        let mut command = machine.command("setpriv");
        command.args([&account, "prlimit", &format!("--nproc={limit}"), "../diag"]);
        let outcome = Outcome::new(command.args(["--format", "json"]));
        if limit == 3 {
            assert_eq!(outcome.expect(0, &[]).statuses("lib"), ["pass"; 3]);
        } else {
            outcome.only(1, "error resource-limit", "ulimit -u", &[]);
        }
        assert_nothing_left(&machine, &format!("a limit of {limit}"));
    }
}

#[test]
fn few_descriptors_only_make_children_take_turns() {
    let machine = Machine::new();
    for n in 0..12 {
        machine.fake(&format!("d{n}"), fault("clBuildProgram", json!({ "sleep": 100 })));
    }
    for limit in ["5:100", "8:8", "20:20"] {
        let outcome = check_with_files(&machine, limit);
        assert_eq!(outcome.expect(0, &[]).statuses("libd"), ["pass"; 12], "{limit}");
        assert_nothing_left(&machine, limit);
    }
}

#[test]
fn a_panic_or_a_lack_of_memory_in_diags_own_code_is_no_driver_crash() {
    // Each function fails for `diag`'s own calls, once the driver has left its mark.
    let prelude = r#"#define _GNU_SOURCE
        #include <errno.h>
        #include <sys/syscall.h>
        #include <unistd.h>
        extern void *__libc_malloc(size_t);
        static int is_due(void) { return access("mark", F_OK) == 0; }"#;
    let no_clock = "int clock_gettime(int id, void *time) {
        if (!is_due()) return syscall(SYS_clock_gettime, id, time);
        errno = EINVAL;
        return -1;
    }";
    let no_memory = "#include <dlfcn.h>
        #include <string.h>
        void *malloc(size_t size) {
            Dl_info caller;
            int fails = is_due() && dladdr(__builtin_return_address(0), &caller)
                && !strstr(caller.dli_fname, \".so\");
            return fails ? 0 : __libc_malloc(size);
        }";
    for (function, reason) in [(no_clock, "panicked"), (no_memory, "out of memory")] {
        let mut machine = Machine::new();
        machine.fake("a", fault("clBuildProgram", json!({ "litter": "mark" })));
        preload(&mut machine, &format!("{prelude}\n{function}"));
        let outcome = machine.check();
        assert_eq!((outcome.status, outcome.text.as_str()), (2, ""), "{}", outcome.log);
        assert!(
            outcome.log.contains("diag itself") && outcome.log.contains(reason),
            "{}",
            outcome.log
        );
        assert_nothing_left(&machine, reason);
    }
}

#[test]
fn a_killed_warden_is_no_driver_crash() {
    let mut machine = Machine::new();
    machine.sandbox(["--unshare-pid", "--proc", "/proc"]);
    let kill = "kill -KILL $(awk '/^PPid/ { print $2 }' /proc/$PPID/status)";
    machine.fake("a", fault("clBuildProgram", json!({ "shell": kill })));
    let outcome = machine.check();
    assert_eq!(outcome.status, 2, "{}", outcome.text);
    assert!(outcome.log.contains("from outside"), "{}", outcome.log);
    assert_nothing_left(&machine, "a killed warden");
}

#[test]
fn without_proc_the_check_passes_and_daemons_still_go() {
    let mut machine = Machine::new();
    machine.fake("a", fault("clBuildProgram", json!({ "daemon": "600" })));
    machine.sandbox(["--tmpfs", "/proc"]);
    assert_eq!(machine.check().expect(0, &[]).statuses("liba"), ["pass"]);
    assert_nothing_left(&machine, "no /proc");
}

#[test]
fn being_replaced_or_removed_on_disk_changes_nothing() {
    for has_proc in [true, false] {
        for upgrade in ["rm -f $own", "echo broken > $own.$$; chmod +x $own.$$; mv $own.$$ $own"] {
            let mut machine = Machine::new();
            let own = machine.installed("diag");
            let upgrade = format!("own={}; {upgrade}", own.display());
            // Two drivers bring a second round of children.
            machine.fake("a", fault("clBuildProgram", json!({ "shell": upgrade })));
            machine.fake("b", json!({}));
            if !has_proc {
                machine.sandbox(["--tmpfs", "/proc"]);
            }
            picocl_tests::run(machine.command("cp").arg(artifact("diag")).arg(&own));
            let outcome = Outcome::new(machine.command(own).args(["--format", "json"]));
            assert_eq!(outcome.expect(0, &[]).statuses("lib"), ["pass"; 2]);
        }
    }
}
