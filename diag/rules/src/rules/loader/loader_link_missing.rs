//! A loader that has only its versioned name.

use crate::knowledge::packages;
use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    code: "loader-link-missing",
    explanation: "\
`libOpenCL.so.1` exists and `libOpenCL.so` does not. That is normal, but a few programs open only \
the second name, and report that there is no OpenCL.

If one program fails while others work, install the loader's development package.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    if !case.facts.lacks_unversioned_loader {
        return Vec::new();
    }
    let message = "only libOpenCL.so.1 exists, which a few programs do not try";
    vec![Candidate::new(Stage::Remark, Impact::Harmless, "libOpenCL.so", message).fix(
        "If one program finds no OpenCL, install the loader's development package.",
        packages::install(packages::LOADER_LINK, &case.facts.host),
    )]
}
