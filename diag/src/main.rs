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
