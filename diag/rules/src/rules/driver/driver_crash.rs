//! A driver that ends the process.

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    code: "driver-crash",
    explanation: "\
The driver ended the process, by a signal or by calling `exit`, in the call that the finding \
names. A driver that crashes while it loads or lists its devices takes every OpenCL program with \
it, even those that want another vendor's device.

Switch the entry off, then update the driver, or reinstall all its parts from one source.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let advice =
        "Update the driver, or reinstall all its parts from one source. Until then, switch it off.";
    let mut candidates = Vec::new();
    for (driver, run) in case.runs() {
        if let Some(breakdown) = run.breakdown.as_ref().filter(|breakdown| !breakdown.is_hang()) {
            candidates.push(super::broke_down(case, driver, run, breakdown, advice));
        }
    }
    candidates.extend(crate::rules::program::in_driver::crash(case));
    candidates
}
