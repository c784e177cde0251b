//! Spare drivers: those that are present and not in use. They are tried only when something is missing.

use crate::rules::prelude::*;
use picocl_diag_model::facts::Standing;

/// The checks of those spare drivers that could supply what is missing, among the `wanted`.
pub fn checks(case: &Case<'_>, is_wanted: impl Fn(&Driver) -> bool) -> Vec<Experiment> {
    let has_flawed_entry =
        case.facts.entries.iter().any(|it| it.standing == Standing::Read && it.flaw.is_some());
    let has_known_fault = has_flawed_entry || case.in_use().any(Driver::is_broken);
    // Whoever points the loader at some drivers is asking about those.
    let has_chosen = case.facts.search.redirected_by.is_some() && case.in_use().next().is_some();
    let needs_any = !case.any_passed && !has_known_fault && !has_chosen;

    let mut checks = Vec::new();
    for driver in case.with_role(Role::Spare).filter(|driver| is_wanted(driver)) {
        let vendor = vendor_of(driver);
        let may_serve_gpu = case.unserved().any(|gpu| vendor.is_none_or(|it| it == gpu.vendor));
        if (needs_any || may_serve_gpu) && !driver.library.is_damaged() {
            checks.push(Experiment::on_driver(driver.index, Work::Check));
        }
    }
    checks
}

/// Whether one of a driver's entries has this standing.
pub fn has_entry(case: &Case<'_>, driver: &Driver, standing: &Standing) -> bool {
    case.entries(driver).any(|entry| entry.standing == *standing)
}

/// The symptoms that using this spare driver would cure.
pub fn would_cure(case: &Case<'_>, driver: &Driver) -> Vec<Symptom> {
    // An image is never run, so there a driver with sound files is taken to work.
    let (works, lacks_any) = if case.is_live() {
        (driver.is_healthy(), case.has_nothing())
    } else {
        (driver.library.defect.is_none(), case.in_use().next().is_none())
    };
    let mut cured = Vec::new();
    if !works {
        return cured;
    }
    if lacks_any {
        cured.push(Symptom::NoDevice);
    }
    for gpu in case.unserved() {
        let serves = match &driver.run {
            Some(run) => gpu.is_in(run),
            None => vendor_of(driver) == Some(gpu.vendor),
        };
        if serves {
            cured.push(Symptom::Gpus(gpu.vendor.name));
        }
    }
    cured
}

/// Whether this spare driver would supply something that is missing.
pub fn is_needed(case: &Case<'_>, driver: &Driver) -> bool {
    !would_cure(case, driver).is_empty()
}
