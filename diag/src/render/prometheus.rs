//! The report as metrics for node_exporter's textfile collector.

use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::{Report, Verdict};
use std::collections::BTreeMap;

pub fn report(report: &Report) -> String {
    // The collector refuses a series that is in two files, so each subject's have its name.
    let whose = report.subject.as_ref().map(|subject| (&*subject.kind, &*subject.name));
    let labels = |pairs: &[(&str, &str)]| labels(&[whose.as_slice(), pairs].concat());
    let single = |value: f64| [(labels(&[]), value)];
    let flag = |holds: bool| f64::from(u8::from(holds));
    let program = report.program.as_ref();
    // A device that was not checked is not known to be at fault.
    let was_checked = program.is_none_or(|program| program.diagnosed);
    let checked = if was_checked { &report.devices[..] } else { &[] };
    let succeeded = program.map(|program| {
        let sample = (labels(&[("name", &program.name)]), flag(program.exit_status == Some(0)));
        gauge("program_ok", "1 if the program succeeded.", [sample])
    });
    let devices = checked.iter().enumerate().map(|(index, device)| {
        let labels = labels(&[
            ("index", &index.to_string()),
            ("name", &device.name),
            ("device_type", &device.kind),
            ("platform", &device.platform),
            ("driver_version", &device.driver_version),
        ]);
        (labels, flag(device.is_usable()))
    });
    let severities = [Severity::Error, Severity::Warning, Severity::Note]
        .map(|severity| (labels(&[("severity", severity.name())]), report.count(severity) as f64));
    let mut codes = BTreeMap::new();
    for finding in &report.findings {
        let labels = labels(&[("code", &finding.code), ("severity", finding.severity.name())]);
        *codes.entry(labels).or_default() += 1.0;
    }
    let mut text = [
        gauge(
            "check_ok",
            "1 if the check found no error.",
            single(flag(report.verdict != Verdict::Fail)),
        ),
        gauge("check_timestamp_seconds", "When the check ran.", single(report.created as f64)),
        gauge("check_duration_seconds", "How long the check took.", single(report.seconds)),
        gauge("device_ok", "1 if the device passed and programs see it.", devices),
        gauge("findings", "Findings by severity.", severities),
        gauge("findings_by_code", "Findings by code and severity.", codes),
        succeeded.unwrap_or_default(),
        environments(report),
    ]
    .concat();
    if let Some(subject) = &report.subject {
        let gaps = subject.not_taken_on.iter().map(|gap| (labels(&[("condition", gap)]), 1.0));
        text += &gauge("not_taken_on", "1 for each condition that the check did not cover.", gaps);
    }
    text
}

fn environments(report: &Report) -> String {
    if report.environments.is_empty() {
        return String::new();
    }
    let samples = report.environments.iter().map(|environment| {
        let loader = environment.loader.as_ref().map_or("", |loader| &loader.path);
        let kind = environment.kind.name();
        let labels = labels(&[("kind", kind), ("prefix", &environment.prefix), ("loader", loader)]);
        (labels, environment.usable_devices() as f64)
    });
    gauge("environment_devices", "Working devices that an environment's own loader lists.", samples)
}

fn gauge(name: &str, help: &str, samples: impl IntoIterator<Item = (String, f64)>) -> String {
    let mut text = format!("# HELP picocl_{name} {help}\n# TYPE picocl_{name} gauge\n");
    text.extend(
        samples.into_iter().map(|(labels, value)| format!("picocl_{name}{labels} {value}\n")),
    );
    text
}

/// A report's text is printable, so JSON's escapes here are the two that Prometheus shares.
fn labels(pairs: &[(&str, &str)]) -> String {
    if pairs.is_empty() {
        return String::new();
    }
    let pairs: Vec<_> = pairs
        .iter()
        .map(|(name, value)| format!("{name}={}", serde_json::Value::from(*value)))
        .collect();
    format!("{{{}}}", pairs.join(","))
}
