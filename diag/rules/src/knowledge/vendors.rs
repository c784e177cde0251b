//! The makers of drivers and GPUs. To teach `diag` a vendor, add a row here and nothing else.

use super::packages;
use picocl_diag_model::knowledge::Distribution::*;
use picocl_diag_model::knowledge::*;

/// Every vendor.
pub const ALL: &[Vendor] = &[
    NVIDIA, AMD, INTEL, MALI, ADRENO, VIDEOCORE, APPLE, VIVANTE, POWERVR, XILINX, INTEL_CPU, POCL,
    MESA, CLOVER,
];

/// Rusticl offers only the devices of the Mesa drivers that this variable names.
pub const RUSTICL_ENABLE: &str = "RUSTICL_ENABLE";

/// The name that enables Rusticl's CPU device.
pub const RUSTICL_CPU: &str = "llvmpipe";

/// Mesa's Rusticl, which serves many vendors' GPUs.
pub const MESA: Vendor = Vendor {
    name: "Mesa",
    source: "docs.mesa3d.org: Environment Variables, and Rusticl",
    runtime: Runtime {
        platform: Some("rusticl"),
        icd: "rusticl",
        is_mesa: true,
        package: packages::MESA,
        built_ins: Some(("libclc", packages::LIBCLC)),
        device_variables: &[RUSTICL_ENABLE],
        cache: Some(Cache {
            // With its cache off, Mesa starts none of the threads that it has in programs.
            off: None,
            slow_switch: None,
            variable: "MESA_SHADER_CACHE_DIR",
            usual_place: "mesa_shader_cache",
            last_resort: None,
            is_required: false,
            store: None,
        }),
        ..Runtime::UNKNOWN
    },
    gpus: None,
};

/// Mesa's older driver, which serves only old Radeons unless it is told otherwise.
pub const CLOVER: Vendor = Vendor {
    name: "Clover",
    source: "Debian 12's package mesa-opencl-icd",
    runtime: Runtime { platform: Some("Clover"), icd: "mesa", is_mesa: true, ..Runtime::UNKNOWN },
    gpus: None,
};

const NVIDIA: Vendor = Vendor {
    name: "NVIDIA",
    source: "NVIDIA's Linux driver README, MIG User Guide and CUDA on WSL User Guide",
    runtime: Runtime {
        libraries: &["libnvidia-opencl.so.1", "/usr/local/nvidia/lib*/libnvidia-opencl.so.1"],
        icd: "nvidia",
        // Ubuntu's is `libnvidia-compute-<release>`, which has to match the kernel module.
        package: &[
            (Debian, "nvidia-opencl-icd"),
            (Fedora, "xorg-x11-drv-nvidia-cuda"),
            (Arch, "opencl-nvidia"),
            (Suse, "nvidia-compute-G06"),
        ],
        comes_unasked: false,
        companions: &[
            &["libnvidia-ptxjitcompiler.so.1"],
            &["libnvidia-nvvm.so.4", "libnvidia-compiler.so"],
        ],
        device_variables: &["CUDA_VISIBLE_DEVICES"],
        cache: Some(Cache {
            // With its cache off, the driver rebuilds its own kernels for each context, which takes 1.5 s.
            off: None,
            slow_switch: Some("CUDA_CACHE_DISABLE"),
            variable: "CUDA_CACHE_PATH",
            usual_place: "~/.nv/ComputeCache",
            last_resort: None,
            is_required: false,
            store: None,
        }),
        library_directories: &["/usr/lib/wsl/lib"],
        absent_on: &[
            Restriction {
                system: "WSL 2",
                signs: &[("/usr/lib/wsl/lib/libcuda.so*", "")],
                advice: "Registering nvidia.icd will not help. Use PoCL, or run natively.",
            },
            Restriction {
                system: "Jetson",
                signs: &[
                    ("/etc/nv_tegra_release", ""),
                    ("/proc/device-tree/compatible", "nvidia,tegra"),
                    ("/sys/firmware/devicetree/base/compatible", "nvidia,tegra"),
                ],
                advice: "Registering nvidia.icd will not help. Use PoCL, which can be built on CUDA.",
            },
        ],
        own_loader: Some(OwnLoader {
            name: "NVIDIA's loader",
            directories: &["cuda"],
            mark: Some("libOpenCL.so.1.1.dbg"),
        }),
        ..Runtime::UNKNOWN
    },
    gpus: Some(Gpus {
        pci_id: Some(0x10DE),
        has_accelerators: true,
        integrated: Integrated::None,
        kernel_drivers: &["nvidia"],
        mesa_drivers: &[("nouveau", "nouveau")],
        module_release_files: &["/proc/driver/nvidia/version", "/sys/module/nvidia/version"],
        // The driver creates the second on first use, if it has the rights.
        nodes: &["/dev/nvidiactl", "/dev/nvidia-uvm"],
        numbered_nodes: Some("/dev/nvidia"),
        node_helper: Some(&["nvidia-modprobe", "-u", "-c", "0"]),
        container_advice: Some(
            "Start the container with `--gpus all`, and with `compute` in NVIDIA_DRIVER_CAPABILITIES.",
        ),
        // Before release 570 a process gets one compute instance, and no whole GPU beside it.
        partitions: Some(Partitions {
            files: "/proc/driver/nvidia/capabilities/gpu*/mig/gi*",
            name_mark: " MIG ",
        }),
        ..Gpus::UNKNOWN
    }),
};

