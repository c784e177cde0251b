//! Running a user's program, and observing what it does with OpenCL.

#[cfg_attr(unix, path = "launch/unix.rs")]
#[cfg_attr(windows, path = "launch/windows.rs")]
mod launch;
mod recording;

pub use recording::{Recorded, Recording};

use anyhow::{Context, Result};
use picocl_diag_model::observation::Observation;
use picocl_diag_model::{OsText, Subject};
use std::ffi::{OsStr, OsString};
use std::process::Command;
use std::time::Instant;

const NOT_ENTERED: &str =
    "it is static, setuid, or built for another C library or processor than diag";

/// A run of a program.
pub struct Observed {
    /// What it did.
    pub observation: Observation,
    /// For each of the observation's processes, its conditions when it reached OpenCL.
    pub subjects: Vec<Subject>,
    /// The conditions that it was started under, with its file as their program.
    pub at_start: Subject,
}

/// Runs a program to its end, with this process's streams, signals and terminal, as `subject`.
pub fn observe(subject: &Subject, program: &OsStr, arguments: &[OsString]) -> Result<Observed> {
    let mut recording = Recording::new(subject);
    let mut command = Command::new(program);
    command.args(arguments).envs(recording.iter().flat_map(Recording::variables));
    let started = Instant::now();
    let ended = launch::run(command, recording.as_mut().ok())
        .with_context(|| format!("cannot run {}", OsText::from(program)))?;

    let mut observation = Observation {
        program: program.into(),
        ending: ended.ending,
        interruption: ended.interruption,
        elapsed: started.elapsed(),
        blindness: None,
        processes: Vec::new(),
        more_processes: 0,
        unfollowed: 0,
        subject: None,
        is_diagnosed: false,
    };
    let mut subjects = Vec::new();
    match recording.map(|recording| recording.finish(ended.id)) {
        Ok(Recorded { saw_first: false, processes, .. }) if processes.is_empty() => {
            observation.blindness = Some(NOT_ENTERED.into());
        }
        Ok(recorded) => {
            observation.more_processes = recorded.more_processes;
            observation.unfollowed = recorded.unfollowed;
            (observation.processes, subjects) = recorded.processes.into_iter().unzip();
        }
        Err(reason) => observation.blindness = Some(reason),
    }
    let file = which::which(program).ok();
    let at_start = Subject { program: file.map(Into::into), ..subject.clone() };
    Ok(Observed { observation, subjects, at_start })
}

/// A program that has ended.
struct Ended {
    /// Its process ID.
    id: u32,
    ending: picocl_diag_model::run::Ending,
    /// The signal with which it was asked to stop.
    interruption: Option<String>,
}
