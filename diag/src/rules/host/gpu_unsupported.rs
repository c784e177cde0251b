use crate::evidence::{Driver, Evidence};
use crate::facts::{Access, Gpu};
use crate::finding::{Finding, Severity};
use crate::known::vendors::Generation;
use crate::known::{platforms, variables, vendors};
use crate::rules::{Findings, Rule, Symptom};

pub const RULE: Rule = Rule {
    code: "gpu-unsupported",
    explanation: "\
The GPU's runtime is registered and loads, its kernel driver is bound and its nodes are open, yet \
it offers no device. The runtime may not support this GPU generation or this kernel (Intel's from \
before spring 2024 on Linux 6.8), the slot may lack PCIe atomics or Resizable BAR, or the driver \
may be stuck after a suspend. For a GPU older than any release of the runtime it is a note, \
unless nothing passes. It is a warning if the drivers list only some of a vendor's discrete GPUs, \
and no container, partitioning or variable of that vendor has picked those.

Read the kernel log, reboot, and match the runtime's release to the GPU. This check has run only \
on staged files, never on real hardware with the fault.",
    check,
};

const ADVICE: &str = "Look in the kernel log for PCIe atomics, BAR size or suspend errors. Reboot, then update the runtime.";

fn check(evidence: &Evidence, findings: &mut Findings) {
    super::report_gpus(evidence, findings, |gpu, severity| {
        let runtime = super::runtimes(evidence, gpu).find(|driver| driver.is_idle())?;
        let old = gpu.old_generation().filter(|old| !serves(runtime, old));
        let severity =
            if old.is_some_and(|old| !old.was_served) { Severity::Note } else { severity };
        let finding = Finding::new(severity, gpu, format!("{} offers no device for it, which suggests that it does not support this GPU or kernel", runtime.label()))
            .evidence(gpu.device_id.map(|id| format!("PCI device {id:#06x}, kernel {}", evidence.facts.host.kernel)))
            .evidence(runtime.run.iter().flat_map(|run| run.printed()));
        Some(finding.fix(old.map_or(ADVICE, |old| old.advice), []))
    });
    check_counts(evidence, findings);
}

/// Whether this release of the runtime still serves an old generation.
fn serves(runtime: &Driver, old: &Generation) -> bool {
    let is_kept = old.kept_in.is_some_and(|mark| runtime.label().contains(mark));
    let is_early = old.dropped_with.is_some_and(|new| !runtime.library.companions.contains(&new));
    is_kept || is_early
}

/// Whether a variable or partitioning makes the drivers list only some GPUs of this one's vendor.
fn is_a_selection(evidence: &Evidence, gpu: &Gpu) -> bool {
    let is_set = |name: &str| evidence.facts.host.variables.contains_key(name);
    let is_on_rusticl = evidence
        .in_use()
        .any(|driver| driver.is_platform(platforms::RUSTICL) && driver.serves(gpu));
    let mut devices = evidence.runs().flat_map(|(_, run)| run.devices());
    let lists_partition =
        gpu.vendor.partitions.as_ref().is_some_and(|partitions| {
            devices.any(|device| device.name.contains(partitions.name_mark))
        });
    gpu.vendor.variables.iter().any(|name| is_set(name))
        || (is_on_rusticl && is_set(variables::RUSTICL))
        || lists_partition
        || evidence.facts.hardware.partitioned.contains(&gpu.vendor.name)
}

/// Finds a GPU that looks sound and is not listed. Only the count shows it, so not which one.
fn check_counts(evidence: &Evidence, findings: &mut Findings) {
    let (host, hardware) = (&evidence.facts.host, &evidence.facts.hardware);
    if host.in_container() {
        return;
    }
    let is_due = |gpu: &&Gpu| {
        let is_open = |access: &Access| matches!(access, Access::Granted | Access::ThroughAcl(_));
        gpu.has_own_driver()
            && gpu.nodes.iter().all(|node| is_open(&node.access))
            && !gpu.is_integrated()
            && gpu.old_generation().is_none()
    };
    for gpu in evidence.partly_served().filter(|gpu| !is_a_selection(evidence, gpu)) {
        let sound: Vec<_> = hardware.like(gpu).filter(is_due).collect();
        // Each NVIDIA GPU has a numbered node, which a sandbox may leave out.
        let due = match *gpu.vendor == vendors::NVIDIA {
            true => sound.len().min(gpu.nodes.len().saturating_sub(gpu.vendor.nodes.len())),
            false => sound.len(),
        };
        let listed: usize = evidence.runs().map(|(_, run)| run.gpus_like(gpu)).sum();
        let symptom = Symptom::Gpu(gpu.vendor.name);
        if listed < due && !findings.explain(symptom) {
            let subject = format!("{} GPUs", gpu.vendor.name);
            let finding = Finding::new(
                Severity::Warning,
                subject,
                format!("the drivers list only {listed} of {due}"),
            )
            .evidence(sound.iter().map(ToString::to_string));
            findings.add(finding.fix(ADVICE, []), [symptom]);
        }
    }
}
