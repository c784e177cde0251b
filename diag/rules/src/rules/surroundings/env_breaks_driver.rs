//! A variable, of any name, without which a failing driver works.

use crate::clues::Watched;
use crate::cure::{self, Search};
use crate::failure::{self, Failure};
use crate::knowledge::KNOWLEDGE;
use crate::knowledge::system::{ORDINARY_VARIABLES, SHRUGS, VITAL_VARIABLES, WANTS_VARIABLE};
use crate::knowledge::vendors::{self, RUSTICL_ENABLE};
use crate::rules::prelude::*;
use picocl_diag_model::facts::Family;
use picocl_diag_model::variables::{CACHE_HOME, HOME};

pub const RULE: Rule = Rule {
    code: "env-breaks-driver",
    explanation: "\
The driver fails, and works once a variable is unset or the home directory is an empty one. `diag` \
finds which by taking them all away and then narrowing down, so the variable need not be one that it \
knows. A report shows the values of only those that are known to bear on OpenCL. A driver that says \
that a variable is not set gets this finding too.

Unset the variable where the program runs, or correct its value.",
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
    failure::all(case).iter().flat_map(|failure| search(case, failure).wanted()).collect()
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for failure in failure::all(case) {
        if let Some(cure) = cure::smallest(case, &failure, &changes(case)) {
            candidates.push(candidate(case, &failure, &cure));
        } else if let Some(name) = said_to_be_unset(case, &failure) {
            let message =
                format!("{} {}, and says that it needs {name}", failure.name(), failure.what());
            let candidate = failure.candidate(case, Stage::Companion, &name, message);
            candidates.push(
                candidate.fix("Set it where the program runs, as the driver's manual says.", []),
            );
        }
    }
    candidates
}

/// The variable that a failing driver says is not set, if indeed it is not.
fn said_to_be_unset(case: &Case<'_>, failure: &Failure<'_>) -> Option<String> {
    let is_in_name = |it: char| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_';
    let is_lacking = |word: &&str| {
        word.contains('_')
            && word.chars().all(is_in_name)
            && !word.starts_with("CL_")
            && !case.environment().has(word)
    };
    let complaints = failure.run.complaints();
    let line = complaints
        .iter()
        .rfind(|line| WANTS_VARIABLE.occurs_in(line) && !SHRUGS.occurs_in(line))?;
    line.split(|it: char| !it.is_alphanumeric() && it != '_').find(is_lacking).map(String::from)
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
