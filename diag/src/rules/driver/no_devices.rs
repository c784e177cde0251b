use crate::action::Action;
use crate::evidence::{Driver, Evidence};
use crate::finding::{Finding, Severity};
use crate::known::packages;
use crate::probe::record::{Device, Outcome, Platform, Refusal, Run};
use crate::rules::host::soften;
use crate::rules::{Findings, Rule, Symptom};

pub const RULE: Rule = Rule {
    code: "no-devices",
    explanation: "\
The driver loads and offers no device that can be checked. Beside a working device this is a note: \
distributions install drivers for hardware that a machine may not have. It is an error when no \
device passes at all, or when listing the devices fails outright. A device with no compiler cannot \
be checked, and so does not count as passing.

Install the runtime that matches your hardware, or PoCL to run on the CPU.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    let mut idle = Vec::new();
    for driver in findings.open(evidence) {
        let Some(run) = driver.run.as_ref().filter(|run| run.breakdown.is_none()) else { continue };
        if let Some(fault) = run.listing_fault() {
            let finding = Finding::error(driver.label(), format!("the driver cannot list its devices: {fault}"))
                .evidence(run.printed())
                .fix("Check that its kernel driver is loaded and of the same release, then reinstall it.", []);
            findings.blame(driver, soften(evidence, driver, finding));
        } else if run.devices().all(|device| matches!(device.outcome, Outcome::NoCompiler)) {
            idle.push((driver, run));
        }
    }

    findings.escalate(evidence);
    if evidence.is_live() && !evidence.any_passed() && !findings.explain(Symptom::NothingWorks) {
        let subject = if let [(driver, _)] = idle[..] { driver.label() } else { "drivers".into() };
        let finding = Finding::error(subject, "no device passes the reference check")
            .evidence(
                idle.iter().map(|(driver, run)| format!("{}: {}", driver.label(), state(run))),
            )
            .evidence(idle.iter().flat_map(|(_, run)| run.printed()))
            .fix(
                "Install the runtime that matches your hardware, or PoCL to run on the CPU.",
                [Action::Install(&packages::POCL)],
            );
        return findings.add(finding, [Symptom::NothingWorks]);
    }
    // The last guard against a wrong pass: whatever else was said, programs must get a device.
    let is_offered = |platform: &Platform| {
        platform.devices.iter().any(Device::passed)
            && evidence.as_listed(platform).is_some_and(|listed| !listed.devices.is_empty())
    };
    if evidence.is_live()
        && !findings.has_error()
        && !evidence.runs().flat_map(|(_, run)| &run.platforms).any(is_offered)
    {
        let finding = Finding::error(
            "loader",
            "devices pass when loaded directly, but programs get none of them",
        );
        findings
            .add(finding.fix("Deal with the warnings, then register a driver properly.", []), []);
    }
    for (driver, run) in idle {
        findings.add(note(driver, run), []);
    }
}

fn note(driver: &Driver, run: &Run) -> Finding {
    Finding::new(Severity::Note, driver.label(), state(run))
        .fix("Nothing, unless you expect this driver to serve a device.", [])
}

fn state(run: &Run) -> String {
    match &run.refusal {
        Some(Refusal::Platforms(error)) => {
            format!("the driver offers no platform: {}", error.message)
        }
        _ if run.platforms.is_empty() => "the driver offers no platform".into(),
        _ if run.devices().next().is_none() => "the driver finds no device".into(),
        _ => "its devices have no compiler, so they cannot be checked".into(),
    }
}
