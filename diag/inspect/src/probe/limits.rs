//! Starting a child under other limits than the subject's.

use crate::os::{RESOURCES, own_limit};
use picocl_diag_model::subject::Resource;
use rustix::process::{Rlimit, setrlimit};

/// Sets these limits, of which the last for a resource counts. That must be done before a program
/// is loaded, which is when the kernel lays out the stack. A limit that the subject may not raise
/// so far is raised as far as it may.
pub fn set(limits: &[(Resource, Option<u64>)]) {
    for (resource, rlimit) in RESOURCES {
        if let Some(&(_, current)) = limits.iter().rfind(|(limited, _)| *limited == resource)
            && let Some(Rlimit { current: own, maximum: hard }) = own_limit(rlimit)
            && current != own
        {
            let maximum = hard.zip(current).map(|(hard, current)| hard.max(current));
            if setrlimit(rlimit, Rlimit { current, maximum }).is_err() {
                // If even this is denied, the child runs as the subject does and cures nothing.
                let _ = setrlimit(rlimit, Rlimit { current: hard, maximum: hard });
            }
        }
    }
}
