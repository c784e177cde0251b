//! A known driver that is installed, and that nothing names.

use crate::failure;
use crate::fixes::{conda_prefix, direct_proof, register};
use crate::knowledge::packages;
use crate::rules::prelude::*;
use crate::rules::spares;
use picocl_diag_model::facts::SYSTEM_VENDORS;

pub const RULE: Rule = Rule {
    code: "unregistered-driver",
    explanation: "\
A vendor's driver is installed but nothing registers it. That is common in containers, hosted \
notebooks and board images: CUDA works and OpenCL does not. `diag` looks for such drivers when no \
device passes or a GPU has no driver, and loads them directly to prove the fix.

Create the one-line `.icd` file that the finding prints.",
    experiments,
    candidates,
};

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    spares::checks(case, |driver| driver.entries.is_empty())
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    let has_failing_driver =
        failure::all(case).iter().filter_map(|failure| failure.driver).any(Driver::loaded);
    for driver in case.with_role(Role::Spare).filter(|driver| driver.entries.is_empty()) {
        let cured = spares::would_cure(case, driver);
        if cured.is_empty() {
            continue;
        }
        let message = match &case.facts.search.directory {
            Some(directory) => {
                format!("this driver is installed, but nothing in {directory} registers it")
            }
            None => "this driver is installed, but nothing registers it".into(),
        };
        // Another vendor's driver is only a way round a registered one that fails.
        let is_way_round = cured == [Symptom::NoDevice] && has_failing_driver;
        let stage = if is_way_round { Stage::Listing } else { Stage::Registration };
        let mut candidate = Candidate::new(stage, Impact::Breaks, driver.label(), message)
            .excuses([driver])
            .explains([Symptom::NoDevice])
            .proven_by(direct_proof(driver))
            .evidence((!case.is_live()).then_some("its files are sound; it was not run"));
        candidate = with_fix(case, driver, candidate);
        for symptom in cured {
            candidate = candidate.about(symptom);
        }
        candidates.push(candidate);
    }
    candidates
}

/// A driver of the system is registered there, although the program's loader is an environment's.
fn with_fix<'c>(case: &Case<'_>, driver: &Driver, candidate: Candidate<'c>) -> Candidate<'c> {
    let search = &case.facts.search;
    let is_programs_own = case.facts.loader().is_some_and(|loader| loader.is_programs_own);
    match conda_prefix(case) {
        Some(prefix) if is_programs_own && !driver.label().is_within(prefix) => {
            let mut steps = register(case, driver, Some(&SYSTEM_VENDORS.into()));
            if search.is_linked_to_system {
                return candidate.fix("Register it in the system.", steps);
            }
            steps.push(packages::install_in_conda(packages::CONDA_LINK, prefix));
            candidate.fix("Register it in the system, and let the environment see that.", steps)
        }
        _ => candidate.repair("Register it.", register(case, driver, search.directory.as_ref())),
    }
}
