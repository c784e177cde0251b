//! Leaves `diag` needing no shared library but the C library, so that it starts on a damaged system.

fn main() {
    let has = |name, value| std::env::var(name).is_ok_and(|found| found == value);
    if has("CARGO_CFG_TARGET_OS", "linux") && has("CARGO_CFG_TARGET_ENV", "gnu") {
        println!("cargo::rustc-link-arg-bins=-Wl,--wrap=pow");
    }
}
