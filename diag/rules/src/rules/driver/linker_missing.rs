//! A driver that cannot run the system's linker.

use super::{is_worth_retrying, retry};
use crate::clues::{self, Kind};
use crate::fixes::variable_proof;
use crate::knowledge::packages;
use crate::knowledge::signatures::{self, Meaning};
use crate::rules::prelude::*;
use picocl_diag_model::variables::PATH;

pub const RULE: Rule = Rule {
    code: "linker-missing",
    explanation: "\
PoCL runs the system's linker when a kernel is first launched. Without `ld` on `PATH`, or without \
the C library's development files, the build succeeds and then the launch aborts or writes \
nothing. A warm kernel cache hides this until the next new kernel.

Put `ld` on the program's `PATH`, or install binutils and the C library's development files.",
    experiments,
    candidates,
};

/// The drivers that link each kernel, and whose devices fail.
fn suspects<'c>(case: &'c Case<'_>) -> impl Iterator<Item = (&'c Driver, &'c Run)> {
    case.runs().filter(|(driver, run)| {
        vendor_of(driver).is_some_and(|vendor| vendor.runtime.needs_linker) && run.any_failed()
    })
}

/// The subject's `PATH` with the linker's directory added, if it lacks that.
fn longer_path(case: &Case<'_>) -> Option<OsText> {
    let surroundings = &case.facts.surroundings;
    let directory = surroundings.linker_directory.clone().filter(|_| surroundings.lacks_linker)?;
    Some(OsText::list(case.environment().get(PATH).cloned().into_iter().chain([directory]), ':'))
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let Some(path) = longer_path(case) else { return Vec::new() };
    let drivers =
        suspects(case).map(|(driver, _)| driver).filter(|driver| is_worth_retrying(driver));
    drivers.map(|driver| retry(driver, PATH, Some(path.clone()))).collect()
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = clues::candidates(case, Kind::Linker);
    for (driver, run) in suspects(case) {
        let name = vendor_of(driver).map_or("the driver", |vendor| vendor.name);
        let no_linker =
            format!("there is no `ld` on the search path: {}", case.environment().setting(PATH));
        let candidate = Candidate::new(
            Stage::Setting,
            Impact::Breaks,
            driver.label(),
            format!("{name} cannot link the kernel that it compiled"),
        )
        .blames(driver)
        .evidence(case.facts.surroundings.lacks_linker.then_some(no_linker))
        .evidence(run.printed());
        let cures = |path: &OsText| {
            case.trial(&retry(driver, PATH, Some(path.clone()))).is_some_and(Run::is_healthy)
        };
        if let Some(path) = longer_path(case).filter(cures) {
            candidates.push(
                candidate
                    .proven_by([variable_proof(PATH, Some(&path))])
                    .fix("Put `ld` on the search path.", [Action::Set(PATH.into(), Some(path))]),
            );
        } else if run
            .output
            .iter()
            .any(|line| signatures::meaning(line) == Some(Meaning::LinkFailed))
        {
            // Watching sees just what the linker lacked, so this is for where that could not be done.
            let mut candidate = Candidate { stage: Stage::Companion, ..candidate };
            let inputs: Vec<_> =
                run.output.iter().filter_map(|it| signatures::missing_link_input(it)).collect();
            candidates.push(if inputs.is_empty() {
                let install = packages::install(packages::LINKER, &case.facts.host);
                candidate.fix("Install a linker and the C library's development files.", install)
            } else {
                candidate.finding.message += &format!(", for lack of {}", inputs.join(" and "));
                let searches = inputs
                    .iter()
                    .filter_map(|it| packages::search(&it.as_str().into(), &case.facts.host));
                candidate.fix("Install the development package that holds it.", searches)
            });
        }
    }
    candidates
}
