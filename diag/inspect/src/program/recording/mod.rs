//! Recording what a program does with OpenCL, in all of its processes.

#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "unsupported.rs")]
mod system;

pub use system::Recording;

use picocl_diag_model::Subject;
use picocl_diag_model::observation::Process;

/// Why there is no observer for this system.
const UNSUPPORTED: &str = "calls can be observed only on Linux with glibc, on x86-64 or Arm";

/// What a program's processes did.
#[derive(Debug, Default)]
pub struct Recorded {
    /// Those that turned to OpenCL, in that order, each with its conditions at that time.
    pub processes: Vec<(Process, Subject)>,
    /// How many more did, beyond the limit.
    pub more_processes: usize,
    /// How many programs were started where the observer could not follow.
    pub unfollowed: usize,
    /// Whether the observer got into the first process at all. It does not get into a program that
    /// is static, setuid, or made for another C library or processor.
    pub saw_first: bool,
}
