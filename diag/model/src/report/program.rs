//! The part of a report that is about a program which `diag` ran.

use serde::{Deserialize, Serialize};

/// A run of a program.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Program {
    /// Its name, without its arguments.
    pub name: String,
    /// How it ended, in words.
    pub ending: String,
    /// Its exit status, unless a signal or an exception ended it.
    pub exit_status: Option<i32>,
    /// How long it ran.
    pub seconds: f64,
    /// Why its calls were not observed.
    pub not_observed: Option<String>,
    /// Whether the drivers were checked afterwards. If not, the report's devices are those that the
    /// program was offered, each as `skipped`.
    pub diagnosed: bool,
    /// Its processes that turned to OpenCL. The first is the one that the rest of the report is for.
    pub processes: Vec<Process>,
    /// How many more there were.
    pub more_processes: usize,
}

/// A process that turned to OpenCL.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Process {
    /// Its executable.
    pub executable: String,
    /// The OpenCL library that it got.
    pub loader: Option<String>,
    /// Why it got that one, or none.
    pub loader_reason: String,
    /// The drivers and layers that were loaded into it.
    pub drivers_loaded: Vec<String>,
    /// Those that its loader asked for in vain.
    pub drivers_lost: Vec<String>,
    /// The devices that it was offered.
    pub devices: Vec<OfferedDevice>,
    /// How many calls it made.
    pub calls: u64,
    /// How many kernels it launched.
    pub launches: u64,
    /// The calls that failed, whether or not that mattered.
    pub failed_calls: Vec<FailedCall>,
    /// The calls that were in progress when it ended or was interrupted.
    pub unfinished_calls: Vec<String>,
}

/// A device that a process was offered.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct OfferedDevice {
    /// `CL_DEVICE_NAME`.
    pub name: String,
    /// `gpu`, `cpu`, `accelerator`, `custom` or `other`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Its platform's name.
    pub platform: String,
    /// `CL_DRIVER_VERSION`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub driver_version: String,
    /// Whether the process made a context on it.
    pub chosen: bool,
}

/// A function that returned one status, once or many times.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct FailedCall {
    /// Its name.
    pub function: String,
    /// The status.
    pub status: i32,
    /// That status's name.
    pub status_name: String,
    /// How often.
    pub count: u64,
    /// What the last one was about.
    pub detail: Option<String>,
    /// The compiler's messages, without the source that they quote.
    pub build_log: Vec<String>,
}
