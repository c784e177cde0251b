//! Other systems: Windows under Wine, and Arm Linux under QEMU.

mod arm;
mod windows;
mod windows_cache;
mod windows_endings;
mod windows_fix;
mod windows_guard;
mod wine;

use picocl_tests::{Machine, Outcome, repository, run};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Cargo for another target.
fn cargo(target: &str, command: &str) -> Command {
    let mut cargo = picocl_tests::in_repository(repository().join("tests/cargo-cross"), ".");
    cargo.args([target, command, "--locked", "--target-dir", "target/cross"]);
    cargo
}

/// Builds packages for a target, and returns the directory that has the results.
fn build(target: &str, packages: &[&str]) -> PathBuf {
    run(cargo(target, "build").args(packages.iter().flat_map(|name| ["-p", name])));
    repository().join("target/cross").join(target).join("debug")
}

/// Asserts that the evidence which another system saved gives the same report on this one.
#[track_caller]
fn assert_replays(evidence: &Path, original: &Outcome) {
    let here = Machine::new();
    let copy = here.write("evidence.json", std::fs::read(evidence).unwrap());
    assert_eq!(here.json(&["--replay", copy.to_str().unwrap()]).json, original.json);
}
