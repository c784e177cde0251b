//! A probe's directories: a private one to work in, and stand-ins for those that drivers write to.
//!
//! A stand-in takes the driver's files in place of the user's home, cache or temporary directory,
//! and goes when the probe does. It must hide no fault. So a directory that cannot be written to
//! gets none, one on a full or `noexec` volume gets one on that volume, and a stand-in shows the
//! settings and obstacles that the real directory holds.

#![expect(clippy::disallowed_methods, reason = "a child's own process is the subject")]

use super::channel::try_send;
use crate::os::{own_limit, why_unusable};
use crate::protocol::{DIRECTORY_PREFIX, DriverDirectory, Message};
use crate::watch::Scratch;
use picocl_diag_model::variables::{CACHE_HOME, HOME, TEMPORARY};
use std::collections::{HashMap, VecDeque};
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

/// Variables that name a directory that any driver may write to, and how many levels of it are shown.
const WRITTEN_TO: [(&str, usize); 6] = [
    (HOME, 3),
    ("XDG_CONFIG_HOME", 2),
    ("XDG_DATA_HOME", 2),
    ("XDG_STATE_HOME", 0),
    (CACHE_HOME, 1),
    (TEMPORARY, 0),
];

/// The most entries that one stand-in shows, the shallowest first.
const MOST_SHOWN: usize = 200;

/// The largest file that a stand-in has a copy of.
const LARGEST_COPY: u64 = 16 << 10;

/// The directories that were made for a probe. Dropping this removes them.
#[derive(Default)]
pub struct Directories {
    made: Vec<PathBuf>,
    /// For whatever the driver writes where it runs. A read-only system may have none.
    private: Option<PathBuf>,
    in_memory: Option<PathBuf>,
    /// Whether each real directory that was tried took a file.
    tried: HashMap<PathBuf, bool>,
    /// Each stand-in that is a directory of its own, and the real one.
    stand_ins: Vec<(PathBuf, PathBuf)>,
    /// The variables that the probe is to set.
    pub variables: Vec<(String, PathBuf)>,
}

impl Directories {
    /// Makes the directories for the environment that this child was given.
    pub fn make(of_drivers: &[DriverDirectory]) -> Self {
        let mut directories = Self::default();
        let mut places =
            [std::env::temp_dir(), "/tmp".into(), "/dev/shm".into(), "/var/tmp".into()];
        // A driver may have to run code from it, which a hardened `/tmp` forbids.
        places.sort_by_cached_key(|place| !place.is_absolute() || why_unusable(place).is_some());
        directories.private = places.iter().find_map(|place| directories.make_in(place));

        // The parent has made every path absolute, except those that mean the private directory.
        let working = directories.working().to_owned();
        for (variable, levels) in WRITTEN_TO {
            if let Some(real) = real_directory(variable)
                && let Some(stand_in) = directories.stand_in(variable, &working.join(real), levels)
            {
                directories.variables.push((variable.into(), stand_in));
            }
        }
        for DriverDirectory { variable, path, is_required } in of_drivers {
            let real = working.join(path.to_path());
            match directories.stand_in(variable, &real, 0) {
                Some(stand_in) => directories.variables.push((variable.clone(), stand_in)),
                // Its usual place lies below other directories, whose stand-ins would hide its fault.
                None if *is_required => directories.variables.push((variable.clone(), real)),
                None => {}
            }
        }
        directories
    }

    /// Where the probe is to run.
    pub fn working(&self) -> &Path {
        self.private.as_deref().unwrap_or(Path::new("/"))
    }

    /// What an observer needs in order to give paths as the subject knows them.
    pub fn scratch(&self) -> Scratch {
        Scratch { made: self.made.clone(), stand_ins: self.stand_ins.clone() }
    }

