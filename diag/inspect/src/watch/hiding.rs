//! Making a file seem absent to a probe, without touching the file.
//!
//! A path is cut to nothing while a call is made on it, and the kernel finds no file of that name.

use super::calls::{Call, Use};
use super::ptrace::Tracee;
use picocl_diag_model::OsText;
use std::path::PathBuf;

/// The real paths of the files to hide.
pub struct Hidden(Vec<PathBuf>);

/// A path in a task's memory that has been cut.
pub struct Cut {
    address: u64,
    first_byte: u8,
}

impl Hidden {
    pub fn new(files: &[OsText]) -> Self {
        Self(files.iter().filter_map(|file| file.to_path().canonicalize().ok()).collect())
    }

    /// Cuts the path of a call that is about to read or look at one of the files.
    pub fn cut(&self, tracee: Tracee, call: &Call) -> Option<Cut> {
        if self.0.is_empty() {
            return None;
        }
        let (path, Use::Look | Use::Ask(_) | Use::Open(_)) = call.file.as_ref()? else {
            return None;
        };
        if !self.0.contains(&path.canonicalize().ok()?) {
            return None;
        }
        let (_, place, _) = call.path_arguments(tracee)?;
        let address = call.arguments[place];
        Some(Cut { address, first_byte: tracee.replace_byte(address, 0)? })
    }
}

impl Cut {
    /// Puts the path back, once the call has returned.
    pub fn mend(self, tracee: Tracee) {
        tracee.replace_byte(self.address, self.first_byte);
    }
}
