//! What an observer saw of a run's system calls, those of its helper programs included.
//!
//! A *position* is the number of system calls that had been made before something happened. Calls
//! that only wait are not counted, and nor are those made before the library is opened.

use super::Step;
use crate::OsText;
use crate::facts::{Denial, Owner};
use serde::{Deserialize, Serialize};

/// The failures in a watched run. Most are harmless; telling which is for the rules.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trace {
    /// Why the run could not be watched. The rest is then empty.
    pub refusal: Option<String>,
    /// The position at which each step began. Repeats of one step in a row count as one.
    pub steps: Vec<(Step, u64)>,
    /// The position at which the run ended, or began to crash.
    pub end: u64,
    /// The files that the run could not use. A search that missed and then hit is not among them.
    pub files: Vec<FileTrouble>,
    /// The other calls that failed for lack of a right or a resource, each kind once.
    pub calls: Vec<FailedCall>,
    /// The libraries that were loaded after the driver's own and those that it links to.
    pub late_libraries: Vec<OsText>,
    /// The subject's variables whose names occur in the loaded libraries, the C library's aside.
    pub mentioned_variables: Vec<String>,
    /// Names of variables that occur in the driver's own library, and that the subject has not set.
    pub unset_variables: Vec<String>,
    /// The last files that the run read and did not change, libraries and the kernel's aside.
    pub read_files: Vec<OsText>,
    /// Where the run was when it crashed or was stopped.
    pub stop: Option<Stop>,
}

/// A file that a run could not use.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileTrouble {
    /// Where it is or should be, as the subject sees it. For a name that was searched for in several
    /// directories, it is where a package would have it, or else the bare name.
    pub path: OsText,
    /// The name that the run asked for, if that is a link to a file of another name.
    #[serde(default)]
    pub asked_as: Option<OsText>,
    /// What it was wanted as.
    pub kind: FileKind,
    /// What is wrong with it.
    pub problem: Problem,
    /// The position of the last try.
    pub position: u64,
    /// The helper program that wanted it, if it was not the driver itself.
    pub helper: Option<OsText>,
    /// The package that should provide it.
    pub owner: Option<Owner>,
    /// What could take its place, if it is an empty library.
    #[serde(default)]
    pub replacement: Option<Replacement>,
}

/// A sound library that answers to the name of an empty one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Replacement {
    /// It is in the same directory, under a name with its full version.
    Beside {
        /// The path that the run opened: the empty file, or a link to it.
        name: OsText,
        /// The sound file.
        file: OsText,
    },
    /// It has the same name, in another directory.
    Elsewhere(OsText),
}

/// What a file is wanted as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FileKind {
    /// A shared library to load.
    Library,
    /// A program to run.
    Program,
    /// A device node.
    Node,
    /// The socket of a service.
    Socket,
    /// Any other file, or a directory.
    Data,
}

/// What is wrong with a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Problem {
    /// It does not exist.
    Missing {
        /// The highest directory on its way that is missing or has nothing in it.
        gap: Option<OsText>,
        /// A usable library or program of that name, off the search path.
        elsewhere: Option<OsText>,
        /// The library that links to it.
        needed_by: Option<OsText>,
    },
    /// Permissions keep the subject from reading or running it.
    Denied(Denial),
    /// Its permissions allow it, and a policy, a device cgroup or a mount option does not.
    Forbidden(String),
    /// It has no bytes, and no package says that it should have some or none.
    Empty,
    /// It is not whole, or differs from its package's copy, for this reason.
    Damaged(String),
    /// It is a library that cannot be linked with the others, for this reason.
    Unresolved(String),
    /// Another process holds its lock, or it is a lock file that exists already.
    Locked,
    /// It could not be created or written, with this error.
    NotWritable(String),
    /// The file system that it was to be written to is full.
    NoSpace,
    /// Opening or reading it gave this other error.
    Failed(String),
}

/// A system call that failed, other than on a file's name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FailedCall {
    /// Its name, such as `mmap`.
    pub name: String,
    /// What its error means.
    pub lack: Lack,
    /// That error's name, such as `ENOMEM`.
    pub error: String,
    /// The memory that it asked for; the most, if it failed several times.
    pub bytes: Option<u64>,
    /// The position of its last failure.
    pub position: u64,
    /// Whether a call of this name succeeded at some time.
    pub also_succeeded: bool,
    /// The helper program that made it, if it was not the driver itself.
    pub helper: Option<OsText>,
}

/// What a failed call lacked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Lack {
    /// Memory or address space.
    Memory,
    /// Memory that may be locked in place.
    LockedMemory,
    /// A file descriptor.
    Descriptors,
    /// A new thread or process.
    Tasks,
    /// Room under the limit on a file's size.
    FileSize,
    /// The right to make it: it gave `EPERM`, `EACCES` or `ENOSYS`.
    Permission,
    /// The right to make memory executable.
    ExecutableMemory,
    /// The right to make it, and a filter killed the process for trying.
    PermissionFatally,
}

/// Where a run was when it crashed or was stopped.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Stop {
    /// The library whose code was running. The C library gives way to its caller, if that is known.
    pub module: Option<OsText>,
    /// The system call that it was waiting in.
    pub call: Option<String>,
    /// The file that the call was on.
    pub path: Option<OsText>,
}

impl Trace {
    /// The trace of a run that could not be watched, for this reason.
    pub fn refused(reason: impl Into<String>) -> Self {
        Self { refusal: Some(reason.into()), ..Self::default() }
    }

    /// The step during which something at this position happened.
    pub fn step_at(&self, position: u64) -> Option<&Step> {
        let (step, _) = self.steps.iter().rfind(|(_, start)| *start <= position)?;
        Some(step)
    }
}
