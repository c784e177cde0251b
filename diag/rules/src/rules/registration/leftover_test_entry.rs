//! An entry that a test left behind.

use super::leftovers::{self, Mark, TEST_WORDS, is_properly_registered};
use crate::fixes::free_name;
use crate::harmless::{offer, working_devices};
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Defect, Entry, Flaw, FlawKind, Standing};
use picocl_diag_model::finding::Repair;

pub const RULE: Rule = Rule {
    code: "leftover-test-entry",
    explanation: "\
A registration looks left over from a test. It names the Khronos loader's stub or ocl-icd's dummy \
driver, or a library in a build or temporary directory, or has a name such as `test.icd`. A \
library in a temporary directory does not count if its `.icd` file is in one too.

It is a warning, and an error when it breaks programs: the Khronos stub crashes every program \
that lists devices under the Khronos loader.

Delete the entry, unless it is all that gives some working device. To keep a driver that you \
built, install it and register the installed file.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let is_proper: Vec<_> =
        case.drivers.iter().map(|it| is_properly_registered(case, it)).collect();
    let mut candidates = Vec::new();
    for (index, entry) in case.facts.entries.iter().enumerate() {
        let Some(mark) = leftovers::mark(case, entry).filter(|_| is_for_this_rule(entry)) else {
            continue;
        };
        let driver = case.driver_of(entry);
        // A stray second entry says nothing about a driver that is properly registered too.
        let own = driver.filter(|driver| !is_proper[driver.index]);
        let loaded = own.filter(|_| entry.is_effective());
        // A real driver that only lies in an odd place or has an odd name keeps its own findings.
        let stands_for = own.filter(|driver| !is_real(driver, mark));
        let harm = if entry.is_fatal() {
            Some("it stops every OpenCL program".into())
        } else {
            loaded.and(stands_for).and_then(|driver| harm(case, driver))
        };

        let impact = if harm.is_some() { Impact::Breaks } else { Impact::Hazard };
        let message = format!("looks left over from a test: {mark}");
        let mut candidate = Candidate::new(Stage::Leftover, impact, &entry.source, message)
            .evidence(driver.map(|driver| format!("it names {}", driver.label())))
            .evidence(&harm)
            .explains([Symptom::Entry(index)])
            .explains(stands_for.map(|driver| Symptom::Driver(driver.index)));
        if harm.is_some() {
            candidate = candidate.explains([Symptom::LoaderBreakdown, Symptom::NoDevice]);
        }
        if !matches!(mark, Mark::TestDriver(_)) {
            candidate = candidate.certainty(Certainty::Suspected);
        }
        let source = entry.source.clone();
        candidates.push(match loaded.filter(|driver| is_only_source(case, driver, &is_proper)) {
            None => candidate.repair("Delete it.", [Action::Delete(source)]),
            Some(_) if harm.is_some() => candidate.fix("Switch it off.", [Action::Disable(source)]),
            Some(driver) => keep(case, entry, driver, mark, candidate),
        });
    }
    candidates
}

/// Whether a driver that looks left over may be one that someone relies on.
fn is_real(driver: &Driver, mark: Mark) -> bool {
    match mark {
        Mark::TestDriver(_) => false,
        Mark::BuildDirectory | Mark::TemporaryDirectory => driver.library.path.is_some(),
        Mark::Name(_) => driver.run.as_ref().is_some_and(Run::has_devices),
    }
}

fn is_for_this_rule(entry: &Entry) -> bool {
    // A registry value that hides later ones is a greater fault than its being left over.
    let ends_scan =
        matches!(entry.flaw, Some(Flaw { kind: FlawKind::WrongType { ends_scan: true, .. }, .. }));
    match entry.standing {
        Standing::Read => !ends_scan,
        Standing::Blocked | Standing::Disabled | Standing::OtherView => true,
        Standing::Misnamed | Standing::Hidden | Standing::Ignored(_) => false,
    }
}

/// Whether the driver has working devices that no properly registered driver has too.
fn is_only_source(case: &Case<'_>, driver: &Driver, is_proper: &[bool]) -> bool {
    let offered = offer(driver);
    !offered.is_empty()
        && !case.in_use().any(|other| is_proper[other.index] && offer(other) == offered)
}

/// The fix for an entry whose devices work: it stays, under a better name if that is all it lacks.
fn keep<'c>(
    case: &Case<'_>,
    entry: &Entry,
    driver: &Driver,
    mark: Mark,
    mut candidate: Candidate<'c>,
) -> Candidate<'c> {
    let devices = working_devices(driver).unwrap_or_default();
    candidate.finding.repair =
        Repair::Withheld(format!("it works, and no other entry gives {devices}"));
    let (Some(file), Mark::Name(_)) = (entry.source.file(), mark) else {
        let advice = format!(
            "It is all that gives {devices}. Install the driver for good and register that copy, \
             or delete the entry if you do not need it."
        );
        return candidate.fix(advice, []);
    };
    let name = file.file_name().trim_end_matches(".icd").to_lowercase();
    let mut words: Vec<_> = name.split(|character: char| !character.is_alphabetic()).collect();
    words.retain(|word| !word.is_empty() && !TEST_WORDS.contains(word));
    let stem = if words.is_empty() { "vendor".into() } else { words.join("-") };
    let rename = Action::Rename { from: file.clone(), to: free_name(case, &file.parent(), &stem) };
    candidate
        .fix(format!("It is all that gives {devices}, so keep it under a lasting name."), [rename])
}

/// How the driver breaks programs, if it does.
fn harm(case: &Case<'_>, driver: &Driver) -> Option<String> {
    let is_listed = driver.platforms().any(|platform| case.as_listed(platform).is_some());
    if case.complete_view().is_some() && !is_listed {
        return None;
    }
    if let Some(Defect::Damaged(reason)) = &driver.library.defect {
        return Some(format!("its library is damaged, which can crash every program: {reason}"));
    }
    let run = driver.run.as_ref()?;
    if let Some(breakdown) = &run.breakdown {
        return Some(format!("the driver {breakdown}"));
    }
    if let Some(fault) = run.listing_fault() {
        return Some(format!("the driver cannot list its devices: {}", fault.message));
    }
    if let Some(device) = run.devices().find(|device| device.failed()) {
        return Some(format!("its device {} fails the reference check", device.name));
    }
    let view = case.view()?;
    let breakdown = view.breakdown.as_ref()?;
    let was_inside =
        view.platforms.last().is_some_and(|last| driver.platforms().any(|own| own.is_like(last)));
    let is_only_suspect =
        leftovers::test_driver(driver).is_some() && !case.in_use().any(Driver::broke_down);
    (was_inside || is_only_suspect).then(|| format!("a program that uses the loader {breakdown}"))
}
