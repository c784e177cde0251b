//! What `make dist` built, installed away from the checkout.

mod archives;
mod crates;
mod system_packages;
mod wheels;

use picocl_tests::{Machine, Outcome, repository, run};
use std::path::PathBuf;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A Linux architecture, as each kind of package names it.
struct Architecture {
    archive: &'static str,
    rpm: &'static str,
    python: &'static str,
    /// The command that runs its programs on x86-64.
    runner: &'static str,
}

const ARCHITECTURES: [Architecture; 3] = [
    Architecture { archive: "x86_64", rpm: "x86_64", python: "x86_64", runner: "" },
    Architecture {
        archive: "aarch64",
        rpm: "aarch64",
        python: "aarch64",
        runner: "qemu-aarch64 -L /usr/aarch64-linux-gnu",
    },
    Architecture {
        archive: "armv7",
        rpm: "armv7hl",
        python: "armv7l",
        runner: "qemu-arm -L /usr/arm-linux-gnueabihf",
    },
];

fn shell(machine: &Machine, script: &str) -> String {
    run(machine
        .command("sh")
        .args(["-ec", script])
        .env("DIST", repository().join("target/dist"))
        .env("V", VERSION))
}

#[track_caller]
fn verifies_pocl(machine: &Machine, diag: PathBuf) {
    let outcome = Outcome::new(machine.command(diag).args(["--format", "json"]));
    assert_eq!(outcome.expect(0, &[]).statuses("libpocl"), ["pass"]);
}

#[track_caller]
fn starts(machine: &Machine, runner: &str, diag: &str) {
    assert_eq!(shell(machine, &format!("{runner} {diag} --version")), format!("diag {VERSION}\n"));
}
