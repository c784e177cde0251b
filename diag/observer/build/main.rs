//! Compiles this crate a second time, as the library that is put into programs.
//!
//! That takes a run of Cargo of its own: the library has its own profile, and no C library. The
//! run inherits Clippy from `cargo clippy`, and `build-std` from the environment.

mod table;

use std::env::{var, var_os};
use std::path::{Path, PathBuf};
use std::process::Command;

fn main() {
    println!("cargo::rustc-check-cfg=cfg(injected)");
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-env-changed=RUSTC_WORKSPACE_WRAPPER");
    let out = PathBuf::from(var_os("OUT_DIR").expect("Cargo names a directory"));
    let library = if is_supported() { compile(&out) } else { Vec::new() };
    std::fs::write(out.join("observer.so"), library).expect("the library can be written");
}

fn is_supported() -> bool {
    let setting = |name: &str| var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let has_known_processor = match setting("ARCH").as_str() {
        "x86_64" | "aarch64" => setting("POINTER_WIDTH") == "64",
        "arm" => var("TARGET").is_ok_and(|target| target.starts_with("armv7")),
        _ => false,
    };
    has_known_processor
        && setting("OS") == "linux"
        && setting("ENV") == "gnu"
        && setting("ENDIAN") == "little"
}

fn compile(out: &Path) -> Vec<u8> {
    let target = var("TARGET").expect("Cargo names the target");
    let source = Path::new(&var("CARGO_MANIFEST_DIR").expect("Cargo names the crate")).join("src");
    std::fs::write(out.join("Cargo.toml"), manifest(&source)).expect("the manifest can be written");
    std::fs::write(out.join("table.rs"), table::source()).expect("the table can be written");

    // Flags that are meant for `diag`, such as a sanitizer's, must not reach the library.
    let mut flags = vec![
        "--cfg=injected".to_string(),
        "--check-cfg=cfg(injected)".into(),
        "-Cforce-unwind-tables=yes".into(),
        "-Clink-arg=-nostdlib".into(),
        "-Clink-arg=-Wl,-z,defs".into(),
    ];
    if let Ok(linker) = var("RUSTC_LINKER") {
        flags.push(format!("-Clinker={linker}"));
    }
    let mut cargo = Command::new(var_os("CARGO").expect("Cargo names itself"));
    cargo.current_dir(out).args(["build", "--quiet", "--offline", "--profile", "injected"]);
    cargo.args(["--target", &target, "--target-dir", "target"]);
    cargo.env("CARGO_BUILD_BUILD_DIR", out.join("target"));
    cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    cargo.env("PICOCL_TABLE", out.join("table.rs"));
    if var_os("CARGO_UNSTABLE_BUILD_STD").is_some() {
        cargo.env("CARGO_UNSTABLE_BUILD_STD", "core");
    }
    assert!(cargo.status().expect("Cargo starts").success(), "the observer does not compile");
    let built = out.join("target").join(target).join("injected/libobserver.so");
    std::fs::read(built).expect("Cargo made the library")
}

fn manifest(source: &Path) -> String {
    let root = source.join("lib.rs");
    format!(
        r#"[workspace]

[package]
name = "observer"
edition = "2024"

[lib]
path = {root:?}
crate-type = ["cdylib"]

[lints.rust]
missing_docs = "warn"
unsafe_code = "deny"

[lints.clippy]
undocumented_unsafe_blocks = "warn"

[profile.injected]
inherits = "release"
codegen-units = 1
debug-assertions = false
lto = true
opt-level = 2
overflow-checks = false
panic = "abort"
strip = true
"#
    )
}
