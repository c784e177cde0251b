//! The report as JUnit XML: a case for each device, error and warning.

use super::{devices, text};
use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::{Device, Finding, Report, Status};
use quick_xml::escape::escape;

struct Case {
    class: &'static str,
    name: String,
    status: Status,
    message: String,
    details: String,
}

pub fn report(report: &Report, denies_warnings: bool) -> String {
    let failing = if denies_warnings { Severity::Warning } else { Severity::Error };
    let has_failed = report.findings.iter().any(|finding| finding.severity <= failing);
    let device = |device: &Device| Case {
        class: "opencl.device",
        name: format!("{} ({})", device.name, device.driver),
        // The suite fails exactly when the exit status does, whatever was allowed.
        status: match device.status {
            Status::Fail if !has_failed => Status::Skipped,
            // Why it is hidden has a case of its own.
            Status::Pass if !device.visible => Status::Skipped,
            status => status,
        },
        message: devices::result(device),
        details: match &device.index {
            Some(index) => format!("device {index}, {}", devices::origin(device)),
            None => devices::origin(device),
        },
    };
    let finding = |finding: &Finding| Case {
        class: match finding.environment {
            Some(_) => "opencl.environment.finding",
            None => "opencl.finding",
        },
        name: format!("{}: {}", finding.code, finding.subject),
        status: if finding.severity <= failing { Status::Fail } else { Status::Skipped },
        message: finding.message.clone(),
        details: format!("{}\n{}", text::grounds(finding).join("\n"), finding.fix),
    };
    let findings = report.findings.iter().filter(|finding| finding.severity != Severity::Note);
    let program = report.program.iter().map(|program| Case {
        class: "opencl.program",
        name: program.name.clone(),
        // Why it failed has a case of its own.
        status: if program.exit_status == Some(0) { Status::Pass } else { Status::Skipped },
        message: program.ending.clone(),
        details: super::style::plain(&super::program::lines(program, &report.host)),
    });
    let devices = report.devices.iter().map(device);
    let mut cases: Vec<_> = program.chain(devices).collect();
    for environment in &report.environments {
        for seen in environment.devices.iter().filter(|device| device.visible) {
            let case = device(seen);
            let name = format!("{} in {}", case.name, environment.prefix);
            cases.push(Case { class: "opencl.environment.device", name, ..case });
        }
    }
    cases.extend(findings.map(finding));
    let count = |status| cases.iter().filter(|case| case.status == status).count();
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n\
         <testsuite name=\"opencl\" hostname=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\" time=\"{}\">\n\
         {}{}</testsuite>\n</testsuites>\n",
        escape(&report.host.name),
        cases.len(),
        count(Status::Fail),
        count(Status::Skipped),
        report.seconds,
        properties(report),
        cases.iter().map(Case::xml).collect::<String>(),
    )
}

/// Whose result this is, and what it does not cover.
fn properties(report: &Report) -> String {
    let property = |name: &str, value: &str| {
        format!("    <property name=\"{}\" value=\"{}\"/>\n", escape(name), escape(value))
    };
    let mut lines = match (&report.subject, &report.host.image) {
        (Some(subject), _) => property(&subject.kind, &subject.name),
        (None, Some(image)) => property("image", image),
        (None, None) => property("account", &report.host.user),
    };
    for gap in report.subject.iter().flat_map(|subject| &subject.not_taken_on) {
        lines += &property("not_taken_on", gap);
    }
    format!("  <properties>\n{lines}  </properties>\n")
}

impl Case {
    fn xml(&self) -> String {
        let (message, details) = (escape(&self.message), escape(&self.details));
        let result = match self.status {
            Status::Pass => format!("<system-out>{details}</system-out>"),
            Status::Fail => format!("<failure message=\"{message}\">{details}</failure>"),
            Status::Skipped => format!("<skipped message=\"{message}\">{details}</skipped>"),
        };
        format!(
            "  <testcase classname=\"{}\" name=\"{}\">{result}</testcase>\n",
            self.class,
            escape(&self.name)
        )
    }
}
