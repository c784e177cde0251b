//! Many hosts' reports, grouped. Each is read and dropped in turn.

use super::Saved;
use super::causes::{Cause, Causes};
use crate::text::shown;
use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::{Report, SCHEMA, Verdict};
use picocl_diag_model::text::{counted, printable};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// Hosts, by what they have in common.
pub type Groups = BTreeMap<String, Vec<String>>;

#[derive(Debug, Default, Serialize)]
pub struct Summary {
    pub schema: u32,
    pub verdicts: BTreeMap<Verdict, Vec<String>>,
    pub findings: Groups,
    /// What is at fault in each group of `findings`, and its fix.
    pub fixes: BTreeMap<String, Causes>,
    pub drivers: Groups,
    /// The hosts that differ from the most common kind, by how.
    pub odd_ones_out: Groups,
    /// Why each other file could not be read.
    pub unreadable: Vec<String>,
}

/// A host's findings and drivers. With its number of working devices, that makes two hosts alike.
type Profile = BTreeSet<String>;

pub fn of(files: &[PathBuf]) -> Summary {
    let mut summary = Summary { schema: SCHEMA, ..Summary::default() };
    let mut kinds: BTreeMap<(Verdict, (Profile, usize)), Vec<String>> = BTreeMap::new();
    for file in files {
        match super::read(file) {
            Ok(Saved::Check(report)) => {
                let host = label(file, &report);
                kinds.entry((report.verdict, summary.add(&host, &report))).or_default().push(host);
            }
            Ok(Saved::Bench(_)) => {
                summary.unreadable.push(format!("{} is from diag bench", shown(file)))
            }
            Err(error) => summary.unreadable.push(printable(format!("{error:#}"))),
        }
    }
    summary.fixes.values_mut().for_each(Causes::put_commonest_first);
    // Of equally common kinds, the healthiest is the usual one.
    let Some(((_, (usual, usual_working)), _)) =
        kinds.iter().rev().max_by_key(|(_, hosts)| hosts.len())
    else {
        return summary;
    };
    for ((_, (profile, working)), hosts) in &kinds {
        if (profile, working) == (usual, usual_working) {
            continue;
        }
        let extra = profile.difference(usual).map(|item| format!("has {item}"));
        let missing = usual.difference(profile).map(|item| format!("lacks {item}"));
        let mut how: Vec<_> = extra.chain(missing).collect();
        if working != usual_working {
            how.push(format!("has {}, not {usual_working}", counted(*working, "working device")));
        }
        summary.odd_ones_out.entry(how.join("; ")).or_default().extend(hosts.iter().cloned());
    }
    summary
}

/// Containers and cloned machines share a host name, so the file's name comes first.
fn label(file: &Path, report: &Report) -> String {
    let (stem, name) = (shown(file.file_stem().unwrap_or_default()), printable(&report.host.name));
    if stem.contains(&name) { stem } else { format!("{stem} ({name})") }
}

impl Summary {
    fn add(&mut self, host: &str, report: &Report) -> (Profile, usize) {
        self.verdicts.entry(report.verdict).or_default().push(host.into());
        let mut causes = BTreeSet::new();
        for finding in report.findings.iter().filter(|finding| finding.severity != Severity::Note) {
            let group = printable(format!("{}[{}]", finding.severity.name(), finding.code));
            causes.insert((group, Cause::of(finding, report)));
        }
        let findings: Profile = causes.iter().map(|(group, _)| group.clone()).collect();
        for (group, cause) in causes {
            self.fixes.entry(group).or_default().add(cause, host);
        }
        let drivers: Profile = report
            .devices
            .iter()
            .map(|device| printable(format!("{} {}", device.platform, device.driver_version)))
            .collect();
        for (groups, keys) in [(&mut self.findings, &findings), (&mut self.drivers, &drivers)] {
            keys.iter().for_each(|key| groups.entry(key.clone()).or_default().push(host.into()));
        }
        let working = report.devices.iter().filter(|device| device.is_usable()).count();
        (findings.into_iter().chain(drivers).collect(), working)
    }
}
