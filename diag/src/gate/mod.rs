//! `--require`, `--baseline` and `--allow`: what this deployment expects, beyond a sound install.

mod baseline;
mod requirement;
mod term;

pub use baseline::Baseline;
pub use requirement::Requirement;

use crate::fleet::tally;
use picocl_diag_model::finding::{Certainty, Severity};
use picocl_diag_model::report::{Finding, Report, Verdict};
use picocl_diag_model::text::printable;

/// The code of each finding that is made here, and what `diag explain` says of it.
pub const EXPLANATIONS: [(&str, &str); 2] =
    [(baseline::CODE, baseline::EXPLANATION), (requirement::CODE, requirement::EXPLANATION)];

/// Whoever allows one of these codes accepts a machine with no device.
const NOTHING_WORKS: [&str; 3] = ["no-driver", "no-devices", "no-loader"];

/// Makes notes of the allowed findings, and adds an error for each unmet requirement, and the
/// one that a baseline gave. Allowing a finding excuses neither.
pub fn apply(
    report: &mut Report,
    required: &[Requirement],
    allowed: &[String],
    below_baseline: Option<Finding>,
) {
    let had_failed = report.verdict == Verdict::Fail;
    for finding in report.findings.iter_mut().filter(|finding| allowed.contains(&finding.code)) {
        finding.severity = Severity::Note;
        finding.message += " (allowed)";
    }
    for requirement in required {
        report.findings.extend(requirement.judge(report));
    }
    report.findings.extend(below_baseline);
    // An allowed finding may be the only one that says why nothing works.
    let is_failure_allowed = had_failed && report.count(Severity::Error) == 0;
    let allows_no_device = allowed.iter().any(|code| NOTHING_WORKS.contains(&code.as_str()));
    let was_run = report.host.image.is_none();
    if is_failure_allowed && was_run && required.is_empty() && !allows_no_device {
        report.findings.extend(Requirement::any_device().judge(report));
    }
    report.findings.sort_by_key(|finding| finding.severity);
    report.verdict = Verdict::of(&report.findings);
}

/// The error for an option that the machine does not meet. Its text may be a user's or a file's.
fn unmet(code: &str, option: &str, message: &str, evidence: &[String], fix: &str) -> Finding {
    Finding {
        code: code.into(),
        severity: Severity::Error,
        certainty: Some(Certainty::Observed),
        environment: None,
        subject: printable(option),
        message: printable(message),
        evidence: evidence.iter().map(printable).collect(),
        fix: fix.into(),
        commands: Vec::new(),
        package: None,
        about_idle_driver: false,
    }
}

/// The lines about devices, with one line for all the devices of which the same is said.
fn merged(lines: Vec<String>) -> Vec<String> {
    let with_count = |(line, count)| match count {
        1 => line,
        _ => format!("{line} ({count} devices)"),
    };
    tally(lines).into_iter().map(with_count).collect()
}

/// Whether a finding says that the deployment expects a device which is not here.
pub fn is_unmet(finding: &Finding) -> bool {
    EXPLANATIONS.iter().any(|&(code, _)| code == finding.code)
}
