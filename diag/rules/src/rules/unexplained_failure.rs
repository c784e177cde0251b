//! The last guard against a wrong pass. It yields to every other explanation.

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    code: "unexplained-failure",
    explanation: "\
Something fails, and no rule knows why. It is an error all the same, so that a gap in what `diag` \
knows can never make a broken machine pass.

Run `diag --save FILE --anonymous`, and send the file with a bug report.",
    experiments: no_experiments,
    candidates,
};

/// One candidate for each failure in the evidence.
fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut failures = Vec::new();
    for driver in case.in_use() {
        let complaints = driver.run.as_ref().map(Run::complaints).unwrap_or_default();
        for (symptom, what) in symptoms_of(case, driver) {
            failures.push(failure(symptom, driver.label(), what).evidence(&complaints));
        }
    }
    if let Some(view) = case.view().filter(|view| view.breakdown.is_some()) {
        let what = "a program breaks down in the loader";
        failures
            .push(failure(Symptom::LoaderBreakdown, "loader", what).evidence(view.complaints()));
    }
    if let Some(run) = super::loader::failed_check(case) {
        let what = "a device fails through the loader";
        failures
            .push(failure(Symptom::FailsThroughLoader, "loader", what).evidence(run.complaints()));
    }
    if case.is_live() && !case.any_passed {
        failures.push(failure(Symptom::NothingOffered, "OpenCL", "no device passes"));
    }
    failures
}

fn symptoms_of(case: &Case<'_>, driver: &Driver) -> Vec<(Symptom, &'static str)> {
    let (index, mut symptoms) = (driver.index, Vec::new());
    if driver.broke_down() {
        symptoms.push((Symptom::Breakdown(index), "the driver breaks down"));
    } else if driver.is_broken() && !driver.run.as_ref().is_some_and(Run::any_failed) {
        symptoms.push((Symptom::Driver(index), "the driver does not start"));
    }
    for (number, device) in driver.run.iter().flat_map(Run::devices).enumerate() {
        if device.failed() {
            symptoms.push((Symptom::Device(index, number), "a device of the driver fails"));
        }
    }
    if case.is_lost(driver) {
        symptoms.push((Symptom::Unlisted(index), "programs do not get the driver's devices"));
    }
    symptoms
}

fn failure<'c>(symptom: Symptom, subject: impl ToString, what: &str) -> Candidate<'c> {
    Candidate::new(
        Stage::Unexplained,
        Impact::Breaks,
        subject,
        format!("{what}, and the cause is not known"),
    )
    .about(symptom)
    .fix("Save the evidence with `diag --save FILE`, and send it with a bug report.", [])
}
