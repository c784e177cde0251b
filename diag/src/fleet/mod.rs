//! Working with saved reports: reading, comparing and summing them up.

pub mod capability;
pub mod causes;
pub mod diff;
pub mod inventory;
mod matching;
pub mod pairing;
pub mod summary;

use crate::report::bench::Bench;
use crate::text::shown;
use anyhow::{Context, Result, bail, ensure};
use picocl_diag_model::report::{Device, Report, SCHEMA};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;
use std::path::Path;

const LARGEST_REPORT: u64 = 64 << 20;

/// Pairing weighs each device against each other, so a report to be compared may have this many.
const MOST_DEVICES: usize = 1024;

pub enum Saved {
    Check(Box<Report>),
    Bench(Box<Bench>),
}

/// What tells one kind and version of report from another.
#[derive(Deserialize)]
struct Header {
    schema: Option<u32>,
    evidence: Option<IgnoredAny>,
    verdict: Option<IgnoredAny>,
}

pub fn read(path: &Path) -> Result<Saved> {
    let text = crate::files::read_text(path, LARGEST_REPORT)?;
    let damaged = || {
        format!("{} is damaged, or is not a JSON report of diag check or diag bench", shown(path))
    };
    let Header { schema, evidence, verdict } = serde_json::from_str(&text).with_context(damaged)?;
    if evidence.is_some() {
        bail!(
            "{} is evidence, not a report; `diag --replay FILE --format json` makes one of it",
            shown(path)
        );
    }
    let schema = schema.with_context(damaged)?;
    ensure!(schema <= SCHEMA, "{} has schema {schema}, and needs a newer diag", shown(path));
    match verdict {
        Some(_) => serde_json::from_str(&text).map(Saved::Check),
        None => serde_json::from_str(&text).map(Saved::Bench),
    }
    .with_context(damaged)
}

/// The devices of the system, and then those of each environment.
pub fn device_lists(report: &Report) -> impl Iterator<Item = &[Device]> {
    let environments = report.environments.iter().map(|environment| &environment.devices[..]);
    [&report.devices[..]].into_iter().chain(environments)
}

/// Refuses a report that would take too long to compare with another.
pub fn ensure_comparable(report: &Report) -> Result<()> {
    let working = device_lists(report).flatten().filter(|device| device.is_usable()).count();
    ensure!(
        working <= MOST_DEVICES,
        "a report has {working} working devices, and at most {MOST_DEVICES} can be compared"
    );
    Ok(())
}

/// Each distinct item and how often it occurs, in the order in which they first do.
pub fn tally<T: Clone + Ord>(items: impl IntoIterator<Item = T>) -> Vec<(T, usize)> {
    let (mut counts, mut places) = (Vec::new(), BTreeMap::new());
    for item in items {
        let place = *places.entry(item.clone()).or_insert(counts.len());
        if place == counts.len() {
            counts.push((item, 0));
        }
        counts[place].1 += 1;
    }
    counts
}
