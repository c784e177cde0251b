use crate::action::{Action, DISABLED};
use crate::evidence::{Evidence, Role};
use crate::facts::{Source, Standing};
use crate::finding::{Finding, Severity};
use crate::rules::{Findings, Rule, Symptom, is_needed, proof};
use crate::text::shown;

pub const RULE: Rule = Rule {
    code: "icd-ignored",
    explanation: "\
A file in the vendors directory names a driver that is otherwise unregistered, but no loader \
reads it: its name does not end in exactly `.icd`, or it is in a subdirectory. On Windows, its \
registry value is not 0.

It is an error if that driver works and is needed, and a note if the name shows that it was \
switched off on purpose, as `.disabled` or `.bak` do. To use the driver, rename the file.",
    check,
};

const ON_PURPOSE: [&str; 9] =
    [DISABLED, ".off", ".bak", ".old", ".orig", ".save", ".dpkg-", ".rpm", "~"];

fn disabled_values(evidence: &Evidence, findings: &mut Findings) {
    for driver in evidence.drivers.iter().filter(|driver| driver.role == Role::Spare) {
        let mut entries = driver
            .entries
            .iter()
            .filter(|&&index| !findings.explain(Symptom::Entry(index)))
            .map(|&index| &evidence.facts.entries[index]);
        let Some(source @ Source::Registry(value)) =
            entries.find(|entry| entry.standing == Standing::Disabled).map(|entry| &entry.source)
        else {
            continue;
        };
        let finding = Finding::new(
            Severity::Note.unless(is_needed(evidence, driver) && !evidence.any_gpu_passed()),
            source,
            "the value is not 0, which switches the driver off",
        );
        findings.blame(
            driver,
            finding
                .evidence(proof(driver))
                .fix("To use the driver, set it to 0.", [Action::Enable(value.clone())]),
        );
    }
}

fn check(evidence: &Evidence, findings: &mut Findings) {
    disabled_values(evidence, findings);
    for driver in evidence.drivers.iter().filter(|driver| driver.role == Role::Spare) {
        let mut misnamed =
            evidence.entries(driver).filter(|entry| entry.standing == Standing::Misnamed);
        let Some((file, directory)) = misnamed
            .next()
            .and_then(|entry| entry.source.file())
            .zip(evidence.facts.search.directory.as_ref())
        else {
            continue;
        };
        let name = shown(file.file_name().unwrap_or_default());
        let on_purpose = ON_PURPOSE.iter().any(|mark| name.contains(mark));
        let is_chosen = on_purpose && evidence.any_gpu_passed();
        let severity = if on_purpose { Severity::Note } else { Severity::Warning }
            .unless(is_needed(evidence, driver) && !is_chosen);
        let stem = name.split('.').find(|part| !part.is_empty()).unwrap_or("vendor");
        let finding = Finding::new(
            severity,
            shown(file),
            "no loader reads a file of this name or in this place",
        )
        .evidence([format!("it names {}, which nothing else registers", driver.label())])
        .evidence(proof(driver))
        .fix(
            "To use the driver, rename the file.",
            [Action::Rename {
                from: file.into(),
                to: crate::rules::free_name(evidence, directory, stem),
            }],
        );
        findings.blame(driver, finding);
    }
}
