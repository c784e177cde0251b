//! A driver that works for `diag`, and not beside one of the program's own libraries.

use super::Scene;
use crate::program::{Trouble, drivers_in_play};
use crate::rules::prelude::*;
use picocl_diag_model::observation::Code;

pub const RULE: Rule = Rule {
    code: "program-conflict",
    explanation: "\
A driver passes the check, and the program lost it or broke down in it all the same. `diag` then \
loads the program's libraries before the driver, and narrows them down to the one that spoils it. \
The usual cause is two copies of one library in a process, such as two releases of LLVM.

Use builds of the program and the driver that share that library, or open OpenCL before it is loaded.",
    experiments,
    candidates,
};

/// How many parts the libraries are divided into in one round.
const PARTS: usize = 4;

/// How far the search for a library has come.
enum Search<'c> {
    Wants(Vec<Experiment>),
    Found(&'c [OsText], &'c Run),
    Fruitless,
}

/// The drivers that pass, and that the process lost or failed in. The flag says that it lost one.
fn suspects<'c>(case: &'c Case<'_>, scene: &Scene<'c>) -> Vec<(&'c Driver, bool)> {
    let process = scene.process;
    let has_listed = !process.platforms.is_empty()
        || process.failures.iter().any(|call| call.function == "clGetPlatformIDs");
    let is_missed = |driver: &Driver| {
        let is_listed =
            |own| process.platforms.iter().any(|it| it.is_like(own) && !it.devices.is_empty());
        let is_unasked = |own| process.unasked().any(|platform| platform.is_like(own));
        let was_sought = process.drivers.iter().any(|search| driver.holds(&search.found));
        has_listed && was_sought && !driver.platforms().any(|own| is_listed(own) || is_unasked(own))
    };
    let has_broken_down = match scene.trouble {
        Some(Trouble::Crash(crash)) => matches!(crash.code, Code::Driver | Code::Unknown),
        Some(Trouble::EndedIn(_)) => true,
        Some(Trouble::Call(call)) => {
            ["clBuildProgram", "clCreateContext"].contains(&&*call.function)
                && call.first_error().is_none()
        }
        _ => false,
    };
    let in_play = drivers_in_play(case, process);
    let mut suspects = Vec::new();
    for driver in case.in_use().filter(|driver| driver.is_healthy() && !case.is_lost(driver)) {
        if has_broken_down && in_play.iter().any(|it| it.index == driver.index) {
            suspects.push((driver, false));
        } else if !has_broken_down && is_missed(driver) {
            suspects.push((driver, true));
        }
    }
    suspects
}

/// Narrows the program's libraries down to the fewest in a row that spoil the driver.
fn search<'c>(case: &'c Case<'_>, driver: &Driver) -> Search<'c> {
    let beside = |libraries: &[OsText]| {
        let check = Experiment::on_driver(driver.index, Work::Check);
        libraries.iter().cloned().map(Change::Preload).fold(check, Experiment::with)
    };
    let (mut found, mut parts) = (Search::Fruitless, vec![&case.subject.libraries[..]]);
    parts.retain(|part| !part.is_empty());
    loop {
        let experiments = parts.iter().map(|part| beside(part));
        let untried: Vec<_> = experiments.filter(|it| case.attempt(it).is_none()).collect();
        if !untried.is_empty() {
            return Search::Wants(untried);
        }
        let spoiled = |part: &&'c [OsText]| {
            Some((*part, case.trial(&beside(part)).filter(|run| !run.is_healthy())?))
        };
        let Some((part, run)) = parts.iter().find_map(spoiled) else { return found };
        found = Search::Found(part, run);
        if part.len() == 1 {
            return found;
        }
        parts = part.chunks(part.len().div_ceil(PARTS)).collect();
    }
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let Some(scene) = Scene::of(case) else { return Vec::new() };
    let mut experiments = Vec::new();
    for (driver, _) in suspects(case, &scene) {
        if let Search::Wants(wanted) = search(case, driver) {
            experiments.extend(wanted);
        }
    }
    experiments
}

/// Whether this rule explains the program's trouble.
pub fn is_found(case: &Case<'_>) -> bool {
    !candidates(case).is_empty()
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let Some(scene) = Scene::of(case) else { return Vec::new() };
    let mut candidates = Vec::new();
    for (driver, is_missed) in suspects(case, &scene) {
        let (name, file) = (scene.name(), driver.label());
        match search(case, driver) {
            Search::Found([library], run) => {
                let message =
                    format!("the driver {file} does not work beside {library}, which {name} loads");
                let advice = "Use builds of the program and the driver that share their libraries, or have the program open OpenCL first.";
                let proof = format!("it passes alone, and fails with {library} loaded first");
                let candidate = scene.candidate(library, message).evidence(run.open_error());
                candidates
                    .push(candidate.evidence(run.complaints()).proven_by([proof]).fix(advice, []));
            }
            _ if is_missed => {
                let message = format!(
                    "{name} did not get this driver's devices, which diag gets under the same variables"
                );
                let advice = "Look at what the program changes before it turns to OpenCL: its account, its sandbox, or a fork.";
                candidates.push(scene.candidate(file, message).fix(advice, []));
            }
            _ => {}
        }
    }
    candidates
}
