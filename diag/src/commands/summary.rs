//! `diag summary`: a fleet's saved reports at a glance.

use crate::cli::{Common, Format};
use crate::text::shown;
use crate::{fleet, render};
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;

pub fn run(paths: &[PathBuf], common: &Common) -> Result<bool> {
    let (mut files, mut special) = (Vec::new(), Vec::new());
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        for entry in path.read_dir().with_context(|| format!("cannot list {}", shown(path)))? {
            let file = entry?.path();
            if !file.extension().is_some_and(|end| end.eq_ignore_ascii_case("json")) {
                continue;
            }
            // Each name stands for a host, so none is passed over. Opening a pipe would block.
            match file.metadata() {
                Ok(metadata) if !metadata.is_file() => special.push(file),
                _ => files.push(file),
            }
        }
    }
    ensure!(!files.is_empty() || !special.is_empty(), "there is no .json file there");
    for list in [&mut files, &mut special] {
        list.sort();
        list.dedup();
    }
    let mut summary = fleet::summary::of(&files);
    summary.unreadable.extend(special.iter().map(|path| format!("{} is not a file", shown(path))));
    render::print(&match common.format {
        Format::Json => render::json(&summary),
        _ => render::fleet::summary(&summary),
    })?;
    Ok(summary.unreadable.is_empty()
        && summary.verdicts.keys().all(|&verdict| common.accepts(verdict)))
}
