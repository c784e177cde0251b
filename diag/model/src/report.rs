//! The report: the public, versioned result of a diagnosis. Every format is rendered from it.

mod environment;
mod program;

pub use environment::*;
pub use program::*;

use crate::finding::{Certainty, Severity};
use serde::{Deserialize, Serialize};

/// The version of the report's JSON. Fields may be added within a version.
pub const SCHEMA: u32 = 1;

/// The result of `diag check` or `diag run`. All its text is printable.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Report {
    /// The version of this format.
    #[cfg_attr(feature = "schema", schemars(extend("const" = SCHEMA)))]
    pub schema: u32,
    /// What the gravest finding comes to.
    pub verdict: Verdict,
    /// The version of the program that judged.
    #[serde(default)]
    pub diag_version: String,
    /// When the check ran, in seconds since 1970.
    #[serde(default)]
    pub created: u64,
    /// How long it took.
    #[serde(default)]
    pub seconds: f64,
    /// The machine and the account.
    #[serde(default)]
    pub host: Host,
    /// What the program did, in a report of `diag run`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub program: Option<Program>,
    /// Whose result this is, if not that of the shell which ran `diag`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub subject: Option<Subject>,
    /// The OpenCL library that programs get.
    pub loader: Option<Loader>,
    /// Every registration, and what was meant as one.
    #[serde(default)]
    pub registrations: Vec<Registration>,
    /// The drivers that have to work, and any other that passed.
    #[serde(default)]
    pub drivers: Vec<Driver>,
    /// Their devices.
    pub devices: Vec<Device>,
    /// The same again for each loader that an active environment has of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub environments: Vec<Environment>,
    /// Errors, then warnings, then notes.
    pub findings: Vec<Finding>,
}

/// The result in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// There are at most notes.
    Pass,
    /// There is a warning, and no error.
    Warn,
    /// There is an error.
    Fail,
}

/// The result for one driver, device or test.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// It works.
    Pass,
    /// It does not.
    Fail,
    /// It could not be checked, or has nothing to check.
    #[default]
    Skipped,
}

/// The machine and the account.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Host {
    /// The host name.
    pub name: String,
    /// The operating system's name for itself.
    pub system: String,
    /// The kernel's release.
    pub kernel: String,
    /// The processor that programs are built for.
    pub architecture: String,
    /// The account that the result holds for.
    pub user: String,
    /// Set when an image was inspected, in which case nothing was run.
    pub image: Option<String>,
}

/// The process, unit or account whose conditions the check ran under.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Subject {
    /// `process`, `unit` or `account`.
    pub kind: String,
    /// Its ID or its name.
    pub name: String,
    /// Its conditions that the result does not cover, in words.
    pub not_taken_on: Vec<String>,
}

/// The OpenCL library that programs get.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Loader {
    /// Its file.
    pub path: String,
    /// Which loader it is, in words.
    pub kind: String,
    /// Its own name and version.
    pub identity: Option<String>,
    /// The newest OpenCL version whose functions it all exports.
    pub api_level: Option<String>,
    /// How many of its functions passed their arguments on correctly, in a thorough check.
    pub functions_verified: Option<usize>,
    /// The OpenCL libraries further down the search path.
    pub shadows: Vec<String>,
}

/// An `.icd` file, a registry value, or an item in a variable.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Registration {
    /// Where it is written.
    pub source: String,
    /// The library that it names, or was meant to.
    pub library: Option<String>,
    /// Whether, going by its rules, the loader opens the library.
    pub effective: bool,
}

/// A vendor's library.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Driver {
    /// Its file.
    pub library: String,
    /// Its result.
    pub status: Status,
    /// Why it has no passing device.
    pub reason: Option<String>,
    /// Whether it is sound and has no device to offer here.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub idle: bool,
    /// Its platforms.
    pub platforms: Vec<Platform>,
    /// How long its check took.
    pub seconds: f64,
}

