//! A file or program that a driver needs, and cannot use.

use crate::clues::{self, Kind};
use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    code: "file-unreachable",
    explanation: "\
The driver fails because a file, a directory or a program that it uses is missing, empty, damaged or \
closed to this account, or because a lock is taken or a service does not answer on its socket. `diag` runs the failing driver again while it watches the system calls, and \
discards the misses that healthy runs have too. The cause is observed if the driver complains of the \
file or a package should hold it, and suspected if the run only failed straight after it.

Reinstall the package that the finding names, open the file to the account, or mount it into the \
sandbox.",
    experiments,
    candidates,
};

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    clues::experiments(case)
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    clues::candidates(case, Kind::File)
}
