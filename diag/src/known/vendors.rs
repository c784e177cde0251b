//! OpenCL vendors: their hardware, kernel drivers, device nodes and libraries.

use super::packages::{self, Distribution::*, Package};
use serde::Serialize;
use std::ops::RangeInclusive;
use std::path::Path;

#[derive(Debug, Serialize)]
pub struct Vendor {
    pub name: &'static str,
    pub pci_id: Option<u32>,
    /// How its GPUs' `compatible` strings start in a device tree.
    pub compatible: &'static [&'static str],
    pub integrated: Integrated,
    /// The kernel drivers that Mesa works with, each with its name in `RUSTICL_ENABLE`.
    pub mesa_drivers: &'static [(&'static str, &'static str)],
    /// The kernel drivers that its own runtime works with.
    pub kernel_drivers: &'static [&'static str],
    /// The nodes that its runtime opens. The first one shows that such a GPU is present.
    pub nodes: &'static [&'static str],
    /// Whether its runtime opens the GPU's render node too.
    pub uses_render_node: bool,
    /// Its driver: bare names, and patterns for where it is installed off the search path.
    pub libraries: &'static [&'static str],
    /// What its driver opens later. One name of each group must exist.
    pub companions: &'static [&'static [&'static str]],
    /// The usual name of its `.icd` file.
    pub icd: &'static str,
    pub package: Package,
    /// The variables that choose among its devices.
    pub variables: &'static [&'static str],
    /// Whether distributions install its runtime on machines that have no use for it.
    pub comes_unasked: bool,
    /// How to tell that its GPUs are divided up, after which its driver may list only some.
    pub partitions: Option<Partitions>,
    pub old_generations: &'static [Generation],
}

