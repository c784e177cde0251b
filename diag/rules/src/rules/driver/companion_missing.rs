//! A driver that lacks a part that it opens later.

use crate::clues::{self, Kind};
use crate::knowledge::signatures;
use crate::resolver::severity;
use crate::rules::prelude::*;
use picocl_diag_model::finding::Severity;
use std::collections::BTreeSet;

pub const RULE: Rule = Rule {
    code: "companion-missing",
    explanation: "\
The driver loads, and then fails because a part that it opens later is missing: NVIDIA's PTX \
compiler or NVVM, AMD's comgr, Intel's graphics compiler or TBB, or Xilinx's `XILINX_XRT` \
setting. On NVIDIA the sign is a failed build with an empty log. Containers often mount only some \
parts.

Install or mount that part, at the driver's own version.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = clues::candidates(case, Kind::Companion);
    for (driver, run) in case.runs().filter(|(driver, _)| driver.loaded()) {
        if !(driver.is_broken() || (driver.is_idle() && should_have_devices(case, driver))) {
            continue;
        }
        let complaints = run.complaints();
        let mut missing: BTreeSet<_> =
            driver.library.missing_companions.iter().map(String::as_str).collect();
        // Drivers that say anything pass the dynamic linker's message on.
        missing.extend(complaints.iter().filter_map(|line| signatures::missing_library(line)));
        let needed = vendor_of(driver).and_then(|vendor| vendor.runtime.needs_variable);
        missing.extend(needed.filter(|name| !case.environment().has(name)));
        if missing.is_empty() {
            continue;
        }
        let names = Vec::from_iter(missing).join(" and ");
        let message = format!("the driver fails, probably because it cannot find {names}");
        candidates.push(
            Candidate::new(Stage::Companion, Impact::Breaks, driver.label(), message)
                .blames(driver)
                .certainty(Certainty::Suspected)
                .evidence(&complaints)
                .fix("Install, mount or set that part, from the same release as the driver.", []),
        );
    }
    candidates
}

/// Whether it would be an error for this driver to have no device.
fn should_have_devices(case: &Case<'_>, driver: &Driver) -> bool {
    let Some(vendor) = vendor_of(driver) else { return false };
    // Nobody installs a runtime that has to be set up by hand without having its hardware.
    vendor.runtime.needs_variable.is_some()
        || case.unserved().any(|gpu| {
            gpu.vendor == vendor && severity(case, Impact::LosesGpu(gpu)) == Severity::Error
        })
}
