//! A driver that does not answer in time.

use crate::rules::prelude::*;
use picocl_diag_model::run::Ending;

pub const RULE: Rule = Rule {
    code: "driver-hang",
    explanation: "\
One call into the driver outlasted `--timeout`. A hang while loading or listing freezes every \
OpenCL program. A hang while waiting for the kernel often means a stuck GPU. A driver whose \
calls all return, but so slowly that its check takes many times `--timeout`, is reported too.

On a very slow machine, raise `--timeout`. Otherwise reboot, then update or switch off the driver.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for (driver, run) in case.runs() {
        let Some(breakdown) = &run.breakdown else { continue };
        match breakdown.ending {
            Ending::TimedOut(_) => {
                let advice = "If this machine is very slow, raise --timeout. Otherwise reboot, then update the driver or switch it off.";
                candidates.push(super::broke_down(case, driver, run, breakdown, advice));
            }
            // Its devices may well work, so there is no command to switch it off.
            Ending::TooSlow(_) => candidates.push(
                Candidate::new(Stage::Driver, Impact::Breaks, driver.label(), format!("the driver {breakdown}"))
                    .blames(driver)
                    .evidence(["no single call outlasted --timeout"])
                    .evidence(run.printed())
                    .fix("If this machine is very slow, raise --timeout. Otherwise look for errors in the kernel's log, and reboot.", []),
            ),
            Ending::Exited(_) | Ending::Killed(_) | Ending::OutOfTime(_) => {}
        }
    }
    candidates.extend(crate::rules::program::in_driver::hang(case));
    candidates
}