/// Which of a vendor's GPUs are part of the processor.
#[derive(Debug, Serialize)]
pub enum Integrated {
    None,
    All,
    /// Those whose PCI address ends so.
    At(&'static str),
    WithDeviceIds(&'static [RangeInclusive<u32>]),
}

#[derive(Debug, Serialize)]
pub struct Partitions {
    /// A pattern for the files that exist for each partition.
    pub files: &'static str,
    /// What a partition's device name holds.
    pub name_mark: &'static str,
}

/// GPUs that the vendor's current runtime does not serve.
#[derive(Debug, Serialize)]
pub struct Generation {
    /// The high bytes of their PCI device IDs.
    pub families: &'static [u32],
    /// Whether an earlier release served them.
    pub was_served: bool,
    /// A companion library that only the releases without them use.
    pub dropped_with: Option<&'static str>,
    /// What is in the file name of a runtime that is kept for them.
    pub kept_in: Option<&'static str>,
    /// The distributions whose package still serves them.
    pub package: Package,
    pub advice: &'static str,
}

const NONE: Vendor = Vendor {
    name: "",
    pci_id: None,
    compatible: &[],
    integrated: Integrated::All,
    mesa_drivers: &[],
    kernel_drivers: &[],
    nodes: &[],
    uses_render_node: false,
    libraries: &[],
    companions: &[],
    icd: "",
    package: Package(&[]),
    variables: &[],
    comes_unasked: true,
    partitions: None,
    old_generations: &[],
};

pub static NVIDIA: Vendor = Vendor {
    name: "NVIDIA",
    pci_id: Some(0x10DE),
    integrated: Integrated::None,
    mesa_drivers: &[("nouveau", "nouveau")],
    kernel_drivers: &["nvidia"],
    nodes: &["/dev/nvidiactl", UVM_NODE],
    libraries: &["libnvidia-opencl.so.1", "/usr/local/nvidia/lib*/libnvidia-opencl.so.1"],
    companions: &[
        &["libnvidia-ptxjitcompiler.so.1"],
        &["libnvidia-nvvm.so.4", "libnvidia-compiler.so"],
    ],
    icd: "nvidia.icd",
    // Ubuntu's is `libnvidia-compute-<release>`, which has to match the kernel module.
    package: Package(&[
        (Debian, "nvidia-opencl-icd"),
        (Fedora, "xorg-x11-drv-nvidia-cuda"),
        (Arch, "opencl-nvidia"),
        (Suse, "nvidia-compute-G06"),
    ]),
    variables: &["CUDA_VISIBLE_DEVICES"],
    comes_unasked: false,
    // NVIDIA's MIG guide: a process gets at most one compute instance of each GPU instance, and
    // before release 570 only one in all, with no whole GPU beside it.
    partitions: Some(Partitions {
        files: "/proc/driver/nvidia/capabilities/gpu*/mig/gi*",
        name_mark: " MIG ",
    }),
    ..NONE
};

/// NVIDIA's driver creates this node on first use, if it has the rights.
pub const UVM_NODE: &str = "/dev/nvidia-uvm";

pub static AMD: Vendor = Vendor {
    name: "AMD",
    pci_id: Some(0x1002),
    // From Kaveri on, and from Llano to Stoney Ridge.
    integrated: Integrated::WithDeviceIds(&[0x1100..=0x19FF, 0x9600..=0x99FF]),
    mesa_drivers: &[("amdgpu", "radeonsi"), ("radeon", "radeonsi")],
    kernel_drivers: &["amdgpu"],
    nodes: &["/dev/kfd"],
    uses_render_node: true,
    libraries: &[
        "libamdocl64.so",
        "/opt/rocm*/lib/libamdocl64.so",
        "/opt/rocm*/opencl/lib/libamdocl64.so",
    ],
    companions: &[&["libamd_comgr.so.3", "libamd_comgr.so.2"]],
    icd: "amdocl64.icd",
    package: Package(&[
        (Ubuntu, "rocm-opencl-icd"),
        (Fedora, "rocm-opencl"),
        (Arch, "rocm-opencl-runtime"),
    ]),
    variables: &["ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "HIP_VISIBLE_DEVICES"],
    old_generations: &[Generation {
        families: &[0x67, 0x69],
        was_served: true,
        dropped_with: None,
        kept_in: None,
        package: Package(&[]),
        advice: "ROCm no longer serves GPUs of this generation. Use Rusticl, or an older ROCm.",
    }],
    ..NONE
};

pub static INTEL: Vendor = Vendor {
    name: "Intel",
    pci_id: Some(0x8086),
    integrated: Integrated::At(":00:02.0"),
    mesa_drivers: &[("i915", "iris"), ("xe", "iris")],
    kernel_drivers: &["i915", "xe"],
    uses_render_node: true,
    libraries: &[
        "libigdrcl.so",
        "/usr/lib*/intel-opencl/libigdrcl.so",
        "/usr/lib/*-linux-gnu/intel-opencl/libigdrcl.so",
        "/usr/local/lib/intel-opencl/libigdrcl.so",
    ],
    companions: &[&["libigc.so.2", "libigc.so.1"], &["libigdfcl.so.2", "libigdfcl.so.1"]],
    icd: "intel.icd",
    package: Package(&[
        (Ubuntu, "intel-opencl-icd"),
        (DebianUpTo(12), "intel-opencl-icd"),
        (Fedora, "intel-opencl"),
        (Arch, "intel-compute-runtime"),
        (Suse, "intel-opencl"),
    ]),
    variables: &["ZE_AFFINITY_MASK"],
    old_generations: &[
        Generation {
            families: &[0x01, 0x04, 0x0A, 0x0D, 0x0F],
            was_served: false,
            dropped_with: None,
            kept_in: None,
            package: Package(&[]),
            advice: "This GPU is older than Intel's runtime, which starts at Broadwell. Use PoCL instead.",
        },
        Generation {
            families: &[0x16, 0x22, 0x19, 0x59, 0x3E, 0x9B, 0x5A, 0x31, 0x8A, 0x45, 0x4E],
            was_served: true,
            dropped_with: Some("libigc.so.2"),
            kept_in: Some("legacy1"),
            package: Package(&[
                (UbuntuUpTo(24), "intel-opencl-icd"),
                (DebianUpTo(12), "intel-opencl-icd"),
            ]),
            advice: "Intel's runtime dropped Gen8 to Gen11 after release 24.35. Install its legacy1 packages, or use Rusticl.",
        },
    ],
    ..NONE
};

static MALI: Vendor = Vendor {
    name: "Mali",
    compatible: &["arm,mali-t", "arm,mali-midgard", "arm,mali-bifrost", "arm,mali-valhall"],
    mesa_drivers: &[("panfrost", "panfrost"), ("panthor", "panfrost")],
    kernel_drivers: &["mali"],
    nodes: &["/dev/mali0"],
    libraries: &["libMaliOpenCL.so.1", "libmali.so.1", "libmali.so", "libGLES_mali.so"],
    icd: "mali.icd",
    ..NONE
};

static ADRENO: Vendor = Vendor {
    name: "Adreno",
    compatible: &["qcom,adreno-", "qcom,kgsl-3d0"],
    mesa_drivers: &[("adreno", "freedreno"), ("msm", "freedreno")],
    kernel_drivers: &["kgsl-3d"],
    nodes: &["/dev/kgsl-3d0"],
    libraries: &["libOpenCL_adreno.so.1", "libOpenCL_adreno.so"],
    icd: "adreno.icd",
    ..NONE
};

static VIDEOCORE: Vendor = Vendor {
    name: "VideoCore",
    compatible: &["brcm,2711-v3d", "brcm,2712-v3d"],
    mesa_drivers: &[("v3d", "v3d")],
    ..NONE
};

static APPLE: Vendor = Vendor {
    name: "Apple",
    compatible: &["apple,agx-"],
    mesa_drivers: &[("asahi", "asahi")],
    ..NONE
};

static VIVANTE: Vendor = Vendor {
    name: "Vivante",
    compatible: &["vivante,gc", "fsl,imx6q-gpu", "fsl,imx8-gpu", "fsl,imx8mq-gpu"],
    kernel_drivers: &["galcore"],
    nodes: &["/dev/galcore"],
    libraries: &["libVivanteOpenCL.so"],
    companions: &[&["libCLC.so"]],
    icd: "Vivante.icd",
    ..NONE
};

static POWERVR: Vendor = Vendor {
    name: "PowerVR",
    compatible: &["img,img-", "img,gpu"],
    kernel_drivers: &["pvrsrvkm"],
    uses_render_node: true,
    libraries: &["libPVROCL.so.1", "libPVROCL.so"],
    icd: "IMG.icd",
    ..NONE
};

pub static XILINX: Vendor = Vendor {
    name: "Xilinx",
    libraries: &["libxilinxopencl.so", "/opt/xilinx/xrt/lib/libxilinxopencl.so"],
    icd: "xilinx.icd",
    ..NONE
};

static INTEL_CPU: Vendor = Vendor {
    name: "Intel CPU",
    libraries: &["libintelocl.so", "/opt/intel/oneapi/compiler/latest/lib/libintelocl.so"],
    companions: &[&["libtbb.so.12"]],
    icd: "intel64.icd",
    ..NONE
};

static POCL: Vendor = Vendor {
    name: "PoCL",
    libraries: &["libpocl.so.2"],
    icd: "pocl.icd",
    package: packages::POCL,
    variables: &["POCL_DEVICES"],
    ..NONE
};

pub static ALL: [&Vendor; 12] = [
    &NVIDIA, &AMD, &INTEL, &MALI, &ADRENO, &VIDEOCORE, &APPLE, &VIVANTE, &POWERVR, &XILINX,
    &INTEL_CPU, &POCL,
];

/// The vendor whose driver has this file name, whatever its version.
pub fn of_library(path: &Path) -> Option<&'static Vendor> {
    let name = path.file_name()?.to_string_lossy();
    let stem =
        |library: &'static str| library.split(".so").next().filter(|stem| !stem.contains('/'));
    ALL.into_iter().find(|vendor| {
        vendor
            .libraries
            .iter()
            .filter_map(|library| stem(library))
            .any(|stem| name.starts_with(stem))
    })
}

impl PartialEq for Vendor {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}
