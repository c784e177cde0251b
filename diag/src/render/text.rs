//! The report for people.

use super::style::{self, ACCENT, BAD, DOUBTFUL, FAINT, GOOD, STRONG, mark, paint};
use picocl_diag_model::finding::{Certainty, Severity};
use picocl_diag_model::report::{
    Device, Driver, Finding, Loader, Report, Status, Subject, Test, Verdict,
};
use picocl_diag_model::text::{counted, duration};
use std::collections::HashMap;

pub fn report(report: &Report) -> String {
    let mut text = match &report.program {
        Some(program) if program.diagnosed => {
            format!("{}\n{}\n", super::program::lines(program), loader(report.loader.as_ref()))
        }
        Some(program) => super::program::lines(program),
        None => subject(report) + &loader(report.loader.as_ref()) + "\n",
    };
    text += &drivers(&report.drivers, &report.devices);
    if !report.environments.is_empty() {
        text = format!("{}\n{text}", paint(STRONG, "In the system"));
    }
    for environment in &report.environments {
        let heading = format!("In the {} environment", environment.kind.name());
        text += &format!("\n{} {}\n", paint(STRONG, heading), environment.prefix);
        text += &format!("{}\n", loader(environment.loader.as_ref()));
        text += &drivers(&environment.drivers, &environment.devices);
    }
    format!("{text}\n{}{}\n", findings(&report.findings), verdict(report))
}

fn subject(report: &Report) -> String {
    let Some(Subject { kind, name, .. }) = &report.subject else { return String::new() };
    format!("{} {kind} {name}, as {}\n", paint(STRONG, "Subject"), report.host.user)
}

fn drivers(drivers: &[Driver], all_devices: &[Device]) -> String {
    let mut devices: HashMap<&str, Vec<&Device>> = HashMap::new();
    for device in all_devices {
        devices.entry(&device.driver).or_default().push(device);
    }
    let mut text = String::new();
    for driver in drivers {
        text += &driver_lines(driver, &devices.remove(&*driver.library).unwrap_or_default());
    }
    text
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

fn driver_lines(driver: &Driver, devices: &[&Device]) -> String {
    let mut text = paint(STRONG, "Driver") + " ";
    for platform in &driver.platforms {
        text += &format!("{}  ", platform.name);
    }
    text += &format!("{}\n", paint(FAINT, &driver.library));
    for device in devices {
        text += &device_line(device);
        text += &test_lines(&device.tests);
    }
    if let Some(reason) = &driver.reason {
        text += &format!("  {} {reason}\n", mark(driver.status));
    }
    text
}

fn device_line(device: &Device) -> String {
    let mut result = match (&device.reason, device.kernel_ns) {
        (Some(reason), _) => reason.clone(),
        (None, Some(nanos)) => format!("kernel {}", duration(nanos as f64)),
        (None, None) => "kernel time unknown".into(),
    };
    if device.status == Status::Pass && !device.visible {
        result += ", not seen by programs";
    }
    format!("  {} {} ({})  {result}\n", mark(device.status), device.name, device.kind)
}

/// One line for all the tests that passed, and one for each of the others.
fn test_lines(tests: &[Test]) -> String {
    let mut text = String::new();
    let passed = tests.iter().filter(|test| test.status == Status::Pass);
    let names: Vec<_> = passed.map(|test| test.name.as_str()).collect();
    if !names.is_empty() {
        text += &format!("       {} {}\n", mark(Status::Pass), names.join(", "));
    }
    for Test { name, status, reason } in tests {
        let Some(reason) = reason else { continue };
        // The reason for a failure names the test itself.
        text += &match status {
            Status::Skipped => format!("       {} {name}: {reason}\n", mark(*status)),
            _ => format!("       {} {reason}\n", mark(*status)),
        };
    }
    text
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
    for line in &finding.evidence {
        text += &format!("  {} {line}\n", paint(FAINT, "|"));
    }
    let advice = finding.fix.lines().next().unwrap_or_default();
    text += &format!("  {} {advice}\n", paint(STRONG, "fix:"));
    for command in &finding.commands {
        text += &format!("    {}\n", paint(ACCENT, command));
    }
    text
}

fn verdict(report: &Report) -> String {
    let style = match report.verdict {
        Verdict::Pass => GOOD,
        Verdict::Warn => DOUBTFUL,
        Verdict::Fail => BAD,
    };
    let passed = report.devices.iter().filter(|device| device.status == Status::Pass).count();
    let mut checked = match (&report.host.image, &report.program) {
        (Some(_), _) => "files checked, nothing run".into(),
        (_, Some(program)) => format!("the program {}", program.ending),
        (None, None) => format!("{passed} of {} verified", counted(report.devices.len(), "device")),
    };
    for environment in &report.environments {
        let (usable, kind) = (environment.usable_devices(), environment.kind.name());
        checked += &format!(", {usable} usable in the {kind} environment");
    }
    let (errors, warnings) = (report.count(Severity::Error), report.count(Severity::Warning));
    let name = paint(style, report.verdict.name().to_uppercase());
    format!(
        "{name}: {checked}, {}, {} ({:.1} s)",
        counted(errors, "error"),
        counted(warnings, "warning"),
        report.seconds
    )
}
