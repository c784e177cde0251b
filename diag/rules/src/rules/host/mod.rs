//! Rules about GPUs that no driver serves.

pub mod gpu_unsupported;
pub mod gpu_without_runtime;
pub mod kernel_driver_unbound;
pub mod kernel_module_mismatch;
pub mod node_missing;
pub mod node_permission;
pub mod unsupported_environment;

use crate::gpu::Gpu;
use crate::rules::prelude::*;

/// The GPUs that may be missing from the drivers' lists. A fault that shows on the GPU itself is
/// looked for in each of these.
fn possibly_lost<'c>(case: &'c Case<'_>) -> impl Iterator<Item = Gpu<'c>> {
    case.unserved().chain(case.partly_served())
}

/// The candidate for why a GPU is not served. One finding speaks for all of a vendor's GPUs, except
/// that one on a GPU that is not meant for use speaks only for its like.
fn gpu_lost<'c>(
    case: &Case<'_>,
    stage: Stage,
    gpu: Gpu<'c>,
    subject: impl ToString,
    message: impl Into<String>,
) -> Candidate<'c> {
    let vendor = gpu.vendor.name;
    let symptom =
        if case.is_unused(gpu) { Symptom::UnusedGpus(vendor) } else { Symptom::Gpus(vendor) };
    let candidate = Candidate::new(stage, Impact::LosesGpu(gpu), subject, message).about(symptom);
    if case.is_served(gpu) {
        return candidate;
    }
    // A runtime's crash is excused only by an error, since it stops other vendors' programs too.
    let is_error = crate::resolver::severity(case, Impact::LosesGpu(gpu))
        == picocl_diag_model::finding::Severity::Error;
    let candidate = candidate.explains([Symptom::NoDevice]);
    if is_error {
        candidate.excuses(case.runtimes(gpu))
    } else {
        candidate.explains(
            case.runtimes(gpu).filter(|it| it.is_idle()).map(|it| Symptom::Driver(it.index)),
        )
    }
}
