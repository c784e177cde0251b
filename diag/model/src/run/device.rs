//! A device as a child saw it, and how its reference check went.

use super::{Answer, Built, CallError, DEVICE_NOT_AVAILABLE, Test};
use serde::{Deserialize, Serialize};

/// `CL_INVALID_DEVICE`, which some drivers give for a device that is in exclusive use.
const INVALID_DEVICE: i32 = -33;

/// A device, and the results of the work that was done on it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    /// `CL_DEVICE_NAME`.
    pub name: String,
    /// `CL_DEVICE_VENDOR`.
    pub vendor: String,
    /// `CL_DEVICE_VENDOR_ID`.
    pub vendor_id: u32,
    /// `CL_DEVICE_VERSION`.
    pub version: String,
    /// `CL_DRIVER_VERSION`.
    pub driver_version: String,
    /// The bits of `CL_DEVICE_TYPE`.
    pub kinds: u64,
    /// `CL_DEVICE_GLOBAL_MEM_SIZE`.
    pub memory_bytes: u64,
    /// `CL_DEVICE_EXTENSIONS`.
    pub extensions: Vec<String>,
    /// Its answers that go against the specification, in words.
    pub oddities: Vec<String>,
    /// Whether the job's work began on it.
    pub chosen: bool,
    /// The reference check's result.
    pub outcome: Outcome,
    /// The deeper tests, or the measurements.
    pub tests: Vec<Test>,
    /// The properties that were asked for.
    pub answers: Vec<Answer>,
    /// What came of building a user's program.
    pub built: Option<Built>,
    /// The IDs of the other processes that have it open, if it refused a context.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub holders: Vec<u32>,
}

/// A type of device. Its number is its bit in `CL_DEVICE_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeviceKind {
    /// The host's processor.
    Cpu = 1 << 1,
    /// A graphics processor.
    Gpu = 1 << 2,
    /// An FPGA, a DSP or the like.
    Accelerator = 1 << 3,
    /// A device that runs only its built-in kernels.
    Custom = 1 << 4,
}

/// The reference check's result on one device.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Outcome {
    /// It was not asked for, or its turn never came.
    #[default]
    NotRun,
    /// It began, and the child broke down.
    Interrupted,
    /// The device cannot build from source.
    NoCompiler,
    /// Every element was right.
    Passed(Timing),
    /// A call failed.
    Failed {
        /// That call.
        error: CallError,
        /// The compiler's log, if it got that far.
        build_log: Vec<String>,
    },
    /// Every call succeeded, and the output is wrong.
    Wrong {
        /// How many elements there are.
        total: usize,
        /// How many were written with a wrong value.
        miscomputed: usize,
        /// How many were never written.
        unwritten: usize,
        /// How many launches were compared, or 0 if they were not counted.
        #[serde(default)]
        launches: usize,
        /// How many launches were wrong. The counts of elements are those of the first.
        #[serde(default)]
        wrong_launches: usize,
        /// The first wrong one, in words.
        first: String,
    },
}

/// The device's account of a kernel's time, beside the host's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Timing {
    /// Queued, submit, start and end, in nanoseconds; or why there are none.
    pub stamps: Result<[u64; 4], String>,
    /// Nanoseconds between ticks of the device's clock.
    pub resolution: u64,
    /// Nanoseconds on the host, from before the launch until after the wait.
    pub host: u64,
}

impl Device {
    /// Whether it passed the reference check and every deeper test that it was given.
    pub fn passed(&self) -> bool {
        matches!(self.outcome, Outcome::Passed(_)) && !self.failed()
    }

    /// Whether it failed any of them.
    pub fn failed(&self) -> bool {
        match self.outcome {
            Outcome::Interrupted | Outcome::Failed { .. } | Outcome::Wrong { .. } => true,
            _ => self.tests.iter().any(|test| test.fault().is_some()),
        }
    }

    /// Whether it passed, or has no compiler and so may well be running binaries.
    pub fn works(&self) -> bool {
        self.passed() || matches!(self.outcome, Outcome::NoCompiler)
    }

    /// Whether it refused a context only because another process has it to itself.
    pub fn is_busy(&self) -> bool {
        let Outcome::Failed { error, .. } = &self.outcome else { return false };
        let is_unavailable = matches!(error.status, Some(DEVICE_NOT_AVAILABLE | INVALID_DEVICE));
        is_unavailable && !self.holders.is_empty()
    }

    /// Whether this type is among those that it claims.
    pub fn claims(&self, kind: DeviceKind) -> bool {
        self.kinds & kind as u64 != 0
    }

    /// Its type. A simulator that claims every type has none.
    pub fn kind(&self) -> Option<DeviceKind> {
        let mut claimed = DeviceKind::ALL.into_iter().filter(|&kind| self.claims(kind));
        match (claimed.next(), claimed.next()) {
            (only, None) => only,
            _ => None,
        }
    }
}

impl DeviceKind {
    /// Every type.
    pub const ALL: [Self; 4] = [Self::Gpu, Self::Cpu, Self::Accelerator, Self::Custom];

    /// Its name in reports and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gpu => "gpu",
            Self::Cpu => "cpu",
            Self::Accelerator => "accelerator",
            Self::Custom => "custom",
        }
    }
}

impl Timing {
    /// How long the kernel ran, or why the stamps cannot be believed.
    pub fn kernel_nanos(&self) -> Result<u64, String> {
        let stamps @ [queued, submit, start, end] = self.stamps.clone()?;
        let doubt = |why: &str| {
            Err(format!("{why}: queued {queued}, submit {submit}, start {start}, end {end}"))
        };
        if !stamps.is_sorted() {
            return doubt("the time stamps are out of order");
        }
        // Only a coarse clock can miss a whole launch.
        if queued == 0 || (end - queued < 100 && self.resolution < 100) {
            return doubt("the time stamps are not from a clock");
        }
        // The run is compared, not the whole span: some drivers stamp the queueing by another clock.
        let slack = (self.host / 4).saturating_add(self.resolution.saturating_mul(2));
        if end - start > self.host.saturating_add(slack) {
            let host = self.host;
            return doubt(&format!("the kernel took longer than the {host} ns the host waited"));
        }
        Ok(end - start)
    }
}
