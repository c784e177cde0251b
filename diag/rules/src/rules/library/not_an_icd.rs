//! A library that loads and is no driver.

use crate::fixes::{disable, registered_in};
use crate::rules::prelude::*;
use picocl_diag_model::run::Refusal;

pub const RULE: Rule = Rule {
    code: "not-an-icd",
    explanation: "\
The registered library loads but lacks the entry points of `cl_khr_icd`, so loaders skip it. \
Either the entry names the wrong file, or the library is a whole OpenCL implementation, as on \
Adreno and some Mali builds, that programs must link to directly.

Register the vendor's ICD library instead, or use this one as `libOpenCL.so.1`.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for (driver, run) in case.runs() {
        let Some(Refusal::NotIcd { reason, standalone }) = &run.refusal else { continue };
        let advice = if *standalone {
            "It is a whole OpenCL library: use it as libOpenCL, or install its ICD variant. Switch this entry off."
        } else {
            "Register the driver's ICD library instead, and switch this entry off."
        };
        let message = format!("the library is not an installable client driver: {reason}");
        candidates.push(
            Candidate::new(Stage::Loading, Impact::Breaks, driver.label(), message)
                .blames(driver)
                .evidence(registered_in(case, driver))
                .fix(advice, disable(case, driver)),
        );
    }
    candidates
}
