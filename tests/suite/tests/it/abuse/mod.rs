//! Every command against drivers, files and surroundings at their worst.

mod deadlines;
mod endings;
mod leavings;
mod noise;
mod own_troubles;
mod scale;
mod sweep;

use picocl_tests::Machine;
use std::time::{Duration, Instant};

/// The processes that were started on this machine, by their command lines.
fn processes(machine: &Machine) -> Vec<String> {
    // A driver's processes have a directory below the machine's.
    let mark = format!("TMPDIR={}", machine.path("tmp").display());
    let read = |path: std::path::PathBuf| {
        String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
    };
    let all = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    all.filter(|process| read(process.join("environ")).contains(&mark))
        .map(|process| read(process.join("cmdline")))
        .collect()
}

/// Waits for something that other processes bring about.
fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !holds() {
        if started.elapsed() > Duration::from_secs(20) {
            return false;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    true
}

#[track_caller]
fn assert_nothing_left(machine: &Machine, case: &str) {
    let left = || {
        let files = ["tmp", "work", "home"]
            .into_iter()
            .flat_map(|name| machine.path(name).read_dir().unwrap());
        files.map(|file| format!("{file:?}")).chain(processes(machine)).collect::<Vec<_>>()
    };
    assert!(eventually(|| left().is_empty()), "{case} left {:?}", left());
}
