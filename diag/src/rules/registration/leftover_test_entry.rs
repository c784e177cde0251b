use crate::action::Action;
use crate::evidence::{Driver, Evidence};
use crate::facts::{Defect, Entry, Flaw, FlawKind, Standing};
use crate::finding::{Finding, Repair, Severity};
use crate::known::test_drivers;
use crate::rules::harmless::{offer, working_devices};
use crate::rules::{Findings, Rule, Symptom, free_name};
use std::path::Path;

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
    check,
};

/// Words that mark a file name as a test's. `latest` is none of them.
const TEST_WORDS: [&str; 7] = ["test", "tests", "testing", "dummy", "dummycl", "stub", "tmp"];

fn check(evidence: &Evidence, findings: &mut Findings) {
    for (index, entry) in evidence.facts.entries.iter().enumerate().filter(|(_, entry)| {
        matches!(
            entry.standing,
            Standing::Read | Standing::Blocked | Standing::Disabled | Standing::OtherView
        )
    }) {
        let driver = entry.driver.map(|driver| &evidence.drivers[driver]);
        let Some(reason) = reason(evidence, entry, driver) else { continue };
        // A stray second entry says nothing about a driver that is properly registered too.
        let is_proper = |driver: &Driver| {
            evidence
                .effective(driver)
                .any(|other| self::reason(evidence, other, Some(driver)).is_none())
        };
        let own = driver.filter(|driver| !is_proper(driver));
        let harm = if entry.is_fatal() {
            Some("it stops every OpenCL program".into())
        } else if entry.standing == Standing::Read
            && matches!(
                entry.flaw,
                Some(Flaw { kind: FlawKind::WrongType { ends_scan: true, .. }, .. })
            )
        {
            // That is for the finding on its type to explain.
            continue;
        } else {
            own.filter(|_| entry.is_effective()).and_then(|driver| harm(evidence, driver))
        };

        let finding = Finding::new(
            Severity::Warning.unless(harm.is_some()),
            &entry.source,
            format!("looks left over from a test: {reason}"),
        )
        .evidence(driver.map(|driver| format!("it names {}", driver.label())))
        .evidence(&harm);
        let needed = own.filter(|driver| entry.is_effective() && is_only_source(evidence, driver));
        let finding = match needed {
            None => finding.repair("Delete it.", [Action::Delete(entry.source.clone())]),
            Some(_) if harm.is_some() => {
                finding.fix("Switch it off.", [Action::Disable(entry.source.clone())])
            }
            Some(driver) => keep(evidence, entry, driver, finding),
        };
        let symptoms = own
            .iter()
            .flat_map(|driver| [Symptom::Driver(driver.index), Symptom::Unlisted(driver.index)]);
        findings.add(finding, symptoms.chain([Symptom::Entry(index)]));
        if harm.is_some() {
            findings.cover([Symptom::Application, Symptom::NothingWorks]);
        }
    }
}

/// Whether the driver has working devices that no properly registered driver has too.
fn is_only_source(evidence: &Evidence, driver: &Driver) -> bool {
    let is_proper = |other: &Driver| {
        evidence.effective(other).any(|entry| reason(evidence, entry, Some(other)).is_none())
    };
    let has_twin = evidence.in_use().any(|other| offer(other) == offer(driver) && is_proper(other));
    working_devices(driver).is_some() && !has_twin
}

/// The fix for an entry whose devices work: it stays, under a better name if that is all it lacks.
fn keep(evidence: &Evidence, entry: &Entry, driver: &Driver, finding: Finding) -> Finding {
    let devices = working_devices(driver).unwrap_or_default();
    let withheld = Repair::Withheld(format!("it works, and no other entry gives {devices}"));
    let finding = Finding { repair: withheld, ..finding };
    let is_name_alone = driver_reason(evidence, entry, Some(driver)).is_none();
    let Some(file) = entry.source.file().filter(|_| is_name_alone) else {
        let advice = format!(
            "It is all that gives {devices}. Install the driver for good and register that copy, \
             or delete the entry if you do not need it."
        );
        return finding.fix(advice, []);
    };
    let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let words = stem.split(|c: char| !c.is_alphabetic());
    let words: Vec<_> =
        words.filter(|word| !word.is_empty() && !TEST_WORDS.contains(word)).collect();
    let stem = if words.is_empty() { "vendor".into() } else { words.join("-") };
    let to = free_name(evidence, &file.with_file_name(""), &stem);
    finding.fix(
        format!("It is all that gives {devices}, so keep it under a lasting name."),
        [Action::Rename { from: file.into(), to }],
    )
}

