//! A device that another process has to itself.

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    code: "device-busy",
    explanation: "\
The driver lists the device and refuses a context as unavailable, while another process has the \
device open. That is how a GPU in exclusive mode behaves under its application, so it is no fault, \
and the device meets `--require`. No kernel was run on it.

To check the device itself, run `diag` while that process is stopped.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for (driver, run) in case.runs() {
        for (number, device) in run.devices().enumerate().filter(|(_, device)| device.is_busy()) {
            let holders: Vec<_> = device.holders.iter().map(u32::to_string).collect();
            let message =
                format!("it was not checked, because process {} holds it", holders.join(" or "));
            let mut candidate =
                Candidate::new(Stage::Check, Impact::Harmless, &device.name, message)
                    .evidence(run.complaints())
                    .explains([Symptom::Device(driver.index, number)]);
            if driver.is_only_busy() && !case.is_lost(driver) {
                candidate = candidate.excuses([driver]).explains([Symptom::NothingOffered]);
            }
            candidates.push(candidate);
        }
    }
    candidates
}
