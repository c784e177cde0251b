//! Rules about how a driver behaves once it is loaded.

pub mod build_failed;
mod built_ins;
pub mod cache_unusable;
pub mod check_incomplete;
pub mod companion_missing;
pub mod context_failed;
pub mod device_busy;
pub mod devices_disabled;
pub mod driver_crash;
pub mod driver_hang;
pub mod driver_intermittent;
pub mod linker_missing;
pub mod no_devices;
pub mod profiling_unreliable;
pub mod query_invalid;
pub mod run_failed;
mod spoiled_cache;
pub mod wrong_result;

use crate::clues::Watched;
use crate::failure;
use crate::fixes::{disable, registered_in};
use crate::knowledge::limits;
use crate::rules::prelude::*;
use crate::rules::surroundings::resource_limit::unliftable;
use crate::rules::surroundings::{needed_variable, settings_file};
use picocl_diag_model::run::{Breakdown, Device, Outcome, Stop, TestState};

/// The check of a driver with one variable set, or with `None` removed.
pub fn retry(driver: &Driver, variable: &str, value: Option<OsText>) -> Experiment {
    Experiment::on_driver(driver.index, Work::Check).with(Change::Variable(variable.into(), value))
}

/// Whether a registered driver failed or has no device. Trying one that hung would take as long again.
pub fn is_worth_retrying(driver: &Driver) -> bool {
    let Some(run) = &driver.run else { return false };
    driver.role == Role::Registered
        && (driver.is_idle() || driver.is_broken())
        && !failure::failed_only_deeper(run)
        && !run.breakdown.as_ref().is_some_and(Breakdown::is_hang)
}

/// The candidate for a driver that crashed or hung. Its other devices may have faults of their own.
fn broke_down<'c>(
    case: &Case<'_>,
    driver: &Driver,
    run: &Run,
    breakdown: &Breakdown,
    advice: &str,
) -> Candidate<'c> {
    let mut candidate = Candidate::new(
        Stage::Driver,
        Impact::Breaks,
        driver.label(),
        format!("the driver {breakdown}"),
    )
    .about(Symptom::Breakdown(driver.index))
    .explains([Symptom::Unlisted(driver.index), Symptom::LoaderBreakdown, Symptom::NoDevice])
    .evidence(registered_in(case, driver));
    for (number, device) in run.devices().enumerate() {
        let unfinished = device.tests.iter().find(|test| matches!(test.state, TestState::Running));
        let during = match (&device.outcome, unfinished) {
            (Outcome::Interrupted, _) => Some(format!("while checking {}", device.name)),
            (_, Some(test)) => test.fault(),
            _ => continue,
        };
        candidate = candidate.evidence(during).explains([Symptom::Device(driver.index, number)]);
    }
    last_resort(case, driver, candidate.evidence(run.printed()), advice)
}

/// Adds what watching showed, and the fix that switches the driver off. That is withheld while
/// something around the driver may still be at fault.
fn last_resort<'c>(
    case: &Case<'_>,
    driver: &Driver,
    mut candidate: Candidate<'c>,
    advice: &str,
) -> Candidate<'c> {
    let Some(failure) = failure::of(case, driver) else {
        return candidate.fix(advice, disable(case, driver));
    };
    let mut doubts = Vec::new();
    for (resource, limit) in unliftable(case, &failure) {
        let (amount, what) = (limits::amount(resource, limit.soft), limits::of(resource).what);
        doubts.push(format!("the limit of {amount} on {what}, which this account cannot lift"));
    }
    if let Some(file) = settings_file::suspect(case, &failure) {
        candidate.finding.message += &format!(", and does not crash without {file}");
        doubts.push(format!("a wrong setting in {file}"));
    }
    if let Some(names) = needed_variable::suspects(case, &failure) {
        doubts.push(format!("that it needs the variable {names}, with which it does not crash"));
    }
    if let Some(watched) = Watched::of(case, &failure) {
        candidate = candidate
            .evidence(watched.trace.refusal.iter().map(|why| format!("not watched: {why}")));
        candidate = candidate.evidence(watched.trace.stop.iter().flat_map(whereabouts));
        // A device that never answers is the driver's business. Any other file is someone else's.
        if let Some(Stop { call: Some(call), path: Some(path), .. }) = &watched.trace.stop
            && !path.is_within(&"/dev".into())
        {
            candidate.finding.message += &format!(", waiting in {call} on {path}");
            doubts.push(format!("another program that holds or should serve {path}, or its disk"));
        }
        let clues = watched.clues(case).into_iter().map(|(clue, _)| clue);
        let abnormal = clues.clone().find(|clue| clue.is_abnormal());
        doubts.extend(abnormal.map(|clue| format!("that it fails because {clue}")));
        let last: Vec<_> =
            clues.filter(|clue| watched.is_just_before(clue.position())).take(3).collect();
        candidate = candidate
            .evidence(last.iter().map(|clue| format!("just before, it found that {clue}")));
        if watched.trace.refusal.is_some() && case.facts.surroundings.has_call_filter {
            doubts.push("the filter on system calls, under which it could not be watched".into());
        }
    }
    if doubts.is_empty() {
        candidate.fix(advice, disable(case, driver))
    } else {
        candidate.fix(format!("First rule out {}. {advice}", doubts.join(", and ")), [])
    }
}

/// Where a run was when it crashed or was stopped, as lines of evidence.
fn whereabouts(stop: &Stop) -> Vec<String> {
    let mut lines =
        Vec::from_iter(stop.module.iter().map(|module| format!("watched: it was in {module}")));
    match (&stop.call, &stop.path) {
        (Some(call), Some(path)) => {
            lines.push(format!("watched: it was waiting in {call} on {path}"))
        }
        (Some(call), None) => lines.push(format!("watched: it was waiting in {call}")),
        (None, _) => {}
    }
    lines
}

/// One candidate for each driver with devices in which `judge` finds a fault. It is that of the
/// first such device, and mentions the others.
fn for_devices<'c>(
    case: &'c Case<'_>,
    judge: impl Fn(&Driver, &Device) -> Option<Candidate<'c>>,
) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for (driver, run) in case.runs() {
        let mut first: Option<Candidate<'c>> = None;
        let mut numbers = Vec::new();
        for (number, device) in run.devices().enumerate() {
            let Some(found) = judge(driver, device) else { continue };
            numbers.push(number);
            first = Some(match first {
                Some(first) => {
                    first.evidence([format!("also on {}: {}", device.name, found.finding.message)])
                }
                None => found.evidence([format!("device: {}", device.name)]),
            });
        }
        let Some(mut candidate) = first else { continue };
        if matches!(candidate.impact, Impact::Breaks) {
            let devices = numbers.into_iter().map(|number| Symptom::Device(driver.index, number));
            candidate =
                candidate.evidence(run.printed()).explains(devices).explains([Symptom::NoDevice]);
        }
        candidates.push(candidate.unless_explained(Symptom::Driver(driver.index)));
    }
    candidates
}

/// The candidate for a device that fails.
fn device_fails<'c>(driver: &Driver, message: impl Into<String>) -> Candidate<'c> {
    Candidate::new(Stage::Driver, Impact::Breaks, driver.label(), message)
}
