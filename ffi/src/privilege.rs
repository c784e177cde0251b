//! Whether the process may trust its environment.

#![allow(unsafe_code)]

/// Whether the process has rights that the account which started it lacks, as a setuid or setgid
/// program has, or one with file capabilities. It must then ignore
/// [`LIBRARY_VARIABLE`](crate::LIBRARY_VARIABLE), which that account chose.
pub fn is_privileged() -> bool {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        // SAFETY: this has no precondition.
        unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
    }
    #[cfg(all(unix, not(any(target_os = "linux", target_os = "android"))))]
    {
        // SAFETY: these four have no precondition.
        unsafe { libc::getuid() != libc::geteuid() || libc::getgid() != libc::getegid() }
    }
    #[cfg(not(unix))]
    false
}
