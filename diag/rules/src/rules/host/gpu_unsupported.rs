//! A GPU that looks sound, and that its runtime does not offer.

use super::{gpu_lost, possibly_lost};
use crate::gpu::Gpu;
use crate::rules::prelude::*;
use picocl_diag_model::facts::Access;
use picocl_diag_model::knowledge::{Generation, Switch};

pub const RULE: Rule = Rule {
    code: "gpu-unsupported",
    explanation: "\
The GPU's runtime is registered and loads, its kernel driver is bound and its nodes are open, yet \
it offers no device. The runtime may not support this GPU generation or this kernel (Intel's from \
before spring 2024 on Linux 6.8), the slot may lack PCIe atomics or Resizable BAR, or the driver \
may be stuck after a suspend. For a GPU older than any release of the runtime it is a note, \
unless nothing passes. It is a warning if the drivers list only some of a vendor's discrete GPUs, \
and no container, partitioning or variable of that vendor has picked those. Where a variable is known to \
bring such a GPU back, as `ROC_ENABLE_PRE_VEGA` does an RX 580, `diag` tries it.

Read the kernel log, reboot, and match the runtime's release to the GPU. This check has run only \
on staged files, never on real hardware with the fault.",
    experiments,
    candidates,
};

const ADVICE: &str = "Look in the kernel log for PCIe atomics, BAR size or suspend errors. Reboot, then update the runtime.";

/// A runtime that may offer a GPU once a switch is set.
struct Attempt<'c> {
    gpu: Gpu<'c>,
    runtime: &'c Driver,
    switch: &'static Switch,
}

impl Attempt<'_> {
    fn settings(&self) -> impl Iterator<Item = (String, Option<OsText>)> {
        self.switch.variables.iter().map(|&(name, value)| (name.into(), Some(value.into())))
    }

    fn experiment(&self) -> Experiment {
        let changes = self.settings().map(|(name, value)| Change::Variable(name, value));
        changes.fold(Experiment::on_driver(self.runtime.index, Work::Check), Experiment::with)
    }
}

fn attempts<'c>(case: &'c Case<'_>) -> Vec<Attempt<'c>> {
    let mut attempts = Vec::new();
    let is_set =
        |&(name, value): &(&str, &str)| case.environment().get(name).is_some_and(|it| it == value);
    for gpu in possibly_lost(case).filter(|gpu| gpu.has_own_driver() && has_open_nodes(gpu)) {
        let Some(id) = gpu.facts.device_id else { continue };
        for switch in gpu.known.switches {
            if switch.device_ids.iter().any(|ids| ids.contains(&id))
                && !switch.variables.iter().all(is_set)
            {
                let runtimes = case.runtimes(gpu).filter(|it| it.is_idle() || it.is_healthy());
                attempts.extend(runtimes.map(|runtime| Attempt { gpu, runtime, switch }));
            }
        }
    }
    attempts
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    attempts(case).iter().map(Attempt::experiment).collect()
}

/// The candidate for a GPU that passed with the switch set.
fn switched_off<'c>(case: &Case<'_>, attempt: &Attempt<'c>) -> Option<Candidate<'c>> {
    let Attempt { gpu, runtime, switch } = *attempt;
    let run = case.trial(&attempt.experiment()).filter(|run| run.is_healthy())?;
    if gpu.count_in(run) <= gpu.count_in(runtime.run.as_ref()?) {
        return None;
    }
    let settings: Vec<_> =
        switch.variables.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let settings = settings.join(" and ");
    let message = format!("{} offers this GPU only with {settings}", runtime.label());
    let steps = attempt.settings().map(|(name, value)| Action::Set(name, value));
    Some(
        gpu_lost(case, Stage::Setting, gpu, gpu, message)
            .proven_by([format!("with {settings}, the GPU passes")])
            .fix(switch.advice, steps),
    )
}

