//! The report for people.

use super::style::{self, ACCENT, FAINT, STRONG, paint};
use super::{devices, program, verdict};
use crate::gate;
use picocl_diag_model::finding::{Certainty, Severity};
use picocl_diag_model::report::{Device, Driver, Finding, Host, Loader, Package, Report, Subject};

/// The report for someone in a hurry: what is well takes little room.
pub fn report(report: &Report) -> String {
    // Why a driver is idle may be why a device is missed.
    let misses_device = !report.has_usable_device() || report.findings.iter().any(gate::is_unmet);
    let mut shown = report.findings.clone();
    shown.retain(|finding| misses_device || !finding.about_idle_driver);
    assembled(report, devices::brief, &shown)
}

/// The report with every driver and every note.
pub fn full_report(report: &Report) -> String {
    assembled(report, devices::by_driver, &report.findings)
}

fn assembled(
    report: &Report,
    list: fn(&[Driver], &[Device]) -> String,
    shown: &[Finding],
) -> String {
    let mut text = match &report.program {
        Some(program) => program::lines(program, &report.host),
        None => format!("{} {}\n", paint(STRONG, "Subject"), subject(report)),
    };
    if !report.environments.is_empty() {
        text += &format!("\n{}\n", paint(STRONG, "In the system"));
    }
    if report.program.as_ref().is_none_or(|program| program.diagnosed) {
        text += &format!("{}\n", loader(report.loader.as_ref()));
        text += &list(&report.drivers, &report.devices);
    }
    for environment in &report.environments {
        let heading = format!("In the {} environment", environment.kind.name());
        text += &format!("\n{} {}\n", paint(STRONG, heading), environment.prefix);
        text += &format!("{}\n", loader(environment.loader.as_ref()));
        text += &list(&environment.drivers, &environment.devices);
    }
    let has_faults = shown.iter().any(|finding| finding.severity != Severity::Note);
    if has_faults || !report.environments.is_empty() {
        text += &format!("\n{}", findings(shown));
    } else {
        text.extend(shown.iter().map(headline));
    }
    format!("{text}{}\n", verdict::line(report))
}

/// Whose OpenCL was checked.
fn subject(report: &Report) -> String {
    let account = account(&report.host);
    match (&report.subject, &report.host.image) {
        (Some(Subject { kind, name, .. }), Some(_)) => format!("{kind} {name}, by its files alone"),
        (Some(Subject { kind, name, .. }), None) if kind != "account" => {
            format!("{kind} {name}, as {account}")
        }
        (None, Some(image)) => format!("image {image}"),
        (_, None) => format!("account {account}"),
    }
}

/// The account, and its host if that has a name.
pub(super) fn account(host: &Host) -> String {
    if host.name.is_empty() { host.user.clone() } else { format!("{} on {}", host.user, host.name) }
}

fn loader(loader: Option<&Loader>) -> String {
    let heading = paint(STRONG, "Loader");
    let Some(loader) = loader else { return format!("{heading} none") };
    let mut line = format!("{heading} {}", loader.kind);
    if let Some(version) = loader.identity.as_ref().and_then(|words| words.rsplit(' ').next()) {
        line += &format!(" {version}");
    }
    if let Some(level) = &loader.api_level {
        line += &format!(", OpenCL {level}");
    }
    if let Some(count) = loader.functions_verified {
        line += &format!(", {count} functions verified");
    }
    format!("{line}  {}", paint(FAINT, &loader.path))
}

/// Each finding, followed by a blank line. Notes take a line each.
pub fn findings(findings: &[Finding]) -> String {
    let (mut blocks, mut notes) = (String::new(), String::new());
    for finding in findings {
        match finding.severity {
            Severity::Note => notes += &headline(finding),
            _ => blocks += &format!("{}{}\n", headline(finding), details(finding)),
        }
    }
    if notes.is_empty() { blocks } else { blocks + &notes + "\n" }
}

fn headline(finding: &Finding) -> String {
    let Finding { severity, code, subject, message, .. } = finding;
    let label = paint(style::severity(*severity), format_args!("{}[{code}]", severity.name()));
    let doubt = if finding.certainty == Some(Certainty::Suspected) { " (suspected)" } else { "" };
    let place = match &finding.environment {
        Some(prefix) if subject.starts_with(prefix) => " in the environment,".into(),
        Some(prefix) => format!(" in the environment {prefix},"),
        None => String::new(),
    };
    format!("{label}{place} {}: {message}{doubt}\n", paint(STRONG, subject))
}

fn details(finding: &Finding) -> String {
    let mut text = String::new();
    for line in grounds(finding) {
        text += &format!("  {} {line}\n", paint(FAINT, "|"));
    }
    let advice = finding.fix.lines().next().unwrap_or_default();
    text += &format!("  {} {advice}\n", paint(STRONG, "fix:"));
    for command in &finding.commands {
        text += &format!("    {}\n", paint(ACCENT, command));
    }
    text
}

/// A finding's evidence, and then the package of the file at fault.
pub(super) fn grounds(finding: &Finding) -> Vec<String> {
    let mut lines = finding.evidence.clone();
    if let Some(Package { name, file, environment }) = &finding.package {
        lines.push(match environment {
            Some(prefix) => format!("package: {name}, in the environment {prefix}, owns {file}"),
            None => format!("package: {name} owns {file}"),
        });
    }
    lines
}
