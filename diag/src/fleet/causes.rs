//! What is at fault on the hosts that share a finding, and the fix for each.

use picocl_diag_model::report::{Finding, Report};
use picocl_diag_model::text::printable;
use serde::Serialize;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// The most causes that are kept for a finding. A subject may be a process or a home directory,
/// which differs on every host.
const MOST_CAUSES: usize = 100;

/// The hosts that have findings of one code and severity, by cause.
#[derive(Debug, Default, Serialize)]
pub struct Causes {
    pub causes: Vec<Sufferers>,
    /// The hosts whose cause there was no room for.
    pub other_hosts: Vec<String>,
}

/// A cause, and the hosts that have just that one.
#[derive(Debug, Serialize)]
pub struct Sufferers {
    #[serde(flatten)]
    pub cause: Cause,
    pub hosts: Vec<String>,
}

/// The parts of a finding that say where to act and how.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Cause {
    /// The driver's library, if the finding is about one driver.
    pub library: Option<String>,
    pub subject: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub environment: Option<String>,
    pub fix: String,
    pub commands: Vec<String>,
}

impl Causes {
    pub fn add(&mut self, cause: Cause, host: &str) {
        if let Some(known) = self.causes.iter_mut().find(|known| known.cause == cause) {
            known.hosts.push(host.into());
        } else if self.causes.len() < MOST_CAUSES {
            self.causes.push(Sufferers { cause, hosts: vec![host.into()] });
        } else if self.other_hosts.last().is_none_or(|last| last != host) {
            self.other_hosts.push(host.into());
        }
    }

    pub fn put_commonest_first(&mut self) {
        self.causes.sort_by_key(|it| Reverse(it.hosts.len()));
    }
}

impl Cause {
    /// The report may come from any file, so its texts are made printable.
    pub fn of(finding: &Finding, report: &Report) -> Self {
        let fix: Vec<_> = finding.fix.lines().map(printable).collect();
        Self {
            library: library(finding, report).map(printable),
            subject: printable(&finding.subject),
            environment: finding.environment.as_ref().map(printable),
            fix: fix.join("\n"),
            commands: finding.commands.iter().map(printable).collect(),
        }
    }
}

/// The one library that a finding's subject is, registers, or is a device or platform of.
fn library<'r>(finding: &Finding, report: &'r Report) -> Option<&'r String> {
    let environment =
        report.environments.iter().find(|it| finding.environment.as_ref() == Some(&it.prefix));
    let (registrations, drivers, devices) = match environment {
        Some(it) => (&it.registrations, &it.drivers, &it.devices),
        None => (&report.registrations, &report.drivers, &report.devices),
    };
    let subject = &finding.subject;
    let mut libraries = BTreeSet::new();
    for entry in registrations {
        if entry.source == *subject || entry.library.as_ref() == Some(subject) {
            libraries.extend(&entry.library);
        }
    }
    for driver in drivers {
        if driver.library == *subject || driver.platforms.iter().any(|it| it.name == *subject) {
            libraries.insert(&driver.library);
        }
    }
    libraries.extend(devices.iter().filter(|it| it.name == *subject).map(|it| &it.driver));
    if libraries.len() == 1 { libraries.pop_first() } else { None }
}
