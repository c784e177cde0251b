//! A variable that is not set, and that a failing driver needs.

use crate::case::vendor_of;
use crate::clues::Watched;
use crate::cure::{self, Search};
use crate::failure::Failure;
use crate::knowledge::system::{AVOIDING_WORDS, ENABLING_WORDS, SHRUGS, WANTS_VARIABLE};
use crate::rules::prelude::*;

const ADVICE: &str = "Set it where the program runs, as the driver's manual says.";

/// The changes that each set a variable which an unknown driver's library names. What known vendors
/// need is known. A switch gets 1, and any other an empty directory, which no driver can harm.
fn changes(case: &Case<'_>, failure: &Failure<'_>) -> Vec<Change> {
    // Beside one that works, a driver may rightly be idle and have a variable that makes a device up.
    let should_work = |driver: &Driver| driver.is_broken() || !case.any_passed;
    let is_unknown = failure.driver.is_some_and(|it| vendor_of(it).is_none() && should_work(it));
    let Some(watched) = Watched::of(case, failure).filter(|_| is_unknown) else {
        return Vec::new();
    };
    let mut changes = Vec::new();
    for name in &watched.trace.unset_variables {
        if name.split('_').any(|word| AVOIDING_WORDS.has(word)) {
            continue;
        }
        changes.push(if name.split('_').any(|word| ENABLING_WORDS.has(word)) {
            Change::Variable(name.clone(), Some("1".into()))
        } else {
            Change::FreshDirectory(name.clone())
        });
    }
    changes
}

pub fn search(case: &Case<'_>, failure: &Failure<'_>) -> Search {
    cure::search(case, failure, &changes(case, failure), &[])
}

/// The variables without which the driver crashes, and with which it gets further but does not work.
pub fn suspects(case: &Case<'_>, failure: &Failure<'_>) -> Option<String> {
    let changes = changes(case, failure);
    let with_all = case.attempt(&failure.with(changes.clone())).filter(|_| !changes.is_empty())?;
    (failure.run.breakdown.is_some() && with_all.breakdown.is_none())
        .then(|| names(&changes, " or "))
}

pub fn candidate<'c>(case: &'c Case<'_>, failure: &Failure<'c>) -> Option<Candidate<'c>> {
    let (name, what) = (failure.name(), failure.what());
    if let Some(cure) = cure::smallest(case, failure, &changes(case, failure)) {
        let needed = names(&cure, " and ");
        let message = format!("{name} {what} for want of the variable {needed}");
        let candidate = failure.candidate(case, Stage::Companion, &needed, message);
        let switches = cure.into_iter().filter_map(|change| match change {
            Change::Variable(name, value) => Some(Action::Set(name, value)),
            _ => None,
        });
        let proof = format!("with {needed} set, it works");
        return Some(candidate.proven_by([proof]).fix(ADVICE, switches));
    }
    let needed = said_to_be_unset(case, failure)?;
    let message = format!("{name} {what}, and says that it needs {needed}");
    Some(failure.candidate(case, Stage::Companion, &needed, message).fix(ADVICE, []))
}

fn names(changes: &[Change], joint: &str) -> String {
    let names = changes.iter().filter_map(|change| match change {
        Change::FreshDirectory(name) | Change::Variable(name, _) => Some(name.as_str()),
        _ => None,
    });
    names.collect::<Vec<_>>().join(joint)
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
