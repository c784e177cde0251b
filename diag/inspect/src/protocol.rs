//! What the parent asks of a child and what the child answers, as one JSON value per line.
//!
//! The parent sends one [`Order`]. The child sends a [`Message`] for each thing that it learns, at
//! once, so that all which came before a crash is kept.

use picocl_diag_model::job::Job;
use picocl_diag_model::run::{
    Answer, Built, CallError, Device, Ending, Opened, Outcome, Platform, Refusal, Step, Test, Trace,
};
use picocl_diag_model::{Obstacle, OsText};
use serde::{Deserialize, Serialize};

/// The first argument of a child process.
pub const CHILD_FLAG: &str = "__probe";

/// How the name of each directory that is made for a child starts.
pub const DIRECTORY_PREFIX: &str = "picocl-diag-";

/// Why a run has no trace on a system that cannot make one.
pub const CANNOT_WATCH: &str = "system calls can be watched only on Linux";

/// The reason in the `Message::Failed` of a child whose own code got no memory.
pub const OUT_OF_MEMORY: &str = "it ran out of memory";

/// A job, and what a child has to know about vendors in order to do it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Order {
    pub job: Job,
    /// How the names start of the platforms that exist only to test loaders.
    pub test_platforms: Vec<String>,
    /// The vendors' own directories, which the child must keep drivers from changing.
    pub driver_directories: Vec<DriverDirectory>,
}

/// A directory that some vendor's driver writes to.
#[derive(Debug, Serialize, Deserialize)]
pub struct DriverDirectory {
    /// The variable that can name another in its place.
    pub variable: String,
    /// Where it is under the job's conditions.
    pub path: OsText,
    /// Whether the driver fails when it cannot write there.
    pub is_required: bool,
}

/// A child's progress. Devices belong to the latest platform, results to the latest `Begin`.
#[derive(Debug, Serialize, Deserialize)]
pub enum Message {
    /// The child is about to enter the library here.
    Step(Step),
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
    /// From the warden: the watched probe is over, and its trace is being made.
    Reviewing,
    /// From the warden: what the probe's system calls showed.
    Traced(Box<Trace>),
    /// From the warden: how the probe's process ended.
    Ended(Ending),
    /// From the warden: a directory that it is to remove.
    Made(OsText),
    /// `diag`'s own code cannot go on, for this reason.
    Failed(String),
    /// From the warden: the subject's conditions allow no probe.
    Hindered(Obstacle),
}
