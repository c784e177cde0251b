//! The findings that belong beside the results of `info`, `build` and `bench`. Each of those makes a
//! *tour*: it does one task on the devices that programs see. Finding causes is for the check.

use crate::candidate::{Candidate, Impact, Stage};
use crate::case::Case;
use crate::resolver::resolve;
use crate::rules::{Rule, driver, loader, registration};
use picocl_diag_model::run::Phase;
use picocl_diag_model::{Evidence, Finding};

const SEE_CHECK: &str = "Run `diag check` to find the cause.";

/// How far a tour came.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// There was no platform.
    NoPlatform,
    /// There was no device.
    NoDevice,
    /// No device was among those that the user chose.
    NoChosenDevice,
    /// The task began on some device.
    Devices,
}

/// The findings for drivers that broke down, or for there being nothing to work on.
/// `is_users_program` says that the tour built a file of the user's.
pub fn judge_tour(evidence: &Evidence, reach: Reach, is_users_program: bool) -> Vec<Finding> {
    let case = Case::new(evidence);
    let rules =
        [driver::check_incomplete::RULE, driver::driver_crash::RULE, driver::driver_hang::RULE];
    let mut findings = resolve(&rules, &case).findings;
    if findings.is_empty() {
        findings.extend(breakdown_through_loader(&case).or_else(|| nothing_to_do(reach)));
    }
    let mut runs = evidence.runs().map(|(_, run)| run).chain(&evidence.view);
    let compiler_fell =
        runs.any(|run| run.breakdown.iter().any(|it| it.step.phase() == Phase::Building));
    if is_users_program && compiler_fell {
        // A compiler that stumbles over one file is no reason to switch its driver off.
        for finding in &mut findings {
            finding.advice = "If `diag check` passes, cut the file down to the part that triggers this, and report it to the vendor.".into();
            finding.actions.clear();
        }
    }
    findings
}

/// A crash or hang that no driver repeated alone. Programs meet it all the same.
fn breakdown_through_loader(case: &Case<'_>) -> Option<Finding> {
    let view = case.view.as_ref()?;
    let breakdown = view.breakdown.as_ref()?;
    let loaded = case.in_use().filter(|driver| driver.loaded()).count();
    let rule = if loaded > 1 && case.facts.layers.is_empty() {
        loader::driver_conflict::RULE
    } else if breakdown.is_hang() {
        driver::driver_hang::RULE
    } else {
        driver::driver_crash::RULE
    };
    let mut finding =
        error(&rule, format!("a program that uses the loader {breakdown}"), SEE_CHECK);
    finding.evidence.push("the results are from each driver loaded alone".into());
    finding.evidence.extend(view.printed());
    Some(finding)
}

fn nothing_to_do(reach: Reach) -> Option<Finding> {
    let (rule, message, advice) = match reach {
        Reach::NoPlatform => {
            (registration::no_driver::RULE, "programs see no OpenCL platform", SEE_CHECK)
        }
        Reach::NoDevice => (driver::no_devices::RULE, "programs see no OpenCL device", SEE_CHECK),
        Reach::NoChosenDevice => (
            driver::no_devices::RULE,
            "no device matches --device",
            "Run `diag info -l` to list the devices.",
        ),
        Reach::Devices => return None,
    };
    Some(error(&rule, message.into(), advice))
}

fn error(rule: &Rule, message: String, advice: &str) -> Finding {
    let candidate =
        Candidate::new(Stage::Fallback, Impact::Breaks, "OpenCL", message).fix(advice, []);
    Finding { code: rule.code, ..candidate.finding }
}
