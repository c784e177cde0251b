//! What changed between two reports.

use super::Saved;
use crate::report::bench;
use anyhow::{Result, bail};
use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::{Finding, Report, SCHEMA};
use picocl_diag_model::text::{duration, printable};
use serde::Serialize;
use std::cmp::Ordering;
use std::collections::BTreeMap;

/// A measurement has changed if it moved by this share, beyond the spread of both runs.
const NOISE: f64 = 0.15;
/// The reference kernel runs once, so only a change by this factor is worth a mention.
const KERNEL_NOISE: u64 = 5;

#[derive(Debug, Serialize)]
pub struct Diff {
    pub schema: u32,
    pub regression: bool,
    pub changes: Vec<Change>,
}

#[derive(Debug, Serialize)]
pub struct Change {
    pub what: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub regression: bool,
}

type Table<T> = BTreeMap<String, T>;

pub fn of(before: &Saved, after: &Saved) -> Result<Diff> {
    let changes = match (before, after) {
        (Saved::Check(before), Saved::Check(after)) => checks(before, after),
        (Saved::Bench(before), Saved::Bench(after)) => benches(before, after),
        _ => bail!("one report is from diag check and the other from diag bench"),
    };
    Ok(Diff { schema: SCHEMA, regression: changes.iter().any(|change| change.regression), changes })
}

/// How a value differs between two reports.
#[derive(PartialEq)]
enum Trend {
    Same,
    Changed,
    Worse,
}

fn checks(before: &Report, after: &Report) -> Vec<Change> {
    let reports = [before, after];
    let mut changes = compare(reports.map(versions), String::clone, |old, new| {
        if old == new { Trend::Same } else { Trend::Changed }
    });
    changes.extend(compare(reports.map(usable_devices), usize::to_string, |old, new| {
        match new.cmp(&old) {
            Ordering::Equal => Trend::Same,
            Ordering::Greater => Trend::Changed,
            Ordering::Less => Trend::Worse,
        }
    }));
    changes.extend(findings(&before.findings, &after.findings));
    changes.extend(compare(
        reports.map(kernel_times),
        |&nanos| duration(nanos as f64),
        kernel_trend,
    ));
    changes
}

fn versions(report: &Report) -> Table<String> {
    let mut table = Table::from([
        ("verdict".into(), report.verdict.name().into()),
        ("system".into(), report.host.system.clone()),
        ("kernel".into(), report.host.kernel.clone()),
    ]);
    if let Some(loader) = &report.loader {
        let name = loader.identity.as_ref().unwrap_or(&loader.kind);
        table.insert("loader".into(), format!("{name} {}", loader.path));
    }
    for driver in &report.drivers {
        let versions: Vec<_> = driver.platforms.iter().map(|platform| &*platform.version).collect();
        table.insert(format!("driver {}", driver.library), format!("[{}]", versions.join(", ")));
    }
    for device in &report.devices {
        let state = if device.is_usable() { "working" } else { "not working" };
        let facts = format!("{}, driver {}, {state}", device.version, device.driver_version);
        table.insert(format!("device {} on {}", device.name, device.platform), facts);
    }
    table
}

/// They are counted by type and vendor, because an upgrade may rename a device.
fn usable_devices(report: &Report) -> Table<usize> {
    let mut counts = Table::new();
    for device in report.devices.iter().filter(|device| device.is_usable()) {
        let group = format!("working {} devices from {}", device.kind, device.vendor);
        *counts.entry(group).or_default() += 1;
    }
    counts
}

fn kernel_times(report: &Report) -> Table<u64> {
    let mut times = Table::new();
    for device in &report.devices {
        if let Some(nanos) = device.kernel_ns {
            times.insert(format!("kernel time on {}", device.name), nanos);
        }
    }
    times
}

fn kernel_trend(old: Option<&u64>, new: Option<&u64>) -> Trend {
    match (old, new) {
        (Some(&old), Some(&new)) if old.max(new) / KERNEL_NOISE > old.min(new) => Trend::Changed,
        _ => Trend::Same,
    }
}