const AMD: Vendor = Vendor {
    name: "AMD",
    source: "ROCm's installation guide; Linux: drivers/gpu/drm/amd/amdgpu/amdgpu_drv.c",
    runtime: Runtime {
        libraries: &[
            "libamdocl64.so",
            "/opt/rocm*/lib/libamdocl64.so",
            "/opt/rocm*/opencl/lib/libamdocl64.so",
        ],
        icd: "amdocl64",
        package: &[
            (Ubuntu, "rocm-opencl-icd"),
            (Fedora, "rocm-opencl"),
            (Arch, "rocm-opencl-runtime"),
        ],
        companions: &[&["libamd_comgr.so.3", "libamd_comgr.so.2"]],
        device_variables: &["ROCR_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL", "HIP_VISIBLE_DEVICES"],
        cache: Some(Cache {
            off: Some(("AMD_COMGR_CACHE", "0")),
            slow_switch: None,
            variable: "AMD_COMGR_CACHE_DIR",
            usual_place: "comgr",
            last_resort: None,
            is_required: false,
            store: None,
        }),
        own_loader: Some(OwnLoader {
            name: "ROCm's loader",
            directories: &["rocm", "amdgpu"],
            mark: None,
        }),
        ..Runtime::UNKNOWN
    },
    gpus: Some(Gpus {
        pci_id: Some(0x1002),
        has_accelerators: true,
        // From Kaveri on, and from Llano to Stoney Ridge.
        integrated: Integrated::WithDeviceIds(&[0x1100..=0x19FF, 0x9600..=0x99FF]),
        kernel_drivers: &["amdgpu"],
        mesa_drivers: &[("amdgpu", "radeonsi"), ("radeon", "radeonsi")],
        nodes: &["/dev/kfd"],
        uses_render_node: true,
        old_generations: &[Generation {
            families: &[0x67, 0x69],
            was_served: true,
            dropped_with: None,
            kept_in: None,
            package: &[],
            advice: "ROCm no longer serves GPUs of this generation. Use Rusticl, or an older ROCm.",
        }],
        switches: &[Switch {
            variables: &[("ROC_ENABLE_PRE_VEGA", "1")],
            // Tonga, Fiji and Polaris. On the generation before them, ROCm can hang the kernel.
            device_ids: &[0x67C0..=0x67FF, 0x6900..=0x699F, 0x6FDF..=0x6FDF, 0x7300..=0x730F],
            advice: "From release 4.5 on, ROCm leaves out GPUs older than Vega. Set the variable where the program runs.",
            source: "ROCm/ROCm: issue 1659",
        }],
        ..Gpus::UNKNOWN
    }),
};

