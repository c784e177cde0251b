//! Staging GPUs: files stand in for sysfs and for nodes, and the fake driver for their runtimes.

use opencl_sys::{CL_DEVICE_TYPE, CL_DEVICE_TYPE_CPU, CL_DEVICE_VENDOR_ID};
use picocl_tests::{Machine, Value, answers, json};

pub const NVIDIA: u32 = 0x10DE;
pub const AMD: u32 = 0x1002;
pub const INTEL: u32 = 0x8086;
pub const NVIDIA_NODES: [&str; 3] = ["nvidiactl", "nvidia-uvm", "nvidia0"];

/// A machine with a working CPU driver, a GPU and these nodes, and not in a container.
pub fn with_gpu(vendor: u32, device: u32, driver: Option<&str>, nodes: &[&str]) -> Machine {
    let mut machine = with_cpu();
    machine.gpu("", vendor, device, driver);
    add_nodes(&mut machine, nodes);
    machine
}

pub fn add_nodes(machine: &mut Machine, nodes: &[&str]) {
    machine.sandbox(["--dir", "/dev/dri"]);
    for node in nodes {
        machine.write(format!("dev/{node}"), "");
        machine.chmod(format!("dev/{node}"), 0o666);
        machine.mount(format!("dev/{node}"), format!("/dev/{node}"));
    }
}

/// Installs the fake driver where NVIDIA's would be found, and returns its path there.
pub fn install_nvidia(machine: &mut Machine, script: Value) -> &'static str {
    machine.install_fake("local/nvidia/lib64/libnvidia-opencl.so.580.1.2", script.clone());
    machine.write("local/nvidia/lib64/libnvidia-opencl.so.1.json", script.to_string());
    machine.link("local/nvidia/lib64/libnvidia-opencl.so.1", "libnvidia-opencl.so.580.1.2");
    for companion in ["libnvidia-ptxjitcompiler.so.1", "libnvidia-nvvm.so.4"] {
        machine.write(format!("local/nvidia/lib64/{companion}"), "");
    }
    machine.mount("local", "/usr/local");
    "/usr/local/nvidia/lib64/libnvidia-opencl.so.1"
}

pub fn with_idle_nvidia(driver: Option<&str>, nodes: &[&str]) -> Machine {
    let mut machine = with_gpu(NVIDIA, 0x2330, driver, nodes);
    let library = install_nvidia(&mut machine, json!({ "devices": 0 }));
    machine.register("nvidia", library);
    machine
}

/// A machine with a working CPU driver and no GPU.
pub fn with_cpu() -> Machine {
    let machine = Machine::sandboxed();
    machine.fake("cpu", answers(&[(CL_DEVICE_TYPE, json!({ "u64": CL_DEVICE_TYPE_CPU }))]));
    machine
}

/// A script for a driver that serves one GPU of this vendor.
pub fn serving(vendor: u32) -> Value {
    answers(&[(CL_DEVICE_VENDOR_ID, json!({ "u32": vendor }))])
}
