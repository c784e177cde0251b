//! Where a child was when it ended, and how it ended.

use serde::{Deserialize, Serialize};
use std::time::Duration;

/// What a child does next: an OpenCL function by its name, loading the library, or exiting.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Step(pub String);

/// The stages of a child's work, in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// The library's initialisers run.
    Loading,
    /// Platforms and devices are listed.
    Listing,
    /// A context and a queue are made.
    Context,
    /// A program is built.
    Building,
    /// Any other call.
    Running,
    /// The library's exit handlers run.
    Exiting,
}

/// A crash or hang.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Breakdown {
    /// How the process ended.
    pub ending: Ending,
    /// What it was doing.
    pub step: Step,
}

/// How a child's process ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    /// With this exit status.
    Exited(i32),
    /// By the signal or exception of this name.
    Killed(String),
    /// One step outlasted this deadline.
    TimedOut(Duration),
    /// Every step returned in time, but together they outlasted this allowance for the job.
    TooSlow(Duration),
    /// This limit for all jobs together was reached, which need not be this job's fault.
    OutOfTime(Duration),
}

impl Step {
    /// The step in which the library's initialisers run.
    pub fn loading() -> Self {
        Self("dlopen".into())
    }

    /// The step in which the library's exit handlers run.
    pub fn exiting() -> Self {
        Self("exit".into())
    }

    /// The stage of the work that it belongs to.
    pub fn phase(&self) -> Phase {
        match self.0.as_str() {
            "dlopen" => Phase::Loading,
            "clGetExtensionFunctionAddress"
            | "clIcdGetPlatformIDsKHR"
            | "clGetPlatformIDs"
            | "clGetPlatformInfo"
            | "clGetDeviceIDs" => Phase::Listing,
            "clCreateContext" | "clCreateCommandQueue" => Phase::Context,
            "clCreateProgramWithSource" | "clBuildProgram" | "clCreateKernel" => Phase::Building,
            "exit" => Phase::Exiting,
            _ => Phase::Running,
        }
    }
}

impl Breakdown {
    /// Whether the child had to be stopped.
    pub fn is_hang(&self) -> bool {
        matches!(self.ending, Ending::TimedOut(_)) || self.is_cut_short()
    }

    /// Whether the child was stopped although no call had hung.
    pub fn is_cut_short(&self) -> bool {
        matches!(self.ending, Ending::TooSlow(_) | Ending::OutOfTime(_))
    }
}

impl std::fmt::Display for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// The words follow "the driver".
impl std::fmt::Display for Breakdown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let step = &self.step;
        match &self.ending {
            Ending::Exited(code) => {
                write!(f, "ended the process with exit status {code} in {step}")
            }
            Ending::Killed(signal) => write!(f, "crashed with {signal} in {step}"),
            Ending::TimedOut(limit) => {
                write!(f, "did not return from {step} within {} s", limit.as_secs_f64())
            }
            Ending::TooSlow(limit) => {
                let seconds = limit.as_secs_f64();
                write!(f, "answered so slowly that it was stopped in {step} after {seconds} s")
            }
            Ending::OutOfTime(limit) => {
                write!(f, "was not done when the limit of {} s was reached", limit.as_secs_f64())
            }
        }
    }
}
