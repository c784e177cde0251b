//! A driver whose answers go against the specification.

use crate::rules::prelude::*;

pub const RULE: Rule = Rule {
    code: "query-invalid",
    explanation: "\
The driver answers a required query against the specification: it fails, claims an absurd size or \
value, or gives text with control characters or invalid UTF-8. Programs that trust such answers \
can crash or pick the wrong device.

Update the driver, and report the answer to its vendor.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for driver in case.in_use() {
        let mut oddities = Vec::new();
        for platform in driver.platforms() {
            oddities.extend(platform.oddities.iter().cloned());
            for (index, device) in platform.devices.iter().enumerate() {
                oddities.extend(device.oddities.iter().map(|it| format!("device {index}: {it}")));
            }
        }
        if !oddities.is_empty() {
            let message = "the driver answers queries against the specification";
            candidates.push(
                Candidate::new(Stage::Driver, Impact::Hazard, driver.label(), message)
                    .unless_explained(Symptom::Driver(driver.index))
                    .evidence(oddities)
                    .fix("Update the driver, and report this to its vendor.", []),
            );
        }
    }
    candidates
}
