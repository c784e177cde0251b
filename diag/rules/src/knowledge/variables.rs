//! The variables that bear on OpenCL and belong to no one vendor. Evidence keeps the values of only
//! these, and of the vendors' own.

use picocl_diag_model::knowledge::Variable;
use picocl_diag_model::variables::*;

const OCL_ICD: &str = "ocl-icd: libOpenCL(7)";
const KHRONOS: &str = "KhronosGroup/OpenCL-ICD-Loader: README.md";
const POSIX: &str = "POSIX: Base Definitions, chapter 8";

const fn row(name: &'static str, source: &'static str) -> Variable {
    Variable { name, source }
}

pub const ALL: &[Variable] = &[
    row(VENDORS, OCL_ICD),
    row(VENDOR_PATH, OCL_ICD),
    row(DEFAULT_PLATFORM, OCL_ICD),
    row(ASSUME_ICD, OCL_ICD),
    row(FILENAMES, KHRONOS),
    row(LAYERS, KHRONOS),
    row(LAYER_PATH, KHRONOS),
    row(LEGACY_LAYERS, KHRONOS),
    row(LIBRARY, "picocl: docs/library.md"),
    row(LIBRARY_PATH, "ld.so(8)"),
    row(PRELOAD, "ld.so(8)"),
    row(PATH, POSIX),
    row(HOME, POSIX),
    row(TEMPORARY, POSIX),
    row(CACHE_HOME, "XDG Base Directory Specification"),
];
