//! The part of a report about an active environment that has a loader of its own.

use super::{Device, Driver, Loader, Registration};
use serde::{Deserialize, Serialize};

/// What the programs of an environment get through one loader of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Environment {
    /// What manages it.
    pub kind: EnvironmentKind,
    /// Its directory.
    pub prefix: String,
    /// The loader.
    pub loader: Option<Loader>,
    /// The registrations, as that loader reads them.
    #[serde(default)]
    pub registrations: Vec<Registration>,
    /// The drivers that have to work there, and any other that passed.
    #[serde(default)]
    pub drivers: Vec<Driver>,
    /// Their devices. One is `visible` if that loader lists it.
    #[serde(default)]
    pub devices: Vec<Device>,
}

/// What manages an environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum EnvironmentKind {
    /// Conda, or a tool that works like it.
    Conda,
    /// Python's virtual environments.
    Virtual,
}

impl Environment {
    /// How many devices its programs would find, and find working.
    pub fn usable_devices(&self) -> usize {
        self.devices.iter().filter(|device| device.is_usable()).count()
    }
}

impl EnvironmentKind {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Conda => "conda",
            Self::Virtual => "virtual",
        }
    }
}
