//! A failure that comes and goes.

use crate::failure::{self, Failure};
use crate::rules::prelude::*;
use picocl_diag_model::run::Outcome;
use std::time::Duration;

pub const RULE: Rule = Rule {
    code: "driver-intermittent",
    explanation: "\
The driver failed, and then worked with nothing changed. `diag` repeats every failure before it \
explains it, because an experiment proves nothing about one that comes and goes. Usual causes: a \
race in the driver, another program that holds the device at times, or hardware that is overheating \
or short of power.

Read the kernel's log, stop the device's other users, and update the driver.",
    experiments,
    candidates,
};

/// A run that fails sooner than this is repeated many times, since that costs next to nothing.
const QUICK: Duration = Duration::from_millis(150);

/// The repeats that are wanted beside the watched one. An experiment proves nothing about a failure
/// that would have gone away by itself, so one that seems to cure it calls for more.
fn repeats(case: &Case<'_>, failure: &Failure<'_>) -> Vec<Experiment> {
    let base = failure.with([]);
    let mut related = case
        .trials
        .iter()
        .map(|trial| &trial.experiment)
        .filter(|it| (&it.target, it.work) == (&base.target, base.work));
    let seems_cured = related.any(|experiment| failure.is_cured_by(case, experiment) == Some(true));
    let count = match (failure.run.elapsed < QUICK, seems_cured) {
        (true, true) => 7,
        (true, false) => 3,
        (false, true) => 1,
        (false, false) => 0,
    };
    let attempts = (1..=count).map(Change::Attempt);
    std::iter::once(Change::Watch).chain(attempts).map(|change| failure.with([change])).collect()
}

/// The repeats, alone, of the drivers that passed and then failed in the loader's process. One that
/// fails now and then could have passed by chance.
fn second_looks<'c>(case: &'c Case<'_>, failure: &Failure<'_>) -> Vec<(&'c Driver, Experiment)> {
    let mut looks = Vec::new();
    for driver in suspects(case, failure) {
        let count = if driver.run.as_ref().is_some_and(|run| run.elapsed < QUICK) { 4 } else { 1 };
        let again =
            |number| Experiment::on_driver(driver.index, Work::Check).with(Change::Attempt(number));
        looks.extend((1..=count).map(|number| (driver, again(number))));
    }
    looks
}

/// The drivers that a failure in the loader's process points at.
fn suspects<'c>(case: &'c Case<'_>, failure: &Failure<'_>) -> Vec<&'c Driver> {
    if failure.driver.is_some() {
        return Vec::new();
    }
    let run = failure.run;
    let is_involved = |driver: &&Driver| {
        let mut failed =
            run.platforms.iter().filter(|it| it.devices.iter().any(|device| device.failed()));
        failed.any(|platform| driver.platforms().any(|own| own.is_like(platform)))
            || driver.is_lost_in(run)
    };
    case.in_use().filter(|driver| driver.is_healthy()).filter(is_involved).take(4).collect()
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let mut experiments = Vec::new();
    for failure in failure::all(case) {
        experiments.extend(repeats(case, &failure));
        experiments
            .extend(second_looks(case, &failure).into_iter().map(|(_, experiment)| experiment));
    }
    experiments
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    failure::all(case).iter().filter_map(|failure| candidate(case, failure)).collect()
}

fn candidate<'c>(case: &'c Case<'_>, failure: &Failure<'c>) -> Option<Candidate<'c>> {
    // Wrong numbers are the graver finding, however seldom they come.
    let miscomputes = failure
        .run
        .devices()
        .any(|it| matches!(it.outcome, Outcome::Wrong { miscomputed: 1.., .. }));
    if miscomputes && failure.driver.is_some() {
        return None;
    }
    let results: Vec<_> =
        repeats(case, failure).iter().filter_map(|it| failure.is_cured_by(case, it)).collect();
    let passes = results.iter().filter(|&&passed| passed).count();
    let failed_alone = second_looks(case, failure)
        .into_iter()
        .find(|(_, it)| case.trial(it).is_some_and(|run| !run.is_healthy()));
    let (subject, name, how_often) = if let Some((driver, _)) = failed_alone {
        (
            driver.label().to_string(),
            driver.label().file_name().into(),
            "it also fails alone at times".to_owned(),
        )
    } else if passes > 0 {
        let (subject, name) = match suspects(case, failure)[..] {
            [only] => (only.label().to_string(), only.label().file_name().into()),
            _ => (failure.label(case), failure.name()),
        };
        (
            subject,
            name,
            format!("it worked in {passes} of {} runs with nothing changed", results.len() + 1),
        )
    } else {
        return None;
    };
    let message = format!("{name} {} only now and then: {how_often}", failure.what());
    let advice = "Look for errors in the kernel's log, and for other programs that use the device. Then update the driver, and check the hardware's power and cooling.";
    Some(failure.candidate(case, Stage::Chance, subject, message).fix(advice, []))
}