/// A driver's platform.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Platform {
    /// `CL_PLATFORM_NAME`.
    pub name: String,
    /// `CL_PLATFORM_VENDOR`.
    pub vendor: String,
    /// `CL_PLATFORM_VERSION`.
    pub version: String,
    /// 1 or 2: the generation of `cl_khr_icd`.
    #[cfg_attr(feature = "schema", schemars(range(min = 1, max = 2)))]
    pub icd: u8,
}

/// A device, and its result.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Device {
    /// `CL_DEVICE_NAME`.
    pub name: String,
    /// `PLATFORM:DEVICE`, as programs, `diag info -l` and `--device` count them. It is absent if
    /// programs do not see the device, and if it is known only from a program's own calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<String>,
    /// The `library` of its driver.
    pub driver: String,
    /// Its result when its driver is loaded directly.
    pub status: Status,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// Whether programs see it through the loader.
    pub visible: bool,
    /// Whether it was skipped because another process has it to itself.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub busy: bool,
    /// Its platform's name.
    pub platform: String,
    /// `gpu`, `cpu`, `accelerator`, `custom` or `other`.
    #[serde(rename = "type")]
    pub kind: String,
    /// `CL_DEVICE_VENDOR`.
    pub vendor: String,
    /// `CL_DEVICE_VERSION`.
    pub version: String,
    /// `CL_DRIVER_VERSION`.
    pub driver_version: String,
    /// `CL_DEVICE_GLOBAL_MEM_SIZE`.
    pub memory_bytes: u64,
    /// `CL_DEVICE_EXTENSIONS`.
    pub extensions: Vec<String>,
    /// The reference kernel's time, if the device's clock can be trusted.
    pub kernel_ns: Option<u64>,
    /// The deeper tests of a thorough check.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Test>,
}

/// One of the deeper tests.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Test {
    /// What it tests.
    pub name: String,
    /// Its result.
    pub status: Status,
    /// Why it did not pass.
    pub reason: Option<String>,
}

/// One cause, with its evidence and its fix.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    /// What `diag explain` knows it by.
    pub code: String,
    /// How grave it is.
    pub severity: Severity,
    /// How sure it is. Reports that were made before findings had this lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub certainty: Option<Certainty>,
    /// The `prefix` of the environment that it is about, if it is not about the system.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    /// The file, variable or device at fault.
    pub subject: String,
    /// The fault.
    pub message: String,
    /// What shows it, a line each.
    pub evidence: Vec<String>,
    /// A line of advice, then `commands`, one to a line.
    pub fix: String,
    /// What to paste into a shell.
    #[serde(default)]
    pub commands: Vec<String>,
    /// The package that owns the file at fault, in an error or a warning.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub package: Option<Package>,
    /// Whether it is a note about an `idle` driver, and was never graver than that.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub about_idle_driver: bool,
}

/// An installed package, and the file of it that a finding is about.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Package {
    /// Its name in dpkg, rpm, pacman, apk or conda.
    pub name: String,
    /// The file.
    pub file: String,
    /// The conda environment that it is in, if it is not the system's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
}

impl Verdict {
    /// What the gravest of these findings comes to.
    pub fn of(findings: &[Finding]) -> Self {
        match findings.iter().map(|finding| finding.severity).min() {
            Some(Severity::Error) => Self::Fail,
            Some(Severity::Warning) => Self::Warn,
            Some(Severity::Note) | None => Self::Pass,
        }
    }

    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Warn => "warn",
            Self::Fail => "fail",
        }
    }
}

impl Device {
    /// Whether a program would find it, and find it working or in use by another.
    pub fn is_usable(&self) -> bool {
        (self.status == Status::Pass || self.busy) && self.visible
    }
}

impl Report {
    /// Whether the programs of the system or of an environment get a working device.
    pub fn has_usable_device(&self) -> bool {
        self.devices.iter().any(Device::is_usable)
            || self.environments.iter().any(|environment| environment.usable_devices() > 0)
    }

    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
