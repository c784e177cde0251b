//! What `diag` knows about particular hardware, distributions, loaders and logs.

use super::staged_gpus::*;
use opencl_sys::{CL_DEVICE_NAME, CL_PLATFORM_NAME, CL_PROGRAM_BUILD_LOG};
use picocl_tests::{Machine, answers, fault, json, library, real};

/// Stages a GPU of the device tree.
fn on_board(compatible: &str, driver: &str) -> Machine {
    let machine = with_cpu();
    let device = "sys/bus/platform/devices/1002000000.gpu";
    machine.write(format!("{device}/of_node/compatible"), compatible);
    machine.link(format!("{device}/driver"), format!("../../drivers/{driver}"));
    machine
}

fn on_release(machine: &mut Machine, release: &str) {
    machine.write("os-release", release);
    machine.mount("os-release", std::fs::canonicalize("/etc/os-release").unwrap());
}

#[test]
#[ignore = "needs ocl-icd"]
fn integrated_radeon_graphics_with_no_runtime_are_a_note() {
    let nodes = ["kfd", "dri/renderD128"];
    for device in [0x15BF, 0x1636, 0x164E, 0x9874] {
        with_gpu(AMD, device, Some("amdgpu"), &nodes).check().expect(0, &[]);
    }
    let discrete = with_gpu(AMD, 0x744C, Some("amdgpu"), &nodes);
    discrete.check().expect(0, &["warning gpu-without-runtime"]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn boards_on_mainline_kernels_are_sent_to_mesa() {
    for (compatible, driver, enable) in [
        ("qcom,adreno-630.2\0qcom,adreno\0", "adreno", "RUSTICL_ENABLE=freedreno"),
        ("brcm,2712-v3d\0", "v3d", "RUSTICL_ENABLE=v3d"),
    ] {
        let outcome = on_board(compatible, driver).check();
        outcome.expect(0, &[]).names("gpu-without-runtime", ".gpu", &["mesa-opencl-icd", enable]);
        assert!(!outcome.text.contains("kgsl"), "{}", outcome.text);
    }
}

#[test]
#[ignore = "needs ocl-icd and Rusticl"]
fn a_raspberry_pi_is_told_to_enable_v3d() {
    let mut machine = on_board("brcm,2712-v3d\0", "v3d");
    std::fs::remove_file(machine.path("vendors/cpu.icd")).unwrap();
    machine.without(&["libpocl"]).register("rusticl", real::rusticl());
    machine.check().only(1, "error gpu-without-runtime", ".gpu", &["RUSTICL_ENABLE=v3d"]);

    let mut script = answers(&[(CL_PLATFORM_NAME, json!({ "text": "rusticl" }))]);
    script["needs_variable"] = json!(["RUSTICL_ENABLE", "v3d"]);
    machine.fake("rusticl", script);
    let finding = machine.check().only(1, "error devices-disabled", "RUSTICL_ENABLE", &["proven"]);
    assert_eq!(finding["commands"], json!(["export RUSTICL_ENABLE=v3d"]));
}

/// Two NVIDIA GPUs, of which the driver lists one, under this name.
fn with_one_of_two(name: &str) -> Machine {
    let mut machine = with_gpu(NVIDIA, 0x2330, Some("nvidia"), &NVIDIA_NODES);
    machine.gpu_at("", "0000:02:00.0", NVIDIA, 0x2330, Some("nvidia"));
    add_nodes(&mut machine, &["nvidia1"]);
    let mut script = serving(NVIDIA);
    script["answers"][CL_DEVICE_NAME.to_string()] = json!({ "text": name });
    let library = install_nvidia(&mut machine, script);
    machine.register("nvidia", library);
    machine
}

#[test]
#[ignore = "needs ocl-icd"]
fn only_a_vendors_own_variables_account_for_its_gpus() {
    let mut machine = with_one_of_two("NVIDIA H100");
    machine.set("HIP_VISIBLE_DEVICES", "0").set("RUSTICL_ENABLE", "radeonsi");
    machine.check().only(0, "warning gpu-unsupported", "NVIDIA GPUs", &["1 of 2"]);
    machine.set("CUDA_VISIBLE_DEVICES", "0").check().expect(0, &[]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn partitioned_gpus_are_not_counted() {
    with_one_of_two("NVIDIA H100 80GB HBM3 MIG 3g.40gb").check().expect(0, &[]);
    let mut machine = with_one_of_two("NVIDIA H100 80GB HBM3");
    machine.write("driver/nvidia/capabilities/gpu1/mig/gi2/access", "");
    machine.mount("driver", "/proc/driver").check().expect(0, &[]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn intels_package_depends_on_the_release_and_the_generation() {
    let (skylake, alder_lake) = (0x1916, 0x46A6);
    for (release, device, command) in [
        ("ID=debian\nVERSION_ID=\"12\"", skylake, "apt-get install intel-opencl-icd"),
        ("ID=debian\nVERSION_ID=\"13\"", skylake, "apt-get install mesa-opencl-icd"),
        ("ID=debian\nVERSION_ID=\"13\"", alder_lake, "apt-get install mesa-opencl-icd"),
        ("ID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"24.04\"", skylake, "install intel-opencl-icd"),
        ("ID=arch", alder_lake, "pacman -S intel-compute-runtime"),
        ("ID=arch", skylake, "pacman -S opencl-mesa"),
    ] {
        let mut machine = with_cpu();
        machine.gpu_at("", "0000:00:02.0", INTEL, device, Some("i915"));
        add_nodes(&mut machine, &["dri/renderD128"]);
        on_release(&mut machine, release);
        machine.check().expect(0, &[]).names("gpu-without-runtime", "00:02.0", &[command]);
    }
}

#[test]
#[ignore = "needs Intel's driver and ocl-icd"]
fn a_runtime_that_serves_an_old_generation_is_not_said_to_have_dropped_it() {
    let machine = with_gpu(INTEL, 0x1916, Some("i915"), &["dri/renderD128"]);
    machine.register("intel", real::system("intel-opencl/libigdrcl.so"));
    let finding = machine.check().only(1, "error gpu-unsupported", "0000:01:00.0", &[]);
    assert!(!finding.to_string().contains("dropped"), "{finding:#}");

    machine.register("intel", machine.install_fake("new/libigdrcl.so", json!({ "devices": 0 })));
    machine.write("new/libigc.so.2", "");
    machine.write("new/libigdfcl.so.2", "");
    machine.check().only(1, "error gpu-unsupported", "0000:01:00.0", &["dropped", "legacy1"]);
}

#[test]
#[ignore = "needs a C compiler and ocl-icd"]
fn a_layer_needs_the_entry_point_that_the_loader_calls() {
    let layer = |machine: &Machine, entry: &str| {
        let source = format!(
            "int clGetLayerInfo(unsigned key, unsigned long room, unsigned *version, void *size) {{ *version = 100; return 0; }}
            int {entry}(unsigned count, void *next, unsigned *own_count, void **own) {{ *own_count = count; *own = next; return 0; }}"
        );
        machine.compile("lib/liblayer.so", &source, &[])
    };
    let mut machine = with_cpu();
    machine.set("OPENCL_LAYERS", layer(&machine, "clInitLayerWithProperties"));
    machine.check().only(1, "error layer-broken", "liblayer.so", &["lacks clInitLayer,"]);

    // The test loader, with the names that the Khronos loader has held since May 2026.
    let mut newer = std::fs::read(library("picocl_test_loader")).unwrap();
    newer.extend(b"\0OPENCL_LAYERS\0clInitLayerWithProperties\0OCL_ICD_FORCE_LEGACY_TERMINATION\0");
    machine.use_loader(&machine.write("newer.so", newer)).check().expect(0, &[]);
    layer(&machine, "clInitLayer");
    let said = ["lacks clInitLayerWithProperties", "OCL_ICD_FORCE_LEGACY_TERMINATION=1"];
    machine.diagnoses_and_cures(1, "error layer-broken", "liblayer.so", &said);
}

#[test]
#[ignore = "needs CUDA's loader"]
fn an_early_khronos_loader_is_named_after_whoever_ships_it() {
    let mut machine = with_cpu();
    machine.write("rocm/libOpenCL.so.1", std::fs::read(real::nvidia_loader()).unwrap());
    machine.mount("rocm", "/opt/rocm-5.7.0/lib").set("LD_LIBRARY_PATH", "/opt/rocm-5.7.0/lib");
    assert_eq!(machine.check().expect(0, &[]).json["loader"]["kind"], "ROCm's loader");
}

#[test]
#[ignore = "needs a C compiler"]
fn libraries_for_a_processor_level_or_platform_are_found_in_an_image() {
    for (place, options) in [
        ("usr/lib/glibc-hwcaps/x86-64-v2", &[][..]),
        ("opt/v/x86_64", &["-Wl,-rpath,/opt/v/$PLATFORM"]),
        ("opt/v/haswell", &["-Wl,-rpath,$ORIGIN/${PLATFORM}"]),
    ] {
        let machine = Machine::new();
        let part = format!("image/{place}/libpart.so.1");
        machine.compile(&part, "int part;", &["-nostdlib", "-Wl,-soname,libpart.so.1"]);
        machine.compile("image/opt/v/libdriver.so", "", &[&["-nostdlib", &part], options].concat());
        let loader = r#"const char *a = "OPENCL_VENDOR_PATH", *b = "/etc/OpenCL/vendors";"#;
        machine.compile("image/usr/lib/libOpenCL.so.1", loader, &["-nostdlib"]);
        machine.write("image/etc/OpenCL/vendors/driver.icd", "/opt/v/libdriver.so\n");
        machine.json(&["--root", "../image"]).expect(0, &[]);
    }
}

#[test]
fn only_a_header_that_is_missing_brings_advice_to_install_it() {
    for (log, is_missing) in [
        ("<built-in>:1:10: fatal error: 'opencl-c-base.h' file not found", true),
        ("opencl-c.h:120:5: note: candidate function\nerror: file not found", false),
        ("clc/clc.h:9:1: error: unknown type name", false),
        ("error: gfx900-amdgcn-mesa-mesa3d.bc: Invalid record", false),
    ] {
        let machine = Machine::new();
        let mut script = answers(&[(CL_PROGRAM_BUILD_LOG, json!({ "text": log }))]);
        script["faults"] = fault("clBuildProgram", json!({ "fail": -11 }))["faults"].take();
        machine.fake("vendor", script);
        let finding = machine.check().only(1, "error build-failed", "libvendor.so", &[]);
        assert_eq!(finding["fix"].as_str().unwrap().starts_with("Install"), is_missing, "{log}");
    }
}

#[test]
#[ignore = "needs root, a C compiler and ocl-icd"]
fn groups_come_from_the_name_service_as_root() {
    let module = r#"#include <grp.h>
        #include <nss.h>
        enum nss_status _nss_staged_getgrgid_r(gid_t id, struct group *group) {
            static char *members[] = { 0 };
            *group = (struct group){ "gpu-users", "x", id, members };
            return id == 4242 ? NSS_STATUS_SUCCESS : NSS_STATUS_NOTFOUND;
        }"#;
    let mut machine = with_idle_nvidia(Some("nvidia"), &NVIDIA_NODES);
    std::os::unix::fs::chown(machine.path("dev/nvidia0"), None, Some(4242)).unwrap();
    machine.chmod("dev/nvidia0", 0o660);
    machine.compile("nss/libnss_staged.so.2", module, &[]);
    machine.write("nsswitch.conf", "passwd: files\ngroup: files staged\n");
    machine.mount("nsswitch.conf", "/etc/nsswitch.conf").unprivileged(true);
    let outcome = machine.set("LD_LIBRARY_PATH", machine.installed("nss")).check();
    let finding = outcome.only(1, "error node-permission", "/dev/nvidia0", &["gpu-users"]);
    assert_eq!(finding["commands"], json!([]), "usermod cannot change such a group");
}
