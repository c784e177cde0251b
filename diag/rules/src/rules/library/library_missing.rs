//! An entry whose library does not exist.

use super::{cannot_start, defective};
use crate::fixes::{registered_in, words};
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Absence, Defect, Standing};

pub const RULE: Rule = Rule {
    code: "library-missing",
    explanation: "\
A registration names a library that does not exist, so its devices never appear. Usually the \
driver was removed or upgraded and its `.icd` file stayed, or a bare name is not on the dynamic \
linker's search path. `diag` looks for the file in the vendors' usual directories.

Name the file by its full path, run `ldconfig`, or reinstall the driver. If it was removed on \
purpose, delete the entry.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = of_the_other_word_size(case);
    for (driver, defect) in defective(case) {
        let Defect::Missing(absence) = defect else { continue };
        let mut message = String::from("the registered library cannot be found");
        if let Some(path) = &absence.cached {
            message += &format!("; it was at {path}");
        }
        let candidate =
            cannot_start(driver, message).evidence(registered_in(case, driver)).evidence(
                absence.dangling.iter().map(|target| format!("it is a dangling link to {target}")),
            );
        candidates.push(with_fix(case, driver, absence, candidate));
    }
    candidates
}

fn with_fix<'c>(
    case: &Case<'_>,
    driver: &Driver,
    absence: &Absence,
    candidate: Candidate<'c>,
) -> Candidate<'c> {
    let delete = case.effective(driver).map(|entry| Action::Delete(entry.source.clone()));
    let Some(found) = &absence.elsewhere else {
        return candidate.repair(
            "Reinstall the driver. If it was removed on purpose, delete the entry.",
            delete,
        );
    };
    let is_that_file = |other: &&Driver| {
        other.holds(&absence.elsewhere_real) && case.effective(other).next().is_some()
    };
    if let Some(twin) = case.in_use().find(is_that_file) {
        candidate
            .evidence([format!("{found} has the same name, and is registered already")])
            .evidence(registered_in(case, twin))
            .repair("Delete the stale entry.", delete)
    } else if absence.stale_cache {
        candidate
            .evidence([format!("{found} exists, but the linker's cache does not list it")])
            .fix("Refresh the cache.", [Action::AsRoot(words("ldconfig"))])
    } else {
        let files = case.effective(driver).filter_map(|entry| entry.source.file());
        candidate.evidence([format!("{found} has the same name")]).fix(
            "If that is the driver, name it by its full path.",
            files.map(|file| Action::Write { file: file.clone(), library: found.clone() }),
        )
    }
}

/// These entries are for programs that this `diag` cannot stand in for, so they are only noted.
fn of_the_other_word_size<'c>(case: &Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for (index, entry) in case.facts.entries.iter().enumerate() {
        let is_missing = case.driver_of(entry).is_some_and(|driver| driver.library.path.is_none());
        if entry.standing == Standing::OtherView && is_missing {
            let message = "the DLL for programs of the other word size cannot be found";
            candidates.push(
                Candidate::new(Stage::Library, Impact::Harmless, &entry.source, message)
                    .about(Symptom::Entry(index))
                    .fix(
                        "Reinstall the driver, or delete the value.",
                        [Action::Delete(entry.source.clone())],
                    ),
            );
        }
    }
    candidates
}
