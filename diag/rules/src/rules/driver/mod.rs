//! Rules about how a driver behaves once it is loaded.

pub mod build_failed;
pub mod cache_unusable;
pub mod check_incomplete;
pub mod companion_missing;
pub mod context_failed;
pub mod devices_disabled;
pub mod driver_crash;
pub mod driver_hang;
pub mod linker_missing;
pub mod no_devices;
pub mod profiling_unreliable;
pub mod query_invalid;
pub mod run_failed;
pub mod wrong_result;

use crate::fixes::{disable, registered_in};
use crate::rules::prelude::*;
use picocl_diag_model::run::{Breakdown, Device, Outcome, TestState};

/// The check of a driver with one variable set, or with `None` removed.
pub fn retry(driver: &Driver, variable: &str, value: Option<OsText>) -> Experiment {
    Experiment::on_driver(driver.index, Work::Check).with(Change::Variable(variable.into(), value))
}

/// Whether a registered driver failed or has no device. Trying one that hung would take as long again.
pub fn is_worth_retrying(driver: &Driver) -> bool {
    let Some(run) = &driver.run else { return false };
    driver.role == Role::Registered
        && (driver.is_idle() || driver.is_broken())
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
    candidate.evidence(run.printed()).fix(advice, disable(case, driver))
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