const INTEL: Vendor = Vendor {
    name: "Intel",
    source: "intel/compute-runtime: README.md and LEGACY_PLATFORMS.md",
    runtime: Runtime {
        libraries: &[
            "libigdrcl.so",
            "/usr/lib*/intel-opencl/libigdrcl.so",
            "/usr/lib/*-linux-gnu/intel-opencl/libigdrcl.so",
            "/usr/local/lib/intel-opencl/libigdrcl.so",
        ],
        icd: "intel",
        package: &[
            (Ubuntu, "intel-opencl-icd"),
            (DebianUpTo(12), "intel-opencl-icd"),
            (Fedora, "intel-opencl"),
            (Arch, "intel-compute-runtime"),
            (Suse, "intel-opencl"),
        ],
        companions: &[&["libigc.so.2", "libigc.so.1"], &["libigdfcl.so.2", "libigdfcl.so.1"]],
        device_variables: &["ZE_AFFINITY_MASK"],
        output_variables: &["cl_cache_dir"],
        cache: Some(Cache {
            off: Some(("NEO_CACHE_PERSISTENT", "0")),
            slow_switch: None,
            variable: "NEO_CACHE_DIR",
            usual_place: "neo_compiler_cache",
            last_resort: None,
            is_required: false,
            store: None,
        }),
        ..Runtime::UNKNOWN
    },
    // Its devices of the accelerator class are neural processors, which have no OpenCL.
    gpus: Some(Gpus {
        pci_id: Some(0x8086),
        integrated: Integrated::At(":00:02.0"),
        kernel_drivers: &["i915", "xe"],
        mesa_drivers: &[("i915", "iris"), ("xe", "iris")],
        uses_render_node: true,
        old_generations: &[
            Generation {
                families: &[0x01, 0x04, 0x0A, 0x0D, 0x0F],
                was_served: false,
                dropped_with: None,
                kept_in: None,
                package: &[],
                advice: "This GPU is older than Intel's runtime, which starts at Broadwell. Use PoCL instead.",
            },
            Generation {
                families: &[0x16, 0x22, 0x19, 0x59, 0x3E, 0x9B, 0x5A, 0x31, 0x8A, 0x45, 0x4E],
                was_served: true,
                dropped_with: Some("libigc.so.2"),
                kept_in: Some("legacy1"),
                package: &[
                    (UbuntuUpTo(24), "intel-opencl-icd"),
                    (DebianUpTo(12), "intel-opencl-icd"),
                ],
                advice: "Intel's runtime dropped Gen8 to Gen11 after release 24.35. Install its legacy1 packages, or use Rusticl.",
            },
        ],
        switches: &[Switch {
            variables: &[("NEOReadDebugKeys", "1"), ("OverrideGpuAddressSpace", "48")],
            device_ids: &[0..=0xFFFF],
            advice: "Intel's runtime from before spring 2024 finds no GPU on Linux 6.8 and later. Update it, and until then set the variables where the program runs.",
            source: "intel/compute-runtime: issues 710 and 716",
        }],
        ..Gpus::UNKNOWN
    }),
};

const MALI: Vendor = Vendor {
    name: "Mali",
    source: "Linux: Documentation/devicetree/bindings/gpu/arm,mali-*.yaml",
    runtime: Runtime {
        libraries: &["libMaliOpenCL.so.1", "libmali.so.1", "libmali.so", "libGLES_mali.so"],
        icd: "mali",
        ..Runtime::UNKNOWN
    },
    gpus: Some(Gpus {
        compatible: &["arm,mali-t", "arm,mali-midgard", "arm,mali-bifrost", "arm,mali-valhall"],
        kernel_drivers: &["mali"],
        mesa_drivers: &[("panfrost", "panfrost"), ("panthor", "panfrost")],
        nodes: &["/dev/mali0"],
        ..Gpus::UNKNOWN
    }),
};

const ADRENO: Vendor = Vendor {
    name: "Adreno",
    source: "Linux: Documentation/devicetree/bindings/display/msm/gpu.yaml",
    runtime: Runtime {
        libraries: &["libOpenCL_adreno.so.1", "libOpenCL_adreno.so"],
        icd: "adreno",
        ..Runtime::UNKNOWN
    },
    gpus: Some(Gpus {
        compatible: &["qcom,adreno-", "qcom,kgsl-3d0"],
        not_compatible: &["-gmu", "-smmu"],
        kernel_drivers: &["kgsl-3d"],
        mesa_drivers: &[("adreno", "freedreno"), ("msm", "freedreno")],
        nodes: &["/dev/kgsl-3d0"],
        ..Gpus::UNKNOWN
    }),
};

