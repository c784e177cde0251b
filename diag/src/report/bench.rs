//! The result of `diag bench`.

use picocl_diag_inspect::Tour;
use picocl_diag_model::report::{Finding, Host, SCHEMA};
use picocl_diag_model::run::{self, TestState};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

#[derive(Debug, Serialize, Deserialize)]
pub struct Bench {
    pub schema: u32,
    pub host: Host,
    pub seconds: f64,
    pub devices: Vec<Device>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Device {
    /// Its `P:D`.
    pub index: String,
    pub name: String,
    pub driver: String,
    pub driver_version: String,
    /// The median of each measurement.
    pub results: BTreeMap<String, f64>,
    pub details: BTreeMap<String, Detail>,
    /// Why each other measurement was not taken.
    pub skipped: BTreeMap<String, String>,
    pub failed: BTreeMap<String, String>,
    /// One launch of the multiply kernel.
    pub launch: Option<Launch>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Detail {
    /// The distance between the quartiles, as a share of the median.
    pub spread: f64,
    pub samples: usize,
    /// `events` or `host`.
    pub clock: String,
    pub settings: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Launch {
    /// Queued, submit, start and end, in nanoseconds from the first; absent if they cannot be trusted.
    pub device_ns: Option<[u64; 4]>,
    /// From before the launch until after the wait.
    pub host_ns: u64,
}

impl Bench {
    pub fn new(tour: &Tour, findings: Vec<Finding>, seconds: f64) -> Self {
        let devices = tour
            .chosen()
            .map(|(index, stop, device)| Device::new(index, tour.library(stop), device))
            .collect();
        Self {
            schema: SCHEMA,
            host: picocl_diag_rules::report::host(&tour.evidence),
            seconds,
            devices,
            findings,
        }
    }
}

impl Device {
    fn new(index: String, driver: String, device: &run::Device) -> Self {
        let (name, driver_version) = (device.name.clone(), device.driver_version.clone());
        let mut this = Self { index, name, driver, driver_version, ..Self::default() };
        for test in &device.tests {
            let key = test.name.clone();
            match &test.state {
                TestState::Measured(figure) => {
                    let clock = if figure.by_events { "events" } else { "host" }.into();
                    this.results.insert(key.clone(), figure.median);
                    this.details.insert(
                        key,
                        Detail {
                            spread: figure.spread,
                            samples: figure.samples,
                            clock,
                            settings: figure.settings.clone(),
                        },
                    );
                    if let Some(timing) = &figure.launch {
                        this.launch = Some(Launch::new(timing));
                    }
                }
                TestState::Skipped(reason) => {
                    this.skipped.insert(key, reason.clone());
                }
                _ => {
                    if let Some(fault) = test.fault() {
                        this.failed.insert(key, fault);
                    }
                }
            }
        }
        this
    }
}

impl Launch {
    fn new(timing: &run::Timing) -> Self {
        let stamps = timing.kernel_nanos().and(timing.stamps.clone()).ok();
        Self {
            device_ns: stamps.map(|stamps| stamps.map(|stamp| stamp - stamps[0])),
            host_ns: timing.host,
        }
    }
}
