//! The names of the variables that loaders and dynamic linkers read. Vendors' own are knowledge.

/// Replaces a loader's vendors directory. ocl-icd also takes a file or a library there.
pub const VENDORS: &str = "OCL_ICD_VENDORS";
/// Replaces ocl-icd's default vendors directory.
pub const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
/// Lists more drivers for a Khronos loader.
pub const FILENAMES: &str = "OCL_ICD_FILENAMES";
/// Lists layers.
pub const LAYERS: &str = "OPENCL_LAYERS";
/// Replaces the directory of `.lay` files.
pub const LAYER_PATH: &str = "OPENCL_LAYER_PATH";

/// The variables that decide what a loader finds. A loader that knows one contains its name.
pub const SEARCH: [&str; 5] = [VENDORS, VENDOR_PATH, FILENAMES, LAYERS, LAYER_PATH];

/// The index of ocl-icd's default platform.
pub const DEFAULT_PLATFORM: &str = "OCL_ICD_DEFAULT_PLATFORM";
/// Waives two of ocl-icd's checks of a driver.
pub const ASSUME_ICD: &str = "OCL_ICD_ASSUME_ICD_EXTENSION";
/// Makes the Khronos loader start layers in the old way.
pub const LEGACY_LAYERS: &str = "OCL_ICD_FORCE_LEGACY_TERMINATION";
/// The package directory in whose `.libs` the loader of pyopencl's wheel finds more `.icd` files.
/// The package sets it when it is imported.
pub const WHEEL_HOME: &str = "PYOPENCL_HOME";
/// The active conda environment.
pub const CONDA_PREFIX: &str = "CONDA_PREFIX";
/// The active virtual environment of Python.
pub const VIRTUAL_ENV: &str = "VIRTUAL_ENV";
/// Names the OpenCL library that picocl opens.
pub const LIBRARY: &str = "PICOCL_LIBRARY";
/// The directories that a Unix dynamic linker searches first.
pub const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
/// The directories that are searched for programs, and on Windows for DLLs.
pub const PATH: &str = "PATH";
/// The account's home directory.
pub const HOME: &str = "HOME";
/// Where programs keep their caches, in place of `~/.cache`.
pub const CACHE_HOME: &str = "XDG_CACHE_HOME";
/// Where programs keep temporary files, in place of `/tmp`.
pub const TEMPORARY: &str = "TMPDIR";
/// The libraries that the dynamic linker loads before a program's own.
pub const PRELOAD: &str = "LD_PRELOAD";
