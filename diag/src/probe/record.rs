//! What a probe saw. Plain data, in which all text is already printable.

use picocl::{DeviceType, Status};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::time::Duration;

/// Everything that one child reported.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Run {
    pub opened: Option<Opened>,
    pub refusal: Option<Refusal>,
    pub platforms: Vec<Platform>,
    /// The loader functions that were tried, each with its fault if it has one.
    pub dispatched: Vec<(String, Option<String>)>,
    /// Set unless the child finished its job and exited cleanly.
    pub breakdown: Option<Breakdown>,
    /// The start and end of what the child printed.
    pub output: Vec<String>,
    pub elapsed: Duration,
}

/// A library that loaded.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Opened {
    /// The file that the dynamic linker really chose.
    pub file: Option<OsString>,
    /// What a loader says about itself.
    pub answers: Vec<Answer>,
    /// The newest OpenCL version whose functions a loader all exports.
    pub api_level: Option<String>,
    /// The origin of each platform that a loader lists, in its order.
    pub order: Vec<Option<OsString>>,
    /// The functions that a layer can be started with.
    pub layer_entries: Vec<crate::facts::LayerEntry>,
}

/// Why a library gave no platforms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Refusal {
    /// The dynamic linker's message.
    Open(String),
    /// Which part of `cl_khr_icd` or of a layer is missing, and whether it is a whole OpenCL library instead.
    NotIcd {
        reason: String,
        standalone: bool,
    },
    Platforms(CallError),
}

/// A crash or hang, and the call it happened in.
#[derive(Clone, Debug, Serialize)]
pub struct Breakdown {
    pub ending: Ending,
    pub step: String,
}

/// How a probe's process ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Ending {
    Exited(i32),
    /// By this signal or exception.
    Killed(String),
    /// One step outlasted this deadline.
    TimedOut(Duration),
    /// Every step returned in time, but together they outlasted this allowance for the job.
    TooSlow(Duration),
    /// This limit for all jobs together was reached, which need not be this job's fault.
    OutOfTime(Duration),
}

/// A failed OpenCL call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallError {
    pub call: Option<String>,
    pub status: Option<i32>,
    pub message: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Platform {
    pub name: String,
    pub vendor: String,
    pub version: String,
    /// The file that holds the platform's code, which tells like-named platforms apart.
    pub origin: Option<OsString>,
    /// Whether it follows ICD 2.0. Known only for a driver entered directly.
    pub icd2: bool,
    /// Parts of `cl_khr_icd` that it lacks and that some loader insists on.
    pub lacks: Vec<IcdPart>,
    /// Answers that go against the specification.
    pub oddities: Vec<String>,
    pub extensions: Vec<String>,
    pub answers: Vec<Answer>,
    pub devices: Vec<Device>,
    pub devices_error: Option<CallError>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IcdPart {
    /// An answer to `CL_PLATFORM_ICD_SUFFIX_KHR`.
    Suffix,
    /// `cl_khr_icd` among its extensions.
    Extension,
    /// `clGetPlatformInfo` outside the dispatch table.
    InfoSymbol,
    /// `clIcdGetPlatformIDsKHR` through `clGetExtensionFunctionAddress`.
    ListLookup,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Device {
    pub name: String,
    pub vendor: String,
    pub vendor_id: u32,
    pub version: String,
    pub driver_version: String,
    /// `CL_DEVICE_TYPE_*` bits.
    pub kind: u64,
    pub memory_bytes: u64,
    pub extensions: Vec<String>,
    pub oddities: Vec<String>,
    pub outcome: Outcome,
    /// Whether the job's work began on it.
    pub chosen: bool,
    pub tests: Vec<Test>,
    pub answers: Vec<Answer>,
    pub built: Option<Built>,
}

/// One property as the driver gave it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub name: String,
    pub bytes: Result<Vec<u8>, CallError>,
}

/// What came of building a user's program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Built {
    pub error: Option<CallError>,
    /// Printable lines. One text takes far less memory than a list of short ones.
    pub log: String,
    pub kernels: Option<Vec<KernelFacts>>,
    /// In base 64.
    pub binary: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct KernelFacts {
    pub name: String,
    pub arguments: Vec<String>,
    pub work_group_size: usize,
    pub local_bytes: u64,
    pub private_bytes: u64,
}

/// One of the deeper tests, or one measurement.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Test {
    pub name: String,
    pub state: TestState,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum TestState {
    /// If this is its last state, the child broke down in it.
    Running,
    Passed,
    Measured(Figure),
    Skipped(String),
    /// The first wrong element.
    Wrong(String),
    Failed(CallError),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Figure {
    pub median: f64,
    /// The distance between the quartiles, as a share of the median.
    pub spread: f64,
    pub samples: usize,
    /// Whether the device's events timed it, and not the host's clock.
    pub by_events: bool,
    /// The settings that it was taken with.
    pub settings: String,
    /// One launch in detail.
    pub launch: Option<Timing>,
}

/// The reference check's result on one device.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Outcome {
    #[default]
    NotRun,
    /// It began, and the child broke down.
    Interrupted,
    NoCompiler,
    Passed(Timing),
    Failed {
        error: CallError,
        build_log: Vec<String>,
    },
    Wrong {
        wrong: usize,
        unwritten: usize,
        first: String,
    },
}

/// The device's account of the kernel's time, beside the host's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    /// Queued, submit, start and end, in nanoseconds; or why there are none.
    pub stamps: Result<[u64; 4], String>,
    /// Nanoseconds between ticks of the device's clock.
    pub resolution: u64,
    /// Nanoseconds on the host, from before the launch until after the wait.
    pub host: u64,
}

