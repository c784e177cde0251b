//! `diag` checks an OpenCL install, and names the cause and the fix of whatever is wrong.

fn main() -> std::process::ExitCode {
    picocl_diag::main()
}

// With the unwinder linked in, `diag` starts where `libgcc_s` is what is broken, and its children
// do not load the system's copy ahead of one that a driver brings.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
#[link(name = "gcc_eh", kind = "static", modifiers = "-bundle,+whole-archive")]
unsafe extern "C" {}

/// Stands in for the progress bar's one call into the system's `libm`; see `build.rs`.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
// SAFETY: no other symbol may have this name, which only the linker's `--wrap` uses.
#[unsafe(no_mangle)]
extern "C" fn __wrap_pow(base: f64, power: f64) -> f64 {
    libm::pow(base, power)
}
