//! A device that refuses a context or a queue.

use super::{device_fails, for_devices};
use crate::rules::prelude::*;
use picocl_diag_model::run::{Outcome, Phase};

pub const RULE: Rule = Rule {
    code: "context-failed",
    explanation: "\
The device is listed but refuses a context or a command queue. Usual causes: another process \
holds a GPU in exclusive mode or has filled its memory, the GPU is stuck after a suspend, or a \
service's sandbox (`ProtectSystem`, SELinux) blocks the driver.

Stop the device's other users and try again. On NVIDIA, `nvidia-smi -q -d COMPUTE` shows the \
compute mode. If only a service fails, relax its sandbox.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let advice = "Stop other users of the device, which may hold it exclusively. If that does not help, reload its kernel driver or reboot.";
    for_devices(case, |driver, device| match &device.outcome {
        Outcome::Failed { error, .. } if error.phase() == Phase::Context => {
            Some(device_fails(driver, &error.message).fix(advice, []))
        }
        _ => None,
    })
}
