//! `--require` and `--allow`: what this deployment expects, beyond a sound install.

use picocl::Version;
use picocl_diag_model::finding::{Certainty, Severity};
use picocl_diag_model::report::{Device, Finding, Report, Verdict};
use picocl_diag_model::run::DeviceKind;
use picocl_diag_model::text::{bytes, counted, printable};
use std::collections::BTreeMap;

pub const CODE: &str = "requirement-unmet";
pub const EXPLANATION: &str = "\
Fewer devices than a `--require` asks for both pass and are seen by programs. It catches a GPU that \
has gone while a CPU driver keeps the install working. It also appears when `--allow` would leave a \
machine with no working device passing.

Look at the other findings and notes for why the device is missing.";

/// Whoever allows one of these codes accepts a machine with no device.
const NOTHING_WORKS: [&str; 3] = ["no-driver", "no-devices", "no-loader"];

/// What some number of devices must each be.
#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    text: String,
    count: usize,
    terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
enum Term {
    Kind(DeviceKind),
    Vendor(String),
    Name(String),
    Version(Version),
    Memory(u64),
    Extension(String),
}

impl std::str::FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut this = Self { text: text.into(), count: 1, terms: Vec::new() };
        for part in text.split(',').map(str::trim) {
            let refusal = || {
                format!(
                    "`{part}` is none of: gpu, cpu, accelerator, custom, count=2, vendor=TEXT, name=TEXT, version=1.2, memory=8GiB, extension=NAME"
                )
            };
            let (key, value) = part.split_once('=').unwrap_or(match part {
                _ if part.starts_with("cl_") => ("extension", part),
                _ if part.parse::<usize>().is_ok() => ("count", part),
                _ => ("type", part),
            });
            match (key.trim_end_matches('>').trim(), value.trim()) {
                ("count", value) => {
                    this.count =
                        value.parse().ok().filter(|&count| count > 0).ok_or_else(refusal)?
                }
                (key, value) => this.terms.push(Term::new(key, value).ok_or_else(refusal)?),
            }
        }
        Ok(this)
    }
}

impl Term {
    fn new(key: &str, value: &str) -> Option<Self> {
        Some(match key {
            _ if value.is_empty() => return None,
            "type" => {
                let is_named = |kind: &DeviceKind| kind.name().eq_ignore_ascii_case(value);
                Self::Kind(DeviceKind::ALL.into_iter().find(is_named)?)
            }
            "vendor" => Self::Vendor(value.to_lowercase()),
            "name" => Self::Name(value.to_lowercase()),
            "version" => Self::Version(version(&format!("OpenCL {value}"))?),
            // A bare number would be bytes, which nobody means.
            "memory" if value.ends_with(char::is_alphabetic) => {
                Self::Memory(parse_size::parse_size(value).ok()?)
            }
            "extension" => Self::Extension(value.into()),
            _ => return None,
        })
    }

    fn holds(&self, device: &Device) -> bool {
        match self {
            Self::Kind(kind) => device.kind == kind.name(),
            // AMD's drivers spell its name out.
            Self::Vendor(text) => device
                .vendor
                .to_lowercase()
                .replace("advanced micro devices", "amd advanced micro devices")
                .contains(text),
            Self::Name(text) => device.name.to_lowercase().contains(text),
            Self::Version(least) => {
                version(&device.version).is_some_and(|version| version >= *least)
            }
            Self::Memory(least) => fitted_memory(device.memory_bytes) >= *least,
            Self::Extension(name) => device.extensions.contains(name),
        }
    }
}

/// The memory that a card is sold with, going by what its driver reports. Firmware and error
/// correction take up to a tenth. A plain margin would pass an 11 GiB card for a 12 GiB one.
fn fitted_memory(reported: u64) -> u64 {
    const SOLD_IN_GIB: [u64; 26] = [
        1, 2, 3, 4, 5, 6, 8, 10, 11, 12, 16, 20, 24, 32, 40, 48, 64, 72, 80, 94, 96, 128, 141, 180,
        192, 256,
    ];
    match SOLD_IN_GIB.iter().map(|gib| gib << 30).find(|&size| size >= reported) {
        Some(size) if reported >= size - size / 10 => size,
        _ => reported,
    }
}

fn version(text: &str) -> Option<Version> {
    Version::parse(text.as_bytes())
}

/// Makes notes of the allowed findings, and adds an error for each unmet requirement.
pub fn apply(report: &mut Report, required: &[Requirement], allowed: &[String]) {
    let had_failed = report.verdict == Verdict::Fail;
    for finding in report.findings.iter_mut().filter(|finding| allowed.contains(&finding.code)) {
        finding.severity = Severity::Note;
        finding.message += " (allowed)";
    }
    for requirement in required {
        report.findings.extend(requirement.judge(report));
    }
    // An allowed finding may be the only one that says why nothing works.
    let is_failure_allowed = had_failed && report.count(Severity::Error) == 0;
    let allows_no_device = allowed.iter().any(|code| NOTHING_WORKS.contains(&code.as_str()));
    let was_run = report.host.image.is_none();
    if is_failure_allowed && was_run && required.is_empty() && !allows_no_device {
        let any_device = Requirement { text: "count=1".into(), count: 1, terms: Vec::new() };
        report.findings.extend(any_device.judge(report));
    }
    report.findings.sort_by_key(|finding| finding.severity);
    report.verdict = Verdict::of(&report.findings);
}

impl Requirement {
    /// The finding for this requirement, if neither the system nor an active environment meets it.
    fn judge(&self, report: &Report) -> Option<Finding> {
        let is_met = report.environments.iter().any(|it| self.judge_devices(&it.devices).is_none());
        if is_met { None } else { self.judge_devices(&report.devices) }
    }

    fn judge_devices(&self, devices: &[Device]) -> Option<Finding> {
        let usable = || devices.iter().filter(|device| device.is_usable());
        let is_wanted = |device: &&Device| self.terms.iter().all(|term| term.holds(device));
        let found = distinct(usable().filter(is_wanted));
        if found >= self.count {
            return None;
        }
        let needed = counted(self.count, "such working device");
        Some(Finding {
            code: CODE.into(),
            severity: Severity::Error,
            certainty: Some(Certainty::Observed),
            environment: None,
            subject: printable(format!("--require {}", self.text)),
            message: format!("it needs {needed}, and this machine has {found}"),
            evidence: usable().map(describe).collect(),
            fix: "See the other findings and notes for why it is missing.".into(),
            commands: Vec::new(),
        })
    }
}

fn describe(device: &Device) -> String {
    let Device { name, kind, vendor, version, .. } = device;
    format!("usable: {name} ({kind}, {vendor}, {version}, {})", bytes(device.memory_bytes))
}

/// A device that two drivers offer under one name counts once.
fn distinct<'r>(devices: impl Iterator<Item = &'r Device>) -> usize {
    let mut counts: BTreeMap<&str, BTreeMap<&str, usize>> = BTreeMap::new();
    for device in devices {
        *counts.entry(&device.name).or_default().entry(&device.driver).or_default() += 1;
    }
    counts.values().filter_map(|by_driver| by_driver.values().max()).sum()
}
