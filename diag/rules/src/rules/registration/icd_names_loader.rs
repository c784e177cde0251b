//! An entry that names the loader.

use super::flawed_entries;
use crate::rules::prelude::*;
use picocl_diag_model::facts::FlawKind;

pub const RULE: Rule = Rule {
    code: "icd-names-loader",
    explanation: "\
An entry names `libOpenCL` itself instead of a driver. If that is a Khronos or CUDA loader, every \
OpenCL program deadlocks; ocl-icd is skipped.

Delete the entry, and register the vendor's driver library instead.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for flawed in flawed_entries(case) {
        let FlawKind::NamesLoader = flawed.flaw.kind else { continue };
        let named = case.driver_of(flawed.entry).map(|it| format!("it names {}", it.label()));
        candidates.push(
            flawed
                .candidate(case, Impact::Breaks, "it names an ICD loader, not a driver", named)
                .repair(
                    "Delete it, and register the vendor's driver library instead.",
                    [Action::Delete(flawed.entry.source.clone())],
                ),
        );
    }
    candidates
}
