//! The search for a cure: the fewest changes, out of many, with which a failure goes away.
//!
//! A search keeps no state. It is run again on each round's evidence, and gets as far as the
//! recorded trials take it.

use crate::case::Case;
use crate::failure::Failure;
use picocl_diag_model::experiment::{Change, Experiment};

/// How many parts the changes are divided into in one round. The parts are tried side by side.
const PARTS: usize = 4;

/// A longer list of changes is a search that was cut short, and names no cause.
const MOST_IN_A_CURE: usize = 8;

/// How far a search has come.
pub enum Search {
    /// It needs these experiments next.
    Wants(Vec<Experiment>),
    /// The failure goes away with these changes, and with no part of them that was tried.
    Cured(Vec<Change>),
    /// None of the changes helps.
    Fruitless,
}

/// Looks for a cure among `changes`. The `likely` ones are tried alone before any halving, and even
/// if all changes together do not help: one of the others may take away something that is needed.
pub fn search(
    case: &Case<'_>,
    failure: &Failure<'_>,
    changes: &[Change],
    likely: &[Change],
) -> Search {
    let mut sets: Vec<_> = likely.iter().map(|change| vec![change.clone()]).collect();
    if !changes.is_empty() {
        sets.push(changes.to_vec());
    }
    let mut cure = match first_cure(case, failure, sets) {
        Search::Cured(cure) => cure,
        other => return other,
    };
    while cure.len() > 1 {
        let parts: Vec<_> =
            cure.chunks(cure.len().div_ceil(PARTS)).map(<[Change]>::to_vec).collect();
        let all_but =
            |part: &Vec<Change>| cure.iter().filter(|it| !part.contains(it)).cloned().collect();
        let complements = parts.iter().map(all_but).collect();
        // If no part is enough, two changes are needed together, and some part can still be spared.
        let narrower = match first_cure(case, failure, parts) {
            Search::Fruitless => first_cure(case, failure, complements),
            other => other,
        };
        match narrower {
            Search::Cured(narrower) => cure = narrower,
            Search::Wants(experiments) => return Search::Wants(experiments),
            Search::Fruitless => break,
        }
    }
    Search::Cured(cure)
}

/// The first of these sets of changes that cures the failure, once all have been tried.
fn first_cure(case: &Case<'_>, failure: &Failure<'_>, sets: Vec<Vec<Change>>) -> Search {
    let (mut untried, mut cure) = (Vec::new(), None);
    for set in sets {
        let experiment = failure.with(set.clone());
        match failure.is_cured_by(case, &experiment) {
            None => untried.push(experiment),
            Some(true) => cure = cure.or(Some(set)),
            Some(false) => {}
        }
    }
    if !untried.is_empty() {
        return Search::Wants(untried);
    }
    cure.map_or(Search::Fruitless, Search::Cured)
}

impl Search {
    /// The experiments that it needs next.
    pub fn wanted(self) -> Vec<Experiment> {
        match self {
            Self::Wants(experiments) => experiments,
            Self::Cured(_) | Self::Fruitless => Vec::new(),
        }
    }
}

/// The fewest of `changes` with which a recorded trial cured the failure. Unlike [`search`], it needs
/// no other trial, so it also serves evidence that is anonymous or that another release gathered.
pub fn smallest(case: &Case<'_>, failure: &Failure<'_>, changes: &[Change]) -> Option<Vec<Change>> {
    let is_cure = |experiment: &&Experiment| {
        (1..=MOST_IN_A_CURE).contains(&experiment.changes.len())
            && experiment.changes.iter().all(|change| changes.contains(change))
            && **experiment == failure.with(experiment.changes.clone())
            && failure.is_cured_by(case, experiment) == Some(true)
    };
    let cures = case.trials.iter().map(|trial| &trial.experiment).filter(is_cure);
    cures.min_by_key(|cure| cure.changes.len()).map(|cure| cure.changes.clone())
}
