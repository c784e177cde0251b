//! The real drivers and loaders that `tests/setup` installs.

use std::path::PathBuf;

fn existing(path: PathBuf) -> PathBuf {
    assert!(path.exists(), "{} is missing: run `make test`, which installs it", path.display());
    path
}

/// The program that makes each test's sandbox.
pub fn bubblewrap() -> PathBuf {
    existing("/usr/bin/bwrap".into())
}

/// A file in Debian's library directory.
pub fn system(name: &str) -> PathBuf {
    existing(format!("/usr/lib/{}-linux-gnu/{name}", std::env::consts::ARCH).into())
}

/// A file in the directory where `tests/setup` keeps what Debian does not package.
pub fn tool(path: &str) -> PathBuf {
    let default = || PathBuf::from(std::env::var_os("HOME").unwrap()).join(".cache/picocl");
    existing(std::env::var_os("PICOCL_TOOLS").map_or_else(default, PathBuf::from).join(path))
}

/// Debian's PoCL.
pub fn pocl() -> PathBuf {
    system("libpocl.so.2")
}

/// conda-forge's PoCL 7, which follows ICD 2.0.
pub fn pocl7() -> PathBuf {
    tool("pocl7/lib/libpocl.so.2")
}

/// conda-forge's build of Intel's CPU runtime, which needs a newer libstdc++ than Debian's.
pub fn intel() -> PathBuf {
    tool("intel/lib/intel-ocl-cpu/libintelocl.so")
}

/// Mesa's Rusticl. `RUSTICL_ENABLE=llvmpipe` gives it a device.
pub fn rusticl() -> PathBuf {
    system("libRusticlOpenCL.so.1")
}

/// Mesa's Clover. `LP_CL=1` gives it a device.
pub fn clover() -> PathBuf {
    system("libMesaOpenCL.so.1")
}

/// The Oclgrind simulator.
pub fn oclgrind() -> PathBuf {
    existing("/usr/lib/oclgrind/liboclgrind-rt-icd.so".into())
}

/// Debian's ocl-icd.
pub fn ocl_icd() -> PathBuf {
    system("libOpenCL.so.1")
}

/// conda-forge's ocl-icd, which has a vendors directory of its own.
pub fn conda_loader() -> PathBuf {
    tool("pocl7/lib/libOpenCL.so.1")
}

/// CUDA's loader, which derives from the Khronos one.
pub fn nvidia_loader() -> PathBuf {
    tool("cuda/nvidia/cuda_opencl/lib/libOpenCL.so.1")
}

/// A real driver in this process, with no loader. Only one may be loaded: some clash.
#[allow(unsafe_code)]
pub fn in_process() -> &'static picocl::Cl {
    static CL: std::sync::LazyLock<picocl::Cl> = std::sync::LazyLock::new(|| {
        let path = std::env::var_os("PICOCL_TEST_DRIVER").map_or_else(pocl7, PathBuf::from);
        // SAFETY: the library must be a driver that no loader holds, and this process has no loader.
        let vendor = unsafe {
            let library = picocl::ffi::Library::open(path.as_os_str()).unwrap();
            picocl::ffi::Vendor::new(|name| library.symbol(name)).unwrap()
        };
        let cl = picocl::Cl::from_vendor(&vendor).unwrap();
        // PoCL sets its devices up on the first listing, which must not race.
        cl.gpu_or_cpu().unwrap();
        cl
    });
    &CL
}
