//! Working with saved reports: reading, comparing and summing them up.

pub mod diff;
pub mod summary;

use crate::report::bench::Bench;
use crate::text::shown;
use anyhow::{Context, Result, ensure};
use picocl_diag_model::report::{Report, SCHEMA};
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::path::Path;

const LARGEST_REPORT: u64 = 64 << 20;

pub enum Saved {
    Check(Box<Report>),
    Bench(Box<Bench>),
}

/// What tells one kind and version of report from another.
#[derive(Deserialize)]
struct Header {
    schema: u32,
    verdict: Option<IgnoredAny>,
}

pub fn read(path: &Path) -> Result<Saved> {
    let text = crate::files::read_text(path, LARGEST_REPORT)?;
    let damaged = || {
        format!("{} is damaged, or is not a JSON report of diag check or diag bench", shown(path))
    };
    let Header { schema, verdict } = serde_json::from_str(&text).with_context(damaged)?;
    ensure!(schema <= SCHEMA, "{} has schema {schema}, and needs a newer diag", shown(path));
    match verdict {
        Some(_) => serde_json::from_str(&text).map(Saved::Check),
        None => serde_json::from_str(&text).map(Saved::Bench),
    }
    .with_context(damaged)
}
