//! The environment variables that bear on OpenCL.

use std::collections::BTreeMap;
use std::ffi::OsString;

/// Variables that decide what a loader finds. A loader that knows one contains its name.
pub const SEARCH: [&str; 5] = [
    "OCL_ICD_VENDORS",
    "OPENCL_VENDOR_PATH",
    "OCL_ICD_FILENAMES",
    "OPENCL_LAYERS",
    "OPENCL_LAYER_PATH",
];

/// Other variables that steer the loader, or which loader a program gets.
const LOADER: [&str; 5] = [
    LEGACY_LAYERS,
    "OCL_ICD_DEFAULT_PLATFORM",
    "OCL_ICD_ASSUME_ICD_EXTENSION",
    "LD_LIBRARY_PATH",
    "PICOCL_LIBRARY",
];

/// Makes the Khronos loader start layers in the old way.
pub const LEGACY_LAYERS: &str = "OCL_ICD_FORCE_LEGACY_TERMINATION";

/// Rusticl shows only the devices of the Mesa drivers that this names.
pub const RUSTICL: &str = "RUSTICL_ENABLE";

/// Variables that switch devices off.
pub const DEVICES: [&str; 6] = [
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
    "POCL_DEVICES",
    "ZE_AFFINITY_MASK",
    "HIP_VISIBLE_DEVICES",
];

/// Variables that say where things are. They are used, and never copied into a report wholesale.
const PLACES: [&str; 8] = [
    "container",
    "HOME",
    "PATH",
    "TMPDIR",
    "XDG_CACHE_HOME",
    "POCL_CACHE_DIR",
    "SNAP",
    "XILINX_XRT",
];

/// Those of them that are set.
pub fn of_this_process() -> BTreeMap<String, OsString> {
    let names = SEARCH.iter().chain(&LOADER).chain(&DEVICES).chain(&[RUSTICL]).chain(&PLACES);
    names.filter_map(|&name| Some((name.into(), std::env::var_os(name)?))).collect()
}
