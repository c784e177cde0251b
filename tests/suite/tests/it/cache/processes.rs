//! The cache between processes: real drivers, crowds, kills, limits and accounts.

use super::{files, programs};
use crate::embedding::c_program;
use picocl_tests::{Machine, Outcome, fault, json, real, repository, run};
use std::path::Path;

const BUILT_THEN_LOADED: &str = "built 0\nloaded 0\n";

/// A machine with the system's loader, on which `host` is `host.c`.
fn machine() -> Machine {
    let mut machine = Machine::sandboxed();
    let host = c_program(&machine, &repository().join("tests/suite/tests/it/cache/host.c"));
    machine.set("HOST", host);
    machine
}

fn with_fake() -> Machine {
    let machine = machine();
    machine.fake("good", json!({}));
    machine
}

#[track_caller]
fn shell(machine: &Machine, script: &str) -> String {
    run(machine.command("sh").args(["-ec", &format!("host() {{ \"$HOST\" \"$@\"; }}\n{script}")]))
}

#[test]
#[ignore = "needs a C compiler, ocl-icd, PoCL, Rusticl and Oclgrind"]
fn real_drivers_never_run_a_stale_kernel() {
    let mut machine = machine();
    machine.set("RUSTICL_ENABLE", "llvmpipe");
    machine.set("K", "kernel void k(global int *x) { x[0] = N; }");
    for driver in [real::pocl(), real::pocl7(), real::rusticl(), real::oclgrind()] {
        machine.register("driver", &driver);
        let printed = shell(&machine, r#"for n in 1 2 1 2; do host state "$K" -DN=$n; done"#);
        assert_eq!(printed, "built 1\nbuilt 2\nloaded 1\nloaded 2\n", "{driver:?}");
    }
    machine.register("driver", real::pocl());
    let script = r#"for n in 3 4; do
            POCL_EXTRA_BUILD_FLAGS=-DN=$n host state "$K"
            echo "$K" | sed s/N/$n/ >k.h; host state '#include "k.h"' "-I $PWD"
        done
        rm -r ~/.cache/pocl; host state "$K" -DN=1"#;
    assert_eq!(shell(&machine, script), "built 3\nbuilt 3\nbuilt 4\nbuilt 4\nloaded 1\n");
    let refused = shell(&machine, r#"! host state "$K" -DN=nonsense"#);
    assert!(refused.contains("CL_BUILD_PROGRAM_FAILURE") && refused.contains("'nonsense'"));
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn fifty_at_once_leave_usable_entries() {
    let machine = with_fake();
    let crowd = "for i in $(seq 50); do host new/state source$((i % 2)) & done; wait";
    assert_eq!(shell(&machine, crowd).matches(" 0\n").count(), 50);
    assert_eq!(shell(&machine, crowd), "loaded 0\n".repeat(50));
    assert_eq!(programs(&machine.path("work/new/state")).len(), 2);
    assert_eq!(shell(&machine, "host new/state source0"), "loaded 0\n");
}

#[test]
#[ignore = "needs a C compiler, ocl-icd and strace"]
fn a_kill_or_a_failure_at_any_write_leaves_usable_state() {
    let machine = with_fake();
    // The first start stores an entry and the second loads it.
    for (before, calls) in [
        (":", &["mkdirat", "flock", "ftruncate", "write", "renameat"][..]),
        ("host state source", &["utimensat", "flock", "ftruncate", "unlinkat"]),
    ] {
        for call in calls {
            for nth in 1.. {
                let faulty = |fault: &str| {
                    shell(&machine, &format!("rm -rf state; {before}"));
                    let mut strace = machine.command("strace");
                    strace.args(["-o", "trace", &format!("--inject={call}:{fault}:when={nth}")]);
                    let outcome =
                        Outcome::new(strace.arg(machine.path("program")).args(["state", "source"]));
                    let after = shell(&machine, "host state source; host state source");
                    assert!(after.ends_with(" 0\nloaded 0\n"), "{call} {nth} {fault}: {after}");
                    for draft in files(&machine.path("work/state"), "picocl-draft") {
                        assert_eq!(draft.metadata().unwrap().len(), 0, "{call} {nth} {fault}");
                    }
                    outcome.status
                };
                assert_eq!(faulty("error=ENOSPC"), 0);
                if faulty("signal=KILL") == 0 {
                    assert!(nth > 1, "{call} is never called");
                    break;
                }
            }
        }
    }
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn an_entry_that_killed_its_loader_is_built_again() {
    let machine = machine();
    machine.fake("bad", fault("clCreateProgramWithBinary", "crash"));
    let script = "host state source; host state source || echo died; host state source";
    assert_eq!(shell(&machine, script), "built 0\ndied\nbuilt 0\n");
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn limits_and_full_or_read_only_disks_cost_only_time() {
    let mut machine = with_fake();
    let twice = |directory: &str| format!("host {directory} \"$S\"; host {directory} \"$S\"");
    machine.set("S", " ".repeat(20_000));
    for blocks in [0, 1] {
        let limited = format!("ulimit -f {blocks}; {}", twice("state"));
        assert_eq!(shell(&machine, &limited), "built 0\nbuilt 0\n");
    }
    assert_eq!(shell(&machine, &twice("state")), BUILT_THEN_LOADED);
    assert_eq!(shell(&machine, "ulimit -f 0; host state \"$S\""), "loaded 0\n");

    let state = machine.path("work/state");
    machine.sandbox(["--ro-bind".as_ref(), state.as_path(), Path::new("/opt/read-only")]);
    machine.sandbox(["--size", "8192", "--tmpfs", "/opt/full"]);
    let read_only = "host /opt/read-only \"$S\"; host /opt/read-only new; host /opt/read-only new";
    assert_eq!(shell(&machine, read_only), "loaded 0\nbuilt 0\nbuilt 0\n");
    let full = format!("{}; ls /opt/full/state", twice("/opt/full/state"));
    assert_eq!(shell(&machine, &full), "built 0\nbuilt 0\n");
}

#[test]
#[ignore = "needs a C compiler, ocl-icd and root"]
fn accounts_share_a_directory_and_may_read_roots_as_root() {
    let mut machine = with_fake();
    let in_shared = "host . source; host . source";
    assert_eq!(shell(&machine, in_shared), BUILT_THEN_LOADED);
    shell(&machine, "host roots source; chmod -R a+rX roots");
    machine.unprivileged(true);
    assert_eq!(shell(&machine, in_shared), BUILT_THEN_LOADED);
    let in_roots = "host roots source; host roots new; host roots new";
    assert_eq!(shell(&machine, in_roots), "loaded 0\nbuilt 0\nbuilt 0\n");
    assert_eq!(shell(machine.unprivileged(false), in_shared), "loaded 0\nloaded 0\n");
}
