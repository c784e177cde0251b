//! Any other call that fails on a device.

use super::{device_fails, for_devices};
use crate::rules::prelude::*;
use picocl_diag_model::run::{Outcome, Phase, Test, TestState};

pub const RULE: Rule = Rule {
    code: "run-failed",
    explanation: "\
A call failed while the reference check queried the device, moved its data, ran the kernel or \
released its objects, or in one of the `--thorough` tests. \
The check needs about 50 KB, so running out of memory means that the device \
is full or stuck.

Stop the device's other users and try again; then reboot, and update the driver.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let advice =
        "Stop other users of the device. If that does not help, reboot and update the driver.";
    for_devices(case, |driver, device| {
        let failed = device.tests.iter().filter(|test| matches!(test.state, TestState::Failed(_)));
        let mut faults = failed.filter_map(Test::fault);
        let message = match &device.outcome {
            Outcome::Failed { error, .. }
                if !matches!(error.phase(), Phase::Context | Phase::Building) =>
            {
                error.message.clone()
            }
            _ => faults.next()?,
        };
        Some(device_fails(driver, message).evidence(faults).fix(advice, []))
    })
}
