//! `--baseline`: a machine has to offer all that a known good one does.

use crate::anonymous::Anonymiser;
use crate::fleet::capability::{Difference, differences};
use crate::fleet::pairing::Pairing;
use crate::fleet::{self, Saved, device_lists};
use crate::text::shown;
use anyhow::{Result, bail, ensure};
use picocl_diag_model::Evidence;
use picocl_diag_model::report::{Device, Finding, Report};
use picocl_diag_model::text::bytes;
use std::path::Path;

pub const CODE: &str = "baseline-unmet";
pub const EXPLANATION: &str = "\
This machine offers less than the one whose report was given to `--baseline`. It has fewer working \
devices that programs see, or one of them lacks an extension, has a lower OpenCL version or has much \
less memory: over 15% less, or over 40% for a CPU. Drivers' versions are not compared; \
`--require driver=VERSION` does that. `--allow` does not excuse a device that is lost.

If a device is missing, look at the other findings and notes for why. Otherwise compare the drivers \
and the hardware: `diag diff` shows all that differs between two reports. If the loss is meant, save \
a new baseline with `diag --format json --output FILE`.";

/// How many extensions are named in a line.
const EXTENSIONS_PER_LINE: usize = 4;

/// The report of a known good machine, which has a working device.
pub struct Baseline(Box<Report>);

impl Baseline {
    pub fn read(file: &Path) -> Result<Self> {
        let Saved::Check(report) = fleet::read(file)? else {
            bail!("{} is from diag bench; `diag --format json` writes a baseline", shown(file))
        };
        ensure!(
            device_lists(&report).flatten().any(Device::is_usable),
            "{} has no working device that programs see, so any machine would meet it",
            shown(file)
        );
        fleet::ensure_comparable(&report)?;
        Ok(Self(report))
    }

    /// The finding, if the machine offers less. The evidence has to have its real names, as the
    /// baseline does; `anonymous` takes them out of the finding.
    pub fn judge(&self, evidence: &Evidence, anonymous: bool) -> Result<Option<Finding>> {
        let report = picocl_diag_rules::report::of(evidence, &[]);
        fleet::ensure_comparable(&report)?;
        let mut lines = Vec::new();
        // As with `--require`, either the system or an environment may be what offers enough.
        for wanted in device_lists(&self.0) {
            let tries = device_lists(&report).map(|offered| shortfalls(wanted, offered));
            let mut closest = tries.min_by_key(Vec::len).unwrap_or_default();
            closest.retain(|line| !lines.contains(line));
            lines.extend(closest);
        }
        if anonymous {
            lines = Anonymiser::new(evidence)?.copy(&lines)?;
        }
        let Some((first, rest)) = lines.split_first() else { return Ok(None) };
        let more = if rest.is_empty() { "" } else { "; more is missing" };
        let message = format!("{first}{more}");
        let fix = "Compare the driver and the hardware with the baseline's, and see the other \
                   findings and notes. If the loss is meant, save a new baseline.";
        // The file is not named: its path may be private, and differs from host to host in a fleet.
        Ok(Some(super::unmet(CODE, "--baseline", &message, rest, fix)))
    }
}

/// All that the wanted devices have and the offered ones lack, the gravest first.
fn shortfalls(wanted: &[Device], offered: &[Device]) -> Vec<String> {
    let pairing = Pairing::of(wanted, offered);
    let mut lines = Vec::new();
    for lost in &pairing.lost {
        let Device { kind, name, platform, .. } = lost.device;
        lines.push(format!(
            "working {kind} devices like {name} on {platform}: {} here, {} in the baseline",
            lost.after, lost.before
        ));
    }
    let lesser = pairing.pairs.iter().flat_map(|&[old, new]| device_shortfalls(old, new));
    lines.extend(super::merged(lesser.collect()));
    lines
}

fn device_shortfalls(wanted: &Device, offered: &Device) -> Vec<String> {
    let device = format!("{} on {}", offered.name, offered.platform);
    let (mut lines, mut extensions) = (Vec::new(), Vec::new());
    for difference in differences(wanted, offered).into_iter().filter(Difference::is_loss) {
        match difference {
            Difference::Version { before: Some(before), after } => {
                let after = after.map_or("of no known version".into(), |it| it.to_string());
                lines.push(format!("{device} has OpenCL {after}, and the baseline {before}"));
            }
            Difference::Memory { before, after } => {
                let (before, after) = (bytes(before), bytes(after));
                lines.push(format!("{device} has {after} of memory, and the baseline {before}"));
            }
            Difference::Lost(extension) => extensions.push(extension),
            _ => {}
        }
    }
    for names in extensions.chunks(EXTENSIONS_PER_LINE) {
        lines.push(format!("{device} lacks {}", names.join(", ")));
    }
    lines
}
