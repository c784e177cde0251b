//! A system or sandbox in which OpenCL is restricted.

use crate::knowledge::vendors;
use crate::rules::prelude::*;
use picocl_diag_model::facts::Sandbox;
use picocl_diag_model::knowledge::Vendor;

pub const RULE: Rule = Rule {
    code: "unsupported-environment",
    explanation: "\
OpenCL is restricted where `diag` runs. NVIDIA offers CUDA but no OpenCL on WSL 2 and on Jetson, \
so writing `nvidia.icd` does not help. A Flatpak or Snap sandbox hides the host's drivers and \
nodes.

On WSL 2 and Jetson, use PoCL, or run natively. In a sandbox, grant device access and add a \
driver extension, or use a native package. This check has run only on staged files, never on real \
hardware with the fault.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let restricted = vendors::ALL.iter().filter_map(|vendor| without_opencl(case, vendor));
    sandboxed(case).into_iter().chain(restricted).collect()
}

fn without_opencl<'c>(case: &Case<'_>, vendor: &'static Vendor) -> Option<Candidate<'c>> {
    let system = case.state_of(vendor)?.absent_on.as_ref()?;
    let restriction = vendor.runtime.absent_on.iter().find(|it| it.system == system)?;
    let runtimes: Vec<_> =
        case.in_use().filter(|driver| vendor_of(driver) == Some(vendor)).collect();
    if runtimes.iter().any(|driver| driver.passed()) {
        return None;
    }
    let impact = match (case.has_nothing(), runtimes.is_empty()) {
        (true, _) => Impact::Breaks,
        (false, false) => Impact::Hazard,
        (false, true) => Impact::Harmless,
    };
    Some(
        Candidate::new(
            Stage::System,
            impact,
            system,
            format!("{} offers no OpenCL here", vendor.name),
        )
        .explains([Symptom::NoDevice, Symptom::Gpus(vendor.name)])
        // A driver that crashes here still takes other programs with it.
        .excuses(runtimes.into_iter().filter(|driver| !driver.broke_down()))
        .fix(restriction.advice, []),
    )
}

fn sandboxed<'c>(case: &Case<'_>) -> Option<Candidate<'c>> {
    let (name, advice) = match case.facts.surroundings.sandbox.filter(|_| case.has_nothing())? {
        Sandbox::Flatpak => {
            ("Flatpak", "Grant --device=all and add a driver extension, or use a native package.")
        }
        Sandbox::Snap => ("Snap", "Connect the snap's opengl interface, or use a native package."),
    };
    Some(
        Candidate::new(
            Stage::System,
            Impact::Breaks,
            name,
            "the sandbox probably hides the host's drivers",
        )
        .certainty(Certainty::Suspected)
        .explains([Symptom::NoDevice])
        .explains(case.gpus.iter().map(|gpu| Symptom::Gpus(gpu.vendor.name)))
        .fix(advice, []),
    )
}
