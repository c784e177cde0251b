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

/// Extensions that drivers retire, each with the one that took over its job.
const SUCCESSORS: [(&str, &str); 8] = [
    ("cl_APPLE_gl_sharing", "cl_khr_gl_sharing"),
    ("cl_amd_fp64", "cl_khr_fp64"),
    ("cl_arm_integer_dot_product_accumulate_int8", "cl_khr_integer_dot_product"),
    ("cl_arm_integer_dot_product_int8", "cl_khr_integer_dot_product"),
    ("cl_intel_dx9_media_sharing", "cl_khr_dx9_media_sharing"),
    ("cl_khr_spir", "cl_khr_il_program"),
    ("cl_nv_d3d10_sharing", "cl_khr_d3d10_sharing"),
    ("cl_nv_d3d11_sharing", "cl_khr_d3d11_sharing"),
];

/// Extensions whose feature every device has from some version on. Those that OpenCL 3.0 leaves
/// optional, such as `cl_khr_fp64` and `cl_khr_subgroups`, do not belong here.
const MADE_CORE: [(&str, Version); 12] = [
    ("cl_amd_popcnt", Version::new(1, 2)),
    ("cl_amd_printf", Version::new(1, 2)),
    ("cl_amd_vec3", Version::new(1, 1)),
    ("cl_ext_migrate_memobject", Version::new(1, 2)),
    ("cl_intel_printf", Version::new(1, 2)),
    ("cl_khr_byte_addressable_store", Version::new(1, 1)),
    ("cl_khr_create_command_queue", Version::new(2, 0)),
    ("cl_khr_extended_versioning", Version::new(3, 0)),
    ("cl_khr_global_int32_base_atomics", Version::new(1, 1)),
    ("cl_khr_global_int32_extended_atomics", Version::new(1, 1)),
    ("cl_khr_local_int32_base_atomics", Version::new(1, 1)),
    ("cl_khr_local_int32_extended_atomics", Version::new(1, 1)),
];

/// One way in which a device differs from an earlier one.
#[derive(Debug, PartialEq)]
pub enum Difference<'r> {
    /// A version that cannot be read is `None`.
    Version { before: Option<Version>, after: Option<Version> },
    /// Its memory differs by more than a drift.
    Memory { before: u64, after: u64 },
    /// An extension is gone, and nothing stands in for it.
    Lost(&'r str),
    /// An extension is gone, and this other extension or OpenCL version does its job.
    Superseded { extension: &'r str, by: String },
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
            Self::Superseded { .. } | Self::Gained(_) => false,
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
    for &extension in before.difference(&after) {
        differences.push(match stand_in(extension, new) {
            Some(by) => Difference::Superseded { extension, by },
            None => Difference::Lost(extension),
        });
    }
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

/// What the device has that does the job of an extension which it does not list.
fn stand_in(extension: &str, device: &Device) -> Option<String> {
    if let Some(&(_, successor)) = SUCCESSORS.iter().find(|(retired, _)| *retired == extension) {
        return device.extensions.iter().find(|listed| *listed == successor).cloned();
    }
    let &(_, since) = MADE_CORE.iter().find(|(name, _)| *name == extension)?;
    (opencl_version(device)? >= since).then(|| format!("OpenCL {since}"))
}
