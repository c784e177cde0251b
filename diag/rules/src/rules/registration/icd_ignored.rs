//! An entry that no loader reads, for a driver that has no other.

use crate::fixes::{direct_proof, free_name};
use crate::rules::prelude::*;
use crate::rules::spares::{self, has_entry, is_needed};
use picocl_diag_model::action::DISABLED;
use picocl_diag_model::facts::{Source, Standing};

pub const RULE: Rule = Rule {
    code: "icd-ignored",
    explanation: "\
A file in the vendors directory names a driver that is otherwise unregistered, but no loader \
reads it: its name does not end in exactly `.icd`, or it is in a subdirectory. On Windows, its \
registry value is not 0.

It is an error if that driver works and is needed, and a note if the name shows that it was \
switched off on purpose, as `.disabled` or `.bak` do. To use the driver, rename the file.",
    experiments,
    candidates,
};

/// What is in the name of a file that someone switched off, or that a package manager set aside.
const ON_PURPOSE: [&str; 9] =
    [DISABLED, ".off", ".bak", ".old", ".orig", ".save", ".dpkg-", ".rpm", "~"];

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let mut experiments = spares::checks(case, |driver| {
        has_entry(case, driver, &Standing::Misnamed) || has_entry(case, driver, &Standing::Disabled)
    });
    // A name that is wrong by mistake brings advice to switch its driver on, so that is always tried.
    for driver in case.with_role(Role::Spare).filter(|driver| !driver.library.is_damaged()) {
        let mut misnamed =
            case.entries(driver).filter(|entry| entry.standing == Standing::Misnamed);
        if misnamed.any(|entry| entry.source.file().is_some_and(|file| !is_off_on_purpose(file))) {
            experiments.push(Experiment::on_driver(driver.index, Work::Check));
        }
    }
    experiments
}

fn is_off_on_purpose(file: &OsText) -> bool {
    ON_PURPOSE.iter().any(|mark| file.file_name().contains(mark))
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for driver in case.with_role(Role::Spare) {
        let entries = driver.entries.iter().map(|&index| (index, &case.facts.entries[index]));
        let ignored = |(index, entry): (usize, &picocl_diag_model::facts::Entry)| match (
            &entry.standing,
            &entry.source,
        ) {
            (Standing::Misnamed, Source::File(file)) => misnamed(case, driver, file),
            (Standing::Disabled, source @ Source::Registry(value)) => Some(
                candidate(
                    case,
                    driver,
                    true,
                    source,
                    "the value is not 0, which switches the driver off",
                )
                .unless_explained(Symptom::Entry(index))
                .fix("To use the driver, set it to 0.", [Action::Enable(value.clone())]),
            ),
            _ => None,
        };
        if let Some(candidate) = entries.into_iter().find_map(ignored) {
            candidates.push(candidate.proven_by(direct_proof(driver)));
        }
    }
    candidates
}

fn misnamed<'c>(case: &Case<'_>, driver: &Driver, file: &OsText) -> Option<Candidate<'c>> {
    let name = file.file_name();
    let is_on_purpose = is_off_on_purpose(file);
    let stem = name.split('.').find(|part| !part.is_empty()).unwrap_or("vendor");
    let to = free_name(case, case.facts.search.directory.as_ref()?, stem);
    Some(
        candidate(
            case,
            driver,
            is_on_purpose,
            file,
            "no loader reads a file of this name or in this place",
        )
        .evidence([format!("it names {}, which nothing else registers", driver.label())])
        .fix("To use the driver, rename the file.", [Action::Rename { from: file.clone(), to }]),
    )
}

fn candidate<'c>(
    case: &Case<'_>,
    driver: &Driver,
    is_on_purpose: bool,
    subject: impl ToString,
    message: &str,
) -> Candidate<'c> {
    // Whoever switches one GPU off and keeps another has made a choice.
    let is_missed = is_needed(case, driver) && !(is_on_purpose && case.any_gpu_passed);
    let impact = match (is_missed, is_on_purpose) {
        (true, _) => Impact::Breaks,
        (false, true) => Impact::Harmless,
        (false, false) => Impact::Hazard,
    };
    Candidate::new(Stage::Search, impact, subject, message)
        .excuses([driver])
        .explains(is_missed.then_some(Symptom::NoDevice))
}
