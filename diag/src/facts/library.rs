//! A shared library, and what would keep it from loading.

use serde::Serialize;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Library {
    /// What the dynamic linker is asked for: a path or a bare name.
    pub name: OsString,
    /// Where the search ends.
    pub path: Option<PathBuf>,
    /// That file with links resolved.
    pub real: Option<PathBuf>,
    /// The variable that the search relied on, for this file or one it needs.
    pub relies_on: Option<String>,
    pub defect: Option<Defect>,
    /// Libraries that this vendor's driver opens later, and that cannot be found.
    pub missing_companions: Vec<&'static str>,
    /// Those that can.
    pub companions: Vec<&'static str>,
}

/// What reading the files shows to be wrong.
#[derive(Clone, Debug, Serialize)]
pub enum Defect {
    Missing(Absence),
    Denied(Denial),
    /// Not a whole shared library, for this reason.
    Damaged(String),
    /// Built for this other target, which may be the same machine's other word size.
    Foreign {
        built_for: String,
        other_word_size: bool,
    },
    /// Files that it needs and that are not found, each with the file that asks for it.
    Needs(Vec<(PathBuf, Absence)>),
    Incompatible(Clash),
}

/// A library that the search does not find.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Absence {
    pub name: OsString,
    /// Where a dangling link of that name points.
    pub dangling: Option<PathBuf>,
    /// A usable file of that name, off the search path.
    pub elsewhere: Option<PathBuf>,
    /// That file with links resolved.
    pub elsewhere_real: Option<PathBuf>,
    /// Whether `ld.so.conf` lists that file's directory, so that only the cache is out of date.
    pub stale_cache: bool,
}

/// A dependency that resolves to a copy that will not do.
#[derive(Clone, Debug, Serialize)]
pub struct Clash {
    pub needed_by: PathBuf,
    pub file: PathBuf,
    pub reason: String,
    /// The variable that put this copy first.
    pub chosen_by: Option<String>,
    /// A copy further down the search path that would do.
    pub shadowed: Option<PathBuf>,
}

/// The file or directory whose permissions keep this user out.
#[derive(Clone, Debug, Serialize)]
pub struct Denial {
    pub path: PathBuf,
    pub mode: u32,
    pub is_directory: bool,
}

impl Library {
    pub fn vendor(&self) -> Option<&'static crate::known::vendors::Vendor> {
        self.paths().find_map(crate::known::vendors::of_library)
    }

    /// Its path as found, then with links resolved.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        [self.label()].into_iter().chain(self.real.as_deref())
    }

    /// What an `.icd` file should say to reach it, whatever the environment.
    pub fn lasting_name(&self) -> &Path {
        if self.relies_on.is_none() && Path::new(&self.name).components().count() == 1 {
            Path::new(&self.name)
        } else {
            self.label()
        }
    }

    /// The best name for it in a report.
    pub fn label(&self) -> &Path {
        self.path.as_deref().unwrap_or(Path::new(&self.name))
    }
}

impl std::fmt::Display for Defect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use crate::text::shown;
        match self {
            Self::Missing(_) => f.write_str("it does not exist"),
            Self::Denied(denial) => denial.fmt(f),
            Self::Damaged(reason) => f.write_str(reason),
            Self::Foreign { built_for, .. } => write!(f, "it is built for {built_for}"),
            Self::Needs(missing) => {
                let names: Vec<_> =
                    missing.iter().map(|(_, absence)| shown(&absence.name)).collect();
                write!(f, "it needs {}, which cannot be found", names.join(" and "))
            }
            Self::Incompatible(clash) => {
                write!(f, "{} will not do: {}", shown(&clash.file), clash.reason)
            }
        }
    }
}

impl std::fmt::Display for Denial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} has mode {:04o}, which keeps this user out",
            crate::text::shown(&self.path),
            self.mode
        )
    }
}
