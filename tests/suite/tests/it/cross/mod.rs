//! Other systems: Windows under Wine, and Arm Linux under QEMU.

mod arm;
mod windows;
mod windows_endings;
mod windows_fix;
mod wine;

use picocl_tests::{repository, run};
use std::path::PathBuf;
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
