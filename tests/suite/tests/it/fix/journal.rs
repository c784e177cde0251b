//! Journals: interrupted runs, runs at once, later changes and stored versions.

use super::{broken, fix, vendors};
use picocl_tests::{Machine, artifact, json, repository, run};
use std::os::unix::fs::MetadataExt;
use std::process::Command;

#[test]
#[ignore = "needs ocl-icd"]
fn does_not_undo_over_a_later_change() {
    let machine = broken();
    fix(&machine, "--apply");
    machine.write("vendors/crlf.icd", "libnewer.so\n");
    let (before, refused) = (vendors(&machine), fix(&machine, "--undo"));
    assert!(refused.log.contains("crlf.icd has changed since"), "{}", refused.log);
    assert_eq!((refused.status, vendors(&machine)), (2, before));
}

#[test]
#[ignore = "needs ocl-icd"]
fn two_runs_at_once_make_one_repair() {
    let machine = broken();
    let original = vendors(&machine);
    let runs = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| fix(&machine, "--apply"))).map(|run| run.join().unwrap())
    });
    assert_eq!(runs.iter().map(|run| run.list("changes").len()).sum::<usize>(), 2);
    fix(&machine, "--undo");
    assert_eq!(vendors(&machine), original);
}

#[test]
#[ignore = "needs strace and ocl-icd"]
fn killed_or_out_of_space_at_any_step_it_loses_nothing() {
    let machine = broken();
    let (original, mut interrupted) = (vendors(&machine), 0);
    let sabotaged = |flag: &str, call: &str, what: &str, nth: u32| {
        let mut command = machine.command("strace");
        command
            .args(["-o", "trace", "-e", call, "-e", &format!("inject={call}:{what}:when={nth}")])
            .arg(artifact("diag"));
        command.args(["fix", flag, "--state-dir"]).arg(machine.installed("state"));
        command.output().unwrap();
        // The exit status would not tell: a rehearsal that fails is tried again in parts.
        let trace = std::fs::read_to_string(machine.path("work/trace")).unwrap();
        trace.contains("(INJECTED)") || trace.contains("killed by SIGKILL")
    };
    for what in ["signal=KILL", "error=ENOSPC"] {
        for call in ["fsync", "fchown", "rename", "renameat"] {
            for flag in ["--apply", "--undo"] {
                for nth in 1.. {
                    assert!(flag == "--apply" || fix(&machine, "--apply").status == 0);
                    let was_hit = sabotaged(flag, call, what, nth);
                    assert_eq!(
                        (fix(&machine, "--undo").status, vendors(&machine)),
                        (0, original.clone()),
                        "{flag} {call} {what} {nth}"
                    );
                    if !was_hit {
                        break;
                    }
                    interrupted += 1;
                }
            }
        }
    }
    assert!(interrupted >= 30, "only {interrupted} runs were interrupted");
}

#[test]
fn a_journal_of_version_1_is_undone() {
    let machine = Machine::new();
    let entry = machine.write("vendors/a.icd", "liba.so\n");
    machine.chmod("vendors/a.icd", 0o644);
    let owner = entry.metadata().unwrap();
    let stored =
        std::fs::read_to_string(repository().join("tests/suite/stored/journal-1.json")).unwrap();
    let journal = stored
        .replace("\"PATH\"", &json!(entry.as_os_str().as_encoded_bytes()).to_string())
        .replace("\"USER\"", &owner.uid().to_string())
        .replace("\"GROUP\"", &owner.gid().to_string());
    machine.write("state/repair-0001.json", journal);
    run(Command::new("chmod").arg("700").arg(machine.path("state")));
    assert_eq!(
        (fix(&machine, "--undo").status, std::fs::read(entry).unwrap()),
        (0, b"liba.so\r\n".into())
    );
}
