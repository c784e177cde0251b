//! Builds the guard and the cache as a second object of the archive.
//!
//! A linker takes an object whole or not at all, and link-time optimisation makes one object of a
//! crate. So this crate is built once more with the feature `guard-object`, and a program that calls
//! neither the guard nor the cache gets none of their code.

use std::env::{var, var_os};
use std::path::PathBuf;
use std::process::Command;

fn main() {
    for source in ["src", "Cargo.toml", "../src", "../Cargo.toml", "../../ffi/src"] {
        println!("cargo::rerun-if-changed={source}");
    }
    let has_a_system = var_os("CARGO_CFG_UNIX").is_some() || var_os("CARGO_CFG_WINDOWS").is_some();
    if !has_a_system || var_os("CARGO_FEATURE_GUARD_OBJECT").is_some() {
        return;
    }
    let (out, target) = (PathBuf::from(var_os("OUT_DIR").unwrap()), var("TARGET").unwrap());
    let status = Command::new(var_os("CARGO").unwrap())
        .args(["build", "--locked", "--release", "--features", "guard-object", "--target", &target])
        .arg("--target-dir")
        .arg(&out)
        .status();
    assert!(status.unwrap().success(), "the guard's object did not build");
    println!("cargo::rustc-link-search=native={}", out.join(target).join("release").display());
    println!("cargo::rustc-link-lib=static=picocl");
}
