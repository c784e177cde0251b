//! A variable that switches devices off.

use super::{is_worth_retrying, retry};
use crate::fixes::variable_proof;
use crate::gpu::Gpu;
use crate::knowledge::vendors::{self, MESA, RUSTICL_CPU, RUSTICL_ENABLE};
use crate::rules::prelude::*;
use picocl_diag_model::run::DeviceKind;

pub const RULE: Rule = Rule {
    code: "devices-disabled",
    explanation: "\
A variable switches the driver's devices off: `CUDA_VISIBLE_DEVICES`, `ROCR_VISIBLE_DEVICES`, \
`POCL_DEVICES` and their like, or a `RUSTICL_ENABLE` that does not name the Mesa driver. `diag` \
reports this only after a retry with the variable changed has passed. Rusticl is off by default, \
so that is a note, as is a setting that only leaves out its CPU device, unless nothing else explains \
why no device passes.

Set or clear the variable where the program runs, which for a service is its unit file.",
    experiments,
    candidates,
};

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let mut experiments = Vec::new();
    for driver in case.in_use() {
        experiments.extend(
            settings(case, driver).into_iter().map(|(name, value)| retry(driver, name, value)),
        );
    }
    experiments
}

/// The changes of one variable that might give an idle driver its devices.
fn settings(case: &Case<'_>, driver: &Driver) -> Vec<(&'static str, Option<OsText>)> {
    let mut settings = Vec::new();
    if !driver.is_idle() || !is_worth_retrying(driver) {
        return settings;
    }
    // Drivers read each other's variables, so every vendor's is tried.
    for &name in vendors::ALL.iter().flat_map(|vendor| vendor.runtime.device_variables) {
        if name != RUSTICL_ENABLE && case.environment().has(name) {
            settings.push((name, None));
        }
    }
    if vendor_of(driver) == Some(&MESA)
        && let Some(value) = wider_rusticl_setting(case)
    {
        settings.push((RUSTICL_ENABLE, Some(value)));
    }
    settings
}

/// A value that enables what is missing, and all that the user has enabled too.
fn wider_rusticl_setting(case: &Case<'_>) -> Option<OsText> {
    let present = case.environment().get(RUSTICL_ENABLE);
    let mut wanted: Vec<_> = case.unserved().filter_map(Gpu::mesa_driver).collect();
    wanted.sort_unstable();
    if wanted.is_empty() && (!case.any_passed || present.is_some()) {
        wanted.push(RUSTICL_CPU);
    } else if wanted.is_empty() {
        return None;
    }
    let mut names: Vec<_> =
        present.iter().flat_map(|it| it.items(',')).filter(|it| !it.is_empty()).collect();
    for name in wanted.into_iter().map(OsText::from) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    Some(OsText::list(names, ','))
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for driver in case.in_use() {
        for (name, value) in settings(case, driver) {
            let Some(run) =
                case.trial(&retry(driver, name, value.clone())).filter(|run| run.is_healthy())
            else {
                continue;
            };
            // Whoever enables Rusticl for GPUs has not asked for its CPU device.
            let is_wanted =
                name != RUSTICL_ENABLE || run.devices().any(|it| it.claims(DeviceKind::Gpu));
            let impact = if is_wanted && case.environment().has(name) {
                Impact::Breaks
            } else {
                Impact::Harmless
            };
            let regained = case.unserved().filter(|gpu| gpu.is_in(run));
            let message = format!("{} has no device because of this variable", driver.label());
            candidates.push(
                Candidate::new(Stage::Setting, impact, name, message)
                    .blames(driver)
                    .explains(regained.map(|gpu| Symptom::Gpus(gpu.vendor.name)))
                    .evidence([case.environment().setting(name)])
                    .proven_by([variable_proof(name, value.as_ref())])
                    .fix(
                        "Change the variable where the program runs.",
                        [Action::Set(name.into(), value)],
                    ),
            );
        }
    }
    candidates
}
