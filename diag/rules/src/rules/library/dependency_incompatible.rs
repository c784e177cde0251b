//! A driver that gets the wrong copy of a library.

use super::{cannot_start, newer_copy};
use crate::clues::{self, Kind};
use crate::fixes::{list_without, variable_proof};
use crate::knowledge::packages;
use crate::knowledge::signatures::{self, Meaning};
use crate::rules::driver::{is_worth_retrying, retry};
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Defect, Owner};
use picocl_diag_model::variables::LIBRARY_PATH;

pub const RULE: Rule = Rule {
    code: "dependency-incompatible",
    explanation: "\
A library that the driver needs resolves to a copy that will not do: it lacks a symbol or a \
symbol version, is damaged, or is from another release of the vendor's stack. Typically a conda \
environment or `LD_LIBRARY_PATH` puts an old `libstdc++` first. `diag` tries again without that \
directory to prove it. Or the driver brings a newer `libstdc++` than the system's, and vanishes from \
programs that have loaded the system's; `diag` then loads that first too.

Update or remove the shadowing copy, or install the driver inside that environment. Preload a \
driver's newer copy.",
    experiments,
    candidates,
};

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let with_shorter_path = |driver| Some(retry(driver, LIBRARY_PATH, shorter_path(case, driver)?));
    case.in_use().filter_map(with_shorter_path).chain(newer_copy::experiments(case)).collect()
}

/// The value of `LD_LIBRARY_PATH` to try a failing driver with, if another might help.
fn shorter_path(case: &Case<'_>, driver: &Driver) -> Option<Option<OsText>> {
    if !driver.is_broken() || !is_worth_retrying(driver) {
        return None;
    }
    match &driver.library.defect {
        Some(Defect::Incompatible(clash)) if clash.chosen_by.is_some() => {
            Some(list_without(case, LIBRARY_PATH, &clash.file.parent()))
        }
        None if case.environment().has(LIBRARY_PATH) && driver.library.relies_on.is_none() => {
            Some(None)
        }
        _ => None,
    }
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let broken = case.in_use().filter(|driver| driver.is_broken());
    let mut candidates = clues::candidates(case, Kind::Incompatible);
    candidates.extend(broken.filter_map(|it| candidate(case, it)));
    candidates.extend(newer_copy::candidates(case));
    candidates
}

fn candidate<'c>(case: &Case<'_>, driver: &'c Driver) -> Option<Candidate<'c>> {
    let cures = |path: &Option<OsText>| {
        case.trial(&retry(driver, LIBRARY_PATH, path.clone())).is_some_and(Run::is_healthy)
    };
    let cure = shorter_path(case, driver).filter(cures);
    let refusal = driver.run.as_ref().and_then(Run::open_error);
    let mut candidate = match &driver.library.defect {
        Some(defect @ Defect::Incompatible(clash)) if !driver.loaded() => {
            cannot_start(driver, format!("the driver cannot be loaded: {defect}"))
                .evidence([format!("{} needs it", clash.needed_by)])
                .evidence(
                    clash
                        .shadowed
                        .iter()
                        .map(|other| format!("it shadows {other}, which would do")),
                )
        }
        None if refusal.and_then(signatures::meaning) == Some(Meaning::SymbolMissing) => {
            cannot_start(driver, "the driver needs a symbol that none of its libraries has")
        }
        _ if cure.is_some() => {
            cannot_start(driver, "the driver fails with a library from LD_LIBRARY_PATH")
                .evidence(driver.run.iter().flat_map(Run::complaints))
        }
        _ => return None,
    };
    candidate = candidate.evidence(refusal);
    if driver.broke_down() {
        // It takes other vendors' programs with it, whether or not it has a GPU to serve.
        candidate.impact = Impact::Breaks;
    }
    Some(match cure {
        Some(path) => candidate.proven_by([variable_proof(LIBRARY_PATH, path.as_ref())]).fix(
            "Keep that copy off the driver's search path.",
            [Action::Set(LIBRARY_PATH.into(), path)],
        ),
        None => match damaged_package(driver) {
            Some(owner) => candidate.fix(
                format!("Reinstall the package {}, which holds that file.", owner.name),
                packages::reinstall(owner, &case.facts.host),
            ),
            None => candidate.fix(
                "Update or remove that library, or install a driver built for this system.",
                [],
            ),
        },
    })
}

/// The package that holds the damaged library which a driver needs.
fn damaged_package(driver: &Driver) -> Option<&Owner> {
    match &driver.library.defect {
        Some(Defect::Incompatible(clash)) => clash.owner.as_ref(),
        _ => None,
    }
}
