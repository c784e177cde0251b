//! Machines that work, although some of their hardware or entries are not in use.

use super::staged_gpus::*;
use picocl_tests::{Machine, fault, json, real};

const INTEGRATED: &str = "0000:00:02.0";

/// A machine whose one working device is an integrated Intel GPU.
fn on_intel() -> Machine {
    let mut machine = Machine::sandboxed();
    machine.gpu_at("", INTEGRATED, INTEL, 0x46A6, Some("i915"));
    add_nodes(&mut machine, &["dri/renderD128"]);
    machine.fake("igdrcl", serving(INTEL));
    machine
}

/// A machine whose one working device is an NVIDIA GPU.
fn on_nvidia() -> Machine {
    let mut machine = Machine::sandboxed();
    machine.gpu("", NVIDIA, 0x2330, Some("nvidia"));
    add_nodes(&mut machine, &NVIDIA_NODES);
    let library = install_nvidia(&mut machine, serving(NVIDIA));
    machine.register("nvidia", library);
    machine
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_laptop_with_its_discrete_gpu_switched_off() {
    let mut machine = on_intel();
    let library = install_nvidia(&mut machine, json!({ "devices": 0 }));
    machine.register("nvidia", library);
    machine.check().expect(0, &[]);
    machine.gpu("", NVIDIA, 0x25A2, None);
    machine.check().only(0, "warning kernel-driver-unbound", "0000:01:00.0", &[]);
    assert_eq!(machine.diag(&["--require", "vendor=nvidia"]).status, 1);
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_gpu_that_rocm_does_not_serve_beside_one_that_passes() {
    for (device, expected) in [(0x164E, &[][..]), (0x744C, &["warning gpu-unsupported"])] {
        let mut machine = on_nvidia();
        machine.gpu_at("", "0000:0c:00.0", AMD, device, Some("amdgpu"));
        add_nodes(&mut machine, &["kfd", "dri/renderD128"]);
        machine.fake("amdocl64", json!({ "devices": 0 }));
        assert_eq!(machine.check().status, 0, "even with a part of ROCm missing");
        machine.write("lib/libamd_comgr.so.2", "");
        machine.check().expect(0, expected).finding("gpu-unsupported");
    }
}

#[test]
#[ignore = "needs root and ocl-icd"]
fn integrated_graphics_that_this_account_may_not_open_as_root() {
    let mut machine = on_nvidia();
    machine.gpu_at("", INTEGRATED, INTEL, 0x46A6, Some("i915"));
    add_nodes(&mut machine, &["dri/renderD128"]);
    machine.chmod("dev/dri/renderD128", 0o660);
    machine.fake("igdrcl", json!({ "devices": 0 }));
    let outcome = machine.unprivileged(true).check();
    outcome.expect(0, &[]).names("node-permission", "renderD128", &["usermod"]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn an_unused_gpu_does_not_excuse_a_driver_that_crashes() {
    let mut machine = on_intel();
    machine.gpu("", NVIDIA, 0x25A2, None);
    let library = install_nvidia(&mut machine, fault("clGetDeviceIDs", "crash"));
    machine.register("nvidia", library);
    assert_eq!(machine.check().finding("driver-crash")["severity"], "error");
}

#[test]
#[ignore = "needs ocl-icd"]
fn wsl_with_an_entry_for_nvidia() {
    let mut machine = with_cpu();
    machine.write("wsl/lib/libcuda.so.1", "");
    // The mount point has to be made in a directory that is not the real machine's.
    machine.sandbox(["--tmpfs", "/usr/lib"]);
    for entry in std::fs::read_dir("/usr/lib").unwrap() {
        let path = entry.unwrap().path();
        machine.sandbox(["--ro-bind-try".as_ref(), path.as_path(), &path]);
    }
    machine.mount("wsl", "/usr/lib/wsl");
    add_nodes(&mut machine, &["dxg"]);
    machine.register("nvidia", "libnvidia-opencl.so.1");
    machine.check().only(0, "warning unsupported-environment", "WSL 2", &["nvidia.icd"]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_system_container_that_was_given_no_gpu() {
    let marks: [fn(&mut Machine); 2] = [
        |machine| _ = machine.set("container", "lxc"),
        |machine| {
            machine.write("container", "lxc\n");
            machine.mount("container", "/run/systemd/container");
        },
    ];
    for mark in marks {
        let mut machine = with_gpu(INTEL, 0x46A6, Some("i915"), &[]);
        machine.fake("igdrcl", json!({ "devices": 0 }));
        mark(&mut machine);
        let outcome = machine.check();
        let finding = outcome.expect(0, &[]).names("node-missing", "renderD128", &["lxc"]);
        assert!(!finding.to_string().contains("--device"), "{finding:#}");
    }
}

#[test]
#[ignore = "needs ocl-icd"]
fn an_image_for_every_vendor_on_a_host_with_one() {
    let mut machine = on_intel();
    machine.register("nvidia", "libnvidia-opencl.so.1");
    machine.check().only(0, "warning library-missing", "libnvidia-opencl.so.1", &["no NVIDIA GPU"]);

    // The host's other GPU shows in sysfs, although the container was not given it.
    machine.gpu("", NVIDIA, 0x2330, Some("nvidia"));
    assert_eq!(machine.in_container().check().status, 0);
    add_nodes(&mut machine, &NVIDIA_NODES);
    machine.check().only(1, "error library-missing", "libnvidia-opencl.so.1", &[]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_driver_that_was_switched_off_beside_a_gpu_that_passes() {
    let mut machine = on_nvidia();
    machine.gpu_at("", INTEGRATED, INTEL, 0x46A6, Some("i915"));
    add_nodes(&mut machine, &["dri/renderD128"]);
    machine.fake("igdrcl", serving(INTEL));
    let entry = machine.path("vendors/igdrcl.icd");
    std::fs::rename(&entry, entry.with_extension("icd.disabled")).unwrap();
    machine.check().expect(0, &[]).finding("icd-ignored");
}

#[test]
#[ignore = "needs ocl-icd and CUDA's loader"]
fn one_driver_with_two_platforms_of_one_name() {
    for loader in [real::ocl_icd(), real::nvidia_loader()] {
        for (first, second) in [(1, 2), (2, 1), (0, 1)] {
            let mut machine = with_cpu();
            machine.fake("families", json!({ "devices": first, "second_platform": second }));
            let outcome = machine.use_loader(&loader).check();
            assert_eq!(outcome.expect(0, &[]).statuses("families"), vec!["pass"; first + second]);
            assert!(outcome.list("devices").iter().all(|device| device["visible"] == true));
        }
    }
}
