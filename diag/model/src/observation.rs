//! What a user's program did with OpenCL. Its arguments, source and data are never in it.

use crate::OsText;
use crate::run::{Device, Ending, Platform};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// One run of a program, with all the processes that it started.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Observation {
    /// The program, as it was named.
    pub program: OsText,
    /// How it ended.
    pub ending: Ending,
    /// The signal with which someone asked it to stop, if that was seen.
    pub interruption: Option<String>,
    /// How long it ran.
    pub elapsed: Duration,
    /// Why its calls could not be observed.
    pub blindness: Option<String>,
    /// Its processes that turned to OpenCL, in the order in which they did.
    pub processes: Vec<Process>,
    /// How many more did, beyond the limit.
    pub more_processes: usize,
    /// How many programs it started out of sight: in a sandbox, or under another account.
    #[serde(default)]
    pub unfollowed: usize,
    /// The place among them of the one that is the evidence's subject.
    pub subject: Option<usize>,
    /// Whether the drivers were then run and examined. After a healthy run only files are read.
    pub is_diagnosed: bool,
}

/// A process that loaded a loader, or looked for one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Process {
    /// The real path of its executable.
    pub program: OsText,
    /// Whether it is the process that `diag` started, so that the observation's ending is its own.
    pub is_first: bool,
    /// Its searches for an OpenCL library, in order. Those that it made calls through come first.
    pub loaders: Vec<Search>,
    /// The libraries that a loader asked for while it listed the platforms: its drivers and layers.
    pub drivers: Vec<Search>,
    /// The platforms that it was given, each with all its devices. `chosen` marks a device on which
    /// it made a context.
    pub platforms: Vec<Platform>,
    /// The places among them of those that it never asked for devices, whose devices are not known.
    pub unasked_platforms: Vec<usize>,
    /// How many calls it made.
    pub calls: u64,
    /// How many kernels it launched.
    pub launches: u64,
    /// The calls that failed, each kind once, in the order of their last failures.
    pub failures: Vec<FailedCall>,
    /// The calls that were in progress when it ended, or when it was interrupted.
    pub unfinished: Vec<UnfinishedCall>,
    /// Where it crashed, if that was seen.
    pub crash: Option<Crash>,
    /// The call within which a driver called `exit`.
    pub exited_in: Option<String>,
    /// How many of its threads made calls.
    pub calling_threads: usize,
    /// How far it had come when the program ended.
    pub state: State,
}

/// A search by the dynamic linker for a library.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Search {
    /// The name or path that was asked for.
    pub name: OsText,
    /// The file that asked.
    pub asker: OsText,
    /// Whether the asker links to it, and did not open it late.
    pub is_linked: bool,
    /// The real path of the file that was found.
    pub found: Option<OsText>,
    /// Where it was found.
    pub place: Place,
    /// Whether it was found and then dropped, as a library is that cannot be linked.
    pub was_dropped: bool,
}

/// The part of the dynamic linker's search that led to a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Place {
    /// It was asked for by its path.
    #[default]
    Path,
    /// `LD_PRELOAD` names it.
    Preload,
    /// The `RPATH` or `RUNPATH` of the asker or the program.
    RunPath,
    /// `LD_LIBRARY_PATH`.
    Variable,
    /// The linker's cache, or the system's directories.
    System,
}

/// A function that returned one status, once or many times.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct FailedCall {
    /// Its name.
    pub function: String,
    /// The status.
    pub status: i32,
    /// That status's name.
    pub status_name: String,
    /// How often.
    pub count: u64,
    /// The bits of `CL_DEVICE_TYPE` that it asked for, if it takes them. Each set counts as a kind.
    pub kinds: Option<u64>,
    /// What the last one was about, in words: a kernel's name, an argument's index or a size.
    pub detail: Option<String>,
    /// The compiler's messages for the last one, without the lines of source that they quote.
    pub build_log: Vec<String>,
    /// The device that the log is from.
    pub device: Option<String>,
    /// Whether the same function succeeded after the last one.
    pub succeeded_later: bool,
    /// Whether, after the last one, the process made a context, built a program or enqueued work.
    pub worked_later: bool,
    /// How long the process lived after the last one, if that is known.
    pub survived_for: Option<Duration>,
}

/// A call that had not returned.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct UnfinishedCall {
    /// Its name.
    pub function: String,
    /// How long it had been in progress, at least.
    pub lasted: Duration,
}

/// A fatal signal that a process brought on itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Crash {
    /// Its name.
    pub signal: String,
    /// The file whose code was running. The C library gives way to its caller, if that is known.
    pub module: Option<OsText>,
    /// Whose code that is.
    pub code: Code,
    /// The OpenCL call that the crashing thread was in.
    pub function: Option<String>,
}

/// Whose code a thread was running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Code {
    /// That cannot be told.
    #[default]
    Unknown,
    /// The program's, or that of a library which it loaded.
    Program,
    /// A loader's.
    Loader,
    /// A driver's, or that of a library which came with one.
    Driver,
    /// A kernel that a driver compiled for the CPU.
    Kernel,
}

/// How far a process had come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum State {
    /// It called `exit`.
    Exited,
    /// It ended in another way, or turned into another program.
    #[default]
    Gone,
    /// It was still running.
    Running,
}

impl Observation {
    /// Whether the program said that it succeeded.
    pub fn has_succeeded(&self) -> bool {
        self.ending == Ending::Exited(0)
    }

    /// How the program ended, in words that follow its name.
    pub fn outcome(&self) -> String {
        match (&self.ending, &self.interruption) {
            (Ending::Exited(0), _) => "succeeded".into(),
            (Ending::Exited(status), None) => format!("exited with status {status}"),
            (Ending::Exited(status), Some(signal)) => {
                format!("was interrupted by {signal}, and exited with status {status}")
            }
            (Ending::Killed(signal), Some(sent)) if signal == sent => {
                format!("was interrupted by {signal}")
            }
            (Ending::Killed(signal), _) => format!("was ended by {signal}"),
            _ => "was stopped".into(),
        }
    }

    /// The process that is the evidence's subject.
    pub fn subject(&self) -> Option<&Process> {
        self.processes.get(self.subject?)
    }
}

impl FailedCall {
    /// The first line of its build log that reports an error.
    pub fn first_error(&self) -> Option<&String> {
        self.build_log.iter().find(|line| line.contains("error"))
    }
}

impl Process {
    /// The search that gave it the loader which it used.
    pub fn loader(&self) -> Option<&Search> {
        self.loaders.iter().find(|search| search.found.is_some() && !search.was_dropped)
    }

    /// The names under which it looked for a loader, in words.
    pub fn sought_loaders(&self) -> String {
        let names: Vec<_> = self.loaders.iter().map(|search| search.name.to_string()).collect();
        names.join(" or ")
    }

    /// The platforms that it never asked for devices.
    pub fn unasked(&self) -> impl Iterator<Item = &Platform> {
        self.unasked_platforms.iter().filter_map(|&place| self.platforms.get(place))
    }

    /// The devices that it was offered.
    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.platforms.iter().flat_map(|platform| &platform.devices)
    }
}
