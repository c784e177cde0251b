//! The crates that are published.

use super::{VERSION, verifies_pocl};
use crate::embedding::on_pocl;
use picocl_tests::{cargo, in_repository, real, repository, run};

const PUBLISHED: [&str; 7] = [
    "picocl-ffi",
    "picocl",
    "picocl-diag-model",
    "picocl-diag-observer",
    "picocl-diag-inspect",
    "picocl-diag-rules",
    "picocl-diag",
];

#[test]
#[ignore = "needs PoCL and the crates' registry"]
fn the_packaged_crates_install() {
    let (machine, target) = (on_pocl(), repository().join("target/packaged"));
    // The install below builds every packaged crate. Cargo's own verifying would take them for a
    // registry's, and so reuse whatever an earlier run cached under the same version.
    run(cargo(".")
        .args(["package", "--locked", "--allow-dirty", "--no-verify", "--target-dir"])
        .arg(&target)
        .args(PUBLISHED.iter().flat_map(|name| ["-p", name])));
    let source = |name: &str| machine.path(format!("work/{name}-{VERSION}"));
    let mut install = cargo(".");
    install
        .args(["install", "--debug", "--config", "profile.dev.debug=false", "--target-dir"])
        .arg(&target)
        .arg("--root")
        .arg(machine.path(""))
        .arg("--path")
        .arg(source("picocl-diag"));
    for name in PUBLISHED {
        run(machine
            .command("tar")
            .arg("-xf")
            .arg(target.join(format!("package/{name}-{VERSION}.crate"))));
    }
    for name in PUBLISHED.iter().filter(|name| **name != "picocl-diag") {
        install.args(["--config", &format!("patch.crates-io.{name}.path={:?}", source(name))]);
    }
    run(&mut install);
    verifies_pocl(&machine, machine.path("bin/diag"));
}

#[test]
#[ignore = "needs tests/setup oldest_rust"]
fn the_crates_compile_with_the_oldest_rust_that_they_declare() {
    let manifest = std::fs::read_to_string(repository().join("Cargo.toml")).unwrap();
    let declared = manifest.lines().find_map(|line| line.strip_prefix("rust-version = ")).unwrap();
    let programs = real::tool(&format!("rust-{}/bin", declared.trim_matches('"')));
    run(in_repository(programs.join("cargo"), ".")
        .env("RUSTC", programs.join("rustc"))
        .args(["check", "--locked", "--all-features", "--target-dir", "target/oldest-rust"])
        .args(PUBLISHED.iter().flat_map(|name| ["-p", name])));
}
