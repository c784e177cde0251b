//! Adding to the system's report what the active environments get through their own loaders.
//!
//! The verdict is about both. A fault that they share is reported once, as the system's.

use crate::case::Case;
use crate::resolver;
use crate::rules::ALL;
use crate::rules::loader::{loader_shadowed, no_loader};
use picocl_diag_model::Evidence;
use picocl_diag_model::evidence::ActiveEnvironment;
use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::{Environment, Finding, Report, Verdict};
use picocl_diag_model::text::printable;
use std::collections::HashSet;

pub fn add(report: &mut Report, system: &Evidence) {
    if system.environments.is_empty() {
        return;
    }
    let mut added = Vec::new();
    for active in &system.environments {
        let (environment, findings) = judged(active);
        added.extend(findings);
        report.environments.push(environment);
    }
    if report.environments.iter().any(|environment| environment.usable_devices() > 0) {
        excuse_empty_system(&mut report.findings, system);
    }
    let key = |it: &Finding| (it.code.clone(), it.subject.clone(), it.severity.name());
    let reported: HashSet<_> = report.findings.iter().map(key).collect();
    report.findings.extend(added.into_iter().filter(|finding| !reported.contains(&key(finding))));
    report.findings.sort_by_key(|finding| finding.severity);
    report.verdict = Verdict::of(&report.findings);
}

fn judged(active: &ActiveEnvironment) -> (Environment, Vec<Finding>) {
    let Report { loader, registrations, drivers, devices, mut findings, .. } =
        super::of(&active.evidence, &crate::judge(&active.evidence).findings);
    let (kind, prefix) = (active.kind, active.prefix.to_string());
    let environment = Environment { kind, prefix, loader, registrations, drivers, devices };
    for finding in &mut findings {
        finding.environment = Some(environment.prefix.clone());
        // An environment that has a device may be meant to do without the system's.
        if finding.code == loader_shadowed::RULE.code && environment.usable_devices() > 0 {
            finding.severity = finding.severity.max(Severity::Warning);
        }
    }
    (environment, findings)
}

/// Whoever works in an environment that has a device does not need the system to have a loader or a
/// device too. So each error becomes only as grave as it would be if a device had passed.
fn excuse_empty_system(findings: &mut [Finding], system: &Evidence) {
    let mut case = Case::new(system);
    case.any_passed = true;
    let mut remaining = resolver::resolve(ALL, &case).findings;
    if system.facts.loader().is_none() {
        remaining.retain(|finding| finding.code != no_loader::RULE.code);
    }
    for finding in findings.iter_mut().filter(|finding| finding.severity == Severity::Error) {
        let mut same = remaining.iter().filter(|other| {
            other.code == finding.code && printable(&other.subject) == finding.subject
        });
        finding.severity = same.next().map_or(Severity::Note, |other| other.severity);
        if finding.severity != Severity::Error {
            finding.message += "; this holds outside the environment, which has a device";
        }
    }
}
