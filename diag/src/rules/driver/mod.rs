//! Rules about how a driver behaves once it is loaded.

pub mod build_failed;
pub mod cache_unusable;
pub mod check_incomplete;
pub mod companion_missing;
pub mod context_failed;
pub mod devices_disabled;
pub mod driver_crash;
pub mod driver_hang;
pub mod linker_missing;
pub mod no_devices;
pub mod profiling_unreliable;
pub mod query_invalid;
pub mod run_failed;
pub mod wrong_result;

use super::{Findings, Symptom, disable, registered_in};
use crate::evidence::{Driver, Evidence};
use crate::finding::{Finding, Severity};
use crate::probe::record::{Breakdown, Device, Outcome, Run, Test, TestState};

/// Reports each open driver whose breakdown `is_meant`.
fn report_breakdowns(
    evidence: &Evidence,
    findings: &mut Findings,
    is_meant: fn(&Breakdown) -> bool,
    advice: &str,
) {
    for driver in findings.open(evidence) {
        let Some(run) = &driver.run else { continue };
        let Some(breakdown) = run.breakdown.as_ref().filter(|breakdown| is_meant(breakdown)) else {
            continue;
        };
        let interrupted =
            run.devices().filter(|device| matches!(device.outcome, Outcome::Interrupted));
        let finding = Finding::error(driver.label(), format!("the driver {breakdown}"))
            .evidence(registered_in(evidence, driver))
            .evidence(interrupted.map(|device| format!("while checking {}", device.name)))
            .evidence(
                run.devices()
                    .flat_map(|device| &device.tests)
                    .filter(|test| matches!(test.state, TestState::Running))
                    .filter_map(Test::fault),
            )
            .evidence(run.printed())
            .fix(advice, disable(evidence, driver));
        // Its other devices may have faults of their own, so the driver stays open.
        findings.add(
            finding,
            [Symptom::Unlisted(driver.index), Symptom::Application, Symptom::NothingWorks],
        );
    }
}

/// Reports, once for each open driver, the devices in which `judge` finds a fault. The finding is
/// that of the first such device.
fn report_devices(
    evidence: &Evidence,
    findings: &mut Findings,
    judge: impl Fn(&Driver, &Run, &Device) -> Option<Finding>,
) {
    for driver in findings.open(evidence) {
        let Some(run) = &driver.run else { continue };
        let mut faults =
            run.devices().filter_map(|device| Some((device, judge(driver, run, device)?)));
        let Some((device, first)) = faults.next() else { continue };
        let is_error = first.severity == Severity::Error;
        let finding = first
            .evidence([format!("device: {}", device.name)])
            .evidence(
                faults.map(|(device, fault)| format!("also on {}: {}", device.name, fault.message)),
            )
            .evidence(run.printed().filter(|_| is_error));
        findings.add(finding, is_error.then_some(Symptom::NothingWorks));
    }
}