fn has_open_nodes(gpu: &Gpu<'_>) -> bool {
    let is_open = |access: &Access| matches!(access, Access::Granted | Access::ThroughAcl(_));
    gpu.facts.nodes.iter().all(|node| is_open(&node.access))
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let none_listed = case.unserved().filter_map(|gpu| none_listed(case, gpu));
    let mut partly_served: Vec<_> = case.partly_served().collect();
    partly_served.sort_by_key(|gpu| gpu.vendor.name);
    partly_served.dedup_by_key(|gpu| gpu.vendor.name);
    none_listed
        .chain(attempts(case).iter().filter_map(|attempt| switched_off(case, attempt)))
        .chain(partly_served.into_iter().filter_map(|gpu| too_few_listed(case, gpu)))
        .collect()
}

fn none_listed<'c>(case: &Case<'_>, gpu: Gpu<'c>) -> Option<Candidate<'c>> {
    let runtime = case.runtimes(gpu).find(|driver| driver.is_idle())?;
    let old = gpu.old_generation().filter(|old| !still_serves(runtime, old));
    let message = format!(
        "{} offers no device for it, which suggests that it does not support this GPU or kernel",
        runtime.label()
    );
    let kernel = &case.facts.host.kernel;
    let mut candidate = gpu_lost(case, Stage::GpuSupport, gpu, gpu, message)
        .certainty(Certainty::Suspected)
        .evidence(gpu.facts.device_id.map(|id| format!("PCI device {id:#06x}, kernel {kernel}")))
        .evidence(runtime.run.iter().flat_map(Run::printed))
        .fix(old.map_or(ADVICE, |old| old.advice), []);
    if old.is_some_and(|old| !old.was_served) {
        // The runtime was never for this GPU, so nothing has been lost.
        candidate.impact = Impact::Harmless;
    }
    Some(candidate)
}

/// Whether this release of the runtime still serves an old generation.
fn still_serves(runtime: &Driver, old: &Generation) -> bool {
    let is_kept = old.kept_in.is_some_and(|mark| runtime.label().as_str().contains(mark));
    let is_early =
        old.dropped_with.is_some_and(|new| !runtime.library.companions.iter().any(|it| it == new));
    is_kept || is_early
}

/// Finds a GPU that looks sound and is not listed. Only the count shows it, so not which one.
fn too_few_listed<'c>(case: &Case<'_>, gpu: Gpu<'_>) -> Option<Candidate<'c>> {
    if is_a_selection(case, gpu) {
        return None;
    }
    let is_due = |gpu: &Gpu<'_>| {
        gpu.has_own_driver()
            && has_open_nodes(gpu)
            && !gpu.is_integrated()
            && gpu.old_generation().is_none()
    };
    let sound: Vec<_> = case.gpus_like(gpu).filter(is_due).collect();
    let mut due = sound.len();
    if gpu.known.numbered_nodes.is_some() {
        // Each GPU has a node of its own, which a sandbox may leave out.
        due = due.min(gpu.facts.nodes.len().saturating_sub(gpu.known.nodes.len()));
    }
    let listed: usize = case.runs().map(|(_, run)| gpu.count_in(run)).sum();
    if listed >= due {
        return None;
    }
    let (subject, message) =
        (format!("{} GPUs", gpu.vendor.name), format!("the drivers list only {listed} of {due}"));
    let candidate = Candidate::new(Stage::GpuSupport, Impact::Hazard, subject, message);
    Some(candidate.about(Symptom::Gpus(gpu.vendor.name)).evidence(sound).fix(ADVICE, []))
}

/// Whether a container, a variable or partitioning picks only some of this vendor's GPUs.
fn is_a_selection(case: &Case<'_>, gpu: Gpu<'_>) -> bool {
    let servers =
        case.runs().filter(|(_, run)| gpu.is_in(run)).filter_map(|(driver, _)| vendor_of(driver));
    let mut variables =
        servers.chain([gpu.vendor]).flat_map(|vendor| vendor.runtime.device_variables);
    let lists_partition = gpu.known.partitions.as_ref().is_some_and(|partitions| {
        let mut devices = case.runs().flat_map(|(_, run)| run.devices());
        devices.any(|device| device.name.contains(partitions.name_mark))
    });
    case.is_in_container()
        || variables.any(|name| case.environment().has(name))
        || lists_partition
        || case.state_of(gpu.vendor).is_some_and(|state| state.is_partitioned)
}
