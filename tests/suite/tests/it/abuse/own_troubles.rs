//! What goes wrong for `diag` itself is survived or owned, and never laid on a driver.

use super::assert_nothing_left;
use picocl_tests::{Machine, Outcome, artifact, fault, json, library};

/// Preloads a library with this C source into `diag` and its children.
fn preload(machine: &mut Machine, source: &str) {
    let preloaded = machine.compile("libpreloaded.so", source, &[]);
    machine.set("LD_PRELOAD", preloaded);
}

#[test]
fn a_filter_that_denies_clone3_changes_nothing() {
    let mut machine = Machine::new();
    machine.fake("a", json!({}));
    let source = "#include <errno.h>
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <stdlib.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        extern char *program_invocation_short_name;
        __attribute__((constructor)) static void deny(void) {
            struct sock_filter rules[] = {
                BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 0, 1),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
            };
            struct sock_fprog filter = { 4, rules };
            if (program_invocation_short_name[0] != 'd') return;
            prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
            if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)) abort();
        }";
    preload(&mut machine, source);
    assert_eq!(machine.check().expect(0, &[]).statuses("liba"), ["pass"]);
    assert_nothing_left(&machine, "a filter");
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
    let mut command = machine.command("prlimit");
    command.arg("--nofile=20").arg(artifact("diag")).args(["--format", "json"]);
    assert_eq!(Outcome::new(&mut command).expect(0, &[]).statuses("libd"), ["pass"; 12]);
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
