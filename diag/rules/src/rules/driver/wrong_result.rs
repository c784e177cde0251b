//! A device whose output is wrong.

use super::{built_ins, device_fails, for_devices};
use crate::fixes::disable;
use crate::rules::prelude::*;
use picocl_diag_model::run::{BuiltInStage, Outcome, Test, TestState};

pub const RULE: Rule = Rule {
    code: "wrong-result",
    explanation: "\
Every call succeeded and the device's output is wrong. Elements that were never written mean that \
the kernel did not run, or ran only in part. Wrong values mean a faulty compiler or faulty hardware. \
The kernel is launched 32 times, and the finding says how many went wrong. With `--thorough`, it \
names the test and its first wrong element, or the built-in functions.

Do not trust this device. Try another version of the driver and of the kernel; undo any \
overclocking.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let advice =
        "Do not use this device. Try another driver version, and until then switch the driver off.";
    for_devices(case, |driver, device| {
        let candidate = if let Outcome::Wrong {
            total,
            miscomputed,
            unwritten,
            launches,
            wrong_launches,
            first,
        } = &device.outcome
        {
            let mut message = match (miscomputed, unwritten) {
                (0, _) => format!("{unwritten} of {total} results were never written"),
                (_, 0) => format!("{miscomputed} of {total} results were miscomputed"),
                _ => format!(
                    "of {total} results, {miscomputed} were miscomputed and {unwritten} never written"
                ),
            };
            if *launches > 0 {
                message = format!(
                    "{wrong_launches} of {launches} launches went wrong: in the first, {message}"
                );
            }
            device_fails(driver, message).evidence([first])
        } else {
            let wrong =
                device.tests.iter().filter(|test| matches!(test.state, TestState::Wrong(_)));
            let mut faults = wrong.filter_map(Test::fault);
            let built_ins = built_ins::candidate(case, driver, device, &[BuiltInStage::Value]);
            let Some(first) = faults.next() else { return built_ins };
            device_fails(driver, first)
                .evidence(faults)
                .evidence(built_ins.map(|it| it.finding.message))
        };
        Some(candidate.fix(advice, disable(case, driver)))
    })
}
