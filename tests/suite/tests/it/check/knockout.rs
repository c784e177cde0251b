//! A seeded sample of the knock-out sweep. `make knockout` runs all of it.

use picocl_tests::{artifact, real, repository, run};
use std::path::Path;
use std::process::Command;

fn sample_meets_the_bar(driver: &Path, options: &[&str]) {
    let directory = tempfile::tempdir().unwrap();
    let bare = directory.path().join("bare_check");
    let source = repository().join("tests/peers/bare_check.c");
    run(Command::new("cc").arg("-o").args([&bare, &source]).arg("-lOpenCL"));

    let mut sweep = Command::new(artifact("picocl-knockout"));
    sweep.arg(driver).arg("--diag").arg(artifact("diag")).arg("--bare").arg(bare);
    // Cargo sets the search path for its tests.
    sweep.env_remove("LD_LIBRARY_PATH").args(["--sample", "25", "--seed", "1"]);
    let printed = run(sweep.args(options));
    assert!(printed.contains(": 25 of "), "{printed}");
    assert!(!printed.contains("Named 0 of"), "no case made the bare check fail: {printed}");
}

#[test]
#[ignore = "needs PoCL and ocl-icd"]
fn what_is_knocked_out_under_pocl_is_named() {
    sample_meets_the_bar(&real::pocl(), &[]);
}

#[test]
#[ignore = "needs Rusticl and ocl-icd"]
fn what_is_knocked_out_under_rusticl_is_named() {
    sample_meets_the_bar(&real::rusticl(), &["--env", "RUSTICL_ENABLE=llvmpipe"]);
}
