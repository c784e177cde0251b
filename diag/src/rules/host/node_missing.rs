use crate::action::Action;
use crate::evidence::Evidence;
use crate::facts::{Access, Gpu, Node};
use crate::finding::{Finding, Severity};
use crate::known::vendors;
use crate::rules::{Findings, Rule};
use crate::text::shown;

pub const RULE: Rule = Rule {
    code: "node-missing",
    explanation: "\
A device node that the GPU's runtime opens does not exist. In a container, the device was not \
passed in. On NVIDIA, `/dev/nvidia-uvm` appears only once root or a setuid `nvidia-modprobe` \
creates it, so OpenCL fails after each boot until root has run something. `diag` looks before it \
loads any driver, and warns if its own run as root cured the fault. A GPU that a \
working container was not given is a note, or a warning if NVIDIA's runtime is registered for it.

Pass the nodes to the container, or create them at boot. This check has run only on staged files, \
never on real hardware with the fault.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    let (host, hardware) = (&evidence.facts.host, &evidence.facts.hardware);
    super::report_each_gpu(evidence, findings, |gpu, severity| {
        Some(finding(evidence, gpu, missing(evidence, gpu)?, severity))
    });

    let is_served = |gpu: &&Gpu| {
        *gpu.vendor == vendors::NVIDIA && evidence.in_use().any(|driver| driver.serves(gpu))
    };
    let cured =
        hardware.gpus.iter().find(is_served).filter(|_| host.privileged && !host.in_container());
    if let Some((gpu, node)) = cured.and_then(|gpu| Some((gpu, missing(evidence, gpu)?))) {
        findings.add(
            finding(evidence, gpu, node, Severity::Warning)
                .evidence(["this run, as root, had it created; other users cannot"]),
            [],
        );
    }
}

fn missing<'g>(evidence: &Evidence, gpu: &'g Gpu) -> Option<&'g Node> {
    let is_made_on_demand = *gpu.vendor == vendors::NVIDIA
        && evidence.facts.hardware.nvidia_helper_works
        && !evidence.facts.host.in_container();
    gpu.nodes.iter().find(|node| node.access == Access::Missing && !is_made_on_demand)
}

fn finding(evidence: &Evidence, gpu: &Gpu, node: &Node, severity: Severity) -> Finding {
    let path = shown(&node.path);
    let finding =
        Finding::new(severity, &path, format!("the {gpu} needs this node, which does not exist"));
    let container = evidence.facts.host.container.as_deref();
    if let Some(manager) = container.filter(|name| !["docker", "podman", "oci"].contains(name)) {
        return finding
            .fix(format!("To use the GPU, give its nodes to this {manager} container."), []);
    }
    match (container.is_some(), *gpu.vendor == vendors::NVIDIA) {
        (true, true) => finding.fix("Start the container with `--gpus all`, and with `compute` in NVIDIA_DRIVER_CAPABILITIES.", []),
        (true, false) => finding.fix(format!("Start the container with `--device {path}`."), []),
        (false, true) => finding.fix("Install nvidia-modprobe, or run this at boot.", [Action::AsRoot("nvidia-modprobe -u -c 0".into())]),
        (false, false) => finding.fix("Check the kernel log for why its driver did not create the node.", []),
    }
}
