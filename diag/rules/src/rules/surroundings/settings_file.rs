//! A file of settings without which a failing driver works.

use crate::clues::Watched;
use crate::failure::Failure;
use crate::knowledge::system::{OFTEN_ABSENT, SYSTEM_SETTINGS};
use crate::rules::prelude::*;
use picocl_diag_model::action::DISABLED;

/// The most files that are hidden, one at a time.
const MOST_TRIED: usize = 4;

/// The changes that each hide one of the last settings that the run read.
pub fn changes(case: &Case<'_>, failure: &Failure<'_>) -> Vec<Change> {
    let (Some(driver), Some(watched)) = (failure.driver, Watched::of(case, failure)) else {
        return Vec::new();
    };
    let holds_settings = |file: &&OsText| {
        let is_systems =
            SYSTEM_SETTINGS.starts(file.as_str()) || OFTEN_ABSENT.starts(file.as_str());
        // A file that is named after the library is a part of the driver.
        let is_drivers_part = file.as_str().starts_with(driver.label().as_str());
        let is_settings =
            file.is_within(&"/etc".into()) || crate::clues::looks_optional(case, file);
        is_settings && !is_systems && !is_drivers_part
    };
    let files = watched.trace.read_files.iter().rev().filter(holds_settings);
    files.take(MOST_TRIED).map(|file| Change::Hide(file.clone())).collect()
}

pub fn candidate<'c>(case: &'c Case<'_>, failure: &Failure<'c>, file: &OsText) -> Candidate<'c> {
    let message =
        format!("{} {} because of the settings in {file}", failure.name(), failure.what());
    let aside = Action::Rename { from: file.clone(), to: file.with_suffix(DISABLED) };
    failure
        .candidate(case, Stage::Condition, file, message)
        .proven_by([format!("with {file} hidden from it, it works")])
        .fix(
            "Correct the file. Until then, set it aside, and the driver uses its defaults.",
            [aside],
        )
}
