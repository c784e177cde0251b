//! Rules about the loader, and what programs see through it.

pub mod driver_conflict;
pub mod empty_first_platform;
pub mod env_override;
pub mod layer_broken;
pub mod loader_dispatch;
pub mod loader_drops_driver;
pub mod loader_link_missing;
pub mod loader_shadowed;
pub mod no_loader;

use crate::rules::prelude::*;
use picocl_diag_model::experiment::{Target, Trial};
use picocl_diag_model::run::{Device, Outcome, Platform};

/// What a report calls the loader.
pub fn loader_name(case: &Case<'_>) -> String {
    case.facts.loader().map_or("loader".into(), |loader| loader.library.label().to_string())
}

/// The drivers that share a program's process.
pub fn loaded_together<'c>(case: &'c Case<'_>) -> impl Iterator<Item = &'c Driver> {
    case.in_use().filter(|driver| driver.loaded() && case.effective(driver).next().is_some())
}

/// Whether the view crashed, hung or lacks devices, although no driver breaks down alone.
pub fn is_view_spoiled(case: &Case<'_>) -> bool {
    let Some(view) = case.view() else { return false };
    let is_spoiled = view.breakdown.is_some() || loaded_together(case).any(|it| case.is_lost(it));
    is_spoiled && !case.in_use().any(Driver::broke_down)
}

/// Says that programs get none of the drivers' devices, and may crash.
fn all_unlisted(case: &Case<'_>) -> Vec<Symptom> {
    let unlisted = case.drivers.iter().map(|driver| Symptom::Unlisted(driver.index));
    unlisted.chain([Symptom::LoaderBreakdown]).collect()
}

/// The reference check, as a program would meet it, of the platforms that passed. It is the one that
/// failed, if any has; or else that of the platforms which have only been checked directly.
pub fn check_through_loader(case: &Case<'_>) -> Option<Experiment> {
    let due = platforms_that_passed(case)?;
    let mut unchecked = due.clone();
    for Trial { experiment, run } in &case.trials {
        if let (Target::Loader(numbers), Work::Check, []) =
            (&experiment.target, experiment.work, &experiment.changes[..])
            && numbers.iter().all(|number| due.contains(number))
        {
            if !run.is_healthy() {
                return Some(experiment.clone());
            }
            unchecked.retain(|number| !numbers.contains(number));
        }
    }
    if unchecked.is_empty() || !needs_company(case) {
        return None;
    }
    Some(Experiment { target: Target::Loader(unchecked), work: Work::Check, changes: Vec::new() })
}

/// Whether programs run their kernels beside a layer or a second driver, as no direct check does.
fn needs_company(case: &Case<'_>) -> bool {
    let offering = || case.runs().filter(|(_, run)| run.has_devices());
    // Borrowed drivers have been through the same check together, with the system's loader.
    let are_all_borrowed = offering().all(|(driver, _)| case.borrowed.contains(&driver.index));
    let has_company = !case.facts.layers.is_empty() || offering().count() > 1;
    case.thorough || (has_company && !are_all_borrowed)
}

/// The numbers, in the view, of the platforms of healthy drivers.
fn platforms_that_passed(case: &Case<'_>) -> Option<Vec<usize>> {
    let healthy = case.with_role(Role::Registered).filter(|driver| driver.is_healthy());
    let passed: Vec<_> = healthy
        .flat_map(Driver::platforms)
        .filter(|it| it.devices.iter().any(Device::passed))
        .collect();
    // Devices that the view lacks have a finding of their own.
    let is_due = |listed: &Platform| {
        !listed.devices.is_empty() && passed.iter().any(|own| own.is_like(listed))
    };
    let listed = &case.complete_view()?.platforms;
    Some((0..listed.len()).filter(|&number| is_due(&listed[number])).collect())
}

/// The check through the loader, if it was run and went wrong.
pub fn failed_check<'c>(case: &'c Case<'_>) -> Option<&'c Run> {
    case.trial(&check_through_loader(case)?).filter(|run| !run.is_healthy())
}

/// How a reference check failed, as lines of evidence.
fn failures(run: &Run) -> Vec<String> {
    let describe = |device: &Device| match &device.outcome {
        Outcome::Wrong { first, .. } => format!("{}: {first}", device.name),
        _ => format!("device: {}", device.name),
    };
    run.devices().filter(|device| device.failed()).map(describe).chain(run.complaints()).collect()
}
