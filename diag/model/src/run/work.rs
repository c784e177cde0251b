//! The results of work other than the reference check: properties, builds, tests and measurements.

use super::{CallError, Timing};
use serde::{Deserialize, Serialize};

/// One property as the driver gave it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    /// The name of its key.
    pub name: String,
    /// Its value.
    pub bytes: Result<Vec<u8>, CallError>,
}

/// What came of building a user's program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Built {
    /// Why it failed.
    pub error: Option<CallError>,
    /// Printable lines. One text takes far less memory than a list of short ones.
    pub log: String,
    /// Its kernels, if the device can list them.
    pub kernels: Option<Vec<KernelFacts>>,
    /// Its binary in base 64, if that was asked for.
    pub binary: Option<String>,
}

/// A built kernel.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelFacts {
    /// Its name.
    pub name: String,
    /// Its parameters, as they would be declared.
    pub arguments: Vec<String>,
    /// The most work items in a group.
    pub work_group_size: usize,
    /// The local memory that a group uses.
    pub local_bytes: u64,
    /// The private memory that a work item uses.
    pub private_bytes: u64,
}

/// One of the deeper tests, or one measurement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    /// Its name in reports.
    pub name: String,
    /// How far it came.
    pub state: TestState,
}

/// How far a test came.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TestState {
    /// It began. If this is its last state, the child broke down in it.
    Running,
    /// Every element was right.
    Passed,
    /// It gave this figure.
    Measured(Figure),
    /// It was left out, for this reason.
    Skipped(String),
    /// This is its first wrong element.
    Wrong(String),
    /// This call failed.
    Failed(CallError),
    /// These built-in functions failed.
    BuiltIns(Vec<BuiltInFault>),
}

/// A built-in function of OpenCL C that a device must have, and that failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BuiltInFault {
    /// The function.
    pub name: String,
    /// Where it failed.
    pub stage: BuiltInStage,
    /// How, in words.
    pub detail: String,
}

/// Where a built-in function failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BuiltInStage {
    /// A kernel that calls it does not compile or link.
    Build,
    /// That kernel does not run.
    Run,
    /// It gives a wrong value.
    Value,
}

impl BuiltInFault {
    /// The most functions that a sentence names.
    const MOST_NAMED: usize = 8;

    /// A sentence that names the functions.
    pub fn summary(faults: &[Self]) -> String {
        let mut parts = Vec::new();
        for (stage, one, many) in [
            (BuiltInStage::Build, "does not build", "do not build"),
            (BuiltInStage::Run, "does not run", "do not run"),
            (BuiltInStage::Value, "gives a wrong value", "give wrong values"),
        ] {
            let at_stage = faults.iter().filter(|fault| fault.stage == stage);
            let names: Vec<_> = at_stage.map(|fault| format!("`{}`", fault.name)).collect();
            let listed = names[..names.len().min(Self::MOST_NAMED)].join(", ");
            match names.len() {
                0 => {}
                1 => parts.push(format!("the built-in function {listed} {one}")),
                2..=Self::MOST_NAMED => {
                    parts.push(format!("the built-in functions {listed} {many}"))
                }
                _ => parts.push(format!("the built-in functions {listed} and others {many}")),
            }
        }
        parts.join("; ")
    }
}

/// A measurement's result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Figure {
    /// The median of the samples.
    pub median: f64,
    /// The distance between the quartiles, as a share of the median.
    pub spread: f64,
    /// How many samples there were.
    pub samples: usize,
    /// Whether the device's events timed it, and not the host's clock.
    pub by_events: bool,
    /// The settings that it was taken with.
    pub settings: String,
    /// One launch in detail.
    pub launch: Option<Timing>,
}

impl Test {
    /// How it failed, if it did.
    pub fn fault(&self) -> Option<String> {
        let how = match &self.state {
            TestState::Running => "the driver broke down",
            TestState::Wrong(first) => first,
            TestState::Failed(error) => &error.message,
            TestState::BuiltIns(faults) => &BuiltInFault::summary(faults),
            TestState::Passed | TestState::Measured(_) | TestState::Skipped(_) => return None,
        };
        Some(format!("test `{}`: {how}", self.name))
    }
}
