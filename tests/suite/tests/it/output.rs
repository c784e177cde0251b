//! `--output` changes a file's contents and nothing else.

use picocl_tests::{Machine, Outcome, artifact, json, run};
use std::os::unix::fs::MetadataExt;

fn healthy() -> Machine {
    let machine = Machine::new();
    machine.fake("a", json!({}));
    machine
}

/// Runs a shell script in which `$0` is `diag`, and returns what it printed.
fn shell(machine: &Machine, script: &str) -> String {
    run(machine.command("sh").args(["-ec", script]).arg(artifact("diag")))
}

fn read(machine: &Machine, name: &str) -> String {
    std::fs::read_to_string(machine.path(name)).unwrap()
}

#[track_caller]
fn assert_is_report(text: &str) {
    assert!(text.starts_with("Subject") && text.ends_with(" s)\n"), "{text}");
}

#[test]
fn a_descriptor_is_written_where_the_shell_left_it() {
    let machine = healthy();
    machine.link("work/alias", "/dev/stdout");
    for script in [
        r#"echo before > log; "$0" -o /dev/stdout >> log; echo after >> log"#,
        r#"{ echo before; "$0" -o alias; echo after; } > log"#,
        r#"{ echo before >&2; "$0" -o /dev/stderr; echo after >&2; } 2> log"#,
        r#"{ echo before >&7; "$0" -o /dev/fd/7; echo after >&7; } 7> log"#,
        r#"echo before > log; exec 7>> log; "$0" -o /proc/$$/fd/7; echo after >&7"#,
    ] {
        shell(&machine, script);
        let log = read(&machine, "work/log");
        let report = log.strip_prefix("before\n").and_then(|rest| rest.strip_suffix("after\n"));
        assert_is_report(report.unwrap_or_else(|| panic!("{script} gave: {log}")));
    }
}

#[test]
fn links_of_both_kinds_stay_links() {
    let machine = healthy();
    let first = machine.write("work/first", "old ".repeat(1000));
    std::fs::hard_link(first, machine.path("work/second")).unwrap();
    machine.link("work/dangling", "target");
    shell(&machine, r#""$0" -o first; "$0" -o dangling"#);
    assert_is_report(&read(&machine, "work/second"));
    assert_is_report(&read(&machine, "work/target"));
    assert!(machine.path("work/dangling").is_symlink());
}

#[test]
fn a_file_that_is_a_mount_point_is_written() {
    let mut machine = healthy();
    machine.write("outside", "old");
    machine.mount("outside", "/opt/staged/work/report");
    assert_eq!(shell(&machine, r#""$0" -o report; ls -A"#), "report\n");
    assert_is_report(&read(&machine, "outside"));
}

#[test]
#[ignore = "needs root and Python"]
fn a_file_keeps_its_owner_mode_and_access_list_as_root() {
    // An access list that lets account 77 read, in the kernel's encoding.
    const GRANT: &str = "import os, struct
rows = [(1, 6, -1), (2, 4, 77), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
acl = struct.pack('<I', 2) + b''.join(struct.pack('<HHi', *row) for row in rows)
os.setxattr('listed', 'system.posix_acl_access', acl)
os.setxattr('.', 'system.posix_acl_default', acl)";
    const SHOW: &str = "import os
for name in 'listed', 'plain':
    status = os.stat(name)
    print(status.st_uid, status.st_gid, status.st_mode)
    print([os.getxattr(name, key) for key in os.listxattr(name)])";
    let machine = healthy();
    let python = |script| run(machine.command("/usr/bin/python3").args(["-c", script]));
    shell(&machine, "touch listed plain; chown 1234:5678 listed plain; chmod 640 plain");
    python(GRANT);
    let inode = || machine.path("work/listed").metadata().unwrap().ino();
    let (before, old_inode) = (python(SHOW), inode());
    shell(&machine, r#""$0" -o listed"#);
    assert_ne!(inode(), old_inode, "it was not replaced in one step");
    shell(&machine, r#""$0" -o plain"#);
    assert_eq!(python(SHOW), before);
    assert_is_report(&read(&machine, "work/listed"));
}

#[test]
#[ignore = "needs root"]
fn an_ordinary_account_writes_just_the_files_that_it_may_as_root() {
    let mut machine = healthy();
    machine
        .write("libloader.so", std::fs::read(picocl_tests::library("picocl_test_loader")).unwrap());
    machine.set("PICOCL_LIBRARY", machine.installed("libloader.so")).unprivileged(true);
    for (name, mode, status) in
        [("work/shared", 0o666, 0), ("closed/shared", 0o666, 0), ("work/protected", 0o644, 2)]
    {
        let file = machine.write(name, "old");
        machine.chmod(name, mode);
        let outcome = machine.diag(&["-o", &format!("../{name}")]);
        assert_eq!(
            (outcome.status, file.metadata().unwrap().uid()),
            (status, 0),
            "{}",
            outcome.log
        );
        assert_eq!(read(&machine, name) == "old", status == 2);
    }
}

#[test]
fn a_full_disk_leaves_the_old_contents() {
    let mut machine = healthy();
    machine.sandbox(["--size", "8192", "--tmpfs", "/opt/small"]);
    machine.fake("b", json!({ "devices": 40 }));
    let script = r#"cd /opt/small; echo old > one; echo old > two; ln two linked
        for file in one two; do "$0" --format json -o $file || echo $?; cat $file; done; ls -A"#;
    assert_eq!(shell(&machine, script), "2\nold\n2\nold\nlinked\none\ntwo\n");
}

#[test]
fn a_limit_on_file_size_leaves_the_old_contents() {
    let script =
        r#"echo old > report; (ulimit -f 0; "$0" -o report) || echo $?; cat report; ls -A"#;
    assert_eq!(shell(&healthy(), script), "2\nold\nreport\n");
}

#[test]
fn a_check_does_not_write_over_the_install() {
    let machine = healthy();
    for name in ["vendors/a.icd", "lib/liba.so"] {
        let before = std::fs::read(machine.path(name)).unwrap();
        let Outcome { status, log, .. } = machine.diag(&["-o", &format!("../{name}")]);
        assert!(status == 2 && log.contains("is an input"), "{log}");
        assert!(std::fs::read(machine.path(name)).unwrap() == before);
    }
}