    fn make_in(&mut self, place: &Path) -> Option<PathBuf> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(DIRECTORY_PREFIX).permissions(fs::Permissions::from_mode(0o700));
        let path = builder.tempdir_in(place).ok()?.keep();
        self.made.push(path.clone());
        let _ = try_send(&Message::Made(path.clone().into()));
        Some(path)
    }

    /// Whether a file can be made there. Permissions do not always show it, least of all to root.
    fn takes_files(&mut self, directory: &Path) -> bool {
        let has_ours = self.made.iter().any(|made| made.parent() == Some(directory));
        let tried = self.tried.entry(directory.into());
        has_ours || *tried.or_insert_with(|| tempfile::tempfile_in(directory).is_ok())
    }

    /// A directory in memory, where filling a stand-in is many times quicker than on a disk.
    fn in_memory(&mut self) -> Option<PathBuf> {
        let place = Path::new("/dev/shm");
        if self.in_memory.is_none() && why_unusable(place).is_none() {
            self.in_memory = self.make_in(place);
        }
        self.in_memory.clone()
    }

    fn stand_in(&mut self, variable: &str, real: &Path, levels: usize) -> Option<PathBuf> {
        let nearest = real.ancestors().find(|path| path.symlink_metadata().is_ok())?;
        if self.private.as_deref() == Some(nearest) {
            return Some(real.into());
        }
        // Drivers make a missing cache, but not a missing home or temporary directory.
        let is_made_by_drivers = !matches!(variable, HOME | TEMPORARY);
        if variable == TEMPORARY && nearest != real {
            return None;
        }
        let place = match self.private.clone() {
            Some(private) if why_unusable(real).is_none() && why_unusable(&private).is_none() => {
                if !self.takes_files(nearest) {
                    return None;
                }
                if levels == 0 {
                    return Some(private);
                }
                self.in_memory().unwrap_or(private)
            }
            _ => self.make_in(nearest)?,
        };
        let stand_in = place.join(variable.to_lowercase());
        if nearest == real || is_made_by_drivers {
            fs::create_dir(&stand_in).ok()?;
            show(real, &stand_in, levels, variable == HOME);
        }
        self.stand_ins.push((stand_in.clone(), real.into()));
        Some(stand_in)
    }
}

impl Drop for Directories {
    fn drop(&mut self) {
        for directory in &self.made {
            if fs::remove_dir_all(directory).is_err() {
                remove_by_paths(directory);
            }
        }
    }
}

/// Removes a tree where the standard library cannot, which needs `fcntl` and a descriptor for each
/// level. Going by paths is safe here, because no other account can enter the tree.
fn remove_by_paths(path: &Path) {
    if !path.symlink_metadata().is_ok_and(|kind| kind.is_dir()) {
        let _ = fs::remove_file(path);
        return;
    }
    let entries = fs::read_dir(path).into_iter().flatten().flatten();
    for inner in entries.map(|entry| entry.path()).collect::<Vec<_>>() {
        remove_by_paths(&inner);
    }
    let _ = fs::remove_dir(path);
}

/// The directory that drivers take for this variable, whether it is set or not.
fn real_directory(variable: &str) -> Option<PathBuf> {
    let value = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    match variable {
        TEMPORARY => value(variable).or(Some("/tmp".into())),
        CACHE_HOME => value(variable).or_else(|| Some(value(HOME)?.join(".cache"))),
        _ => value(variable),
    }
}

/// Fills a stand-in so that reading it is like reading `real`, and writing to it changes nothing
/// there. What cannot be written is linked. Of the rest, directories are made afresh and files are
/// copied, unless they are large or private. Of a home's directories, only hidden ones hold settings.
fn show(real: &Path, stand_in: &Path, levels: usize, is_home: bool) {
    let mut waiting = VecDeque::from([(PathBuf::new(), levels)]);
    let mut room = MOST_SHOWN;
    // Writing past the limit on a file's size would be fatal.
    let size_limit = own_limit(rustix::process::Resource::Fsize).and_then(|limit| limit.current);
    let largest_copy = size_limit.map_or(LARGEST_COPY, |limit| limit.min(LARGEST_COPY));
    while let Some((directory, levels)) = waiting.pop_front() {
        if levels == 0 || room == 0 {
            return;
        }
        for entry in fs::read_dir(real.join(&directory)).into_iter().flatten().flatten().take(room)
        {
            room -= 1;
            let name = directory.join(entry.file_name());
            let (original, shown) = (entry.path(), stand_in.join(&name));
            let is_writable = rustix::fs::access(&original, rustix::fs::Access::WRITE_OK).is_ok();
            let is_hidden = name.as_os_str().as_encoded_bytes().starts_with(b".");
            match fs::metadata(&original) {
                _ if stand_in.starts_with(&original) => {}
                Ok(kind) if kind.is_dir() && is_home && !is_hidden => {}
                Ok(kind) if kind.is_dir() && is_writable => {
                    let _ = fs::create_dir(shown);
                    waiting.push_back((name, levels - 1));
                }
                Ok(kind) if kind.is_file() && is_writable => {
                    let is_public = kind.permissions().mode() & 0o044 != 0;
                    if is_public && kind.len() <= largest_copy {
                        let _ = fs::copy(original, shown);
                    }
                }
                _ => _ = symlink(original, shown),
            }
        }
    }
}
