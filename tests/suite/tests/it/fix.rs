//! `diag fix`.

use opencl_sys::CL_DRIVER_VERSION;
use picocl_tests::{Machine, Outcome, answers, artifact, fault, json, real, repository, run};
use std::os::unix::fs::MetadataExt;
use std::process::Command;

fn fix(machine: &Machine, flag: &str) -> Outcome {
    machine.json(&["fix", flag, "--state-dir", machine.installed("state").to_str().unwrap()])
}

/// Each entry's name, bytes or target, mode and owner.
fn vendors(machine: &Machine) -> Vec<String> {
    let describe = |entry: std::io::Result<std::fs::DirEntry>| {
        let path = entry.unwrap().path();
        let found = path.symlink_metadata().unwrap();
        let content =
            (path.read_link().ok(), found.is_file().then(|| std::fs::read(&path).unwrap()));
        format!("{path:?} {content:?} {:o} {}:{}", found.mode(), found.uid(), found.gid())
    };
    let mut entries: Vec<_> = machine.path("vendors").read_dir().unwrap().map(describe).collect();
    entries.sort();
    entries
}

#[track_caller]
fn repairs_and_undoes(machine: &Machine, code: &str) {
    let original = vendors(machine);
    let planned = machine.json(&["fix"]);
    assert_eq!(planned.json["report"]["findings"][0]["code"], code, "{}", planned.text);
    assert_eq!((planned.list("changes").is_empty(), vendors(machine)), (false, original.clone()));
    let applied = fix(machine, "--apply");
    assert_eq!(
        (applied.status, &applied.json["changes"]),
        (0, &planned.json["changes"]),
        "{}",
        applied.log
    );
    machine.check().expect(0, &[]);
    assert_eq!((fix(machine, "--undo").status, vendors(machine)), (0, original));
    machine.check().finding(code);
    assert!(fix(machine, "--undo").list("changes").is_empty());
}

/// A working driver, beside a malformed entry and a stale one.
fn broken() -> Machine {
    let machine = Machine::sandboxed();
    machine.fake("good", json!({}));
    let library = machine.fake("crlf", json!({}));
    machine.write("vendors/crlf.icd", format!("\u{feff}{}\r\n", library.display()));
    machine.chmod("vendors/crlf.icd", 0o664);
    machine.register("stale", "/opt/gone/libgone.so");
    machine
}

#[test]
#[ignore = "needs ocl-icd"]
fn each_repairable_fault_is_repaired_and_restored() {
    type Plant = fn(&Machine);
    let faults: [(&str, Plant); 7] = [
        ("icd-malformed", |machine| {
            _ = machine.write("vendors/good.icd", "/opt/staged/lib/libgood.so \r\n")
        }),
        ("icd-malformed", |machine| _ = machine.write("vendors/empty.icd", "")),
        ("library-missing", |machine| {
            _ = machine.register("it's \n stale", "/opt/gone/libgone.so")
        }),
        ("leftover-test-entry", |machine| _ = machine.fake("test", json!({}))),
        ("duplicate-driver", |machine| {
            _ = machine.register("good-copy", "/opt/staged/lib/libgood.so")
        }),
        ("icd-names-loader", |machine| _ = machine.register("loader", "libOpenCL.so.1")),
        ("icd-unreadable", |machine| machine.link("vendors/link.icd", "/opt/gone.icd")),
    ];
    for (code, plant) in faults {
        let machine = Machine::sandboxed();
        machine.fake("good", json!({}));
        machine.write("vendors/empty.icd.disabled", "an earlier one");
        plant(&machine);
        repairs_and_undoes(&machine, code);
    }
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn registers_a_driver_that_passed() {
    real::pocl();
    repairs_and_undoes(&Machine::sandboxed(), "unregistered-driver");
}

#[test]
#[ignore = "needs root and ocl-icd"]
fn keeps_the_owner_and_changes_nothing_without_the_rights_as_root() {
    let mut machine = broken();
    std::os::unix::fs::chown(machine.path("vendors/crlf.icd"), Some(12), Some(34)).unwrap();
    let original = vendors(&machine);
    let refused = fix(machine.unprivileged(true), "--apply");
    assert!(
        refused.log.contains("sudo ") && refused.log.contains(" fix --apply"),
        "{}",
        refused.log
    );
    assert_eq!((refused.status, vendors(&machine)), (2, original));
    repairs_and_undoes(machine.unprivileged(false), "icd-malformed");
}

#[test]
#[ignore = "needs ocl-icd"]
fn leaves_alone_what_is_not_safe() {
    let refuses = |machine: &Machine, reason: &str| {
        let original = vendors(machine);
        assert!(
            fix(machine, "--apply").list("refusals")[0].as_str().unwrap().contains(reason),
            "{reason}"
        );
        assert_eq!(vendors(machine), original);
    };
    let machine = Machine::sandboxed();
    let line = format!("{}\r\n", machine.install_fake("lib/liba.so", json!({})).display());
    machine.write("elsewhere", &line);
    machine.link("vendors/a.icd", machine.installed("elsewhere"));
    refuses(&machine, "is a link");

    std::fs::remove_file(machine.path("vendors/a.icd")).unwrap();
    machine.write("vendors/a.icd", &line);
    machine.chmod("lib", 0o777);
    refuses(&machine, "another user could replace");

    machine.chmod("lib", 0o755);
    machine.install_fake("lib/liba.so", fault("clCreateContext", "crash"));
    refuses(&machine, "does not work");

    let machine = Machine::sandboxed();
    machine.fake("test", json!({}));
    refuses(&machine, "the only driver that works");

    let version = |text| answers(&[(CL_DRIVER_VERSION, json!({ "text": text }))]);
    let mut machine = Machine::sandboxed();
    machine.register("v9", machine.install_fake("lib/libv9.so", version("9.0")));
    machine.register("v10", machine.install_fake("lib/libv10.so", version("10.0")));
    machine.check().only(0, "warning duplicate-driver", "v9.icd", &[]);
    refuses(&machine, "same devices and driver version");

    machine.write("vendors/v9.icd", "/opt/staged/lib/libv10.so\n/opt/staged/lib/libv9.so\n");
    refuses(&machine, "several libraries");

    machine.set("SUDO_USER", "alice").register("v9", "libonlyinmyshell.so");
    refuses(&machine, "sudo drops");

    let machine = Machine::sandboxed();
    machine.fake("a", json!({}));
    machine.register("mesa", machine.install_fake("mesa/build/libown.so", version("26.0")));
    refuses(&machine, "same devices and driver version");
}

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
            .args(["-o", "/dev/null", "-e", &format!("inject={call}:{what}:when={nth}")])
            .arg(artifact("diag"));
        command.args(["fix", flag, "--state-dir"]).arg(machine.installed("state"));
        !command.output().unwrap().status.success()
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
