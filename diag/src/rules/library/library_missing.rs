use crate::action::Action;
use crate::evidence::Evidence;
use crate::facts::{Defect, Standing};
use crate::finding::{Finding, Severity};
use crate::rules::host::soften;
use crate::rules::{Findings, Rule, Symptom, registered_in};
use crate::text::shown;

pub const RULE: Rule = Rule {
    code: "library-missing",
    explanation: "\
A registration names a library that does not exist, so its devices never appear. Usually the \
driver was removed or upgraded and its `.icd` file stayed, or a bare name is not on the dynamic \
linker's search path. `diag` looks for the file in the vendors' usual directories.

Name the file by its full path, run `ldconfig`, or reinstall the driver. If it was removed on \
purpose, delete the entry.",
    check,
};

/// Those are for programs of the other word size, which this `diag` cannot stand in for.
fn other_view(evidence: &Evidence, findings: &mut Findings) {
    for (index, entry) in evidence
        .facts
        .entries
        .iter()
        .enumerate()
        .filter(|(_, entry)| entry.standing == Standing::OtherView)
    {
        if !findings.explain(Symptom::Entry(index))
            && entry.driver.is_some_and(|driver| evidence.drivers[driver].library.path.is_none())
        {
            let finding = Finding::new(
                Severity::Note,
                &entry.source,
                "the DLL for programs of the other word size cannot be found",
            );
            findings.add(
                finding.fix(
                    "Reinstall the driver, or delete the value.",
                    [Action::Delete(entry.source.clone())],
                ),
                [],
            );
        }
    }
}

fn check(evidence: &Evidence, findings: &mut Findings) {
    other_view(evidence, findings);
    for (driver, defect) in super::defective(evidence, findings) {
        let Defect::Missing(absence) = defect else { continue };
        let delete = evidence.effective(driver).map(|entry| Action::Delete(entry.source.clone()));
        let finding = Finding::error(driver.label(), "the registered library cannot be found")
            .evidence(registered_in(evidence, driver))
            .evidence(
                absence
                    .dangling
                    .iter()
                    .map(|target| format!("it is a dangling link to {}", shown(target))),
            );
        let files = evidence.effective(driver).filter_map(|entry| entry.source.file());
        let twin = evidence.in_use().find(|other| {
            other.library.real.is_some()
                && other.library.real == absence.elsewhere_real
                && evidence.effective(other).next().is_some()
        });
        let finding = match &absence.elsewhere {
            Some(found) if twin.is_some() => finding
                .evidence([format!(
                    "{} has the same name, and is registered already",
                    shown(found)
                )])
                .evidence(twin.into_iter().flat_map(|twin| registered_in(evidence, twin)))
                .repair("Delete the stale entry.", delete),
            Some(found) if absence.stale_cache => finding
                .evidence([format!(
                    "{} exists, but the linker's cache does not list it",
                    shown(found)
                )])
                .fix("Refresh the cache.", [Action::AsRoot("ldconfig".into())]),
            Some(found) => finding.evidence([format!("{} has the same name", shown(found))]).fix(
                "If that is the driver, name it by its full path.",
                files.map(|file| Action::Write { file: file.into(), library: found.clone() }),
            ),
            None => finding.repair(
                "Reinstall the driver. If it was removed on purpose, delete the entry.",
                delete,
            ),
        };
        findings.blame(driver, soften(evidence, driver, finding));
    }
}
