//! A library that is built for another target.

use super::{cannot_start, defective};
use crate::fixes::{disable, registered_in};
use crate::rules::prelude::*;
use picocl_diag_model::facts::Defect;

pub const RULE: Rule = Rule {
    code: "library-wrong-arch",
    explanation: "\
The registered library is built for another processor, word size or C library. The dynamic linker \
reports another processor's file as not existing, so `diag` reads the file's header instead. An \
entry for this machine's other word size is only a note: it is there for those programs.

Install the build that matches this system. A glibc driver needs a glibc system.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for (driver, defect) in defective(case) {
        let Defect::Foreign { built_for, other_word_size } = defect else { continue };
        let architecture = &case.facts.host.architecture;
        let message = format!(
            "the library is built for {built_for}, which programs of this {architecture} system cannot load"
        );
        let advice = "Install the driver's build for this system. Unless other programs need this one, switch it off.";
        let mut candidate = cannot_start(driver, message)
            .evidence(registered_in(case, driver))
            .fix(advice, disable(case, driver));
        if *other_word_size {
            candidate.impact = Impact::Harmless;
        }
        candidates.push(candidate);
    }
    candidates
}
