//! Rules about GPUs that no driver serves.

pub mod gpu_unsupported;
pub mod gpu_without_runtime;
pub mod kernel_driver_unbound;
pub mod kernel_module_mismatch;
pub mod node_missing;
pub mod node_permission;
pub mod unsupported_environment;

use super::{Findings, Symptom};
use crate::evidence::{Driver, Evidence};
use crate::facts::{Access, Binding, Gpu};
use crate::finding::{Finding, Severity};

/// The drivers in use that are this GPU's vendor's own.
fn runtimes<'e>(evidence: &'e Evidence, gpu: &'e Gpu) -> impl Iterator<Item = &'e Driver> {
    evidence.in_use().filter(|driver| driver.library.vendor() == Some(gpu.vendor))
}

/// Whether a GPU was kept from this system on purpose: for a guest, or out of this container.
fn is_withheld(evidence: &Evidence, gpu: &Gpu) -> bool {
    let is_whole = |gpu: &Gpu| gpu.has_own_driver() && !gpu.has_node(&Access::Missing);
    let got_none = gpu.nodes.iter().all(|node| node.access == Access::Missing);
    let got_another = !is_whole(gpu) && evidence.facts.hardware.like(gpu).any(is_whole);
    let is_left_out = gpu.has_node(&Access::Missing) && (got_none || got_another);
    gpu.is_passed_through() || (evidence.facts.host.in_container() && is_left_out)
}

/// How grave it is that no driver serves this GPU, while some other device passes.
pub(super) fn severity(evidence: &Evidence, gpu: &Gpu) -> Severity {
    let has_runtime = runtimes(evidence, gpu).next().is_some();
    if is_withheld(evidence, gpu) {
        // A runtime that never comes unasked suggests that someone forgot to pass the GPU in.
        let is_missed = has_runtime && !gpu.vendor.comes_unasked && !gpu.is_passed_through();
        if is_missed { Severity::Warning } else { Severity::Note }
    } else if evidence.any_gpu_passed() {
        if gpu.is_integrated() { Severity::Note } else { Severity::Warning }
    } else if has_runtime {
        Severity::Error
    } else {
        Severity::Note
    }
}

/// Makes a warning of the finding on a driver that cannot start, if its vendor has no usable GPU
/// here and another device passes. Images that are made for every vendor have such entries.
pub(super) fn soften(evidence: &Evidence, driver: &Driver, finding: Finding) -> Finding {
    let Some(vendor) = driver.library.vendor() else { return finding };
    let makes_gpus = vendor.pci_id.is_some() || !vendor.compatible.is_empty();
    let mut gpus = evidence.facts.hardware.gpus.iter().filter(|gpu| gpu.vendor == vendor);
    let has_usable_gpu = gpus.any(|gpu| !is_withheld(evidence, gpu));
    if !makes_gpus || has_usable_gpu || !evidence.any_passed() {
        return finding;
    }
    Finding { severity: finding.severity.max(Severity::Warning), ..finding }
        .evidence([format!("there is no {} GPU here for it to serve", vendor.name)])
}

/// Whether a GPU is probably not meant for use, given that others of its vendor are in use.
/// Containers and batch systems hand out some GPUs by hiding or forbidding the rest.
fn is_set_aside(evidence: &Evidence, gpu: &Gpu) -> bool {
    let is_hidden = gpu.has_node(&Access::Missing) || gpu.has_node(&Access::Forbidden);
    evidence.facts.host.in_container()
        || gpu.is_integrated()
        || (gpu.binding != Binding::Unbound && (is_hidden || !gpu.has_own_driver()))
}

/// Reports the first fault that `judge` finds among each vendor's unserved GPUs. `judge` is given
/// the usual severity.
fn report_gpus(
    evidence: &Evidence,
    findings: &mut Findings,
    judge: impl Fn(&Gpu, Severity) -> Option<Finding>,
) {
    for gpu in evidence.unserved() {
        let Some(finding) = judge(gpu, severity(evidence, gpu)) else { continue };
        let is_error = finding.severity == Severity::Error;
        if !report(findings, gpu, is_withheld(evidence, gpu), finding) {
            continue;
        }
        if is_error {
            findings.cover([Symptom::NothingWorks]);
            runtimes(evidence, gpu).for_each(|driver| findings.excuse(driver));
        } else {
            findings.suspect_last();
            let idle = runtimes(evidence, gpu).filter(|driver| driver.is_idle());
            findings.cover(idle.map(|driver| Symptom::Driver(driver.index)));
        }
    }
}

/// As `report_gpus`, for a fault that shows on the GPU itself, and so also beside one that works.
fn report_each_gpu(
    evidence: &Evidence,
    findings: &mut Findings,
    judge: impl Fn(&Gpu, Severity) -> Option<Finding>,
) {
    report_gpus(evidence, findings, &judge);
    for gpu in evidence.partly_served() {
        let is_unused = is_set_aside(evidence, gpu);
        let severity = if is_unused { Severity::Note } else { Severity::Warning };
        if let Some(finding) = judge(gpu, severity) {
            report(findings, gpu, is_unused, finding);
        }
    }
}

/// Adds a finding unless its vendor has one, and returns whether it did. One on a GPU that is not
/// meant for use does not speak for the vendor's other GPUs.
fn report(findings: &mut Findings, gpu: &Gpu, is_unused: bool, finding: Finding) -> bool {
    let vendor = gpu.vendor.name;
    let symptom = if is_unused { Symptom::Withheld(vendor) } else { Symptom::Gpu(vendor) };
    let is_new = !findings.explain(symptom) && !findings.explain(Symptom::Gpu(vendor));
    if is_new {
        findings.add(finding, [symptom]);
    }
    is_new
}
