//! A system call that the subject may not make.

use crate::clues::{self, Kind};
use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    code: "sandbox-denied",
    explanation: "\
A seccomp filter or a security policy denies a system call that the driver needs. Old container \
runtimes deny `clone3`, so no thread starts. A service may have a `SystemCallFilter`, or \
`MemoryDenyWriteExecute`, under which no compiler can run what it compiled.

Allow the call that the finding names, in the container's profile or the service's unit.",
    experiments,
    candidates,
};

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    clues::experiments(case)
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = clues::candidates(case, Kind::Call);
    candidates.extend(super::hindered::by_filter(case));
    candidates
}
