//! What `build-failed` and `wrong-result` say about built-in functions.

use super::device_fails;
use crate::knowledge::packages;
use crate::rules::prelude::*;
use picocl_diag_model::run::{BuiltInFault, BuiltInStage, Device, TestState};

/// The candidate for a device's built-in functions that fail at one of these stages. The rest of
/// the driver works, so the fix never switches it off.
pub fn candidate<'c>(
    case: &Case<'_>,
    driver: &Driver,
    device: &Device,
    stages: &[BuiltInStage],
) -> Option<Candidate<'c>> {
    let mut faults = Vec::new();
    for test in &device.tests {
        if let TestState::BuiltIns(all) = &test.state {
            faults.extend(all.iter().filter(|fault| stages.contains(&fault.stage)).cloned());
        }
    }
    if faults.is_empty() {
        return None;
    }
    let library = vendor_of(driver).and_then(|vendor| vendor.runtime.built_ins);
    let advice = match library {
        Some((name, _)) => format!(
            "The driver takes its built-in functions from {name}. Reinstall that, in the version that the driver was built for; then update both."
        ),
        None => {
            "Reinstall the driver together with its library of built-in functions, or update it."
                .into()
        }
    };
    let reinstall =
        library.and_then(|(_, package)| packages::reinstall_named(package, &case.facts.host));
    let details = faults.iter().map(|fault| format!("{}: {}", fault.name, fault.detail));
    Some(
        device_fails(driver, BuiltInFault::summary(&faults))
            .evidence(details)
            .fix(format!("{advice} Kernels that call none of these still work."), reinstall),
    )
}
