//! A file of settings without which a failing driver works.

use crate::clues::Watched;
use crate::cure::{self, Search};
use crate::failure::Failure;
use crate::knowledge::system::{OFTEN_ABSENT, SYSTEM_SETTINGS};
use crate::rules::prelude::*;
use picocl_diag_model::action::DISABLED;
use picocl_diag_model::experiment::Trial;

/// The most files that are hidden together.
const MOST_FILES: usize = 32;

/// The most files that are hidden alone, in case another is one that the driver cannot do without.
const MOST_ALONE: usize = 8;

/// The changes that each hide a file of settings that the run read, the last one first.
fn changes(case: &Case<'_>, failure: &Failure<'_>) -> Vec<Change> {
    let (Some(_), Some(watched)) = (failure.driver, Watched::of(case, failure)) else {
        return Vec::new();
    };
    let holds_settings = |file: &&OsText| {
        let is_systems =
            SYSTEM_SETTINGS.starts(file.as_str()) || OFTEN_ABSENT.starts(file.as_str());
        // A file that is named after a library is a part of the driver.
        let is_drivers_part = file.file_name().contains(".so.");
        let is_settings =
            file.is_within(&"/etc".into()) || crate::clues::looks_optional(case, file);
        is_settings && !is_systems && !is_drivers_part
    };
    // A driver that stops at one bad file gets to the next only when that is hidden.
    let hides_only = |trial: &&Trial| {
        let changes = &trial.experiment.changes;
        changes.iter().all(|it| matches!(it, Change::Hide(_)))
            && trial.experiment == failure.with(changes.clone())
    };
    let further = case.trials.iter().filter(hides_only).filter_map(|it| it.run.trace.as_ref());
    let mut changes = Vec::new();
    for trace in std::iter::once(watched.trace).chain(further) {
        for file in trace.read_files.iter().rev().filter(holds_settings) {
            let change = Change::Hide(file.clone());
            if changes.len() < MOST_FILES && !changes.contains(&change) {
                changes.push(change);
            }
        }
    }
    changes
}

pub fn search(case: &Case<'_>, failure: &Failure<'_>) -> Search {
    let changes = changes(case, failure);
    cure::search(case, failure, &changes, &changes[..changes.len().min(MOST_ALONE)])
}

/// The file without which a driver that crashes gives an error instead, in the same call.
pub fn suspect(case: &Case<'_>, failure: &Failure<'_>) -> Option<OsText> {
    let step = &failure.run.breakdown.as_ref()?.step;
    let averts_crash = |change: &Change| {
        let run = case.trial(&failure.with([change.clone()]));
        run.is_some_and(|run| run.breakdown.is_none() && run.failed_step() == Some(step))
    };
    changes(case, failure).into_iter().filter(averts_crash).find_map(hidden_file)
}

pub fn candidate<'c>(case: &'c Case<'_>, failure: &Failure<'c>) -> Option<Candidate<'c>> {
    let cure = cure::smallest(case, failure, &changes(case, failure))?;
    let files: Vec<_> = cure.into_iter().filter_map(hidden_file).collect();
    let names = files.iter().map(OsText::to_string).collect::<Vec<_>>().join(" and ");
    let message =
        format!("{} {} because of the settings in {names}", failure.name(), failure.what());
    let advice =
        "Correct the settings. Until then, set them aside, and the driver uses its defaults.";
    let candidate = failure
        .candidate(case, Stage::Condition, files.first()?, message)
        .proven_by([format!("with {names} hidden from it, it works")]);
    Some(candidate.fix(advice, files.iter().map(|file| set_aside(case, file))))
}

fn hidden_file(change: Change) -> Option<OsText> {
    match change {
        Change::Hide(file) => Some(file),
        _ => None,
    }
}

/// Gives a file a name that no earlier fix has used, outside any directory that is read as a whole.
fn set_aside(case: &Case<'_>, file: &OsText) -> Action {
    let is_drop_in = file.parent().as_str().ends_with(".d");
    let place =
        if is_drop_in { file.parent().parent().join(file.file_name()) } else { file.clone() };
    let to = place.with_suffix(&format!("{DISABLED}-{}", case.created));
    Action::Rename { from: file.clone(), to }
}
