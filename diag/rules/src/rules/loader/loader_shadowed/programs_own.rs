//! The part of `loader-shadowed` about a loader that the subject's program brings on purpose. It
//! matters only by the drivers that it misses, and no fix for it touches the system.

use super::{is_overlooked, outdated, with_registration};
use crate::fixes::{conda_prefix, direct_proof};
use crate::rules::prelude::*;
use crate::rules::spares::is_needed;
use picocl_diag_model::facts::{Loader, Standing};
use picocl_diag_model::run::{Device, DeviceKind};
use picocl_diag_model::variables::VENDORS;

fn overlooked<'c>(case: &'c Case<'_>) -> impl Iterator<Item = &'c Driver> {
    case.with_role(Role::Spare).filter(|driver| is_overlooked(case, driver))
}

pub fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let whole = overlooked(case).filter(|driver| !driver.library.is_damaged());
    whole.map(|driver| Experiment::on_driver(driver.index, Work::Check)).collect()
}

pub fn candidate<'c>(case: &'c Case<'_>, loader: &Loader) -> Option<Candidate<'c>> {
    let working: Vec<_> = overlooked(case).filter(|driver| driver.is_healthy()).collect();
    let mut needed = working.clone();
    needed.retain(|driver| is_needed(case, driver) || adds_first_gpu(case, driver));
    if !needed.is_empty() {
        return Some(looks_elsewhere(case, loader, &needed, Impact::Breaks));
    }
    if let Some(candidate) = cannot_load(case, loader) {
        return Some(candidate);
    }
    let mut others = working;
    others.retain(|driver| !has_counterpart(case, driver));
    (!others.is_empty()).then(|| looks_elsewhere(case, loader, &others, Impact::Harmless))
}

fn adds_first_gpu(case: &Case<'_>, driver: &Driver) -> bool {
    // A simulator claims to be every kind of device.
    let is_gpu =
        |device: &Device| device.claims(DeviceKind::Gpu) && !device.claims(DeviceKind::Cpu);
    !case.any_gpu_passed && driver.run.iter().flat_map(Run::devices).any(is_gpu)
}

/// Whether the program gets another release of this driver.
fn has_counterpart(case: &Case<'_>, driver: &Driver) -> bool {
    let mut offered = case.in_use().filter(|it| it.passed()).flat_map(Driver::platforms);
    offered.any(|platform| driver.platforms().any(|own| own.name == platform.name))
}

fn about<'c>(
    loader: &Loader,
    missed: &[&Driver],
    impact: Impact<'c>,
    message: String,
) -> Candidate<'c> {
    Candidate::new(Stage::Shadow, impact, loader.library.label(), message)
        .unless_explained(Symptom::LoaderBreakdown)
        .explains(matches!(impact, Impact::Breaks).then_some(Symptom::NoDevice))
        .explains(missed.iter().map(|driver| Symptom::Unlisted(driver.index)))
        .proven_by(missed.iter().filter_map(|driver| direct_proof(driver)))
}

/// The loader does not read the directory that these drivers are registered in.
fn looks_elsewhere<'c>(
    case: &Case<'_>,
    loader: &Loader,
    missed: &[&Driver],
    impact: Impact<'c>,
) -> Candidate<'c> {
    let message = format!(
        "this loader is used in place of the system's, reads only {}, and misses the system's drivers",
        loader.vendors
    );
    let candidate = about(loader, missed, impact, message).excuses(missed.iter().copied());
    let entries = missed.iter().flat_map(|driver| case.entries(driver));
    let mut hidden = entries.filter(|entry| entry.standing == Standing::Hidden);
    let Some(file) = hidden.find_map(|entry| entry.source.file()) else {
        return candidate.fix("Update the program's loader, or remove it.", []);
    };
    // The variable replaces the loader's directory, which must hold no driver that would be lost.
    let mut read = case.facts.entries.iter().filter(|entry| entry.is_effective());
    let has_drivers =
        read.any(|entry| entry.source.file().is_some_and(|it| it.is_within(&loader.vendors)));
    if conda_prefix(case).is_some() || has_drivers || !loader.reads(VENDORS) {
        return with_registration(case, missed, candidate);
    }
    let directory = file.parent().with_suffix("/");
    candidate.fix("Tell it where they are.", [Action::Set(VENDORS.into(), Some(directory))])
}

/// The loader is too old for some registered drivers, or is no ICD loader at all.
fn cannot_load<'c>(case: &Case<'_>, loader: &Loader) -> Option<Candidate<'c>> {
    let message = if !loader.kind.is_icd_loader() {
        "the program's OpenCL library is one vendor's own, and hides the registered drivers"
    } else if outdated(case).is_some() {
        "the program brings this old loader, which misses registered drivers"
    } else {
        return None;
    };
    let registered = case.with_role(Role::Registered);
    let missed: Vec<_> = registered.filter(|it| it.passed() && case.is_lost(it)).collect();
    if missed.is_empty() {
        return None;
    }
    let advice = "Update the program, or replace its copy with a current ICD loader.";
    Some(about(loader, &missed, Impact::Breaks, message.into()).fix(advice, []))
}
