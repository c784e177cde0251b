use crate::action::Action;
use crate::evidence::Evidence;
use crate::facts::Gpu;
use crate::finding::{Finding, Severity};
use crate::known::{packages, platforms, variables};
use crate::rules::{Findings, Rule};

pub const RULE: Rule = Rule {
    code: "gpu-without-runtime",
    explanation: "\
The machine has a GPU with a working kernel driver, and no OpenCL runtime for it. The loader and \
its headers are not a runtime. It is an error if no device passes, a warning if a discrete GPU \
sits idle while programs run on the CPU, and otherwise a note.

Install the vendor's runtime, or Mesa's Rusticl; the finding names the distribution's package. This check has run \
only on staged files, never on real hardware with the fault.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    super::report_gpus(evidence, findings, |gpu, _| {
        if super::runtimes(evidence, gpu).next().is_some() {
            return None;
        }
        let is_missed = !gpu.is_integrated()
            && !evidence.any_gpu_passed()
            && !super::is_withheld(evidence, gpu);
        let severity = if is_missed { Severity::Warning } else { Severity::Note };
        let finding =
            Finding::new(severity, gpu, "no OpenCL runtime that serves this GPU is installed");
        Some(with_fix(evidence, gpu, finding))
    });
}

/// Prefers the vendor's own runtime, and turns to Mesa where that cannot be had or cannot work.
fn with_fix(evidence: &Evidence, gpu: &Gpu, finding: Finding) -> Finding {
    let old = gpu.old_generation();
    if let Some(old) = old.filter(|old| !old.was_served) {
        return finding.fix(old.advice, []);
    }
    let package = old.map_or(&gpu.vendor.package, |old| &old.package);
    let can_use_own = gpu.has_own_driver() && !package.is_absent_from(&evidence.facts.host);
    let Some(driver) = gpu.mesa_driver().filter(|_| !can_use_own) else {
        let advice = format!(
            "Install an OpenCL runtime for {} GPUs, of the same release as the kernel driver.",
            gpu.vendor.name
        );
        return finding.fix(advice, [Action::Install(package)]);
    };
    let enable = Action::Set(variables::RUSTICL.into(), Some(driver.into()));
    if evidence.in_use().any(|driver| driver.is_platform(platforms::RUSTICL)) {
        finding
            .fix("Update Mesa, whose Rusticl does not offer this GPU yet, and enable it.", [enable])
    } else {
        finding.fix(
            "Install Mesa's Rusticl, and enable it for this GPU.",
            [Action::Install(&packages::MESA), enable],
        )
    }
}
