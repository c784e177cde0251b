//! Making a file seem absent to a probe, without touching the file.
//!
//! A path is cut to nothing while a call is made on it, and the kernel finds no file of that name.

use super::calls::{Call, Use};
use super::ptrace::Tracee;
use super::scratch::Scratch;
use picocl_diag_model::OsText;
use std::path::PathBuf;

/// The files to hide.
pub struct Hidden {
    real_paths: Vec<PathBuf>,
    /// The probe may meet a copy of one in a stand-in.
    scratch: Scratch,
}

/// A path in a task's memory that has been cut.
pub struct Cut {
    address: u64,
    first_byte: u8,
}

impl Hidden {
    pub fn new(files: &[OsText], scratch: Scratch) -> Self {
        let real_paths = files.iter().filter_map(|file| file.to_path().canonicalize().ok());
        Self { real_paths: real_paths.collect(), scratch }
    }

    /// Cuts the path of a call that is about to read or look at one of the files.
    pub fn cut(&self, tracee: Tracee, call: &Call) -> Option<Cut> {
        if self.real_paths.is_empty() {
            return None;
        }
        let (path, Use::Look | Use::Ask(_) | Use::Open(_)) = call.file.as_ref()? else {
            return None;
        };
        let subjects = self.scratch.real_path(path);
        if !self.real_paths.contains(&subjects.as_deref().unwrap_or(path).canonicalize().ok()?) {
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
