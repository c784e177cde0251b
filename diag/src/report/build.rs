//! The result of `diag build`.

use picocl_diag_inspect::Tour;
use picocl_diag_model::report::{Finding, SCHEMA, Status};
use picocl_diag_model::run::KernelFacts;
use serde::{Serialize, Serializer};

#[derive(Debug, Serialize)]
pub struct Build {
    pub schema: u32,
    pub devices: Vec<Device>,
    /// The `P:D` of the device whose binary was written.
    pub binary_for: Option<String>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct Device {
    /// Its `P:D`.
    pub index: String,
    pub name: String,
    pub driver: String,
    pub status: Status,
    pub reason: Option<String>,
    #[serde(serialize_with = "as_lines")]
    pub log: String,
    /// Absent if the build failed, or the device is older than OpenCL 1.2.
    pub kernels: Option<Vec<KernelFacts>>,
}

fn as_lines<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(text.lines())
}

impl Build {
    pub fn new(tour: &Tour, findings: Vec<Finding>) -> Self {
        let mut devices = Vec::new();
        for (index, stop, device) in tour.chosen() {
            let reason = match &device.built {
                Some(built) => built.error.as_ref().map(|error| error.message.clone()),
                None => Some("the driver broke down".into()),
            };
            let built = device.built.clone().unwrap_or_default();
            devices.push(Device {
                index,
                name: device.name.clone(),
                driver: tour.library(stop),
                status: if reason.is_none() { Status::Pass } else { Status::Fail },
                reason,
                log: built.log,
                kernels: built.kernels,
            });
        }
        Self { schema: SCHEMA, devices, binary_for: None, findings }
    }
}
