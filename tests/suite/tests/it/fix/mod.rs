//! `diag fix`, and the fixes that `diag` prints.

mod duplicates;
mod images;
mod journal;
mod random;
mod refusals;
mod rehearsal;
mod repairs;

use picocl_tests::{Machine, Outcome, json, run};
use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

fn fix(machine: &Machine, flag: &str) -> Outcome {
    machine.json(&["fix", flag, "--state-dir", machine.installed("state").to_str().unwrap()])
}

/// Everything about each file in the vendors directory that an undo has to restore.
fn vendors(machine: &Machine) -> Vec<String> {
    tree(&machine.path("vendors"))
}

fn tree(directory: &Path) -> Vec<String> {
    let mut lines = Vec::new();
    for entry in directory.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let found = path.symlink_metadata().unwrap();
        let bytes = found.is_file().then(|| std::fs::read(&path).unwrap());
        let text = bytes.map(|bytes| bytes.escape_ascii().to_string());
        let names = xattr::list(&path).unwrap();
        let attributes: BTreeSet<_> =
            names.map(|name| (xattr::get(&path, &name).unwrap(), name)).collect();
        let time = found.is_file().then(|| found.modified().unwrap());
        let (target, rights) = (path.read_link().ok(), (found.mode(), found.uid(), found.gid()));
        lines.push(format!("{path:?} {target:?} {text:?} {rights:?} {attributes:?} {time:?}"));
        if found.is_dir() {
            lines.extend(tree(&path));
        }
    }
    lines.sort();
    lines
}

/// The kernel's form of an access control list that gives `nobody` and the others these rights.
fn acl(nobody: u16, others: u16) -> Vec<u8> {
    const ANY: u32 = u32::MAX;
    // The tags are the owner, a named user, the group, the mask and the others.
    let items = [(1_u16, 6, ANY), (2, nobody, 65534), (4, 4, ANY), (16, 4, ANY), (32, others, ANY)];
    let mut bytes = 2_u32.to_le_bytes().to_vec();
    for (tag, rights, id) in items {
        bytes.extend([tag.to_le_bytes(), rights.to_le_bytes()].concat());
        bytes.extend(id.to_le_bytes());
    }
    bytes
}

/// The platforms and devices that `clinfo` gets from the real loader, after running `prefix`.
fn listed(machine: &Machine, prefix: &[&str]) -> BTreeSet<String> {
    let printed = run(machine.command("env").args(prefix).args(["clinfo", "--list"]));
    let (mut devices, mut platform) = (BTreeSet::new(), "");
    for (label, name) in printed.lines().filter_map(|line| line.split_once(": ")) {
        if label.starts_with("Platform") {
            platform = name;
        } else {
            devices.insert(format!("{platform}: {name}"));
        }
    }
    devices
}

/// What root gets, what `nobody` gets, and what a member of group 44 gets.
fn everyones_devices(machine: &Machine) -> BTreeSet<String> {
    let accounts: [(&str, &[&str]); 3] = [
        ("root", &[]),
        ("nobody", &["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]),
        ("member", &["setpriv", "--reuid=1234", "--regid=1234", "--groups=44"]),
    ];
    let mut devices = BTreeSet::new();
    for (who, prefix) in accounts {
        // PoCL lists no device to an account that cannot write to its cache.
        let cache = format!("POCL_CACHE_DIR={}", machine.installed("home").join(who).display());
        let prefix = [&[cache.as_str()], prefix].concat();
        devices.extend(listed(machine, &prefix).iter().map(|device| format!("{who} has {device}")));
    }
    devices
}

/// Pastes the commands of every finding, and goes on when one fails, as a person might.
fn paste_all(machine: &Machine, outcome: &Outcome) {
    let findings = outcome.list("findings").iter();
    let commands = findings.flat_map(|finding| finding["commands"].as_array().unwrap());
    let lines: Vec<_> = commands.map(|command| command.as_str().unwrap()).collect();
    let script = format!("sudo() {{ \"$@\"; }}\n{}\ntrue", lines.join("\n"));
    run(machine.command("sh").args(["-c", &script]));
}

/// Asserts that `--apply` changes nothing, and gives this reason.
#[track_caller]
fn refuses(machine: &Machine, reason: &str) {
    let original = vendors(machine);
    let outcome = fix(machine, "--apply");
    assert_eq!(vendors(machine), original);
    assert!(
        outcome.json["refusals"].to_string().contains(reason),
        "{}{}",
        outcome.text,
        outcome.log
    );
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
