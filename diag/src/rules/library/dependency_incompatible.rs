use crate::evidence::Evidence;
use crate::facts::Defect;
use crate::finding::Finding;
use crate::rules::host::soften;
use crate::rules::{Findings, Rule, cure};
use crate::text::shown;

pub const RULE: Rule = Rule {
    code: "dependency-incompatible",
    explanation: "\
A library that the driver needs resolves to a copy that will not do: it lacks a symbol or a \
symbol version, is damaged, or is from another release of the vendor's stack. Typically a conda \
environment or `LD_LIBRARY_PATH` puts an old `libstdc++` first. `diag` tries again without that \
directory to prove it.

Update or remove the shadowing copy, or install the driver inside that environment.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    for driver in findings.open(evidence).into_iter().filter(|driver| driver.is_broken()) {
        let cure = cure(evidence, driver, "LD_LIBRARY_PATH");
        let refusal = super::open_error(driver);
        let finding = match &driver.library.defect {
            Some(defect @ Defect::Incompatible(clash)) if !driver.loaded() => {
                Finding::error(driver.label(), format!("the driver cannot be loaded: {defect}"))
                    .evidence([format!("{} needs it", shown(&clash.needed_by))])
                    .evidence(
                        clash
                            .shadowed
                            .iter()
                            .map(|other| format!("it shadows {}, which would do", shown(other))),
                    )
            }
            _ if refusal.is_some_and(|message| {
                message.contains("undefined symbol") || message.contains("version `")
            }) =>
            {
                Finding::error(
                    driver.label(),
                    "the driver needs a symbol that none of its libraries has",
                )
            }
            _ if cure.is_some() => Finding::error(
                driver.label(),
                "the driver fails with a library from LD_LIBRARY_PATH",
            )
            .evidence(driver.run.iter().flat_map(|run| run.complaints())),
            _ => continue,
        };
        let finding = finding.evidence(refusal);
        let finding = if driver.broke_down() { finding } else { soften(evidence, driver, finding) };
        findings.blame(
            driver,
            match cure {
                Some((proof, action)) => finding
                    .evidence([proof])
                    .fix("Keep that copy off the driver's search path.", [action]),
                None => finding.fix(
                    "Update or remove that library, or install a driver built for this system.",
                    [],
                ),
            },
        );
    }
}
