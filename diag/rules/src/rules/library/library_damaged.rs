//! A file that the dynamic linker cannot load.

use crate::clues::{self, Kind};
use crate::fixes::{disable, registered_in};
use crate::rules::prelude::*;
use picocl_diag_model::facts::Defect;

pub const RULE: Rule = Rule {
    code: "library-damaged",
    explanation: "\
The registered file is empty, truncated or not a shared library, or the dynamic linker refuses it \
for a reason of its own, which the finding quotes. A truncated library can kill every OpenCL \
program with SIGBUS.

Reinstall the driver, and check that the disk was not full.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = clues::candidates(case, Kind::DamagedLibrary);
    for driver in case.in_use() {
        // The linker's message alone is the vaguest account of a library, so it yields to the others.
        let (stage, reason) =
            match (&driver.library.defect, driver.run.as_ref().and_then(Run::open_error)) {
                (Some(Defect::Damaged(reason)), _) => (Stage::Library, reason.as_str()),
                (_, Some(message)) => (Stage::Loading, message),
                _ => continue,
            };
        candidates.push(
            Candidate::new(
                stage,
                Impact::Breaks,
                driver.label(),
                format!("the library cannot be loaded: {reason}"),
            )
            .blames(driver)
            .evidence(registered_in(case, driver))
            .fix("Reinstall the driver. Until then, switch it off.", disable(case, driver)),
        );
    }
    candidates
}
