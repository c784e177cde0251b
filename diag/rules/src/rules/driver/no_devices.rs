//! A driver with no device that can be checked.

use crate::clues::Watched;
use crate::failure;
use crate::knowledge::packages;
use crate::knowledge::system::GRIEVANCES;
use crate::rules::prelude::*;
use crate::rules::registration::no_driver;
use picocl_diag_model::run::{Device, Outcome, Platform, Refusal};

pub const RULE: Rule = Rule {
    code: "no-devices",
    explanation: "\
The driver loads and offers no device that can be checked. Beside a working device this is a note: \
distributions install drivers for hardware that a machine may not have. It is an error when no \
device passes at all, or when listing the devices fails outright. A device with no compiler cannot \
be checked, and so does not count as passing.

Install the runtime that matches your hardware, or PoCL to run on the CPU.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let (mut candidates, mut idle) = (Vec::new(), Vec::new());
    for (driver, run) in case.runs().filter(|(driver, _)| driver.loaded() && !driver.broke_down()) {
        if let Some(fault) = run.listing_fault() {
            let message = format!("the driver cannot list its devices: {}", fault.message);
            candidates.push(
                Candidate::new(Stage::Listing, Impact::StopsDriver(driver), driver.label(), message)
                    .blames(driver)
                    .evidence(run.printed())
                    .fix("Check that its kernel driver is loaded and of the same release, then reinstall it.", []),
            );
        } else if run.devices().all(|device| matches!(device.outcome, Outcome::NoCompiler)) {
            idle.push((driver, run));
            candidates.push(has_nothing_to_do(case, driver, run));
        }
    }
    if case.is_live() && !case.any_passed && no_driver::has_any(case) {
        candidates.push(none_passes(case, &idle));
    } else if case.any_passed
        && !case.in_use().flat_map(Driver::platforms).any(|it| is_offered(case, it))
    {
        let message = "devices pass when loaded directly, but programs get none of them";
        candidates.push(
            Candidate::new(Stage::Fallback, Impact::Breaks, "loader", message)
                .about(Symptom::NothingOffered)
                .fix("Deal with the warnings, then register a driver properly.", []),
        );
    }
    candidates
}

/// A note, unless a driver whose habits are not known says that something is wrong.
fn has_nothing_to_do<'c>(case: &Case<'_>, driver: &Driver, run: &Run) -> Candidate<'c> {
    let is_unknown = vendor_of(driver).is_none();
    let is_grievance = |line: &&String| GRIEVANCES.occurs_in(line) && !line.contains("device");
    let (impact, message, advice) =
        match run.output.iter().rfind(is_grievance).filter(|_| is_unknown) {
            Some(line) => (
                Impact::Hazard,
                format!("{}, and says: {line}", state(run)),
                "If it should serve a device, deal with what it says.",
            ),
            None => (
                Impact::Harmless,
                state(run),
                "Nothing, unless you expect this driver to serve a device.",
            ),
        };
    let watched = failure::of(case, driver).and_then(|it| Watched::of(case, &it));
    let clues = watched.iter().flat_map(|watched| watched.clues(case)).take(3);
    Candidate::new(Stage::Remark, impact, driver.label(), message)
        .about(Symptom::Idle(driver.index))
        .evidence(clues.map(|(clue, _)| format!("watched: it found that {clue}")))
        .fix(advice, [])
}

fn none_passes<'c>(case: &Case<'_>, idle: &[(&Driver, &Run)]) -> Candidate<'c> {
    let subject = match idle {
        [(only, _)] => only.label().to_string(),
        _ => "drivers".into(),
    };
    Candidate::new(Stage::Fallback, Impact::Breaks, subject, "no device passes the reference check")
        .about(Symptom::NoDevice)
        .explains(idle.iter().map(|(driver, _)| Symptom::Idle(driver.index)))
        .evidence(idle.iter().map(|(driver, run)| format!("{}: {}", driver.label(), state(run))))
        .evidence(idle.iter().flat_map(|(_, run)| run.printed()))
        .fix(
            "Install the runtime that matches your hardware, or PoCL to run on the CPU.",
            packages::install(packages::POCL, &case.facts.host),
        )
}

/// Whether programs get a device of this platform, and one of its devices passed.
fn is_offered(case: &Case<'_>, platform: &Platform) -> bool {
    platform.devices.iter().any(Device::passed)
        && case.as_listed(platform).is_some_and(|listed| !listed.devices.is_empty())
}

fn state(run: &Run) -> String {
    match &run.refusal {
        Some(Refusal::Platforms(error)) => {
            format!("the driver offers no platform: {}", error.message)
        }
        _ if run.platforms.is_empty() => "the driver offers no platform".into(),
        _ if !run.has_devices() => "the driver finds no device".into(),
        _ => "its devices have no compiler, so they cannot be checked".into(),
    }
}