/// A finding that only moved, as when a library's file name gains a version, is no regression.
fn findings(before: &[Finding], after: &[Finding]) -> Vec<Change> {
    let has_grown = |(severity, code): &(Severity, String)| {
        let is_as_grave = |other: &&Finding| other.code == *code && other.severity <= *severity;
        after.iter().filter(is_as_grave).count() > before.iter().filter(is_as_grave).count()
    };
    let tables = [before, after].map(errors_and_warnings);
    compare(
        tables,
        |(severity, _)| severity.name().into(),
        |old, new| {
            if old == new {
                Trend::Same
            } else if new.is_some_and(has_grown) {
                Trend::Worse
            } else {
                Trend::Changed
            }
        },
    )
}

/// The severity and the code of each.
fn errors_and_warnings(findings: &[Finding]) -> Table<(Severity, String)> {
    let mut table = Table::new();
    for Finding { code, subject, severity, .. } in findings {
        if *severity != Severity::Note {
            table.insert(format!("finding {code} {subject}"), (*severity, code.clone()));
        }
    }
    table
}

fn benches(before: &bench::Bench, after: &bench::Bench) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut unpaired: Vec<_> = after.devices.iter().collect();
    for old in &before.devices {
        // An upgrade may rename a device, so a name that is new stands in for one that is gone.
        let is_new = |new: &&bench::Device| before.devices.iter().all(|old| old.name != new.name);
        let same = unpaired.iter().position(|new| new.name == old.name);
        let new = same.or(unpaired.iter().position(is_new)).map(|place| unpaired.remove(place));
        changes.extend(device_change(Some(old), new));
        if let Some(new) = new {
            changes.extend(old.results.keys().filter_map(|key| figure_change(key, old, new)));
        }
    }
    for new in unpaired {
        changes.extend(device_change(None, Some(new)));
    }
    changes.extend(findings(&before.findings, &after.findings));
    changes
}

fn device_change(old: Option<&bench::Device>, new: Option<&bench::Device>) -> Option<Change> {
    let describe = |device: &bench::Device| {
        printable(format!("{}, driver {}", device.name, device.driver_version))
    };
    let (before, after) = (old.map(describe), new.map(describe));
    if before == after {
        return None;
    }
    Some(Change { what: "device".into(), before, after, regression: new.is_none() })
}

/// The change in one measurement, if it is more than noise.
fn figure_change(key: &str, old: &bench::Device, new: &bench::Device) -> Option<Change> {
    let spread =
        |device: &bench::Device| device.details.get(key).map_or(0.0, |detail| detail.spread);
    let margin = 1.0 + NOISE + spread(old) + spread(new);
    let is_time = key.ends_with("_us") || key.ends_with("_ms");
    let (was, now) = (*old.results.get(key)?, new.results.get(key));
    let (is_worse, is_better) = match now {
        Some(now) => {
            let gain = if is_time { was / now } else { now / was };
            (gain * margin < 1.0, gain > margin)
        }
        None => (new.failed.contains_key(key), false),
    };
    if !is_worse && !is_better {
        return None;
    }
    Some(Change {
        what: printable(format!("{key} on {}", old.name)),
        before: Some(format!("{was:.2}")),
        after: now.map(|now| format!("{now:.2}")),
        regression: is_worse,
    })
}

/// The changes between two tables. `trend` is given the old value of a key, and the new one.
fn compare<T>(
    [before, after]: [Table<T>; 2],
    show: impl Fn(&T) -> String,
    trend: impl Fn(Option<&T>, Option<&T>) -> Trend,
) -> Vec<Change> {
    let mut changes = Vec::new();
    let added = after.keys().filter(|key| !before.contains_key(*key));
    for key in before.keys().chain(added) {
        let (old, new) = (before.get(key), after.get(key));
        let trend = trend(old, new);
        if trend != Trend::Same {
            changes.push(Change {
                what: printable(key),
                before: old.map(&show).map(printable),
                after: new.map(&show).map(printable),
                regression: trend == Trend::Worse,
            });
        }
    }
    changes
}
