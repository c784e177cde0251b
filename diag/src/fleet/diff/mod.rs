//! What changed between two reports.

mod bench;
mod devices;

use super::{Saved, ensure_comparable};
use anyhow::{Result, bail};
use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::{Environment, Finding, Report, SCHEMA};
use picocl_diag_model::text::printable;
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Debug, Serialize)]
pub struct Diff {
    pub schema: u32,
    pub regression: bool,
    pub changes: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Change {
    pub what: String,
    pub before: Option<String>,
    pub after: Option<String>,
    pub regression: bool,
    /// The gist of `details`, in a few words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// The harmless changes that came with a change of driver.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Change>,
}

impl Change {
    /// The texts may come from any file, and are made printable.
    fn new(what: &str, before: Option<String>, after: Option<String>, regression: bool) -> Self {
        let (before, after) = (before.map(printable), after.map(printable));
        Self { what: printable(what), before, after, regression, note: None, details: Vec::new() }
    }
}

type Table<T> = BTreeMap<String, T>;

pub fn of(before: &Saved, after: &Saved) -> Result<Diff> {
    let changes = match (before, after) {
        (Saved::Check(before), Saved::Check(after)) => checks(before, after)?,
        (Saved::Bench(before), Saved::Bench(after)) => bench::changes(before, after),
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

fn checks(before: &Report, after: &Report) -> Result<Vec<Change>> {
    ensure_comparable(before)?;
    ensure_comparable(after)?;
    let mut changes = compare_texts([before, after].map(surroundings));
    changes.extend(devices::changes(
        [&before.drivers, &after.drivers],
        [&before.devices, &after.devices],
    ));
    for old in &before.environments {
        let Some(new) = same_environment(old, after) else { continue };
        for change in devices::changes([&old.drivers, &new.drivers], [&old.devices, &new.devices]) {
            let what = printable(format!("{} in {}", change.what, old.prefix));
            changes.push(Change { what, ..change });
        }
    }
    changes.extend(findings(&before.findings, &after.findings));
    Ok(changes)
}

/// An environment may have several loaders, and an upgrade may rename one.
fn same_environment<'r>(old: &Environment, after: &'r Report) -> Option<&'r Environment> {
    let loader = |environment: &Environment| environment.loader.clone().map(|loader| loader.path);
    let candidates = after.environments.iter().filter(|new| new.prefix == old.prefix);
    candidates.min_by_key(|new| loader(new) != loader(old))
}

fn surroundings(report: &Report) -> Table<String> {
    let mut table = Table::from([
        ("verdict".into(), report.verdict.name().into()),
        ("system".into(), report.host.system.clone()),
        ("kernel".into(), report.host.kernel.clone()),
    ]);
    if let Some(loader) = &report.loader {
        let name = loader.identity.as_ref().unwrap_or(&loader.kind);
        table.insert("loader".into(), format!("{name} {}", loader.path));
    }
    for environment in &report.environments {
        table.insert(format!("environment {}", environment.prefix), "active".into());
    }
    table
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

/// The changes between two tables, none of which is a regression.
fn compare_texts(tables: [Table<String>; 2]) -> Vec<Change> {
    compare(tables, String::clone, |old, new| if old == new { Trend::Same } else { Trend::Changed })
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
            changes.push(Change::new(key, old.map(&show), new.map(&show), trend == Trend::Worse));
        }
    }
    changes
}
