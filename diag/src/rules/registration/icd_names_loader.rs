use crate::action::Action;
use crate::evidence::Evidence;
use crate::facts::FlawKind;
use crate::finding::Finding;
use crate::rules::{Findings, Rule};

pub const RULE: Rule = Rule {
    code: "icd-names-loader",
    explanation: "\
An entry names `libOpenCL` itself instead of a driver. If that is a Khronos or CUDA loader, every \
OpenCL program deadlocks; ocl-icd is skipped.

Delete the entry, and register the vendor's driver library instead.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    for (index, entry, flaw) in super::flawed(evidence, findings) {
        if matches!(flaw.kind, FlawKind::NamesLoader) {
            let finding = Finding::error(&entry.source, "it names an ICD loader, not a driver")
                .evidence(
                    entry
                        .driver
                        .map(|driver| format!("it names {}", evidence.drivers[driver].label())),
                )
                .repair(
                    "Delete it, and register the vendor's driver library instead.",
                    [Action::Delete(entry.source.clone())],
                );
            super::report_flaw(evidence, findings, index, flaw.effect, finding);
        }
    }
}
