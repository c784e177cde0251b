//! A variable or a file of settings, of any name, without which a failing driver works.

use super::{needed_variable, settings_file};
use crate::clues::Watched;
use crate::cure::{self, Search};
use crate::failure::{self, Failure};
use crate::knowledge::KNOWLEDGE;
use crate::knowledge::system::{ORDINARY_VARIABLES, VITAL_VARIABLES};
use crate::knowledge::vendors::{self, RUSTICL_ENABLE};
use crate::rules::prelude::*;
use picocl_diag_model::facts::Family;
use picocl_diag_model::variables::{CACHE_HOME, HOME};

pub const RULE: Rule = Rule {
    code: "env-breaks-driver",
    explanation: "\
The driver fails, and works once a variable is unset, a file of settings is hidden, or the home \
directory is an empty one. `diag` finds which by taking them all away and then narrowing down, so it \
need not be one that `diag` knows. A report shows the values of only those variables that are known \
to bear on OpenCL. A driver that needs a variable which is not set gets this finding too.

Unset the variable where the program runs, or correct the variable or the file.",
    experiments,
    candidates,
};

/// The most variables that are tried alone because a loaded library holds their name.
const MOST_LIKELY: usize = 6;

/// The changes that take all of the subject's own settings away.
fn changes(case: &Case<'_>) -> Vec<Change> {
    // The variables that say where things are have rules of their own, and no driver works without them.
    let is_needed = |name: &str| {
        KNOWLEDGE.variables.iter().any(|known| known.name == name)
            || vendors::ALL.iter().any(|vendor| vendor.runtime.needs_variable == Some(name))
            || name == RUSTICL_ENABLE
            || VITAL_VARIABLES.starts(name)
    };
    let names =
        case.environment().0.keys().filter(|name| name.is_printable() && !is_needed(name.as_str()));
    let mut changes: Vec<_> = names.map(|name| unset(name.as_str())).collect();
    if case.facts.host.family == Family::Unix {
        // Settings and caches in the home directory travel with the account, as its variables do.
        let set = [HOME, CACHE_HOME].into_iter().filter(|name| case.environment().has(name));
        changes.extend(set.map(|name| Change::FreshDirectory(name.into())));
    }
    changes
}

fn unset(name: &str) -> Change {
    Change::Variable(name.into(), None)
}

fn search(case: &Case<'_>, failure: &Failure<'_>) -> Search {
    let changes = changes(case);
    let watched = Watched::of(case, failure);
    let mentioned = watched.iter().flat_map(|watched| &watched.trace.mentioned_variables);
    let mut likely: Vec<_> =
        mentioned.filter(|name| !ORDINARY_VARIABLES.has(name)).map(|name| unset(name)).collect();
    likely.retain(|change| changes.contains(change));
    likely.truncate(MOST_LIKELY);
    cure::search(case, failure, &changes, &likely)
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let mut experiments = Vec::new();
    for failure in failure::all(case) {
        experiments.extend(search(case, &failure).wanted());
        experiments.extend(settings_file::search(case, &failure).wanted());
        experiments.extend(needed_variable::search(case, &failure).wanted());
    }
    experiments
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for failure in failure::all(case) {
        if let Some(candidate) = settings_file::candidate(case, &failure) {
            candidates.push(candidate);
        } else if let Some(cure) = cure::smallest(case, &failure, &changes(case)) {
            candidates.push(candidate(case, &failure, &cure));
        } else {
            candidates.extend(needed_variable::candidate(case, &failure));
        }
    }
    candidates
}

fn candidate<'c>(case: &'c Case<'_>, failure: &Failure<'c>, cure: &[Change]) -> Candidate<'c> {
    let (mut names, mut causes, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for change in cure {
        match change {
            Change::Variable(name, _) => {
                causes.push(format!("the variable {name}"));
                steps.push(Action::Set(name.clone(), None));
                names.push(name.as_str());
            }
            Change::FreshDirectory(name) => {
                causes.push(format!("something in {}", case.environment().setting(name)));
                let scratch = case.facts.surroundings.scratch.clone();
                steps.extend(scratch.map(|base| Action::SetToNewDirectory(name.clone(), base)));
                names.push(name.as_str());
            }
            _ => {}
        }
    }
    let is_directory = cure.iter().any(|change| matches!(change, Change::FreshDirectory(_)));
    let (stage, advice) = if is_directory {
        // Watching may have seen which file it is, and that is the better finding.
        (
            Stage::Companion,
            "Find the driver's settings or cache there, and remove them. Until then, give it an empty directory.",
        )
    } else {
        (Stage::Condition, "Unset it where the program runs, or correct its value.")
    };
    let message =
        format!("{} {} because of {}", failure.name(), failure.what(), causes.join(" and "));
    failure
        .candidate(case, stage, names.join(", "), message)
        .evidence(names.iter().map(|name| case.environment().setting(name)))
        .proven_by([format!("without {}, it works", causes.join(" and "))])
        .fix(advice, steps)
}
