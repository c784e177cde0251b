//! Registrations, as the loader in use reads them.

use super::{Denial, Footing};
use crate::text::shown;
use serde::Serialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Where the loader looks for `.icd` files.
#[derive(Debug, Default, Serialize)]
pub struct Search {
    /// The directory that it scans, if it scans one.
    pub directory: Option<PathBuf>,
    /// The variable that replaced its default directory.
    pub redirected_by: Option<&'static str>,
    /// Why that variable's value finds nothing.
    pub mistake: Option<&'static str>,
}

/// One registration, or something that was meant as one.
#[derive(Debug, Serialize)]
pub struct Entry {
    pub source: Source,
    pub standing: Standing,
    /// The library that it names or was meant to name, as an index into `Facts::drivers`.
    pub driver: Option<usize>,
    /// How it reaches that library. Entries may reach one library in different ways.
    pub named: Option<Named>,
    pub flaw: Option<Flaw>,
    /// Empty unless some finding would change a file.
    pub footing: Footing,
}

/// The name in an entry, and where it leads.
#[derive(Debug, Serialize)]
pub struct Named {
    pub name: OsString,
    pub found: Option<PathBuf>,
    /// Whether a variable led the search there.
    pub by_variable: bool,
    /// Whether some loader reads this very name from the entry, stray characters and all.
    pub is_as_written: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Source {
    File(PathBuf),
    /// A variable, and the item of its list.
    Variable(&'static str, PathBuf),
    Registry(RegistryValue),
    /// A place that Windows itself maintains, in words.
    #[cfg_attr(unix, expect(dead_code))]
    System(String),
}

/// A value under `HKEY_LOCAL_MACHINE`, whose name is a DLL.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct RegistryValue {
    pub key: &'static str,
    pub name: String,
    /// The word size, in bits, of the programs that see it.
    pub view: u8,
}

#[cfg(windows)]
impl RegistryValue {
    /// The access flag that opens a view.
    pub fn access(view: u8) -> u32 {
        use windows_sys::Win32::System::Registry::{KEY_WOW64_32KEY, KEY_WOW64_64KEY};
        if view == 64 { KEY_WOW64_64KEY } else { KEY_WOW64_32KEY }
    }
}

/// Whether the loader in use looks at an entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Standing {
    Read,
    /// No loader reads a file of this name.
    Misnamed,
    /// It is in a usual directory, and this loader looks in another.
    Hidden,
    /// This variable names it, and this loader ignores that variable or that form of it.
    Ignored(&'static str),
    /// Its registry value is not 0.
    Disabled,
    /// An earlier registry value ends the loader's scan.
    Blocked,
    /// It is in the registry view of the other word size.
    OtherView,
}

/// What is wrong with an entry itself.
#[derive(Debug, Serialize)]
pub struct Flaw {
    pub kind: FlawKind,
    pub effect: Effect,
}

#[derive(Debug, Serialize)]
pub enum FlawKind {
    /// What is wrong with the text, and the text itself made printable.
    Malformed {
        faults: Vec<&'static str>,
        content: String,
    },
    /// It is not a readable file, but this.
    NotAFile(String),
    Denied(Denial),
    NamesLoader,
    /// A registry value has this type, and may be too large for the loader to read past.
    #[cfg_attr(unix, expect(dead_code))]
    WrongType {
        found: &'static str,
        ends_scan: bool,
    },
}

/// The one fault whose effect depends on where a program runs.
pub const RELATIVE_PATH: &str =
    "has a relative path, which is taken from each program's working directory";

/// What the loader in use does on meeting a flaw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Effect {
    Loads,
    Skips,
    Hangs,
    Crashes,
}

impl Entry {
    /// Whether the loader gets as far as opening the entry's driver.
    pub fn is_effective(&self) -> bool {
        self.standing == Standing::Read
            && self.flaw.as_ref().is_none_or(|flaw| flaw.effect == Effect::Loads)
    }

    /// Whether it stops every program that uses the loader.
    pub fn is_fatal(&self) -> bool {
        let fatal = |flaw: &Flaw| matches!(flaw.effect, Effect::Hangs | Effect::Crashes);
        self.standing == Standing::Read && self.flaw.as_ref().is_some_and(fatal)
    }
}

impl Source {
    /// Whether someone wrote it down, and so could have left it behind.
    pub fn is_stored(&self) -> bool {
        matches!(self, Self::File(_) | Self::Registry(_))
    }

    pub fn file(&self) -> Option<&Path> {
        match self {
            Self::File(path) => Some(path),
            _ => None,
        }
    }
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(path) => f.write_str(&shown(path)),
            Self::Variable(name, _) => f.write_str(name),
            Self::Registry(value) => {
                write!(f, "HKLM\\{} ({}-bit view): {}", value.key, value.view, shown(&value.name))
            }
            Self::System(place) => f.write_str(place),
        }
    }
}
