//! A shared library, and what would keep it from loading.

use crate::OsText;
use serde::{Deserialize, Serialize};

/// A library as the dynamic linker would find it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Library {
    /// What the dynamic linker is asked for: a path or a bare name.
    pub name: OsText,
    /// Where the search ends.
    pub path: Option<OsText>,
    /// That file with links resolved.
    pub real: Option<OsText>,
    /// The variable that the search relied on, for this file or one that it needs.
    pub relies_on: Option<String>,
    /// What is wrong with it, or with a file that it needs.
    pub defect: Option<Defect>,
    /// The libraries that this vendor's driver opens later, and that exist.
    pub companions: Vec<String>,
    /// Those that do not.
    pub missing_companions: Vec<String>,
    /// The common libraries that it brings along, and whose copies in the system would not do.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub newer_copies: Vec<NewerCopy>,
    /// The libraries in its tree that the subject's program decides, each after those that it needs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub from_program: Vec<ProgramCopy>,
    /// Whether its bare name is found in a directory that the subject's program adds to the search.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_on_programs_path: bool,
}

/// A library that a program has loaded already, or that its `RPATH` leads to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProgramCopy {
    /// The name that other libraries ask for.
    pub name: OsText,
    /// Its file, unless that is where the ordinary search for the name ends anyway.
    pub path: Option<OsText>,
}

/// A driver's own copy of a library that programs get from the system.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewerCopy {
    /// The name that both go by.
    pub name: OsText,
    /// The driver's copy.
    pub own: OsText,
    /// The one that programs get.
    pub system: OsText,
    /// Whether the subject's program is known to have loaded that one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_loaded: bool,
    /// A file for which the system's will not do.
    pub needed_by: OsText,
    /// Why not, in words.
    pub reason: String,
}

/// What reading the files shows to be wrong with a library.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Defect {
    /// The search does not find it.
    Missing(Box<Absence>),
    /// The subject may not read it.
    Denied(Denial),
    /// It is not a whole shared library, for this reason.
    Damaged(String),
    /// It is built for another target.
    Foreign {
        /// That target's name.
        built_for: String,
        /// Whether that is only this machine's other word size.
        other_word_size: bool,
    },
    /// It needs files that are not found. Each comes after the file that asks for it.
    Needs(Vec<(OsText, Absence)>),
    /// It needs a file, and gets a copy that will not do.
    Incompatible(Box<Clash>),
}

/// A library that the search does not find.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Absence {
    /// What was asked for.
    pub name: OsText,
    /// Where a dangling link of that name points.
    pub dangling: Option<OsText>,
    /// A usable file of that name, off the search path.
    pub elsewhere: Option<OsText>,
    /// That file with links resolved.
    pub elsewhere_real: Option<OsText>,
    /// Whether `ld.so.conf` lists that file's directory, so that only the cache is out of date.
    pub stale_cache: bool,
    /// Where the linker's cache says that it is.
    pub cached: Option<OsText>,
    /// Where an installed package should have it, and which package.
    pub packaged: Option<(OsText, Owner)>,
}

/// An installed package.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// Its name.
    pub name: String,
    /// The conda environment that it is in, if it is not the system's.
    pub environment: Option<OsText>,
}

/// A dependency that resolves to a copy that will not do.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clash {
    /// The file that asks for it.
    pub needed_by: OsText,
    /// The copy.
    pub file: OsText,
    /// What is wrong with the copy, in words.
    pub reason: String,
    /// The variable that put this copy first.
    pub chosen_by: Option<String>,
    /// A copy further down the search path that would do.
    pub shadowed: Option<OsText>,
    /// The package that holds the copy, if the copy is damaged.
    #[serde(default)]
    pub owner: Option<Owner>,
}

/// The file or directory whose permissions keep the subject out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Denial {
    /// Where it is.
    pub path: OsText,
    /// Its permission bits.
    pub mode: u32,
    /// Whether it is a directory.
    pub is_directory: bool,
}

impl Library {
    /// The best name for it in a report.
    pub fn label(&self) -> &OsText {
        self.path.as_ref().unwrap_or(&self.name)
    }

    /// Its label, and then its path with links resolved.
    pub fn paths(&self) -> impl Iterator<Item = &OsText> {
        std::iter::once(self.label()).chain(&self.real)
    }

    /// What an `.icd` file should say to reach it, whatever the environment.
    pub fn lasting_name(&self) -> &OsText {
        if self.relies_on.is_none() && self.name.is_bare() { &self.name } else { self.label() }
    }

    /// Whether its own file is not whole. Opening such a file can crash or hang a process.
    pub fn is_damaged(&self) -> bool {
        matches!(self.defect, Some(Defect::Damaged(_)))
    }
}

impl std::fmt::Display for Defect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Missing(_) => f.write_str("it does not exist"),
            Self::Denied(denial) => denial.fmt(f),
            Self::Damaged(reason) => f.write_str(reason),
            Self::Foreign { built_for, .. } => write!(f, "it is built for {built_for}"),
            Self::Needs(missing) => {
                let name = |absence: &Absence| match &absence.packaged {
                    Some((path, _)) => format!("{} ({path})", absence.name),
                    None => absence.name.to_string(),
                };
                let names: Vec<_> = missing.iter().map(|(_, absence)| name(absence)).collect();
                write!(f, "it needs {}, which cannot be found", names.join(" and "))
            }
            Self::Incompatible(clash) => write!(f, "{} will not do: {}", clash.file, clash.reason),
        }
    }
}

impl std::fmt::Display for Denial {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} has mode {:04o}, which keeps this user out", self.path, self.mode)
    }
}
