//! A device whose event times are nonsense.

use crate::rules::prelude::*;
use picocl_diag_model::run::Outcome;

pub const RULE: Rule = Rule {
    code: "profiling-unreliable",
    explanation: "\
The device computes correctly, but its event time stamps are missing, out of order, constant or \
longer than the host waited. Programs that time kernels or tune work-group sizes with events get \
nonsense. Older Rusticl releases always report 0, 1, 2 and 3.

Time kernels with the host's clock, or update the driver.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    super::for_devices(case, |driver, device| {
        let Outcome::Passed(timing) = &device.outcome else { return None };
        let doubt = timing.kernel_nanos().err()?;
        let message = "the device's event times cannot be trusted";
        Some(
            Candidate::new(Stage::Driver, Impact::Hazard, driver.label(), message)
                .evidence([doubt])
                .fix("Time kernels with the host's clock, or update the driver.", []),
        )
    })
}
