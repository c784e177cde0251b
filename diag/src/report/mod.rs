//! The report: the public, versioned result of a diagnosis. Every format is rendered from it.

mod anonymous;
mod assemble;
pub mod bench;
pub mod build;
pub mod info;
pub mod repair;

use crate::finding::Severity;
use serde::{Deserialize, Serialize};

/// The version of the report's JSON. Fields may be added within a version.
pub const SCHEMA: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub struct Report {
    pub schema: u32,
    pub verdict: Verdict,
    #[serde(default)]
    pub diag_version: String,
    /// Seconds since 1970.
    #[serde(default)]
    pub created: u64,
    #[serde(default)]
    pub seconds: f64,
    #[serde(default)]
    pub host: Host,
    pub loader: Option<Loader>,
    #[serde(default)]
    pub registrations: Vec<Registration>,
    #[serde(default)]
    pub drivers: Vec<Driver>,
    pub devices: Vec<Device>,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Warn,
    Fail,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    #[default]
    Skipped,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Host {
    pub name: String,
    pub system: String,
    pub kernel: String,
    pub architecture: String,
    pub user: String,
    /// Set when an image was inspected, in which case nothing was run.
    pub image: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Loader {
    pub path: String,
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

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Registration {
    pub source: String,
    pub library: Option<String>,
    /// Whether, going by its rules, the loader opens the library.
    pub effective: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Driver {
    pub library: String,
    pub status: Status,
    /// Why it has no passing device.
    pub reason: Option<String>,
    pub platforms: Vec<Platform>,
    pub seconds: f64,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Platform {
    pub name: String,
    pub vendor: String,
    pub version: String,
    /// 1 or 2: the generation of `cl_khr_icd`.
    pub icd: u8,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    pub name: String,
    /// The `library` of its driver.
    pub driver: String,
    pub status: Status,
    /// Why it did not pass.
    pub reason: Option<String>,
    /// Whether programs see it through the loader.
    pub visible: bool,
    pub platform: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub vendor: String,
    pub version: String,
    pub driver_version: String,
    pub memory_bytes: u64,
    pub extensions: Vec<String>,
    /// The reference kernel's time, if the device's clock can be trusted.
    pub kernel_ns: Option<u64>,
    /// The deeper tests of a thorough check.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<Test>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Test {
    pub name: String,
    pub status: Status,
    pub reason: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Finding {
    pub code: String,
    pub severity: Severity,
    pub subject: String,
    pub message: String,
    pub evidence: Vec<String>,
    /// A line of advice, then `commands`, one to a line.
    pub fix: String,
    #[serde(default)]
    pub commands: Vec<String>,
}

impl Verdict {
    pub fn of(findings: &[Finding]) -> Self {
        match findings.iter().map(|finding| finding.severity).min() {
            Some(Severity::Error) => Self::Fail,
            Some(Severity::Warning) => Self::Warn,
            Some(Severity::Note) | None => Self::Pass,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Warn => "warn",
            Self::Fail => "fail",
        }
    }
}

impl Device {
    /// Whether a program would find it, and find it working.
    pub fn is_usable(&self) -> bool {
        self.status == Status::Pass && self.visible
    }
}

impl Report {
    pub fn count(&self, severity: Severity) -> usize {
        self.findings.iter().filter(|finding| finding.severity == severity).count()
    }
}
