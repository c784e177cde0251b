//! What can keep `diag` from starting children, and so from trying any driver.

use crate::subject::Resource;
use serde::{Deserialize, Serialize};

/// Something about the subject's conditions under which no child starts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Obstacle {
    /// A filter denies a system call.
    Call {
        /// The call's name.
        name: String,
        /// The name of the error that it gives.
        error: String,
    },
    /// A filter kills a child for some call that it makes while it starts.
    FatalCall,
    /// There is too little of this resource.
    Limit(Resource),
}

impl std::fmt::Display for Obstacle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Call { name, error } => {
                write!(f, "a filter denies the system call {name} ({error})")
            }
            Self::FatalCall => {
                f.write_str("a filter kills a child for one of its system calls (SIGSYS)")
            }
            Self::Limit(Resource::Tasks) => f.write_str(
                "the limit on processes is reached (`ulimit -u`, or the cgroup's `pids.max`)",
            ),
            Self::Limit(Resource::OpenFiles) => {
                f.write_str("the limit on open files is reached (`ulimit -n`)")
            }
            Self::Limit(_) => f.write_str("a limit is too low (`ulimit -a` lists them)"),
        }
    }
}

impl std::error::Error for Obstacle {}
