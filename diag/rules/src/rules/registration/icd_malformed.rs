//! An entry whose text or type is wrong.

use super::{Flawed, flawed_entries};
use crate::fixes::direct_proof;
use crate::rules::prelude::*;
use picocl_diag_model::facts::{
    Defect, Effect, FlawKind, RegistryValue, Source, Standing, TextFault,
};

pub const RULE: Rule = Rule {
    code: "icd-malformed",
    explanation: "\
An `.icd` file is not exactly one library name and a line feed. Loaders do not trim, unquote or \
decode it, so a carriage return, a byte-order mark, UTF-16, a space or a comment makes them skip \
it in silence. ocl-icd reads the first line and Khronos loaders the whole file, so a second line \
works only with ocl-icd. An empty file deadlocks Khronos loaders, as does a leading `:` in \
`OCL_ICD_FILENAMES`, and a leading NUL crashes ocl-icd.

It is a warning where the loader in use copes. On Windows, a registry value must be a `REG_DWORD`; a \
larger one also hides all values after it.

Rewrite the file as one clean line, with an \
absolute path or a bare name.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for flawed in flawed_entries(case) {
        match (&flawed.flaw.kind, &flawed.entry.source) {
            (FlawKind::Malformed { faults, content }, _) => {
                candidates.push(wrong_text(case, flawed, faults, content));
            }
            (FlawKind::WrongType { found, ends_scan }, Source::Registry(value)) => {
                candidates.push(wrong_type(case, flawed, value, found, *ends_scan));
            }
            _ => {}
        }
    }
    candidates
}

fn wrong_text<'c>(
    case: &Case<'_>,
    flawed: Flawed<'c>,
    faults: &[TextFault],
    content: &str,
) -> Candidate<'c> {
    let (entry, effect) = (flawed.entry, flawed.flaw.effect);
    let has_no_other_entry =
        |driver: &&Driver| case.effective(driver).all(|it| it.source == entry.source);
    let driver = case.driver_of(entry).filter(has_no_other_entry);
    let existing =
        driver.filter(|driver| !matches!(driver.library.defect, Some(Defect::Missing(_))));
    let is_lost = effect != Effect::Loads || faults.contains(&TextFault::RelativePath);
    let breaks = entry.is_fatal()
        || faults.contains(&TextFault::RelativePath)
        || (effect == Effect::Skips && driver.is_some());

    let impact = if breaks { Impact::Breaks } else { Impact::Hazard };
    let faults: Vec<_> = faults.iter().map(TextFault::to_string).collect();
    let holds = (!content.is_empty()).then(|| format!("it holds `{content}`"));
    let mut candidate = flawed
        .candidate(case, impact, format!("it {}", faults.join(" and ")), holds)
        .proven_by(existing.and_then(direct_proof));
    if let Some(driver) = driver.filter(|_| is_lost) {
        let index = driver.index;
        let symptom =
            if existing.is_some() { Symptom::Unlisted(index) } else { Symptom::Driver(index) };
        candidate = candidate.explains([symptom]);
    }
    match (&entry.source, existing) {
        (Source::File(file), Some(driver)) => {
            let library = driver.library.lasting_name().clone();
            candidate.repair(
                "Rewrite it as one clean line.",
                [Action::Write { file: file.clone(), library }],
            )
        }
        (source, _) => {
            candidate.repair("It adds no driver. Remove it.", [Action::Delete(source.clone())])
        }
    }
}

fn wrong_type<'c>(
    case: &Case<'_>,
    flawed: Flawed<'c>,
    value: &RegistryValue,
    found: &str,
    ends_scan: bool,
) -> Candidate<'c> {
    let entries = case.facts.entries.iter();
    let blocked: Vec<_> =
        entries.filter(|it| ends_scan && it.standing == Standing::Blocked).collect();
    let unlisted = blocked.iter().chain([&flawed.entry]).filter_map(|entry| entry.driver);
    let message = format!("the value is {found}, and the loader needs REG_DWORD");
    let hidden = blocked.iter().map(|other| format!("it also hides {}", other.source));
    let candidate = flawed
        .candidate(case, Impact::Breaks, message, hidden)
        .explains(unlisted.map(Symptom::Unlisted));
    match case.driver_of(flawed.entry).filter(|driver| driver.library.path.is_none()) {
        Some(gone) => candidate.explains([Symptom::Driver(gone.index)]).repair(
            "It names no DLL that exists. Delete it.",
            [Action::Delete(flawed.entry.source.clone())],
        ),
        None => {
            candidate.repair("Write it again as a REG_DWORD of 0.", [Action::Enable(value.clone())])
        }
    }
}
