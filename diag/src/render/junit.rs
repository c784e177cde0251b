//! The report as JUnit XML: a case for each device, error and warning.

use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::{Device, Finding, Report, Status, Subject};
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
        status: if device.status == Status::Fail && !has_failed {
            Status::Skipped
        } else {
            device.status
        },
        message: device.reason.clone().unwrap_or_default(),
        details: String::new(),
    };
    let finding = |finding: &Finding| Case {
        class: match finding.environment {
            Some(_) => "opencl.environment.finding",
            None => "opencl.finding",
        },
        name: format!("{}: {}", finding.code, finding.subject),
        status: if finding.severity <= failing { Status::Fail } else { Status::Skipped },
        message: finding.message.clone(),
        details: format!("{}\n{}", finding.evidence.join("\n"), finding.fix),
    };
    let findings = report.findings.iter().filter(|finding| finding.severity != Severity::Note);
    let program = report.program.iter().map(|program| Case {
        class: "opencl.program",
        name: program.name.clone(),
        // Why it failed has a case of its own.
        status: if program.exit_status == Some(0) { Status::Pass } else { Status::Skipped },
        message: program.ending.clone(),
        details: super::style::plain(&super::program::lines(program)),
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
        report.subject.as_ref().map(properties).unwrap_or_default(),
        cases.iter().map(Case::xml).collect::<String>(),
    )
}

/// Whose result this is, and what it does not cover.
fn properties(subject: &Subject) -> String {
    let property = |name: &str, value: &str| {
        format!("    <property name=\"{}\" value=\"{}\"/>\n", escape(name), escape(value))
    };
    let gaps: String = subject.not_taken_on.iter().map(|it| property("not_taken_on", it)).collect();
    format!("  <properties>\n{}{gaps}  </properties>\n", property(&subject.kind, &subject.name))
}

impl Case {
    fn xml(&self) -> String {
        let (message, details) = (escape(&self.message), escape(&self.details));
        let result = match self.status {
            Status::Pass => String::new(),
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
