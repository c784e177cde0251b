//! The result of `diag build`.

use super::{Finding, SCHEMA, Status};
use crate::probe::record::KernelFacts;
use crate::probe::tour::Tour;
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
    pub fn new(tour: &Tour, mut findings: Vec<Finding>) -> Self {
        let devices = tour.chosen().map(|(index, stop, device)| {
            let reason =
                device.built.as_ref().map_or(Some("the driver broke down".into()), |built| {
                    built.error.as_ref().map(|error| error.message.clone())
                });
            let (status, built) = (
                if reason.is_none() { Status::Pass } else { Status::Fail },
                device.built.clone().unwrap_or_default(),
            );
            Device {
                index,
                name: device.name.clone(),
                driver: tour.library(stop),
                status,
                reason,
                log: built.log,
                kernels: built.kernels,
            }
        });
        // A compiler that stumbles over one file is no reason to switch its driver off.
        for finding in
            findings.iter_mut().filter(|finding| finding.message.contains("clBuildProgram"))
        {
            finding.fix = "If `diag check` passes, cut the file down to the part that triggers this, and report it to the vendor.".into();
            finding.commands.clear();
        }
        Self { schema: SCHEMA, devices: devices.collect(), binary_for: None, findings }
    }
}
