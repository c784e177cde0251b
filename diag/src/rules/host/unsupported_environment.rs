use crate::evidence::Evidence;
use crate::facts::Confinement;
use crate::finding::{Finding, Severity};
use crate::known::vendors;
use crate::rules::{Findings, Rule, Symptom};

pub const RULE: Rule = Rule {
    code: "unsupported-environment",
    explanation: "\
OpenCL is restricted where `diag` runs. NVIDIA offers CUDA but no OpenCL on WSL 2 and on Jetson, \
so writing `nvidia.icd` does not help. A Flatpak or Snap sandbox hides the host's drivers and \
nodes.

On WSL 2 and Jetson, use PoCL, or run natively. In a sandbox, grant device access and add a \
driver extension, or use a native package. This check has run only on staged files, never on real \
hardware with the fault.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    let Some(confinement) = evidence.facts.host.confinement else { return };
    let is_nvidia =
        |driver: &&crate::evidence::Driver| driver.library.vendor() == Some(&vendors::NVIDIA);
    let nvidia: Vec<_> = evidence.in_use().filter(is_nvidia).collect();
    let is_sandbox = matches!(confinement, Confinement::Flatpak | Confinement::Snap);
    let (subject, message, advice) = match confinement {
        _ if is_sandbox && !evidence.has_nothing() => return,
        _ if nvidia.iter().any(|driver| driver.passed()) => return,
        Confinement::NvidiaOnWsl => (
            "WSL 2",
            "NVIDIA offers CUDA but no OpenCL here",
            "Registering nvidia.icd will not help. Use PoCL, or run natively.",
        ),
        Confinement::Jetson => (
            "Jetson",
            "NVIDIA offers CUDA but no OpenCL here",
            "Registering nvidia.icd will not help. Use PoCL, which can be built on CUDA.",
        ),
        Confinement::Flatpak => (
            "Flatpak",
            "the sandbox probably hides the host's drivers",
            "Grant --device=all and add a driver extension, or use a native package.",
        ),
        Confinement::Snap => (
            "Snap",
            "the sandbox probably hides the host's drivers",
            "Connect the snap's opengl interface, or use a native package.",
        ),
    };
    let breaks = evidence.has_nothing();
    let usual = if nvidia.is_empty() { Severity::Note } else { Severity::Warning };
    let finding = Finding::new(usual.unless(breaks), subject, message).fix(advice, []);
    findings.add(finding, breaks.then_some(Symptom::NothingWorks));
    let affected =
        vendors::ALL.into_iter().filter(|vendor| is_sandbox || **vendor == vendors::NVIDIA);
    findings.cover(affected.map(|vendor| Symptom::Gpu(vendor.name)));
    // A driver that crashes here still takes other programs with it.
    nvidia.iter().filter(|driver| !driver.broke_down()).for_each(|driver| findings.excuse(driver));
}
