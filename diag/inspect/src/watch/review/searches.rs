//! Telling searches from faults. Tries at one name in several directories are one *search*: it is
//! nothing if it hits in the end, and one trouble if it does not.

use super::{Suspect, Visit, failures, is_kernels, resolved};
use crate::collect::root::Root;
use picocl_diag_model::run::{FileKind, Problem};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

/// A visit that failed.
type Try<'v> = (&'v Visit, Problem);

/// The files that the run could not use, in the order of their last tries.
pub fn suspects(root: &Root, visits: &[Visit]) -> Vec<Suspect> {
    let mut hits = HashMap::new();
    let mut searches: BTreeMap<_, Vec<Try<'_>>> = BTreeMap::new();
    let mut suspects = Vec::new();
    // Going backwards, a hit is known before the misses that led to it.
    for visit in visits.iter().rev().filter(|visit| !is_translation(&visit.path)) {
        let (name, sighting) = (sought_name(&visit.path), &visit.sighting);
        if sighting.failure.is_none() && visit.contents.problem.is_none() {
            if !visit.is_scratch {
                *hits.entry(name).or_default() |= sighting.was_opened || sighting.was_run;
            }
            continue;
        }
        let is_miss = sighting.failure.is_some_and(|failure| failure.is_miss());
        // Only a file that was really used makes up for one that was there and would not do.
        let is_made_good = hits.get(&name).is_some_and(|&was_used: &bool| was_used || is_miss);
        let is_search = sighting.failure.is_none_or(|failure| failure.purpose.is_by_path());
        if is_made_good && is_search {
            continue;
        }
        match failures::problem(root, visit) {
            None => {}
            Some(problem @ (Problem::NotWritable(_) | Problem::NoSpace)) => {
                suspects.push(single(root, visit, problem));
            }
            Some(problem) => searches.entry(name).or_default().push((visit, problem)),
        }
    }
    suspects.extend(searches.into_values().map(|tries| conclude(root, tries)));
    suspects.sort_by_key(|suspect| suspect.trouble.position);
    suspects
}

/// What the tries of one search have in common. A linker takes `libm.a` or `m.a` for `libm.so`.
fn sought_name(path: &Path) -> PathBuf {
    // The kernel uses one name for many things.
    if is_kernels(path) {
        return path.into();
    }
    let name = Path::new(path.file_name().unwrap_or_default());
    if !is_archive(name) {
        return name.into();
    }
    let stem = name.file_stem().unwrap_or_default().to_string_lossy();
    format!("lib{}.so", stem.strip_prefix("lib").unwrap_or(&stem)).into()
}

fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "a")
}

/// Whether the C library looks for it in order to word a message in the user's language.
fn is_translation(path: &Path) -> bool {
    path.iter().any(|name| name.as_encoded_bytes().starts_with(b"LC_"))
}

fn single(root: &Root, visit: &Visit, problem: Problem) -> Suspect {
    let path = resolved(root, &visit.path);
    let is_unreached = matches!(problem, Problem::Missing { .. });
    let trouble = visit.trouble(&path, failures::kind(visit), problem);
    Suspect {
        trouble,
        sought: visit.name().into(),
        tried: if is_unreached { vec![path] } else { Vec::new() },
    }
}

/// The one trouble of a search that never hit. Its latest try comes first.
fn conclude(root: &Root, mut tries: Vec<Try<'_>>) -> Suspect {
    let latest = tries[0].0;
    let mut kinds = tries.iter().map(|(visit, _)| failures::kind(visit));
    let mut kind = kinds.find(|kind| *kind != FileKind::Data).unwrap_or(FileKind::Data);
    // What a linker looks for is not to be loaded.
    if tries.iter().any(|(visit, _)| is_archive(&visit.path)) {
        kind = FileKind::Data;
    }
    let is_telling = |(visit, problem): &Try<'_>| match problem {
        // A link that leads nowhere shows where the file should be.
        Problem::Missing { .. } => root.link(&visit.path).is_some(),
        // Many a `PATH` has a directory that is closed to the user.
        Problem::Denied(denial) => !(denial.is_directory && kind == FileKind::Program),
        _ => true,
    };
    let mut tried: Vec<_> = tries.iter().map(|(visit, _)| resolved(root, &visit.path)).collect();
    tried.dedup();
    let mut suspect = match tries.iter().position(is_telling).or((tried.len() == 1).then_some(0)) {
        Some(index) => {
            let (visit, problem) = tries.swap_remove(index);
            single(root, visit, problem)
        }
        None => {
            let name = sought_name(&latest.path);
            let is_asked = tried.iter().any(|path| path.ends_with(&name));
            let name = if is_asked { &name } else { latest.name() };
            Suspect {
                trouble: latest.trouble(name, kind, failures::missing(name)),
                sought: name.into(),
                tried,
            }
        }
    };
    (suspect.trouble.kind, suspect.trouble.position) = (kind, latest.sighting.position);
    suspect
}
