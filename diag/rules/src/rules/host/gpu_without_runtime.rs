//! A GPU for which no runtime is installed.

use super::gpu_lost;
use crate::gpu::Gpu;
use crate::knowledge::packages;
use crate::knowledge::vendors::{MESA, RUSTICL_ENABLE};
use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    code: "gpu-without-runtime",
    explanation: "\
The machine has a GPU with a working kernel driver, and no OpenCL runtime for it. The loader and \
its headers are not a runtime. It is an error if no device passes, a warning if a discrete GPU \
sits idle while programs run on the CPU, and otherwise a note.

Install the vendor's runtime, or Mesa's Rusticl; the finding names the distribution's package. This check has run \
only on staged files, never on real hardware with the fault.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for gpu in case.unserved().filter(|&gpu| case.runtimes(gpu).next().is_none()) {
        let message = "no OpenCL runtime that serves this GPU is installed";
        let mut candidate = gpu_lost(case, Stage::GpuSupport, gpu, gpu, message);
        let is_missed = !gpu.is_integrated() && !case.any_gpu_passed && !case.is_unused(gpu);
        candidate.impact = if is_missed { Impact::Hazard } else { Impact::Harmless };
        candidates.push(with_fix(case, gpu, candidate));
    }
    candidates
}

/// Prefers the vendor's own runtime, and turns to Mesa where that cannot be had or cannot work.
fn with_fix<'c>(case: &Case<'_>, gpu: Gpu<'_>, candidate: Candidate<'c>) -> Candidate<'c> {
    let (host, old) = (&case.facts.host, gpu.old_generation());
    if let Some(old) = old.filter(|old| !old.was_served) {
        return candidate.fix(old.advice, []);
    }
    let package = old.map_or(gpu.vendor.runtime.package, |old| old.package);
    let can_use_own = gpu.has_own_driver() && !packages::is_absent(package, host);
    let Some(driver) = gpu.mesa_driver().filter(|_| !can_use_own) else {
        let advice = format!(
            "Install an OpenCL runtime for {} GPUs, of the same release as the kernel driver.",
            gpu.vendor.name
        );
        return candidate.fix(advice, packages::install(package, host));
    };
    let enable = Action::Set(RUSTICL_ENABLE.into(), Some(driver.into()));
    if case.in_use().any(|driver| vendor_of(driver) == Some(&MESA)) {
        candidate
            .fix("Update Mesa, whose Rusticl does not offer this GPU yet, and enable it.", [enable])
    } else {
        let steps = packages::install(packages::MESA, host).into_iter().chain([enable]);
        candidate.fix("Install Mesa's Rusticl, and enable it for this GPU.", steps)
    }
}
