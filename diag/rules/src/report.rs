//! Making a report from the evidence and the findings. Evidence may come from a file that anyone
//! wrote, so all text is made printable on its way in.

mod environments;
mod numbering;
mod packages;
mod program;

pub use packages::faulty_files;

use crate::shell;
use picocl_diag_model::evidence::{self, Role};
use picocl_diag_model::facts::{Defect, Entry};
use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::*;
use picocl_diag_model::run::{self, Ending, Outcome, Refusal, Run, TestState};
use picocl_diag_model::text::printable;
use picocl_diag_model::visit::{Visit, Whom};
use picocl_diag_model::{Evidence, OsText};
use std::collections::HashSet;
use std::time::Duration;

/// The most lines of evidence in a finding.
const MOST_LINES: usize = 60;

/// The most characters in one of them.
const LONGEST_LINE: usize = 1000;

/// The report on an inspection.
pub fn of(evidence: &Evidence, findings: &[picocl_diag_model::Finding]) -> Report {
    let findings = annotated(evidence, findings);
    // A spare driver matters only if it would add a device.
    let matters = |driver: &&evidence::Driver| {
        matches!(driver.role, Role::Registered | Role::BuiltIn) || driver.passed()
    };
    let was_run = !evidence.is_only_observed();
    let drivers = || evidence.drivers.iter().filter(|driver| was_run && matters(driver));
    let mut all_devices: Vec<_> = drivers().flat_map(|driver| devices(evidence, driver)).collect();
    if !was_run {
        all_devices = program::offered_devices(evidence);
    }
    let faults = findings.iter().filter(|finding| finding.severity != Severity::Note);
    let faulted: HashSet<_> = faults.map(|finding| finding.subject.as_str()).collect();
    let registration = |entry: &Entry| Registration {
        source: printable(entry.source.to_string()),
        library: evidence.driver_of(entry).map(|driver| driver.label().to_string()),
        effective: entry.is_effective(),
    };
    let mut report = Report {
        schema: SCHEMA,
        verdict: Verdict::of(&findings),
        diag_version: env!("CARGO_PKG_VERSION").into(),
        created: evidence.created,
        seconds: seconds(evidence.elapsed),
        host: host(evidence),
        program: evidence.observation.as_ref().map(program::of),
        subject: evidence.visit.as_ref().map(subject),
        loader: loader(evidence),
        registrations: evidence.facts.entries.iter().map(registration).collect(),
        drivers: drivers().map(|it| driver(it, &faulted)).collect(),
        devices: all_devices,
        environments: Vec::new(),
        findings,
    };
    environments::add(&mut report, evidence);
    report
}

/// The findings, with what a whole diagnosis knows about their subjects.
fn annotated(evidence: &Evidence, findings: &[picocl_diag_model::Finding]) -> Vec<Finding> {
    let idle = evidence.in_use().filter(|driver| is_idle(driver));
    let idle: HashSet<_> = idle.map(|driver| driver.label().to_string()).collect();
    let culprits = packages::Culprits::new(evidence);
    let annotate = |found: &picocl_diag_model::Finding| Finding {
        package: culprits.package(found),
        about_idle_driver: found.severity == Severity::Note && idle.contains(&found.subject),
        ..finding(evidence, found)
    };
    findings.iter().map(annotate).collect()
}

/// Whether a driver has no hardware to serve, or serves the programs of the other word size.
fn is_idle(driver: &evidence::Driver) -> bool {
    let has_listed = driver.run.as_ref().is_some_and(|run| run.listing_fault().is_none());
    let is_for_others =
        matches!(driver.library.defect, Some(Defect::Foreign { other_word_size: true, .. }));
    (driver.is_idle() && has_listed) || (is_for_others && !driver.loaded())
}

/// The machine and the account, as a report has them.
pub fn host(evidence: &Evidence) -> Host {
    let host = &evidence.facts.host;
    Host {
        name: printable(&host.name),
        system: printable(&host.system),
        kernel: printable(&host.kernel),
        architecture: printable(&host.architecture),
        user: printable(&evidence.subject.account.name),
        image: host.image.as_ref().map(OsText::to_string),
    }
}

/// A finding as a report has it, with its steps as commands.
pub fn finding(evidence: &Evidence, found: &picocl_diag_model::Finding) -> Finding {
    let commands = shell::commands(&found.actions, evidence);
    let shorten = |line: &String| format!("{:.LONGEST_LINE$}", printable(line));
    let mut lines: Vec<_> = found.evidence.iter().take(MOST_LINES).map(shorten).collect();
    if found.evidence.len() > MOST_LINES {
        lines.push(format!("and {} more lines", found.evidence.len() - MOST_LINES));
    }
    Finding {
        code: found.code.into(),
        severity: found.severity,
        certainty: Some(found.certainty),
        environment: None,
        subject: printable(&found.subject),
        message: printable(&found.message),
        evidence: lines,
        fix: [vec![printable(&found.advice)], commands.clone()].concat().join("\n"),
        commands,
        package: None,
        about_idle_driver: false,
    }
}

fn subject(visit: &Visit) -> Subject {
    let (kind, name) = match &visit.whom {
        Whom::Process(id) => ("process", id.to_string()),
        Whom::Unit(name) => ("unit", printable(name)),
        Whom::Account(name) => ("account", printable(name)),
    };
    let not_taken_on = visit.gaps.iter().map(|gap| printable(gap.to_string())).collect();
    Subject { kind: kind.into(), name, not_taken_on }
}

fn seconds(elapsed: Duration) -> f64 {
    elapsed.as_millis() as f64 / 1000.0
}

