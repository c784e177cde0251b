use crate::action::Action;
use crate::evidence::Evidence;
use crate::facts::{
    Defect, Effect, Entry, FlawKind, RELATIVE_PATH, RegistryValue, Source, Standing,
};
use crate::finding::{Finding, Severity};
use crate::rules::{Findings, Rule, Symptom, proof};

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
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    for (index, entry, flaw) in super::flawed(evidence, findings) {
        if let (FlawKind::WrongType { found, ends_scan }, Source::Registry(value)) =
            (&flaw.kind, &entry.source)
        {
            let finding = wrong_type(evidence, findings, entry, value, *ends_scan, found);
            super::report_flaw(evidence, findings, index, flaw.effect, finding);
        }
        let FlawKind::Malformed { faults, content } = &flaw.kind else { continue };
        // The driver that only this entry would bring in.
        let driver = entry.driver.map(|driver| &evidence.drivers[driver]);
        let driver = driver
            .filter(|driver| evidence.effective(driver).all(|other| std::ptr::eq(other, entry)));
        let existing =
            driver.filter(|driver| !matches!(driver.library.defect, Some(Defect::Missing(_))));

        let loses_something = flaw.effect == Effect::Skips && driver.is_some();
        let is_relative = faults.contains(&RELATIVE_PATH);
        let severity = Severity::Warning.unless(entry.is_fatal() || loses_something || is_relative);
        let finding = Finding::new(severity, &entry.source, format!("it {}", faults.join(" and ")))
            .evidence((!content.is_empty()).then(|| format!("it holds `{content}`")))
            .evidence(existing.and_then(proof));
        let finding = match (&entry.source, existing) {
            (Source::File(file), Some(driver)) => finding.repair(
                "Rewrite it as one clean line.",
                [Action::Write {
                    file: file.clone(),
                    library: driver.library.lasting_name().into(),
                }],
            ),
            _ => finding.repair(
                "It adds no driver that exists. Remove it.",
                [Action::Delete(entry.source.clone())],
            ),
        };
        super::report_flaw(evidence, findings, index, flaw.effect, finding);
        if flaw.effect == Effect::Skips {
            findings.suspect_last();
        }
        if let Some(driver) = driver.filter(|_| flaw.effect != Effect::Loads || is_relative) {
            findings.cover([Symptom::Unlisted(driver.index)]);
            findings.cover(existing.is_none().then_some(Symptom::Driver(driver.index)));
        }
    }
}

fn wrong_type(
    evidence: &Evidence,
    findings: &mut Findings,
    entry: &Entry,
    value: &RegistryValue,
    ends_scan: bool,
    found: &str,
) -> Finding {
    let blocked: Vec<_> = evidence
        .facts
        .entries
        .iter()
        .filter(|other| ends_scan && other.standing == Standing::Blocked)
        .collect();
    findings.cover(
        blocked.iter().chain([&entry]).filter_map(|entry| entry.driver).map(Symptom::Unlisted),
    );
    let gone = entry.driver.filter(|&driver| evidence.drivers[driver].library.path.is_none());
    findings.cover(gone.map(Symptom::Driver));
    let finding = Finding::error(
        &entry.source,
        format!("the value is {found}, and the loader needs REG_DWORD"),
    )
    .evidence(blocked.iter().map(|other| format!("it also hides {}", other.source)));
    match gone {
        Some(_) => finding.repair(
            "It names no DLL that exists. Delete it.",
            [Action::Delete(entry.source.clone())],
        ),
        None => {
            finding.repair("Write it again as a REG_DWORD of 0.", [Action::Enable(value.clone())])
        }
    }
}