impl Run {
    /// The run of a job whose turn came too late.
    pub fn never_begun(ending: Ending) -> Self {
        let step = super::protocol::LOADING.into();
        Self { breakdown: Some(Breakdown { ending, step }), ..Self::default() }
    }

    /// Whether it was stopped although no call had hung.
    pub fn is_cut_short(&self) -> bool {
        self.breakdown.as_ref().is_some_and(Breakdown::is_cut_short)
    }

    /// Makes the work that was under way count as not done, where it would count as failed.
    pub fn forget_interrupted_work(&mut self) {
        for device in self.platforms.iter_mut().flat_map(|platform| &mut platform.devices) {
            if matches!(device.outcome, Outcome::Interrupted) {
                device.outcome = Outcome::NotRun;
            }
            for test in &mut device.tests {
                if matches!(test.state, TestState::Running) {
                    test.state = TestState::Skipped("time ran out".into());
                }
            }
        }
    }

    pub fn devices(&self) -> impl Iterator<Item = &Device> {
        self.platforms.iter().flat_map(|platform| &platform.devices)
    }

    pub fn any_passed(&self) -> bool {
        self.devices().any(Device::passed)
    }

    /// Whether a device passed and nothing went wrong.
    pub fn is_healthy(&self) -> bool {
        self.any_passed() && self.breakdown.is_none() && !self.devices().any(Device::failed)
    }

    /// A failure to list that is more than a way of saying "none".
    pub fn listing_fault(&self) -> Option<&str> {
        // With no hardware, drivers fail their platform list with all sorts of statuses.
        let absurd = match &self.refusal {
            Some(Refusal::Platforms(error)) if error.status.is_none() => Some(error),
            _ => None,
        };
        let errors = self.platforms.iter().filter_map(|platform| platform.devices_error.as_ref());
        let mut errors = absurd.into_iter().chain(errors);
        errors
            .find(|error| error.status != Some(Status::DEVICE_NOT_AVAILABLE.0))
            .map(|error| error.message.as_str())
    }

    /// Every sign of trouble, as a finding's evidence.
    pub fn complaints(&self) -> impl Iterator<Item = String> {
        let failures = self.devices().filter_map(|device| match &device.outcome {
            Outcome::Failed { error, build_log } => {
                Some([&error.message].into_iter().chain(build_log).cloned())
            }
            _ => None,
        });
        self.breakdown
            .iter()
            .map(|breakdown| format!("it {breakdown}"))
            .chain(failures.flatten())
            .chain(self.printed())
    }

    /// What the child printed, as a finding's evidence.
    pub fn printed(&self) -> impl Iterator<Item = String> {
        self.output.iter().map(|line| format!("output: {line}"))
    }
}

