//! A runtime and a kernel module of different releases.

use super::gpu_lost;
use crate::gpu::Gpu;
use crate::rules::prelude::*;
use picocl_diag_model::text::numbers;

pub const RULE: Rule = Rule {
    code: "kernel-module-mismatch",
    explanation: "\
NVIDIA's OpenCL library and the loaded kernel module are from different releases, so the driver \
offers no platform. It happens after an update with no reboot, and in images with driver files \
baked in.

Reboot. If they still differ, align the packages, or remove the driver files from the image. This \
check has run only on staged files, never on real hardware with the fault.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    case.unserved().filter_map(|gpu| candidate(case, gpu)).collect()
}

fn candidate<'c>(case: &Case<'_>, gpu: Gpu<'c>) -> Option<Candidate<'c>> {
    let module = case.state_of(gpu.vendor)?.module_release.as_ref()?;
    let own = case.drivers.iter().filter(|it| vendor_of(it) == Some(gpu.vendor) && !it.passed());
    let (file, library) =
        own.filter_map(|driver| driver.library.real.as_ref()).find_map(|file| {
            let (_, release) = file.file_name().rsplit_once(".so.")?;
            // A single number is the library's interface, and says nothing about its release.
            (numbers(release).len() > 1 && numbers(release) != numbers(module))
                .then_some((file, release))
        })?;
    let message = format!("the library is release {library}, and the kernel module is {module}");
    let advice = "Reboot. If they still differ, install one release of both; in a container, let the runtime mount the driver.";
    let mut candidate = gpu_lost(case, Stage::KernelRelease, gpu, file, message).fix(advice, []);
    // Nobody chooses this, so another vendor's GPU does not excuse it.
    if !case.is_unused(gpu) && case.runtimes(gpu).next().is_some() {
        candidate.impact = Impact::Breaks;
        candidate = candidate.excuses(case.runtimes(gpu));
    }
    Some(candidate)
}
