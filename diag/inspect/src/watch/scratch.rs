//! The directories that were made for a probe, which mean nothing to the subject.

use std::path::{Path, PathBuf};

/// A probe's own directories.
pub struct Scratch {
    /// Each directory that was made.
    pub made: Vec<PathBuf>,
    /// Each stand-in among or within them, and the real directory that it stands for.
    pub stand_ins: Vec<(PathBuf, PathBuf)>,
}

impl Scratch {
    /// The subject's path for one that lies in a stand-in.
    pub(super) fn real_path(&self, path: &Path) -> Option<PathBuf> {
        self.stand_ins.iter().find_map(|(stand_in, real)| {
            Some(real.components().chain(path.strip_prefix(stand_in).ok()?.components()).collect())
        })
    }

    /// The subject's directory in which ours was made, for a path that lies in one of ours.
    pub(super) fn place_of(&self, path: &Path) -> Option<PathBuf> {
        Some(self.made.iter().find(|made| path.starts_with(made))?.parent()?.into())
    }
}