const VIDEOCORE: Vendor = Vendor {
    name: "VideoCore",
    source: "Linux: Documentation/devicetree/bindings/gpu/brcm,bcm-v3d.yaml",
    runtime: Runtime::UNKNOWN,
    gpus: Some(Gpus {
        compatible: &["brcm,2711-v3d", "brcm,2712-v3d"],
        mesa_drivers: &[("v3d", "v3d")],
        ..Gpus::UNKNOWN
    }),
};

const APPLE: Vendor = Vendor {
    name: "Apple",
    source: "Linux: Documentation/devicetree/bindings/gpu/apple,agx.yaml",
    runtime: Runtime::UNKNOWN,
    gpus: Some(Gpus {
        compatible: &["apple,agx-"],
        mesa_drivers: &[("asahi", "asahi")],
        ..Gpus::UNKNOWN
    }),
};

const VIVANTE: Vendor = Vendor {
    name: "Vivante",
    source: "NXP's i.MX Graphics User's Guide",
    runtime: Runtime {
        libraries: &["libVivanteOpenCL.so"],
        icd: "Vivante",
        companions: &[&["libCLC.so"]],
        ..Runtime::UNKNOWN
    },
    gpus: Some(Gpus {
        compatible: &["vivante,gc", "fsl,imx6q-gpu", "fsl,imx8-gpu", "fsl,imx8mq-gpu"],
        kernel_drivers: &["galcore"],
        nodes: &["/dev/galcore"],
        ..Gpus::UNKNOWN
    }),
};

const POWERVR: Vendor = Vendor {
    name: "PowerVR",
    source: "Linux: Documentation/devicetree/bindings/gpu/img,powervr-rogue.yaml",
    runtime: Runtime {
        libraries: &["libPVROCL.so.1", "libPVROCL.so"],
        icd: "IMG",
        ..Runtime::UNKNOWN
    },
    gpus: Some(Gpus {
        compatible: &["img,img-", "img,gpu"],
        kernel_drivers: &["pvrsrvkm"],
        uses_render_node: true,
        ..Gpus::UNKNOWN
    }),
};

const XILINX: Vendor = Vendor {
    name: "Xilinx",
    source: "Xilinx/XRT: its setup script and documentation",
    runtime: Runtime {
        libraries: &["libxilinxopencl.so", "/opt/xilinx/xrt/lib/libxilinxopencl.so"],
        icd: "xilinx",
        library_directories: &["/opt/xilinx/xrt/lib"],
        needs_variable: Some("XILINX_XRT"),
        ..Runtime::UNKNOWN
    },
    gpus: None,
};

const INTEL_CPU: Vendor = Vendor {
    name: "Intel CPU",
    source: "conda-forge's package intel-opencl-rt",
    runtime: Runtime {
        libraries: &["libintelocl.so", "/opt/intel/oneapi/compiler/latest/lib/libintelocl.so"],
        icd: "intel64",
        library_directories: &["/opt/intel/oneapi/*/latest/lib"],
        companions: &[&["libtbb.so.12"]],
        ..Runtime::UNKNOWN
    },
    gpus: None,
};

const POCL: Vendor = Vendor {
    name: "PoCL",
    source: "PoCL's manual: Usage, environment variables",
    runtime: Runtime {
        libraries: &["libpocl.so.2"],
        platform: Some("Portable Computing Language"),
        icd: "pocl",
        package: packages::POCL,
        needs_linker: true,
        device_variables: &["POCL_DEVICES"],
        cache: Some(Cache {
            off: Some(("POCL_KERNEL_CACHE", "0")),
            slow_switch: None,
            variable: "POCL_CACHE_DIR",
            usual_place: "pocl",
            last_resort: Some("/tmp/pocl"),
            is_required: true,
            store: Some(Store {
                directory: "kcache",
                on: "1",
                trusted: &["*/*/program.bc", "*/*/*/*/*.so"],
            }),
        }),
        ..Runtime::UNKNOWN
    },
    gpus: None,
};
