//! The steps of a fix, and the shell commands that take them.

#[cfg_attr(unix, path = "posix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod shell;

use crate::facts::{Host, RegistryValue, Source};
use crate::known::packages::Package;
use serde::Serialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Added to a file's name to switch it off. No loader reads such a name.
pub const DISABLED: &str = ".disabled";

#[derive(Clone, Debug, Serialize)]
pub enum Action {
    /// Removes a registration that adds no working device.
    Delete(Source),
    /// Switches a registration off, and keeps its file.
    Disable(Source),
    /// Creates a registry value that registers a DLL, or puts one right.
    Enable(RegistryValue),
    /// Creates or replaces an `.icd` file.
    Write {
        file: PathBuf,
        library: PathBuf,
    },
    Rename {
        from: PathBuf,
        to: PathBuf,
    },
    Append {
        file: PathBuf,
        line: PathBuf,
    },
    MakeDirectory(PathBuf),
    /// Lets everyone read a file or directory.
    MakeReadable(PathBuf),
    /// Sets a variable, or with `None` removes it.
    Set(String, Option<OsString>),
    Install(&'static Package),
    /// A command that needs root, with its words already quoted.
    AsRoot(String),
    /// A command for the user's own shell.
    AsUser(String),
}

impl Action {
    /// The command to paste on this host, if one is known for it.
    pub fn command(&self, host: &Host) -> Option<String> {
        shell::command(self, host)
    }

    /// The paths that it changes.
    pub fn files(&self) -> Vec<&Path> {
        match self {
            Self::Delete(source) | Self::Disable(source) => source.file().into_iter().collect(),
            Self::Rename { from, to } => vec![from, to],
            Self::Write { file, .. } | Self::Append { file, .. } => vec![file],
            Self::MakeDirectory(path) | Self::MakeReadable(path) => vec![path],
            Self::Enable(_)
            | Self::Set(..)
            | Self::Install(_)
            | Self::AsRoot(_)
            | Self::AsUser(_) => Vec::new(),
        }
    }

    /// The registration that is no longer there afterwards.
    pub fn takes_away(&self) -> Option<Source> {
        match self {
            Self::Delete(source) | Self::Disable(source) => Some(source.clone()),
            _ => None,
        }
    }
}

/// The name that switches a file off.
pub fn disabled(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(DISABLED);
    name.into()
}
