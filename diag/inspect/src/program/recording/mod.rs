//! Recording what a program does with OpenCL, in all of its processes.

mod unsupported;

pub use unsupported::Recording;

use picocl_diag_model::Subject;
use picocl_diag_model::observation::Process;

/// What a program's processes did.
#[derive(Debug, Default)]
pub struct Recorded {
    /// Those that turned to OpenCL, in that order, each with its conditions at that time.
    pub processes: Vec<(Process, Subject)>,
    /// How many more did, beyond the limit.
    pub more_processes: usize,
    /// Whether the observer got into the first process at all. It does not get into a program that
    /// is static, setuid, or made for another C library or processor.
    pub saw_first: bool,
}