fn loader(evidence: &Evidence) -> Option<Loader> {
    let opened = evidence.view().and_then(|run| run.opened.as_ref());
    let (path, kind) = match evidence.facts.loader() {
        Some(loader) => (loader.library.label(), loader.name()),
        None => (opened?.file.as_ref()?, "unknown"),
    };
    let verified = |run: &Run| run.dispatched.iter().filter(|(_, fault)| fault.is_none()).count();
    let others = evidence.facts.loaders.iter().skip(1);
    Some(Loader {
        path: path.to_string(),
        kind: printable(kind),
        identity: opened.and_then(|opened| opened.identity.as_ref()).map(printable),
        api_level: opened.and_then(|opened| opened.api_level).map(|level| level.to_string()),
        functions_verified: evidence.dispatch.as_ref().map(verified),
        shadows: others.map(|other| other.library.label().to_string()).collect(),
    })
}

/// `faulted` has the subjects of the errors and warnings. A driver among them is not merely idle.
fn driver(driver: &evidence::Driver, faulted: &HashSet<&str>) -> Driver {
    let defect = driver.library.defect.as_ref().filter(|_| !driver.loaded());
    let (status, reason) = match (defect, &driver.run) {
        (Some(defect @ Defect::Foreign { other_word_size: true, .. }), _) => {
            (Status::Skipped, Some(defect.to_string()))
        }
        (Some(defect), _) => (Status::Fail, Some(defect.to_string())),
        (None, None) => (Status::Skipped, Some("its files are sound; not run".into())),
        (None, Some(run)) => run_status(run),
    };
    let platform = |platform: &run::Platform| Platform {
        name: printable(&platform.name),
        vendor: printable(&platform.vendor),
        version: printable(&platform.version),
        icd: if platform.icd2 { 2 } else { 1 },
    };
    Driver {
        library: driver.label().to_string(),
        status,
        reason: reason.map(printable),
        idle: status == Status::Skipped
            && is_idle(driver)
            && !faulted.contains(&*driver.label().to_string()),
        platforms: driver.platforms().map(platform).collect(),
        seconds: driver.run.as_ref().map_or(0.0, |run| seconds(run.elapsed)),
    }
}

fn run_status(run: &Run) -> (Status, Option<String>) {
    if let Some(breakdown) = &run.breakdown {
        let is_blameless = matches!(breakdown.ending, Ending::OutOfTime(_));
        (if is_blameless { Status::Skipped } else { Status::Fail }, Some(breakdown.to_string()))
    } else if let Some(Refusal::Open(reason) | Refusal::NotIcd { reason, .. }) = &run.refusal {
        (Status::Fail, Some(reason.clone()))
    } else if run.devices().any(|device| device.failed() && !device.is_busy()) {
        (Status::Fail, None)
    } else if run.any_passed() {
        (Status::Pass, None)
    } else if run.has_devices() {
        (Status::Skipped, None)
    } else if run.listing_fault().is_some() {
        (Status::Skipped, Some("it cannot list its devices".into()))
    } else {
        (Status::Skipped, Some("no devices".into()))
    }
}

fn devices(evidence: &Evidence, driver: &evidence::Driver) -> Vec<Device> {
    let mut devices = Vec::new();
    let Some(run) = &driver.run else { return devices };
    let listed = evidence.view().map_or(&[][..], |view| &view.platforms);
    for (platform, indices) in run.platforms.iter().zip(numbering::of(&run.platforms, listed)) {
        for (device, index) in platform.devices.iter().zip(indices) {
            let (status, reason) = device_status(run, device);
            let kernel_ns = match &device.outcome {
                Outcome::Passed(timing) => timing.kernel_nanos().ok(),
                _ => None,
            };
            devices.push(Device {
                driver: driver.label().to_string(),
                status,
                reason: reason.map(printable),
                visible: index.is_some(),
                index,
                busy: device.is_busy(),
                tests: device.tests.iter().map(test).collect(),
                kernel_ns,
                ..described(platform, device)
            });
        }
    }
    devices
}

/// What a device says of itself, with no result.
fn described(platform: &run::Platform, device: &run::Device) -> Device {
    Device {
        name: printable(&device.name),
        platform: printable(&platform.name),
        kind: device.kind().map_or("other", |kind| kind.name()).into(),
        vendor: printable(&device.vendor),
        version: printable(&device.version),
        driver_version: printable(&device.driver_version),
        memory_bytes: device.memory_bytes,
        extensions: device.extensions.iter().map(printable).collect(),
        ..Device::default()
    }
}

fn device_status(run: &Run, device: &run::Device) -> (Status, Option<String>) {
    let (status, reason) = match &device.outcome {
        Outcome::Passed(_) => match device.tests.iter().find_map(run::Test::fault) {
            Some(fault) => (Status::Fail, fault),
            None => return (Status::Pass, None),
        },
        Outcome::NotRun if run.is_cut_short() => (Status::Skipped, "time ran out".into()),
        Outcome::NotRun => (Status::Skipped, "the driver broke down before its turn".into()),
        Outcome::NoCompiler => (Status::Skipped, "it has no compiler".into()),
        Outcome::Interrupted => (Status::Fail, "the driver broke down".into()),
        _ if device.is_busy() => (Status::Skipped, "another process holds it".into()),
        Outcome::Failed { error, .. } => (Status::Fail, error.message.clone()),
        Outcome::Wrong { first, .. } => (Status::Fail, first.clone()),
    };
    (status, Some(reason))
}

fn test(test: &run::Test) -> Test {
    let (status, reason) = match (&test.state, test.fault()) {
        (TestState::Skipped(reason), _) => (Status::Skipped, Some(reason.clone())),
        (_, Some(fault)) => (Status::Fail, Some(fault)),
        (_, None) => (Status::Pass, None),
    };
    Test { name: printable(&test.name), status, reason: reason.map(printable) }
}
