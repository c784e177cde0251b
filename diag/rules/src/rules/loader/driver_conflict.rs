//! Two drivers that cannot share a process.

use super::layer_broken::check_without_layers;
use super::{failed_check, failures, is_view_spoiled, loaded_together, loader_name};
use crate::fixes::{disable, is_private};
use crate::rules::prelude::*;
use picocl_diag_model::run::Device;

pub const RULE: Rule = Rule {
    code: "driver-conflict",
    explanation: "\
Each driver works alone, but together in one process they crash or hang, or one fails or vanishes. \
Usually they share a library in different versions, such as LLVM or `libstdc++`, or are two releases of \
one driver. `diag` finds the pair by loading drivers two at a time, in both orders.

Switch one of the pair off, or give each program a vendors directory of its own through \
`OCL_ICD_VENDORS`.",
    experiments,
    candidates,
};

/// The most pairs of drivers that are tried together.
const MOST_PAIRS: usize = 64;

/// A driver under suspicion, and another that is loaded before it.
struct Pair<'c> {
    first: &'c Driver,
    second: &'c Driver,
    work: Work,
}

impl Pair<'_> {
    fn experiment(&self) -> Experiment {
        Experiment::on_driver(self.second.index, self.work).with(Change::After(self.first.index))
    }
}

fn pairs<'c>(
    case: &'c Case<'_>,
    work: Work,
    is_suspect: impl Fn(&Driver) -> bool,
) -> Vec<Pair<'c>> {
    let mut pairs = Vec::new();
    for second in loaded_together(case).filter(|driver| is_suspect(driver)) {
        for first in loaded_together(case).filter(|first| first.index != second.index) {
            if pairs.len() == MOST_PAIRS {
                return pairs;
            }
            pairs.push(Pair { first, second, work });
        }
    }
    pairs
}

/// The pairs that could be why the view is spoiled.
fn listing_pairs<'c>(case: &'c Case<'_>) -> Vec<Pair<'c>> {
    if !is_view_spoiled(case) {
        return Vec::new();
    }
    pairs(case, Work::List, |driver| case.complete_view().is_none() || case.is_lost(driver))
}

/// The pairs that could be why the check through the loader failed, once layers are ruled out.
fn checking_pairs<'c>(case: &'c Case<'_>) -> Vec<Pair<'c>> {
    let may_be_layers =
        check_without_layers(case).is_some_and(|it| case.trial(&it).is_none_or(Run::is_healthy));
    let Some(run) = failed_check(case).filter(|_| !may_be_layers) else { return Vec::new() };
    let failed: Vec<_> =
        run.platforms.iter().filter(|it| it.devices.iter().any(Device::failed)).collect();
    pairs(case, Work::Check, |driver| {
        let has_failed = driver.platforms().any(|own| failed.iter().any(|it| own.is_like(it)));
        // A crash between devices, or on the way out, points at no driver.
        driver.is_healthy() && (has_failed || failed.is_empty())
    })
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let mut experiments: Vec<_> = listing_pairs(case).iter().map(Pair::experiment).collect();
    // Each of these compiles, so they go one at a time, until the first that fails.
    let mut checks = checking_pairs(case).into_iter().map(|pair| pair.experiment());
    experiments.extend(checks.find(|check| !case.trial(check).is_some_and(Run::is_healthy)));
    experiments
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for pair in listing_pairs(case) {
        let symptom = match case.complete_view() {
            Some(_) => Symptom::Unlisted(pair.second.index),
            None => Symptom::LoaderBreakdown,
        };
        candidates.extend(conflict(case, &pair).map(|candidate| candidate.about(symptom)));
    }
    for pair in checking_pairs(case) {
        candidates.extend(conflict(case, &pair).map(|it| it.about(Symptom::FailsThroughLoader)));
    }
    candidates.extend(with_no_pair(case));
    candidates
}

fn conflict<'c>(case: &Case<'_>, pair: &Pair<'_>) -> Option<Candidate<'c>> {
    let (run, Pair { first, second, .. }) = (case.trial(&pair.experiment())?, pair);
    let (what, details) = match &run.breakdown {
        Some(breakdown) => (format!("the process {breakdown}"), run.printed().collect()),
        None if second.is_lost_in(run) => ("its devices vanish".into(), run.printed().collect()),
        None if run.any_failed() => ("it fails the reference check".into(), failures(run)),
        None => return None,
    };
    let message = format!("this driver works alone, but after {} {what}", first.label());
    // The system's driver serves other programs, which do not meet an environment's own.
    let spared = match (is_private(case, first), is_private(case, second)) {
        (true, false) => first,
        (false, true) => second,
        _ if second.passed() => first,
        _ => second,
    };
    let advice = format!("Keep only one of the two. The commands disable {}.", spared.label());
    Some(
        Candidate::new(Stage::Pair, Impact::Breaks, second.label(), message)
            .certainty(Certainty::Proven)
            .evidence(run.open_error())
            .evidence(details)
            .fix(advice, disable(case, spared)),
    )
}

/// A view that breaks down, for when nothing surer explains it.
fn with_no_pair<'c>(case: &Case<'_>) -> Option<Candidate<'c>> {
    let view = case.view()?;
    let message = format!(
        "each driver works alone, but a program that uses the loader {}, which suggests a conflict",
        view.breakdown.as_ref()?
    );
    Some(
        Candidate::new(Stage::Pair, Impact::Breaks, loader_name(case), message)
            .about(Symptom::LoaderBreakdown)
            .certainty(Certainty::Suspected)
            .evidence(["no pair of drivers shows it, which suggests a driver that this loader cannot handle"])
            .evidence(view.platforms.last().map(|it| format!("the last platform reached was {}", it.name)))
            .evidence(view.printed())
            .fix("Switch the drivers off one by one to find it, then update that driver and the loader.", []),
    )
}
