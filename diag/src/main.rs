//! `diag` checks an OpenCL install, and names the cause and the fix of whatever is wrong.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    picocl_diag::main().into()
}

/// Does what Rust's own start-up does, which aborts where a filter denies `poll` or `rt_sigaction`.
/// With this C library, the arguments reach the standard library all the same.
#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[allow(unsafe_code)]
// SAFETY: no other symbol may have this name, and `no_main` leaves it free.
#[unsafe(no_mangle)]
extern "C" fn main() -> libc::c_int {
    picocl_diag::survive(libc::SIGPIPE);
    // SAFETY: the path must be a C string, and only the descriptor that was just opened is closed.
    unsafe {
        // A standard stream that is closed would become the next file that is opened. A program
        // that `diag` runs finds it closed again.
        let mut opened = 0;
        while (0..=libc::STDERR_FILENO).contains(&opened) {
            opened = libc::open(c"/dev/null".as_ptr(), libc::O_RDWR | libc::O_CLOEXEC);
        }
        libc::close(opened);
    }
    // Unlike a return, this flushes stdout.
    std::process::exit(picocl_diag::main().into())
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
