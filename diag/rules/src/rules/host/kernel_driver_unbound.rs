//! A GPU with no kernel driver, or with one that its runtime cannot use.

use super::{gpu_lost, possibly_lost};
use crate::gpu::Gpu;
use crate::knowledge::vendors::RUSTICL_ENABLE;
use crate::rules::prelude::*;
use picocl_diag_model::facts::Binding;

pub const RULE: Rule = Rule {
    code: "kernel-driver-unbound",
    explanation: "\
The GPU has no kernel driver, or one that the registered runtime cannot use: nouveau, vfio-pci or \
radeon, or panfrost with Arm's library. A loaded module proves nothing; the device must be bound. \
A GPU that is reserved for a virtual machine is a note, as long as another device passes.

Load or rebuild the module, and check `/proc/cmdline` and `/etc/modprobe.d` for a blacklist. A \
very new GPU may need a newer kernel. This check has run only on staged files, never on real \
hardware with the fault.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    possibly_lost(case).filter_map(|gpu| candidate(case, gpu)).collect()
}

fn candidate<'c>(case: &Case<'_>, gpu: Gpu<'c>) -> Option<Candidate<'c>> {
    let mut wanted = gpu.known.kernel_drivers.to_vec();
    if wanted.is_empty() {
        wanted.extend(gpu.known.mesa_drivers.iter().map(|(kernel, _)| kernel));
    }
    let (message, step) = match &gpu.facts.binding {
        Binding::Unbound => {
            let load = Action::AsRoot(vec!["modprobe".into(), (*wanted.first()?).into()]);
            ("no kernel driver is bound to it".into(), Some(load))
        }
        // Mesa can use the others, so they are wrong only for the vendor's own runtime.
        Binding::Bound(_) if gpu.has_own_driver() || case.runtimes(gpu).next().is_none() => {
            return None;
        }
        Binding::Bound(name) | Binding::Reserved(name) => {
            (format!("it is bound to {name}, which its OpenCL runtime cannot use"), None)
        }
        Binding::Unknown => return None,
    };
    let mut advice = format!(
        "Bind it to {}. Check /proc/cmdline and /etc/modprobe.d for a blacklist.",
        wanted.join(" or ")
    );
    if let Some(driver) = gpu.mesa_driver() {
        advice += &format!(" Or keep this one, and use Mesa with {RUSTICL_ENABLE}={driver}.");
    }
    Some(gpu_lost(case, Stage::KernelDriver, gpu, gpu, message).fix(advice, step))
}
