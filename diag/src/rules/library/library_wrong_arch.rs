use crate::evidence::Evidence;
use crate::facts::Defect;
use crate::finding::{Finding, Severity};
use crate::rules::host::soften;
use crate::rules::{Findings, Rule, disable, registered_in};

pub const RULE: Rule = Rule {
    code: "library-wrong-arch",
    explanation: "\
The registered library is built for another processor, word size or C library. The dynamic linker \
reports another processor's file as not existing, so `diag` reads the file's header instead. An \
entry for this machine's other word size is only a note: it is there for those programs.

Install the build that matches this system. A glibc driver needs a glibc system.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    for (driver, defect) in super::defective(evidence, findings) {
        let Defect::Foreign { built_for, other_word_size } = defect else { continue };
        let severity = Severity::Note.unless(!other_word_size);
        let message = format!(
            "the library is built for {built_for}, which programs of this {} system cannot load",
            evidence.facts.host.architecture
        );
        let finding = Finding::new(severity, driver.label(), message)
            .evidence(registered_in(evidence, driver))
            .fix("Install the driver's build for this system. Unless other programs need this one, switch it off.", disable(evidence, driver));
        findings.blame(driver, soften(evidence, driver, finding));
        findings.suspect_last();
    }
}
