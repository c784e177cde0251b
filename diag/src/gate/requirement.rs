//! `--require`: how many working devices must pass some tests.

use super::term::Term;
use crate::fleet::device_lists;
use crate::fleet::inventory::inventory;
use picocl_diag_model::report::{Device, Finding, Report, Status};
use picocl_diag_model::text::counted;

pub const CODE: &str = "requirement-unmet";
pub const EXPLANATION: &str = "\
Fewer devices than a `--require` asks for both pass and are seen by programs. It catches a GPU that \
has gone while a CPU driver keeps the install working. It also appears when `--allow` would leave a \
machine with no working device passing.

The finding lists each device with the terms that it fails, and what it has instead. If a device is \
missing, look at the other findings and notes for why.";

/// What some number of devices must each be.
#[derive(Clone, Debug, PartialEq)]
pub struct Requirement {
    text: String,
    count: usize,
    /// Each term, after its text as the user wrote it.
    terms: Vec<(String, Term)>,
}

impl std::str::FromStr for Requirement {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut this = Self { text: text.into(), count: 1, terms: Vec::new() };
        for part in text.split(',').map(str::trim) {
            let refusal = || {
                format!(
                    "`{part}` is none of: gpu, cpu, accelerator, custom, count=2, vendor=TEXT, name=TEXT, platform=TEXT, driver=580.82, version=1.2, memory=8GiB, extension=NAME"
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
                (key, value) => {
                    this.terms.push((part.into(), Term::new(key, value).ok_or_else(refusal)?))
                }
            }
        }
        Ok(this)
    }
}

impl Requirement {
    /// What any working device meets.
    pub(super) fn any_device() -> Self {
        Self { text: "count=1".into(), count: 1, terms: Vec::new() }
    }

    /// The finding for this requirement, if neither the system nor an active environment meets it.
    pub(super) fn judge(&self, report: &Report) -> Option<Finding> {
        let is_wanted = |device: &&Device| self.terms.iter().all(|(_, term)| term.holds(device));
        let matching = |devices: &[Device]| inventory(devices.iter().filter(is_wanted)).len();
        let found = device_lists(report).map(matching).max().unwrap_or(0);
        if found >= self.count {
            return None;
        }
        let mut lines: Vec<_> = report.devices.iter().map(|it| self.standing(it)).collect();
        for environment in &report.environments {
            for device in environment.devices.iter().filter(|device| device.visible) {
                lines.push(format!("in {}, {}", environment.prefix, self.standing(device)));
            }
        }
        let needed = counted(self.count, "such working device");
        Some(super::unmet(
            CODE,
            &format!("--require {}", self.text),
            &format!("it needs {needed}, and this machine has {found}"),
            &super::merged(lines),
            "Provide what the terms ask for. If a device is missing, see the other findings and \
             notes for why.",
        ))
    }

    /// Whether a device counts, and if not, every reason.
    fn standing(&self, device: &Device) -> String {
        let mut faults = Vec::new();
        if device.status != Status::Pass && !device.busy {
            faults.push("did not pass the check".into());
        } else if !device.visible {
            faults.push("is not seen by programs".into());
        }
        for (text, term) in self.terms.iter().filter(|(_, term)| !term.holds(device)) {
            faults.push(format!("fails {text} ({})", term.actual(device)));
        }
        let standing = if faults.is_empty() { "matches".into() } else { faults.join(", ") };
        format!("{} on {}: {standing}", device.name, device.platform)
    }
}
