//! What a child process saw when it entered a library.

mod device;
mod ending;
mod platform;
mod trace;
mod work;

pub use device::*;
pub use ending::*;
pub use platform::*;
pub use trace::*;
pub use work::*;

use crate::OsText;
use crate::facts::LayerEntry;
use crate::job::Hang;
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// `CL_DEVICE_NOT_AVAILABLE`, with which some drivers say that they have no device.
const DEVICE_NOT_AVAILABLE: i32 = -2;

/// Everything that one child reported.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    /// Set once the library has loaded.
    pub opened: Option<Opened>,
    /// Why the library gave no platforms.
    pub refusal: Option<Refusal>,
    /// The platforms that were reached, in their order.
    pub platforms: Vec<Platform>,
    /// The loader functions that were tried, each with its fault if it has one.
    pub dispatched: Vec<(String, Option<String>)>,
    /// Set unless the child finished its job and exited cleanly.
    pub breakdown: Option<Breakdown>,
    /// The first and last lines that the child printed.
    pub output: Vec<String>,
    /// What its system calls showed, if it was watched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    /// How long the child lived.
    pub elapsed: Duration,
}

/// A library that loaded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Opened {
    /// The file that the dynamic linker really chose.
    pub file: Option<OsText>,
    /// A loader's own name and version.
    pub identity: Option<String>,
    /// All that a loader says about itself, where properties were asked for.
    pub answers: Vec<Answer>,
    /// The newest OpenCL version whose functions a loader all exports.
    pub api_level: Option<Version>,
    /// The origin of each platform that a loader lists, in its order.
    pub order: Vec<Option<OsText>>,
    /// The functions that a layer can be started with.
    pub layer_entries: Vec<LayerEntry>,
}

/// Why a library gave no platforms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// It did not load. This is the dynamic linker's message.
    Open(String),
    /// It is not a driver, or not a layer.
    NotIcd {
        /// Which part it lacks.
        reason: String,
        /// Whether it is a whole OpenCL library instead.
        standalone: bool,
    },
    /// Listing its platforms failed.
    Platforms(CallError),
}

/// A failed OpenCL call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallError {
    /// The function, if one is to blame.
    pub call: Option<Step>,
    /// The status that it returned, unless its answer was wrong in some other way.
    pub status: Option<i32>,
    /// All of that in words.
    pub message: String,
}

impl Run {
    /// The run of a job whose turn came too late.
    pub fn never_begun(ending: Ending) -> Self {
        Self { breakdown: Some(Breakdown { ending, step: Step::loading() }), ..Self::default() }
    }

    /// Whether it was stopped although no call had hung.
    pub fn is_cut_short(&self) -> bool {
        self.breakdown.as_ref().is_some_and(Breakdown::is_cut_short)
    }

    /// Where it hung, if it did.
    pub fn hang(&self) -> Option<Hang> {
        let Some(Breakdown { ending: Ending::TimedOut(waited), step }) = &self.breakdown else {
            return None;
        };
        let reached_after = self.elapsed.saturating_sub(*waited);
        Some(Hang { step: step.clone(), reached_after, waited: *waited })
    }

    /// Counts its hang as lasting as long as an earlier run was seen to hang at the same step.
    pub fn extend_hang(&mut self, longer: Duration) {
        if let Some(Breakdown { ending: Ending::TimedOut(waited), .. }) = &mut self.breakdown {
            self.elapsed += longer.saturating_sub(*waited);
            *waited = longer;
        }
    }

    /// The devices of all its platforms.
    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.platforms.iter().flat_map(|platform| &platform.devices)
    }

    /// Whether it lists a device at all.
    pub fn has_devices(&self) -> bool {
        self.devices().next().is_some()
    }

    /// Whether some device passed.
    pub fn any_passed(&self) -> bool {
        self.devices().any(Device::passed)
    }

    /// The call in which it crashed, hung or got an error.
    pub fn failed_step(&self) -> Option<&Step> {
        if let Some(breakdown) = &self.breakdown {
            return Some(&breakdown.step);
        }
        self.devices().find_map(|device| match &device.outcome {
            Outcome::Failed { error, .. } => error.call.as_ref(),
            _ => None,
        })
    }

    /// Whether some device failed.
    pub fn any_failed(&self) -> bool {
        self.devices().any(Device::failed)
    }

    /// Whether a device passed and nothing went wrong.
    pub fn is_healthy(&self) -> bool {
        self.any_passed() && self.breakdown.is_none() && !self.any_failed()
    }

    /// What the dynamic linker said, if the library did not load.
    pub fn open_error(&self) -> Option<&str> {
        match &self.refusal {
            Some(Refusal::Open(message)) => Some(message),
            _ => None,
        }
    }

    /// A failure to list that is more than a way of saying "none".
    pub fn listing_fault(&self) -> Option<&CallError> {
        // With no hardware, drivers fail their platform list with all sorts of statuses.
        if let Some(Refusal::Platforms(error @ CallError { status: None, .. })) = &self.refusal {
            return Some(error);
        }
        let mut errors = self.platforms.iter().filter_map(|it| it.devices_error.as_ref());
        errors.find(|error| error.status != Some(DEVICE_NOT_AVAILABLE))
    }

    /// Every sign of trouble, as lines for a finding's evidence.
    pub fn complaints(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if let Some(breakdown) = &self.breakdown {
            lines.push(format!("it {breakdown}"));
        }
        for device in self.devices() {
            if let Outcome::Failed { error, build_log } = &device.outcome {
                lines.push(error.message.clone());
                lines.extend(build_log.iter().cloned());
            }
        }
        lines.extend(self.printed());
        lines
    }

    /// What the child printed, as lines for a finding's evidence.
    pub fn printed(&self) -> impl Iterator<Item = String> {
        self.output.iter().map(|line| format!("output: {line}"))
    }
}

impl CallError {
    /// How far the work had come.
    pub fn phase(&self) -> Phase {
        self.call.as_ref().map_or(Phase::Running, Step::phase)
    }
}
