//! Making a report from the evidence and the findings.

use super::*;
use crate::evidence::{self, Evidence, Role};
use crate::facts;
use crate::probe::record::{self, Outcome, Refusal, TestState};
use crate::text::shown;
use std::time::{Duration, SystemTime};

impl Report {
    pub fn new(
        evidence: &Evidence,
        findings: &[crate::finding::Finding],
        elapsed: Duration,
    ) -> Self {
        let (facts, host) = (&evidence.facts, &evidence.facts.host);
        let findings: Vec<_> = findings.iter().map(|finding| Finding::new(finding, host)).collect();
        // A spare driver matters only if it would add a device.
        let matters = |driver: &&evidence::Driver| {
            matches!(driver.role, Role::Registered | Role::BuiltIn) || driver.passed()
        };
        let drivers = || evidence.drivers.iter().filter(matters);
        let registration = |entry: &facts::Entry| Registration {
            source: entry.source.to_string(),
            library: entry.driver.map(|driver| evidence.drivers[driver].label()),
            effective: entry.is_effective(),
        };
        Self {
            schema: SCHEMA,
            verdict: Verdict::of(&findings),
            diag_version: env!("CARGO_PKG_VERSION").into(),
            created: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()),
            seconds: seconds(elapsed),
            host: Host::new(host),
            loader: loader(evidence),
            registrations: facts.entries.iter().map(registration).collect(),
            drivers: drivers().map(driver).collect(),
            devices: drivers().flat_map(|driver| devices(evidence, driver)).collect(),
            findings,
        }
    }
}

impl Host {
    pub fn new(host: &facts::Host) -> Self {
        Self {
            name: host.name.clone(),
            system: host.system.clone(),
            kernel: host.kernel.clone(),
            architecture: host.architecture.clone(),
            user: host.user.clone(),
            image: host.image.as_ref().map(shown),
        }
    }
}

impl Finding {
    pub fn new(finding: &crate::finding::Finding, host: &facts::Host) -> Self {
        let commands: Vec<_> =
            finding.actions.iter().filter_map(|action| action.command(host)).collect();
        Self {
            code: finding.code.into(),
            severity: finding.severity,
            subject: finding.subject.clone(),
            message: finding.message.clone(),
            evidence: finding.evidence.clone(),
            fix: [std::slice::from_ref(&finding.advice), &commands].concat().join("\n"),
            commands,
        }
    }
}

fn seconds(elapsed: Duration) -> f64 {
    elapsed.as_millis() as f64 / 1000.0
}

fn loader(evidence: &Evidence) -> Option<Loader> {
    let opened = evidence.application.as_ref().and_then(|run| run.opened.as_ref());
    let found = evidence.facts.loader();
    Some(Loader {
        path: found
            .map(|loader| shown(loader.library.label()))
            .or_else(|| opened?.file.as_ref().map(shown))?,
        kind: found.map_or("unknown", |loader| loader.kind.name()).into(),
        identity: opened.and_then(record::Opened::identity),
        api_level: opened.and_then(|opened| opened.api_level.clone()),
        functions_verified: evidence
            .dispatch
            .as_ref()
            .map(|run| run.dispatched.iter().filter(|(_, fault)| fault.is_none()).count()),
        shadows: evidence
            .facts
            .loaders
            .iter()
            .skip(1)
            .map(|loader| shown(loader.library.label()))
            .collect(),
    })
}

fn driver(driver: &evidence::Driver) -> Driver {
    let (status, reason) =
        match (&driver.run, driver.library.defect.as_ref().filter(|_| !driver.loaded())) {
            (_, Some(defect @ facts::Defect::Foreign { other_word_size: true, .. })) => {
                (Status::Skipped, Some(defect.to_string()))
            }
            (_, Some(defect)) => (Status::Fail, Some(defect.to_string())),
            (None, None) => (Status::Skipped, Some("its files are sound; not run".into())),
            (Some(run), None) => match (&run.breakdown, &run.refusal) {
                (Some(breakdown), _)
                    if matches!(breakdown.ending, record::Ending::OutOfTime(_)) =>
                {
                    (Status::Skipped, Some(breakdown.to_string()))
                }
                (Some(breakdown), _) => (Status::Fail, Some(breakdown.to_string())),
                (_, Some(Refusal::Open(reason) | Refusal::NotIcd { reason, .. })) => {
                    (Status::Fail, Some(reason.clone()))
                }
                _ if run.devices().any(record::Device::failed) => (Status::Fail, None),
                _ if run.any_passed() => (Status::Pass, None),
                _ => (Status::Skipped, run.devices().next().is_none().then(|| "no devices".into())),
            },
        };
    let platform = |platform: &record::Platform| Platform {
        name: platform.name.clone(),
        vendor: platform.vendor.clone(),
        version: platform.version.clone(),
        icd: if platform.icd2 { 2 } else { 1 },
    };
    let seconds = driver.run.as_ref().map_or(0.0, |run| seconds(run.elapsed));
    Driver {
        library: driver.label(),
        status,
        reason,
        platforms: driver.platforms().map(platform).collect(),
        seconds,
    }
}

fn devices(evidence: &Evidence, driver: &evidence::Driver) -> Vec<Device> {
    let mut devices = Vec::new();
    for platform in driver.platforms() {
        let listed = evidence.as_listed(platform).map_or(0, |listed| listed.devices.len());
        for (index, device) in platform.devices.iter().enumerate() {
            let (status, reason) = match &device.outcome {
                Outcome::Passed(_) => match device.tests.iter().find_map(record::Test::fault) {
                    Some(fault) => (Status::Fail, Some(fault)),
                    None => (Status::Pass, None),
                },
                Outcome::NotRun if driver.run.as_ref().is_some_and(record::Run::is_cut_short) => {
                    (Status::Skipped, Some("time ran out".into()))
                }
                Outcome::NotRun => {
                    (Status::Skipped, Some("the driver broke down before its turn".into()))
                }
                Outcome::NoCompiler => (Status::Skipped, Some("it has no compiler".into())),
                Outcome::Interrupted => (Status::Fail, Some("the driver broke down".into())),
                Outcome::Failed { error, .. } => (Status::Fail, Some(error.message.clone())),
                Outcome::Wrong { first, .. } => (Status::Fail, Some(first.clone())),
            };
            devices.push(Device {
                name: device.name.clone(),
                driver: driver.label(),
                status,
                reason,
                visible: index < listed,
                platform: platform.name.clone(),
                kind: device.kind_name().into(),
                vendor: device.vendor.clone(),
                version: device.version.clone(),
                driver_version: device.driver_version.clone(),
                memory_bytes: device.memory_bytes,
                extensions: device.extensions.clone(),
                tests: device.tests.iter().map(test).collect(),
                kernel_ns: if let Outcome::Passed(timing) = &device.outcome {
                    timing.kernel_nanos().ok()
                } else {
                    None
                },
            });
        }
    }
    devices
}

fn test(test: &record::Test) -> Test {
    let (status, reason) = match &test.state {
        TestState::Skipped(reason) => (Status::Skipped, Some(reason.clone())),
        _ => test.fault().map_or((Status::Pass, None), |fault| (Status::Fail, Some(fault))),
    };
    Test { name: test.name.clone(), status, reason }
}
