//! What the parent asks of a child and what the child answers, as one JSON value per line.

use super::record::{
    Answer, Built, CallError, Device, Ending, Opened, Outcome, Platform, Refusal, Test,
};
use super::selector::Selector;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;

/// The first argument of a child process.
pub const CHILD_FLAG: &str = "__probe";

/// How the name of each directory that is made for a child starts.
pub const DIRECTORY_PREFIX: &str = "picocl-diag-";

/// The value with which a job points a variable at the child's private directory.
pub const PRIVATE_DIRECTORY: &str = ".";

/// The step in which the library's initialisers run.
pub const LOADING: &str = "dlopen";
/// The step in which the library's exit handlers run.
pub const EXITING: &str = "exit";

/// One child's work.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub library: OsString,
    /// Drivers to load and list first, to see whether the library survives their company.
    pub company: Vec<OsString>,
    pub route: Route,
    pub task: Task,
    /// The devices to do it on; all if empty.
    pub devices: Vec<Selector>,
    /// The number that programs know the library's first platform by.
    pub first_platform: usize,
    /// Variables to set, or with `None` to remove, on top of the user's.
    pub variables: Vec<(String, Option<OsString>)>,
    /// The account to do it as, if not ours. Only root can ask for one, and only on Unix.
    pub account: Option<Account>,
}

/// A Unix account, by its numbers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Account {
    pub user: u32,
    pub group: u32,
    pub groups: Vec<u32>,
}

/// How the library is entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Route {
    /// As a loader enters a driver. Loaders differ in whether every symbol must resolve at once.
    Driver { bind_now: bool },
    /// As a program enters `libOpenCL`, which is an ICD loader or one vendor's own library.
    Application { icd_loader: bool },
    /// As a loader accepts a layer.
    Layer,
    /// Calls a loader on objects of our own, to see what it passes on.
    Dispatch,
}

/// What to do with the devices, after listing them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Task {
    List,
    /// Run the reference check.
    Check,
    /// Run the reference check, and then the deeper tests.
    Thorough,
    /// Take the measurements with these names, or all.
    Bench(Vec<String>),
    /// Read the properties whose names hold one of these, or all.
    Info(Vec<String>),
    Build(Source),
}

/// A user's program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    pub text: String,
    /// Files for the child's directory, each a name and its text.
    pub headers: Vec<(String, String)>,
    /// What the compiler may call each file in its log, and the user's name for it.
    pub aliases: Vec<(String, String)>,
    pub options: String,
    /// Whether its binary is wanted.
    pub export: bool,
}

/// A child's progress. Devices belong to the latest platform, results to the latest `Begin`.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// The child is about to enter the library here.
    Step(String),
    Opened(Opened),
    Refused(Refusal),
    Platform(Platform),
    DevicesFailed(CallError),
    Device(Device),
    /// Work starts on the device with this index in its platform.
    Begin(usize),
    Outcome(Outcome),
    Answers(Vec<Answer>),
    Built(Built),
    /// A test's state, which replaces any earlier one of that name.
    Test(Test),
    /// One of a loader's functions was tried, and if it is wrong, how.
    Dispatched(String, Option<String>),
    /// The job is done; only exit handlers remain.
    Finished,
    /// From the warden: how the probe's process ended.
    Ended(Ending),
    /// From the warden: a directory that it is to remove.
    Made(OsString),
    /// `diag`'s own code cannot go on, for this reason.
    Failed(String),
}

impl Job {
    pub fn new(library: impl Into<OsString>, route: Route, task: Task) -> Self {
        Self {
            library: library.into(),
            company: Vec::new(),
            route,
            task,
            devices: Vec::new(),
            first_platform: 0,
            variables: Vec::new(),
            account: None,
        }
    }

    pub fn with(mut self, variable: &str, value: Option<OsString>) -> Self {
        self.variables.push((variable.into(), value));
        self
    }
}
