//! The program cache and the state directory.

mod c_api;
mod entries;
mod processes;

use std::path::{Path, PathBuf};

/// The files in `directory` whose names start with `prefix`.
fn files(directory: &Path, prefix: &str) -> Vec<PathBuf> {
    let entries = directory.read_dir().unwrap().map(Result::unwrap);
    let matching = entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
    matching.map(|entry| entry.path()).collect()
}

fn programs(directory: &Path) -> Vec<PathBuf> {
    files(directory, "picocl-program-")
}
