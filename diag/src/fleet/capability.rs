//! What one device offers beside another: its OpenCL version, its memory and its extensions.

use picocl::Version;
use picocl_diag_model::report::Device;
use picocl_diag_model::run::DeviceKind;
use std::collections::BTreeSet;

/// The percentage of its memory that a device may lose unremarked. Error correction takes up to an
/// eighth, and firmware's reserve varies.
const MEMORY_DRIFT: u128 = 15;

/// The same for a CPU, whose driver picks some share of the RAM. Losing half still has to show.
const CPU_MEMORY_DRIFT: u128 = 40;

/// One way in which a device differs from an earlier one.
#[derive(Debug, PartialEq)]
pub enum Difference<'r> {
    /// A version that cannot be read is `None`.
    Version { before: Option<Version>, after: Option<Version> },
    /// Its memory differs by more than a drift.
    Memory { before: u64, after: u64 },
    /// An extension is gone. A newer one for the same job is no use to programs written for this one.
    Lost(&'r str),
    /// An extension is new.
    Gained(&'r str),
}

impl Difference<'_> {
    /// Whether the device offers less for it.
    pub fn is_loss(&self) -> bool {
        match self {
            Self::Version { before, after } => after < before,
            Self::Memory { before, after } => after < before,
            Self::Lost(_) => true,
            Self::Gained(_) => false,
        }
    }
}

pub fn differences<'r>(old: &'r Device, new: &'r Device) -> Vec<Difference<'r>> {
    let mut differences = Vec::new();
    let (before, after) = (opencl_version(old), opencl_version(new));
    if before != after {
        differences.push(Difference::Version { before, after });
    }
    let (before, after) = (old.memory_bytes, new.memory_bytes);
    let drift = if is_cpu(old) { CPU_MEMORY_DRIFT } else { MEMORY_DRIFT };
    if u128::from(before.abs_diff(after)) * 100 > u128::from(before.max(after)) * drift {
        differences.push(Difference::Memory { before, after });
    }
    if old.extensions == new.extensions {
        return differences;
    }
    let [before, after] =
        [old, new].map(|device| BTreeSet::from_iter(device.extensions.iter().map(String::as_str)));
    differences.extend(before.difference(&after).map(|&extension| Difference::Lost(extension)));
    differences.extend(after.difference(&before).map(|&extension| Difference::Gained(extension)));
    differences
}

/// In how many ways the new device offers less than the old.
pub fn losses(old: &Device, new: &Device) -> usize {
    differences(old, new).iter().filter(|difference| difference.is_loss()).count()
}

pub fn opencl_version(device: &Device) -> Option<Version> {
    Version::parse(device.version.as_bytes())
}

pub fn is_cpu(device: &Device) -> bool {
    device.kind == DeviceKind::Cpu.name()
}
