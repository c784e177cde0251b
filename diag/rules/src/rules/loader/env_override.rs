//! A variable that changes which drivers programs get.

mod dependence;

use crate::fixes::{direct_proof, is_lasting, register};
use crate::rules::prelude::*;
use crate::rules::spares::{self, has_entry, is_needed};
use picocl_diag_model::facts::{Loader, LoaderKind, SearchMistake, Standing};
use picocl_diag_model::variables::{self, DEFAULT_PLATFORM, LAYER_PATH, LAYERS};

pub const RULE: Rule = Rule {
    code: "env-override",
    explanation: "\
A variable changes which drivers programs get. It is an error when the variable hides a driver \
that is needed, or names one in a way that this loader ignores: ocl-icd ignores \
`OCL_ICD_FILENAMES`, Khronos loaders take only a directory in `OCL_ICD_VENDORS`, and CUDA's needs \
that to end in `/`.

It is a warning when OpenCL or a GPU works only thanks to this shell's variables, because a \
service, a cron job or `sudo` will not have them.

Unset or correct the variable, and register drivers in the vendors directory instead.",
    experiments,
    candidates,
};

/// Whether a spare driver is registered in the usual place, and a variable sends the loader elsewhere.
fn is_hidden(case: &Case<'_>, driver: &Driver) -> bool {
    case.facts.search.redirected_by.is_some() && has_entry(case, driver, &Standing::Hidden)
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    [spares::checks(case, |driver| is_hidden(case, driver)), dependence::experiments(case)].concat()
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    if let Some(loader) = case.facts.loader().filter(|loader| loader.kind.is_icd_loader()) {
        candidates
            .extend(variables::SEARCH.into_iter().filter_map(|name| ignored(case, loader, name)));
    }
    candidates.extend(hiding(case));
    candidates.extend(wrong_default_platform(case));
    candidates.extend(dependence::candidates(case));
    candidates
}

/// The spare drivers that a variable hides, and that would supply what is missing.
fn needed_and_hidden<'c>(case: &'c Case<'_>) -> Vec<&'c Driver> {
    case.with_role(Role::Spare).filter(|it| is_hidden(case, it) && is_needed(case, it)).collect()
}

/// A variable that this loader does not know, or whose value it can make nothing of.
fn ignored<'c>(case: &Case<'_>, loader: &Loader, name: &str) -> Option<Candidate<'c>> {
    let (search, value) = (&case.facts.search, case.environment().get(name)?);
    let mistake = search.mistake.filter(|_| search.redirected_by.as_deref() == Some(name));
    if mistake.is_none() && (loader.reads(name) || value.is_empty()) {
        return None;
    }
    let is_lost = |driver: &&Driver| {
        has_entry(case, driver, &Standing::Ignored(name.into()))
            && !has_entry(case, driver, &Standing::Read)
    };
    let lost: Vec<_> = case.in_use().filter(is_lost).collect();
    let breaks = mistake.is_some() || lost.iter().any(|driver| driver.passed());
    let impact = match (breaks, [LAYERS, LAYER_PATH].contains(&name) || !lost.is_empty()) {
        (true, _) => Impact::Breaks,
        (false, true) => Impact::Hazard,
        (false, false) => Impact::Harmless,
    };
    let message = match mistake {
        Some(mistake) => format!("the loader finds no driver there: {mistake}"),
        None => format!("{} ignores this variable", loader.name()),
    };
    let is_elevated = case.facts.host.family == picocl_diag_model::facts::Family::Windows
        && case.subject.account.is_privileged;
    let candidate = Candidate::new(Stage::Search, impact, name, message)
        .explains(breaks.then_some(Symptom::NoDevice))
        .excuses(lost.iter().copied())
        .excuses(if mistake.is_some() { needed_and_hidden(case) } else { Vec::new() })
        .evidence([case.environment().setting(name)])
        .evidence(is_elevated.then_some("it does so in every elevated process"))
        .evidence(lost.iter().map(|driver| format!("programs miss {}", driver.label())))
        .proven_by(lost.iter().filter_map(|driver| direct_proof(driver)));
    if mistake == Some(SearchMistake::NoFinalSlash) {
        return Some(
            candidate
                .fix("Add the slash.", [Action::Set(name.into(), Some(value.with_suffix("/")))]),
        );
    }
    let directory = search.directory.as_ref().filter(|_| mistake.is_none());
    let mut steps = Vec::new();
    for driver in lost.iter().filter(|driver| driver.passed() && !is_lasting(case, driver)) {
        steps.extend(register(case, driver, directory));
    }
    steps.push(Action::Set(name.into(), None));
    Some(candidate.fix("Unset it, and register drivers in the vendors directory.", steps))
}

/// A variable that the loader obeys, and that leads it away from the drivers.
fn hiding<'c>(case: &Case<'_>) -> Option<Candidate<'c>> {
    let search = &case.facts.search;
    let name = search.redirected_by.as_ref().filter(|_| search.mistake.is_none())?;
    let hidden = needed_and_hidden(case);
    if hidden.is_empty() {
        return None;
    }
    Some(
        Candidate::new(
            Stage::Search,
            Impact::Breaks,
            name,
            "this variable hides drivers that are registered and work",
        )
        .explains([Symptom::NoDevice])
        .evidence([case.environment().setting(name)])
        .proven_by(hidden.iter().filter_map(|driver| direct_proof(driver)))
        .excuses(hidden)
        .fix("Unset it.", [Action::Set(name.clone(), None)]),
    )
}

fn wrong_default_platform<'c>(case: &Case<'_>) -> Option<Candidate<'c>> {
    let value = case.environment().get(DEFAULT_PLATFORM)?;
    let last = case.complete_view()?.platforms.len().checked_sub(1)?;
    let is_an_index = value.as_str().parse::<usize>().is_ok_and(|index| index <= last);
    if is_an_index || case.facts.loader()?.kind != LoaderKind::OclIcd {
        return None;
    }
    let message = format!("it is not a platform's index, which go up to {last}");
    Some(
        Candidate::new(Stage::Search, Impact::Breaks, DEFAULT_PLATFORM, message)
            .evidence([case.environment().setting(DEFAULT_PLATFORM)])
            .evidence(["programs that ask for the default platform fail or crash"])
            .fix("Unset it.", [Action::Set(DEFAULT_PLATFORM.into(), None)]),
    )
}