/// The driver for loaders' tests that this is, if it is one.
pub fn known_test_driver(driver: &Driver) -> Option<&'static test_drivers::TestDriver> {
    let by_platform =
        || driver.platforms().find_map(|platform| test_drivers::by_platform(&platform.name));
    driver.library.paths().find_map(test_drivers::by_file).or_else(by_platform)
}

fn reason(evidence: &Evidence, entry: &Entry, driver: Option<&Driver>) -> Option<String> {
    if let Some(reason) = driver_reason(evidence, entry, driver) {
        return Some(reason);
    }
    let word = test_word(entry, driver).filter(|_| entry.source.is_stored())?;
    Some(format!("its name says `{word}`"))
}

/// What the entry points at that marks it as a test's.
fn driver_reason(evidence: &Evidence, entry: &Entry, driver: Option<&Driver>) -> Option<String> {
    if let Some(known) = driver.and_then(known_test_driver) {
        return Some(format!("its driver is {}", known.name));
    }
    // A variable ends with its shell, so it is never left behind.
    entry.source.is_stored().then_some(())?;
    // A registry value is in no directory.
    let file = entry.source.file().unwrap_or(Path::new(""));
    let is_temporary = |path: &Path| {
        evidence.facts.host.temporary.iter().any(|directory| path.starts_with(directory))
    };
    let targets = || driver.iter().flat_map(|driver| driver.library.paths());

    if targets().any(|target| is_in_build_directory(target, file)) {
        Some("its driver is in a build directory".into())
    } else if targets().any(is_temporary) && !is_temporary(file) {
        Some("its driver is in a temporary directory".into())
    } else {
        None
    }
}

/// The word that marks an entry's name as a test's. A registry value is named after its DLL.
fn test_word(entry: &Entry, driver: Option<&Driver>) -> Option<String> {
    let named = entry.source.file().or(driver.map(|driver| driver.library.label()))?;
    let name = named.file_name()?.to_string_lossy().to_lowercase();
    let mut words = name.split(|c: char| !c.is_alphabetic());
    words.find(|word| TEST_WORDS.contains(word)).map(Into::into)
}

/// Looks only below what the library shares with its entry: a whole tree kept under `/build` is
/// not a leftover.
fn is_in_build_directory(library: &Path, entry: &Path) -> bool {
    let shared = library.iter().zip(entry).take_while(|(a, b)| a == b).count();
    let directories: Vec<_> = library
        .parent()
        .into_iter()
        .flatten()
        .skip(shared)
        .map(|name| name.to_string_lossy().to_lowercase())
        .collect();
    let is_build = |name: &String| {
        matches!(name.as_str(), "build" | "_build" | "builddir" | "cmakefiles" | ".libs")
            || ["build-", "build_", "cmake-build-"].iter().any(|start| name.starts_with(start))
    };
    let is_cargo =
        |pair: &[String]| pair[0] == "target" && matches!(pair[1].as_str(), "debug" | "release");
    directories.iter().any(is_build) || directories.windows(2).any(is_cargo)
}

/// How the driver breaks programs, if it does.
fn harm(evidence: &Evidence, driver: &Driver) -> Option<String> {
    let is_listed = driver.platforms().any(|platform| evidence.as_listed(platform).is_some());
    if evidence.complete_view().is_some() && !is_listed {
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
        return Some(format!("the driver cannot list its devices: {fault}"));
    }
    if let Some(device) = run.devices().find(|device| device.failed()) {
        return Some(format!("its device {} fails the reference check", device.name));
    }
    let view = evidence.application.as_ref()?;
    let was_inside =
        view.platforms.last().is_some_and(|last| driver.platforms().any(|own| own.is(last)));
    let only_suspect =
        known_test_driver(driver).is_some() && !evidence.in_use().any(Driver::broke_down);
    view.breakdown
        .as_ref()
        .filter(|_| was_inside || only_suspect)
        .map(|breakdown| format!("a program that uses the loader {breakdown}"))
}
