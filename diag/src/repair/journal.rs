//! The journals of past repairs. Each is on disk before its first change is made.

use super::change::Change;
use super::progress::Progress;
use super::trust;
use crate::files;
use crate::text::shown;
use anyhow::{Context, Result, bail, ensure};
use picocl_diag_model::subject::Environment;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const LARGEST_JOURNAL: u64 = 1 << 30;

#[derive(Serialize, Deserialize)]
struct Journal<Changes> {
    version: u32,
    changes: Changes,
}

/// The state directory, held by this run alone.
pub struct Store {
    directory: PathBuf,
    _lock: File,
}

/// Where journals are kept, unless the user names a directory.
pub fn default_directory(environment: &Environment) -> PathBuf {
    if !cfg!(windows) {
        return "/var/lib/picocl".into();
    }
    match environment.get("PROGRAMDATA") {
        Some(directory) => directory.join("picocl").to_path(),
        None => r"C:\ProgramData\picocl".into(),
    }
}

impl Store {
    /// Waits until no other run holds the directory.
    pub fn lock(directory: &Path, environment: &Environment) -> Result<Self> {
        trust::make_private(directory, directory == default_directory(environment))?;
        let lock = File::options()
            .write(true)
            .create(true)
            .truncate(false)
            .open(directory.join("lock"))?;
        lock.lock()?;
        Ok(Self { directory: directory.into(), _lock: lock })
    }

    /// Makes the changes, or none of them. Returns the journal's path.
    pub fn apply(&self, changes: &[Change]) -> Result<PathBuf> {
        let number = self.numbers(".json")?.chain(self.numbers(".undone")?).max().unwrap_or(0);
        let path = self.path(number + 1);
        files::write_atomically(
            &path,
            &serde_json::to_vec(&Journal { version: VERSION, changes })?,
        )?;
        #[cfg(unix)]
        File::open(&self.directory)?.sync_all()?;
        for (made, change) in changes.iter().enumerate() {
            let attempt = || {
                ensure!(change.progress()? == Progress::Pending, "it changed during the repair");
                change.apply()
            };
            if let Err(error) = attempt() {
                let is_taken_back =
                    changes[..made].iter().rev().try_for_each(Change::revert).is_ok()
                        && !matches!(change.progress(), Ok(Progress::Done));
                let outcome = if is_taken_back && retire(&path).is_ok() {
                    "nothing was changed"
                } else {
                    "run `diag fix --undo`"
                };
                bail!("cannot {change}: {error:#}; {outcome}");
            }
        }
        Ok(path)
    }

    /// The newest journal that has not been undone, and its changes.
    pub fn latest(&self) -> Result<Option<(PathBuf, Vec<Change>)>> {
        let Some(path) = self.numbers(".json")?.max().map(|number| self.path(number)) else {
            return Ok(None);
        };
        // On Unix nobody else can get as far as the file, whatever its own mode.
        #[cfg(windows)]
        trust::vet_journals(&path)?;
        let text = files::read_text(&path, LARGEST_JOURNAL)?;
        let damaged = || format!("the journal {} is damaged", shown(&path));
        let Journal::<serde::de::IgnoredAny> { version, .. } =
            serde_json::from_str(&text).with_context(damaged)?;
        ensure!(
            version <= VERSION,
            "the journal {} is from a newer diag; undo it with that one",
            shown(&path)
        );
        let Journal::<Vec<Change>> { changes, .. } =
            serde_json::from_str(&text).with_context(damaged)?;
        if let Some(change) = changes.iter().find(|change| !change.is_plausible()) {
            bail!("{}: no repair changes {}", damaged(), change.target());
        }
        Ok(Some((path, changes)))
    }

    /// Takes back whichever of a journal's changes were made, or none of them.
    pub fn undo(&self, journal: &Path, changes: &[Change]) -> Result<()> {
        let mut made = Vec::new();
        for change in changes.iter().rev() {
            let progress = change.progress()?;
            ensure!(
                progress != Progress::Diverged,
                "{} has changed since the repair, so nothing was undone; the originals are in {}",
                change.target(),
                shown(journal)
            );
            if progress == Progress::Done {
                made.push(change);
            }
        }
        changes.iter().for_each(Change::tidy);
        for change in made {
            change.revert().with_context(|| format!("cannot restore {}", change.target()))?;
        }
        Ok(retire(journal)?)
    }

    fn path(&self, number: u64) -> PathBuf {
        self.directory.join(format!("repair-{number:04}.json"))
    }

    fn numbers(&self, suffix: &'static str) -> Result<impl Iterator<Item = u64>> {
        Ok(self.directory.read_dir()?.flatten().filter_map(move |entry| {
            entry.file_name().to_str()?.strip_prefix("repair-")?.strip_suffix(suffix)?.parse().ok()
        }))
    }
}

fn retire(journal: &Path) -> std::io::Result<()> {
    std::fs::rename(journal, journal.with_extension("undone"))
}
