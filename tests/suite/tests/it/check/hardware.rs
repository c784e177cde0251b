//! GPUs that no driver serves. The hardware is staged: files stand in for sysfs and for nodes.

use super::staged_gpus::*;
use picocl_tests::{Machine, fault, json};

#[test]
#[ignore = "needs ocl-icd"]
fn a_gpu_with_no_runtime_and_then_with_an_unregistered_one() {
    let mut machine = with_gpu(NVIDIA, 0x2330, Some("nvidia"), &NVIDIA_NODES);
    machine.check().only(
        0,
        "warning gpu-without-runtime",
        "NVIDIA GPU at 0000:01:00.0",
        &["apt-get install nvidia-opencl-icd"],
    );
    install_nvidia(&mut machine, serving(NVIDIA));
    machine.diagnoses_and_cures(
        1,
        "error unregistered-driver",
        "libnvidia-opencl.so.1",
        &["proven", "/etc/OpenCL/vendors/nvidia.icd"],
    );
}

#[test]
#[ignore = "needs ocl-icd"]
fn the_kernel_driver_is_absent_wrong_or_of_another_release() {
    with_idle_nvidia(None, &[]).check().only(
        1,
        "error kernel-driver-unbound",
        "0000:01:00.0",
        &["modprobe nvidia"],
    );
    with_idle_nvidia(Some("nouveau"), &[]).check().only(
        1,
        "error kernel-driver-unbound",
        "0000:01:00.0",
        &["nouveau"],
    );
    // Passed through to a guest, with no runtime here to miss it.
    with_gpu(NVIDIA, 0x2330, Some("vfio-pci"), &[]).check().expect(0, &[]).names(
        "kernel-driver-unbound",
        "",
        &["vfio-pci"],
    );

    let machine = with_idle_nvidia(Some("nvidia"), &NVIDIA_NODES);
    machine.write("sys/module/nvidia/version", "575.57.08\n");
    machine.check().only(1, "error kernel-module-mismatch", ".so.580.1.2", &["575.57.08"]);
    machine.write("sys/module/nvidia/version", "580.1.2\n");
    machine.check().only(1, "error gpu-unsupported", "0000:01:00.0", &["suggests"]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn nvidias_uvm_node_or_compiler_is_missing() {
    let mut machine = with_idle_nvidia(Some("nvidia"), &["nvidiactl", "nvidia0"]);
    machine.check().only(1, "error node-missing", "/dev/nvidia-uvm", &[]);
    machine.write("uvm", "");
    machine.mount("uvm", "/dev/nvidia-uvm").check().only(1, "error gpu-unsupported", "", &[]);

    let mut machine = with_gpu(NVIDIA, 0x2330, Some("nvidia"), &NVIDIA_NODES);
    let mut script = serving(NVIDIA);
    script["faults"] = fault("clBuildProgram", json!({ "fail": -11 }))["faults"].take();
    let library = install_nvidia(&mut machine, script);
    std::fs::remove_file(machine.path("local/nvidia/lib64/libnvidia-nvvm.so.4")).unwrap();
    machine.register("nvidia", library);
    machine.check().only(
        1,
        "error companion-missing",
        "libnvidia-opencl.so.1",
        &["libnvidia-nvvm.so.4"],
    );
}

#[test]
#[ignore = "needs Intel's driver and ocl-icd"]
fn a_gpu_too_old_for_the_real_runtime_is_a_note() {
    let machine = with_gpu(INTEL, 0x0416, Some("i915"), &["dri/renderD128"]);
    machine.register("intel", picocl_tests::real::system("intel-opencl/libigdrcl.so"));
    machine.check().expect(0, &[]).names("gpu-unsupported", "0000:01:00.0", &["Broadwell"]);
}

#[test]
#[ignore = "needs root and ocl-icd"]
fn nodes_closed_to_the_user_as_root() {
    for (mode, gid, members, said) in [
        (0o660, 4242, "", "usermod -aG render nobody"),
        (0o660, 4242, "nobody", "Log in again"),
        (0o660, 4243, "", "--group-add 4243"),
        (0o600, 4242, "", "mode 0600"),
    ] {
        let mut machine = with_idle_nvidia(Some("nvidia"), &NVIDIA_NODES);
        std::os::unix::fs::chown(machine.path("dev/nvidia0"), None, Some(gid)).unwrap();
        machine.chmod("dev/nvidia0", mode);
        machine.write("group", format!("render:x:4242:{members}\n"));
        machine.mount("group", "/etc/group").unprivileged(true).check().only(
            1,
            "error node-permission",
            "/dev/nvidia0",
            &[said],
        );
    }
}

#[test]
fn settings_that_restrict_opencl_and_boards_in_an_image() {
    let tree = "sys/bus/platform/devices/fb000000.gpu";
    let cases: [(&[(&str, &str)], _, _, _); 6] = [
        (
            &[("dev/dxg", ""), ("usr/lib/wsl/lib/libcuda.so.1", "")],
            "unsupported-environment",
            "WSL 2",
            "will not help",
        ),
        (
            &[("proc/device-tree/compatible", "nvidia,p3737\0nvidia,tegra234\0")],
            "unsupported-environment",
            "Jetson",
            "will not help",
        ),
        (&[(".flatpak-info", "")], "unsupported-environment", "Flatpak", "--device=all"),
        (
            &[(".dockerenv", ""), ("dev/nvidiactl", "")],
            "node-missing",
            "/dev/nvidia-uvm",
            "--gpus all",
        ),
        (
            &[(
                &format!("{tree}/of_node/compatible"),
                "rockchip,rk3588-mali\0arm,mali-valhall-csf\0",
            )],
            "kernel-driver-unbound",
            "Mali GPU at fb000000.gpu",
            "mali",
        ),
        (&[("dev/galcore", "")], "gpu-without-runtime", "Vivante GPU at /dev/galcore", "Vivante"),
    ];
    for (files, code, subject, said) in cases {
        let machine = Machine::new();
        files
            .iter()
            .for_each(|(name, content)| drop(machine.write(format!("image/{name}"), content)));
        let outcome = machine.json(&["--root", "../image"]);
        let codes: Vec<_> = outcome
            .list("findings")
            .iter()
            .map(|finding| finding["code"].as_str().unwrap())
            .collect();
        assert_eq!((outcome.status, codes), (1, vec!["no-loader", code]));
        outcome.names(code, subject, &[said]);
    }
}

/// Two AMD GPUs, of which the first is sound, and a driver that lists this many.
fn with_two_gpus(
    second: Option<&str>,
    nodes: &[&str],
    listed: usize,
    is_container: bool,
) -> Machine {
    let mut machine = with_gpu(AMD, 0x744C, second, &[]);
    let devices = machine.path("sys/bus/pci/devices");
    machine.write(devices.join("0000:01:00.0/drm/renderD129"), "");
    std::fs::rename(devices.join("0000:01:00.0"), devices.join("0000:02:00.0")).unwrap();
    machine.gpu("", AMD, 0x744C, Some("amdgpu"));
    machine.write(devices.join("0000:01:00.0/drm/renderD128"), "");
    let mut script = serving(AMD);
    script["devices"] = json!(listed);
    machine.fake("amdocl64", script);
    if is_container {
        machine.in_container();
    }
    add_nodes(&mut machine, &[&["kfd", "dri/renderD128"], nodes].concat());
    machine
}

#[test]
#[ignore = "needs ocl-icd"]
fn one_working_gpu_does_not_hide_the_next() {
    let node = &["dri/renderD129"];
    with_two_gpus(None, &[], 1, false).check().only(
        0,
        "warning kernel-driver-unbound",
        "0000:02:00.0",
        &[],
    );
    let mut machine = with_two_gpus(Some("amdgpu"), node, 1, false);
    machine.check().only(0, "warning gpu-unsupported", "AMD GPUs", &["1 of 2"]);
    machine.set("ROCR_VISIBLE_DEVICES", "0").check().expect(0, &[]);

    with_two_gpus(Some("amdgpu"), node, 2, false).check().expect(0, &[]);
    with_two_gpus(Some("vfio-pci"), &[], 1, false).check().expect(0, &[]);
    with_two_gpus(Some("amdgpu"), &[], 1, true).check().expect(0, &[]);
    with_two_gpus(None, &[], 1, true).check().expect(0, &[]);
}

#[test]
#[ignore = "needs ocl-icd"]
fn a_gpu_that_is_withheld_on_purpose_is_a_note_while_something_passes() {
    let outcome = with_idle_nvidia(Some("vfio-pci"), &[]).check();
    outcome.expect(0, &[]).names("kernel-driver-unbound", "0000:01:00.0", &["vfio-pci"]);

    let mut machine = with_gpu(INTEL, 0x46A6, Some("i915"), &[]);
    machine.fake("igdrcl", json!({ "devices": 0 }));
    machine.in_container();
    machine.check().expect(0, &[]).names("node-missing", "renderD128", &["--device"]);
    machine.fake("cpu", json!({ "devices": 0 }));
    machine.without(&["libpocl"]).check().only(1, "error node-missing", "renderD128", &[]);

    let mut machine = with_idle_nvidia(Some("nvidia"), &[]);
    machine.in_container();
    machine.check().only(0, "warning node-missing", "nvidiactl", &["--gpus all"]);
}
