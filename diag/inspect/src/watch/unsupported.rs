//! Watching, on a Unix system that has no way to do it.

#[expect(dead_code, reason = "only a review reads it")]
#[path = "scratch.rs"]
mod scratch;

pub use scratch::Scratch;

use crate::protocol::CANNOT_WATCH;
use picocl_diag_model::OsText;
use picocl_diag_model::run::Trace;
use rustix::process::{Pid, WaitStatus};
use std::os::fd::RawFd;

/// What would hold a probe until it is watched. There is none.
pub enum Gate {}

/// What would follow a probe. There is none.
pub enum Observer {}

/// The files that a watched probe would not find.
pub struct Hidden;

impl Hidden {
    pub fn new(_files: &[OsText], _scratch: Scratch) -> Self {
        Self
    }
}

impl Gate {
    pub fn new() -> Result<Self, String> {
        Err(CANNOT_WATCH.into())
    }

    pub fn pass(self) {}

    pub fn attach(self, _probe: Pid, _channel: RawFd, _hidden: Hidden) -> Result<Observer, String> {
        match self {}
    }
}

impl Observer {
    pub fn take(&mut self, _task: Pid, _status: WaitStatus) {}

    pub fn note_hang(&mut self) {}

    pub fn review(self, _scratch: &Scratch) -> Trace {
        match self {}
    }
}
