//! Drivers that exist only to test loaders.

use picocl_diag_model::knowledge::TestDriver;

pub const ALL: &[TestDriver] = &[
    TestDriver {
        name: "the Khronos loader's test stub",
        file: "opencldriverstub",
        platform: "ICD_LOADER_TEST_OPENCL_STUB",
        source: "KhronosGroup/OpenCL-ICD-Loader: README.md and test/driver_stub/cl.c",
    },
    TestDriver {
        name: "ocl-icd's dummy driver",
        file: "libdummycl",
        platform: "DummyCL ICD",
        source: "OCL-dev/ocl-icd: libdummy_icd.c",
    },
];