impl Opened {
    /// A loader's own name and version.
    pub fn identity(&self) -> Option<String> {
        let text = |name: &str| {
            Some(crate::text::printable(
                self.answers.iter().find(|answer| answer.name == name)?.bytes.as_ref().ok()?,
            ))
        };
        Some(format!("{} {}", text("CL_ICDL_NAME")?, text("CL_ICDL_VERSION")?))
    }
}

impl Platform {
    /// Whether `other`, seen in another process, is this platform.
    pub fn is(&self, other: &Self) -> bool {
        let same_origin =
            self.origin.iter().zip(&other.origin).all(|(ours, theirs)| ours == theirs);
        same_origin && self.name == other.name && self.version == other.version
    }
}

impl Device {
    pub fn passed(&self) -> bool {
        matches!(self.outcome, Outcome::Passed(_)) && !self.failed()
    }

    pub fn failed(&self) -> bool {
        matches!(
            self.outcome,
            Outcome::Interrupted | Outcome::Failed { .. } | Outcome::Wrong { .. }
        ) || self.tests.iter().any(|test| test.fault().is_some())
    }

    /// Whether it passed, or has no compiler and so may well be running binaries.
    pub fn works(&self) -> bool {
        self.passed() || matches!(self.outcome, Outcome::NoCompiler)
    }

    pub fn is_gpu(&self) -> bool {
        DeviceType(self.kind).contains(DeviceType::GPU)
    }

    /// A simulator that claims every type is none of them.
    pub fn kind_name(&self) -> &'static str {
        let mut claimed = KINDS.iter().filter(|(kind, _)| DeviceType(self.kind).contains(*kind));
        claimed.next().filter(|_| claimed.next().is_none()).map_or("other", |(_, name)| name)
    }
}

/// The kinds of device, and their names in reports and on the command line.
pub const KINDS: [(DeviceType, &str); 4] = [
    (DeviceType::GPU, "gpu"),
    (DeviceType::CPU, "cpu"),
    (DeviceType::ACCELERATOR, "accelerator"),
    (DeviceType::CUSTOM, "custom"),
];

impl Test {
    /// How it failed, if it did.
    pub fn fault(&self) -> Option<String> {
        let how = match &self.state {
            TestState::Running => "the driver broke down",
            TestState::Wrong(first) => first,
            TestState::Failed(error) => &error.message,
            TestState::Passed | TestState::Measured(_) | TestState::Skipped(_) => return None,
        };
        Some(format!("test `{}`: {how}", self.name))
    }
}

impl Timing {
    /// How long the kernel ran, or why the stamps cannot be believed.
    pub fn kernel_nanos(&self) -> Result<u64, String> {
        let [queued, submit, start, end] = self.stamps.clone()?;
        let doubt = |why: &str| {
            Err(format!("{why}: queued {queued}, submit {submit}, start {start}, end {end}"))
        };
        let Some(nanos) = (picocl::Times { queued, submit, start, end }).nanos() else {
            return doubt("the time stamps are out of order");
        };
        // Only a coarse clock can miss a whole launch.
        if queued == 0 || (end - queued < 100 && self.resolution < 100) {
            return doubt("the time stamps are not from a clock");
        }
        // The run is compared, not the whole span: some drivers stamp the queueing by another clock.
        if nanos > (self.host + self.host / 4).saturating_add(self.resolution.saturating_mul(2)) {
            return doubt(&format!(
                "the kernel took longer than the {} ns the host waited",
                self.host
            ));
        }
        Ok(nanos)
    }
}

impl From<picocl::Error> for CallError {
    fn from(error: picocl::Error) -> Self {
        Self {
            call: error.call().map(|call| call.name().into()),
            status: error.status().map(|status| status.0),
            message: error.to_string(),
        }
    }
}

impl CallError {
    pub fn is_from(&self, calls: &[picocl::Call]) -> bool {
        calls.iter().any(|call| self.call.as_deref() == Some(call.name()))
    }
}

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

impl Breakdown {
    pub fn is_hang(&self) -> bool {
        matches!(self.ending, Ending::TimedOut(_)) || self.is_cut_short()
    }

    /// Whether the child was stopped although no call had hung.
    pub fn is_cut_short(&self) -> bool {
        matches!(self.ending, Ending::TooSlow(_) | Ending::OutOfTime(_))
    }
}
