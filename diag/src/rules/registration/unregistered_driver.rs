use crate::evidence::{Evidence, Role};
use crate::finding::Finding;
use crate::rules::{Findings, Rule, Symptom, is_needed, proof, register};

pub const RULE: Rule = Rule {
    code: "unregistered-driver",
    explanation: "\
A vendor's driver is installed but nothing registers it. That is common in containers, hosted \
notebooks and board images: CUDA works and OpenCL does not. `diag` looks for such drivers when no \
device passes or a GPU has no driver, and loads them directly to prove the fix.

Create the one-line `.icd` file that the finding prints.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    let unnamed = evidence
        .drivers
        .iter()
        .filter(|driver| driver.role == Role::Spare && driver.entries.is_empty());
    for driver in unnamed.filter(|driver| is_needed(evidence, driver)) {
        let has_idle_gpu = evidence
            .unserved()
            .any(|gpu| !findings.explain(Symptom::Gpu(gpu.vendor.name)) && driver.could_serve(gpu));
        if findings.explain(Symptom::NothingWorks) && !has_idle_gpu {
            continue;
        }
        let finding =
            Finding::error(driver.label(), "this driver is installed, but nothing registers it")
                .evidence(proof(driver))
                .evidence((!evidence.is_live()).then_some("its files are sound; it was not run"))
                .repair(
                    "Register it.",
                    register(evidence, driver, evidence.facts.search.directory.as_deref()),
                );
        findings.blame(driver, finding);
    }
}
