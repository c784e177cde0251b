//! What can be knocked out, and the names by which a finding may call it.

use crate::record::{Shape, Touched};
use nix::sys::resource::Resource;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

/// One change to a healthy machine.
#[derive(Clone, Serialize, Deserialize)]
pub enum Knockout {
    Removed(PathBuf),
    Emptied(PathBuf),
    Unreadable(PathBuf),
    Limit { name: String, value: u64, is_hard: bool },
    Denied { name: String, number: u32 },
}

/// A knock-out, and how to judge an answer to it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub knockout: Knockout,
    /// An error names the thing if it holds one of these.
    pub names: BTreeSet<String>,
    /// Whether the driver's own library or entry is knocked out, so that it is no longer sound.
    pub is_the_driver: bool,
}

const MIB: u64 = 1 << 20;

/// Each limit's name, its option to `ulimit`, and the values that are tried.
pub const LIMITS: [(&str, Resource, char, &[u64]); 8] = [
    ("AS", Resource::RLIMIT_AS, 'v', &[64 * MIB, 256 * MIB, 440 * MIB, 1024 * MIB, 4096 * MIB]),
    ("DATA", Resource::RLIMIT_DATA, 'd', &[8 * MIB, 32 * MIB, 96 * MIB, 512 * MIB]),
    ("STACK", Resource::RLIMIT_STACK, 's', &[MIB / 16, MIB / 8, MIB / 2]),
    ("NOFILE", Resource::RLIMIT_NOFILE, 'n', &[5, 8, 16, 32]),
    ("FSIZE", Resource::RLIMIT_FSIZE, 'f', &[0, 4096, MIB]),
    ("NPROC", Resource::RLIMIT_NPROC, 'u', &[1, 4, 16]),
    ("MEMLOCK", Resource::RLIMIT_MEMLOCK, 'l', &[0, MIB / 16]),
    ("CPU", Resource::RLIMIT_CPU, 't', &[1, 5]),
];

impl Case {
    /// The row of the table that it counts in.
    pub fn kind(&self) -> &'static str {
        match self.knockout {
            Knockout::Removed(_) => "removed",
            Knockout::Emptied(_) => "emptied",
            Knockout::Unreadable(_) => "unreadable",
            Knockout::Limit { is_hard: false, .. } => "soft-limit",
            Knockout::Limit { is_hard: true, .. } => "hard-limit",
            Knockout::Denied { .. } => "denied",
        }
    }

    /// A line that no other case has.
    pub fn title(&self) -> String {
        let thing = match &self.knockout {
            Knockout::Removed(path) | Knockout::Emptied(path) | Knockout::Unreadable(path) => {
                path.display().to_string()
            }
            Knockout::Limit { name, value, .. } => format!("{name}={value}"),
            Knockout::Denied { name, .. } => name.clone(),
        };
        format!("{} {thing}", self.kind())
    }
}

/// Every case for what a healthy run touched. It prints what it leaves out.
pub fn all(touched: &Touched, driver: &str) -> Vec<Case> {
    let mut cases = paths(touched, driver);
    for (name, _, option, values) in LIMITS {
        let names = [format!("ulimit -{option}"), format!("RLIMIT_{name}"), format!("Limit{name}")];
        for &value in values {
            for is_hard in [false, true] {
                let knockout = Knockout::Limit { name: name.into(), value, is_hard };
                cases.push(Case { knockout, names: names.clone().into(), is_the_driver: false });
            }
        }
    }
    for &number in &touched.calls {
        let name = syscalls::Sysno::new(number as usize)
            .map_or_else(|| number.to_string(), |call| call.name().into());
        let names = [name.clone()].into();
        cases.push(Case {
            knockout: Knockout::Denied { name, number },
            names,
            is_the_driver: false,
        });
    }
    cases
}

fn paths(touched: &Touched, driver: &str) -> Vec<Case> {
    let mut cases = Vec::new();
    let mut patterns = BTreeMap::<String, usize>::new();
    for (path, thing) in &touched.things {
        if path.starts_with("/sys") {
            let pattern = path.to_string_lossy().replace(|it: char| it.is_ascii_digit(), "");
            let count = patterns.entry(pattern).or_default();
            *count += 1;
            if *count > 1 {
                continue;
            }
        }
        let mut names = BTreeSet::new();
        for alias in touched.things.values().filter(|other| other.target == thing.target) {
            for spelling in &alias.spellings {
                names.insert(spelling.display().to_string());
                if touched.things[&thing.target].shape != Shape::Directory {
                    names.extend(file_names(spelling));
                }
            }
        }
        let is_driver_within = |other: &PathBuf| other.starts_with(path) && other.ends_with(driver);
        let is_the_driver = names.contains(driver)
            || touched.things.keys().any(is_driver_within)
            || path == Path::new(crate::stage::ENTRY);
        let mut knockouts = vec![Knockout::Removed(path.clone())];
        // A link has no content or mode of its own, and its target has cases.
        if thing.shape != Shape::Link {
            knockouts.extend([Knockout::Emptied(path.clone()), Knockout::Unreadable(path.clone())]);
        }
        for knockout in knockouts {
            cases.push(Case { knockout, names: names.clone(), is_the_driver });
        }
    }
    let represented: usize = patterns.values().map(|count| count - 1).sum();
    println!("{represented} paths in /sys are represented by one that differs only in its numbers");
    cases
}

/// A file's name and, for a library, that name without its version.
fn file_names(path: &Path) -> Vec<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut names = vec![name.to_string()];
    names.extend(name.split_once(".so.").map(|(stem, _)| format!("{stem}.so")));
    names
}
