//! A platform as a child saw it.

use super::{Answer, CallError, Device};
use crate::OsText;
use serde::{Deserialize, Serialize};

/// A platform and its devices.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Platform {
    /// `CL_PLATFORM_NAME`.
    pub name: String,
    /// `CL_PLATFORM_VENDOR`.
    pub vendor: String,
    /// `CL_PLATFORM_VERSION`.
    pub version: String,
    /// The OpenCL version in that text, if it has the form that it should.
    pub level: Option<Version>,
    /// The file that holds the platform's code, which tells like-named platforms apart.
    pub origin: Option<OsText>,
    /// Whether it follows ICD 2.0. This is known only for a driver that was entered directly.
    pub icd2: bool,
    /// The parts of `cl_khr_icd` that it lacks and that some loader insists on.
    pub lacks: Vec<IcdPart>,
    /// Its answers that go against the specification, in words.
    pub oddities: Vec<String>,
    /// `CL_PLATFORM_EXTENSIONS`.
    pub extensions: Vec<String>,
    /// The properties that were asked for.
    pub answers: Vec<Answer>,
    /// Its devices, in its order.
    pub devices: Vec<Device>,
    /// Why its devices could not be listed.
    pub devices_error: Option<CallError>,
}

/// A part of `cl_khr_icd`.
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

/// A version of OpenCL: its major and its minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Version(pub u32, pub u32);

impl Platform {
    /// Whether `other`, seen in another process, could be this platform. One driver can give
    /// several platforms the same name and version.
    pub fn is_like(&self, other: &Self) -> bool {
        let has_same_origin = match (&self.origin, &other.origin) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => true,
        };
        has_same_origin && self.name == other.name && self.version == other.version
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
