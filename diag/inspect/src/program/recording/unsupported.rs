//! Stands in for the recording on systems that have no observer.

use super::{Recorded, UNSUPPORTED};
use picocl_diag_model::Subject;
use std::ffi::OsString;

/// A recording, of which there can be none here.
pub enum Recording {}

impl Recording {
    /// Says why nothing can be observed.
    pub fn new(_subject: &Subject) -> Result<Self, String> {
        Err(UNSUPPORTED.into())
    }

    /// The variables to set for the program.
    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        match *self {}
    }

    /// Notes how long each call in progress has lasted.
    pub fn look(&mut self) {
        match *self {}
    }

    /// Keeps the calls that are in progress now.
    pub fn note_interruption(&mut self) {
        match *self {}
    }

    /// Reads the record.
    pub fn finish(self, _first: u32) -> Recorded {
        match self {}
    }
}
