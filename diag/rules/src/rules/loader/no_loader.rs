//! No OpenCL library that works.

use super::{all_unlisted, is_view_spoiled};
use crate::fixes::{list_without, words};
use crate::knowledge::packages;
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Family, Loader, Source};
use picocl_diag_model::variables::LIBRARY;

pub const RULE: Rule = Rule {
    code: "no-loader",
    explanation: "\
There is no working `libOpenCL`, so programs that link to it do not start and the others find no \
OpenCL. Drivers can still pass, because `diag` loads them directly.

Install your distribution's ICD loader. On Windows, reinstall the GPU driver, which ships \
`OpenCL.dll`.",
    experiments,
    candidates,
};

/// The name that programs which link to the loader ask for.
const LINKED_NAME: &str = "libOpenCL.so.1";

/// The view with nothing for the loader to load.
fn bare_view() -> Experiment {
    Experiment::view().with(Change::NoDrivers).with(Change::NoLayers)
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    if is_view_spoiled(case) { vec![bare_view()] } else { Vec::new() }
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let Some(reason) = reason(case) else { return Vec::from_iter(lost_name(case)) };
    let library = case.facts.loader().map(|loader| &loader.library);
    let chosen = case.environment().non_empty(LIBRARY).filter(|_| case.subject.loader.is_none());
    let usual = match case.facts.host.family {
        Family::Unix => LINKED_NAME,
        Family::Windows => "OpenCL.dll",
    };
    let subject = library.map(|it| it.label()).or(chosen).cloned().unwrap_or(usual.into());
    let candidate = Candidate::new(
        Stage::Search,
        Impact::Breaks,
        subject,
        "programs cannot load OpenCL: there is no working loader",
    )
    .explains(all_unlisted(case))
    .evidence([reason]);
    vec![if let Some(name) = chosen {
        let unset = Action::Delete(Source::Variable(LIBRARY.into(), name.clone()));
        candidate.fix(format!("{LIBRARY} names this library. Correct it, or unset it."), [unset])
    } else if case.facts.loader().is_some_and(|loader| loader.is_programs_own) {
        candidate.fix("The program brings this loader. Reinstall the package that holds it.", [])
    } else if let Some(library) = library
        && let Some(variable) = &library.relies_on
    {
        let rest = list_without(case, variable, &library.label().parent());
        candidate.fix(
            "Take this broken copy off the search path.",
            [Action::Set(variable.clone(), rest)],
        )
    } else {
        candidate.fix(
            "Install an ICD loader, or reinstall it.",
            packages::install(packages::LOADER, &case.facts.host),
        )
    }]
}

/// The loader is found only as `libOpenCL.so`, although programs link to it by its versioned name.
fn lost_name<'c>(case: &Case<'_>) -> Option<Candidate<'c>> {
    // A program that has a loader, by whatever name, does not miss this one.
    let is_moot = |loader: &&Loader| loader.is_programs_own || case.subject.loader.is_some();
    let library = &case.facts.loader().filter(|loader| !is_moot(loader))?.library;
    let real = library.real.as_ref().filter(|real| real.file_name().starts_with(LINKED_NAME))?;
    if library.name == LINKED_NAME || case.environment().non_empty(LIBRARY).is_some() {
        return None;
    }
    let message = format!("programs that link to OpenCL cannot start: no {LINKED_NAME} is found");
    let candidate = Candidate::new(Stage::Search, Impact::Breaks, LINKED_NAME, message)
        .evidence([format!("the loader is {real}, and is found only as {}", library.name)]);
    Some(candidate.fix("Make the link again.", [Action::AsRoot(words("ldconfig"))]))
}

/// Why the loader does not work, if it does not.
fn reason(case: &Case<'_>) -> Option<String> {
    if let Some(breakdown) = case.trial(&bare_view()).and_then(|run| run.breakdown.as_ref()) {
        return Some(format!("even with no driver, it {breakdown}"));
    }
    if case.view.as_ref().is_some_and(|view| view.opened.is_some()) {
        return None;
    }
    let loader = case.facts.loader();
    if let Some(defect) = loader.and_then(|loader| loader.library.defect.as_ref()) {
        return Some(defect.to_string());
    }
    match case.view().and_then(Run::open_error) {
        Some(message) => Some(message.into()),
        None if loader.is_none() => Some("it is not on the library search path".into()),
        None => None,
    }
}
