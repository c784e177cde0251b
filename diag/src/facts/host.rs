//! The machine and the account.

use serde::Serialize;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The variable that has the last word on where PoCL keeps its cache.
pub const POCL_CACHE: &str = "POCL_CACHE_DIR";

#[derive(Debug, Default, Serialize)]
pub struct Host {
    /// The mounted image under inspection. All other paths are as its programs would see them.
    pub image: Option<PathBuf>,
    pub name: String,
    pub system: String,
    /// `ID` and `ID_LIKE` of `os-release`.
    pub distribution: Vec<String>,
    /// The major number of `VERSION_ID`.
    pub release: Option<u32>,
    pub kernel: String,
    pub architecture: String,
    pub user: String,
    /// Whether commands need no `sudo`.
    pub privileged: bool,
    /// The variables that bear on OpenCL. An image has none.
    pub variables: BTreeMap<String, OsString>,
    /// Directories whose contents do not last.
    pub temporary: Vec<PathBuf>,
    /// What runs the container that this is, such as `docker` or `lxc`.
    pub container: Option<String>,
    /// Where commands act on each path that a fix may change.
    pub places: BTreeMap<PathBuf, super::Place>,
    /// A setting in which OpenCL is restricted.
    pub confinement: Option<Confinement>,
    /// Directories that drivers write to and cannot use.
    pub bad_caches: Vec<BadCache>,
    /// A directory that they could use instead.
    pub scratch: Option<PathBuf>,
    /// Whether `ld` is missing from `PATH`.
    pub lacks_linker: bool,
    /// A directory that has `ld` all the same.
    pub linker_directory: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Confinement {
    /// WSL 2, with NVIDIA's CUDA library.
    NvidiaOnWsl,
    Jetson,
    Flatpak,
    Snap,
}

#[derive(Debug, Serialize)]
pub struct BadCache {
    /// The variable that chose the directory.
    pub chosen_by: &'static str,
    /// The variable to set instead.
    pub remedy: &'static str,
    pub path: PathBuf,
    pub reason: String,
}

impl Host {
    pub fn in_container(&self) -> bool {
        self.container.is_some()
    }

    /// A variable's value, for those that count as unset when empty.
    pub fn non_empty(&self, variable: &str) -> Option<&OsString> {
        self.variables.get(variable).filter(|value| !value.is_empty())
    }

    /// The variable that chooses PoCL's cache directory, and that directory.
    pub fn pocl_cache(&self) -> (&'static str, PathBuf) {
        let chosen = |name: &'static str, below: &str| {
            // PoCL takes its own variable as it is, even when empty.
            let value =
                self.variables.get(name).filter(|value| name == POCL_CACHE || !value.is_empty())?;
            Some((name, Path::new(value).join(below).components().collect()))
        };
        chosen(POCL_CACHE, "")
            .or(chosen("XDG_CACHE_HOME", "pocl"))
            .or(chosen("HOME", ".cache/pocl"))
            .unwrap_or(("HOME", "/tmp/pocl".into()))
    }

    /// A list variable's value less one item, or `None` if nothing would be left.
    pub fn without(&self, variable: &str, item: &Path) -> Option<OsString> {
        let is_item = |other: &PathBuf| {
            other == item
                || (item.is_absolute()
                    && std::path::absolute(other).is_ok_and(|other| other == item))
        };
        let rest =
            std::env::split_paths(self.variables.get(variable)?).filter(|other| !is_item(other));
        std::env::join_paths(rest).ok().filter(|rest| !rest.is_empty())
    }

    /// A variable as `NAME=value`, for evidence.
    pub fn setting(&self, variable: &str) -> String {
        match self.variables.get(variable) {
            Some(value) => format!("{variable}={}", crate::text::shown(value)),
            None => format!("{variable} is not set"),
        }
    }

    /// A path without links, as this machine's shell sees it.
    pub fn outside(&self, path: &Path) -> PathBuf {
        match &self.image {
            Some(image) => image.join(path.strip_prefix("/").unwrap_or(path)),
            None => path.into(),
        }
    }
}
