//! A loader that does not pass calls on faithfully.

use super::{check_through_loader, failed_check, failures, loader_name};
use crate::knowledge::packages;
use crate::rules::prelude::*;
use picocl_diag_model::run::Phase;

pub const RULE: Rule = Rule {
    code: "loader-dispatch",
    explanation: "\
The loader does not pass a call through faithfully: an argument or the result changes on the way, \
or the call reaches the wrong function. `diag check --thorough` calls each core function that the \
loader exports on recording objects of its own, so it registers nothing. With ocl-icd, \
`clCreateContextFromType` cannot be tested that way.

Replace the loader with your distribution's.",
    experiments,
    candidates,
};

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    check_through_loader(case).into_iter().collect()
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    let faults = dispatch_faults(case);
    if let Some((first, rest)) = faults.split_first() {
        // Whatever fails through such a loader needs no other reason.
        candidates
            .push(candidate(case, first).evidence(rest).explains([Symptom::FailsThroughLoader]));
    }
    if let Some(run) = failed_check(case) {
        let what =
            "a device passes directly, and fails through the loader or beside the other drivers";
        candidates
            .push(candidate(case, what).evidence(failures(run)).about(Symptom::FailsThroughLoader));
    }
    candidates
}

fn dispatch_faults(case: &Case<'_>) -> Vec<String> {
    let Some(run) = case.dispatch.as_ref().filter(|run| !run.is_cut_short()) else {
        return Vec::new();
    };
    let mut faults = Vec::new();
    for (function, fault) in &run.dispatched {
        if let Some(fault) = fault {
            faults.push(format!("{function}: {fault}"));
        }
    }
    if let Some(breakdown) = &run.breakdown
        && !matches!(breakdown.step.phase(), Phase::Loading | Phase::Exiting)
    {
        faults.push(format!("it {breakdown}"));
    }
    faults
}

fn candidate<'c>(case: &Case<'_>, what: &str) -> Candidate<'c> {
    Candidate::new(
        Stage::Loader,
        Impact::Breaks,
        loader_name(case),
        format!("the loader mishandles a call: {what}"),
    )
    .fix(
        "Replace this loader with the distribution's.",
        packages::install(packages::LOADER, &case.facts.host),
    )
}
