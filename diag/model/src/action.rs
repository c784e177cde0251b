//! The steps of a fix.

use crate::OsText;
use crate::facts::{RegistryValue, Source};
use crate::subject::Resource;

/// What is added to a file's name to switch it off. No loader reads such a name.
pub const DISABLED: &str = ".disabled";

/// One step of a fix. A report shows it as a command, and `diag fix` can take some by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Removes a registration that adds no working device.
    Delete(Source),
    /// Switches a registration off, and keeps its file.
    Disable(Source),
    /// Creates a registry value that registers a DLL, or puts one right.
    Enable(RegistryValue),
    /// Creates or replaces an `.icd` file.
    Write {
        /// The file.
        file: OsText,
        /// The library that it is to name.
        library: OsText,
    },
    /// Renames a file, unless that would replace another.
    Rename {
        /// Its present path.
        from: OsText,
        /// Its new path.
        to: OsText,
    },
    /// Adds a line to a file.
    Append {
        /// The file.
        file: OsText,
        /// The line.
        line: OsText,
    },
    /// Makes a directory, and those above it.
    MakeDirectory(OsText),
    /// Lets everyone read a file or directory.
    MakeReadable(OsText),
    /// Sets a variable, or with `None` removes it.
    Set(String, Option<OsText>),
    /// Points a variable at a new directory below this one.
    SetToNewDirectory(String, OsText),
    /// Sets the limit on a resource, or with `None` lifts it.
    SetLimit(Resource, Option<u64>),
    /// Gives a service's unit this setting, such as `PrivateDevices`, and this value.
    SetInUnit(&'static str, OsText),
    /// Stops a container's seccomp profile from denying this system call.
    AllowInProfile(String),
    /// Runs these words as root.
    AsRoot(Vec<OsText>),
    /// Runs these words in the user's own shell.
    AsUser(Vec<OsText>),
}

impl Action {
    /// The paths that it changes.
    pub fn files(&self) -> Vec<&OsText> {
        match self {
            Self::Delete(source) | Self::Disable(source) => source.file().into_iter().collect(),
            Self::Rename { from, to } => vec![from, to],
            Self::Write { file, .. } | Self::Append { file, .. } => vec![file],
            Self::MakeDirectory(path) | Self::MakeReadable(path) => vec![path],
            _ => Vec::new(),
        }
    }

    /// The registration that is no longer there afterwards.
    pub fn takes_away(&self) -> Option<&Source> {
        match self {
            Self::Delete(source) | Self::Disable(source) => Some(source),
            _ => None,
        }
    }
}
