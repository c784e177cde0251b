//! Making a trace of a record: which of its thousands of calls left the run without something.

mod contents;
mod elsewhere;
mod failures;
mod libraries;
mod owners;
mod replacement;
mod searches;
mod unresolved;
mod variables;

use super::attach;
use super::record::{Failure, Record, Sighting, is_library};
use super::scratch::Scratch;
use crate::collect::root::Root;
use contents::Contents;
use picocl_diag_model::OsText;
use picocl_diag_model::run::{FileKind, FileTrouble, Lack, Problem, Trace};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

/// The most files in a trace. The latest are kept.
const MOST_FILES: usize = 512;

/// The most files that a trace lists as read.
const MOST_READ_FILES: usize = 32;

/// A path that the run used or tried to.
struct Visit {
    /// As the run wrote it, but outside any stand-in.
    path: PathBuf,
    sighting: Sighting,
    /// Whether it is the run's own work in a directory that was made for it.
    is_scratch: bool,
    contents: Contents,
}

/// A file that the run could not use, before the packages have had their say.
struct Suspect {
    trouble: FileTrouble,
    /// The name that the run asked for.
    sought: PathBuf,
    /// If it was not found, every path at which it was looked for.
    tried: Vec<PathBuf>,
}

/// All of a trace but its end.
pub fn run(mut record: Record, scratch: &Scratch) -> Trace {
    let root = Root { image: None, directory: "/".into() };
    tell_calls_from_files(&mut record);
    let mut visits: Vec<_> =
        record.files.into_iter().map(|(path, it)| Visit::new(&root, &path, it, scratch)).collect();
    visits.sort_by(|one, other| one.order().cmp(&other.order()));

    unresolved::find(&root, &mut visits);
    if record.had_bus_error {
        visits.iter_mut().for_each(|visit| visit.contents.hold_against_mapping(&visit.sighting));
    }

    let mut suspects = searches::suspects(&root, &visits);
    suspects.drain(..suspects.len().saturating_sub(MOST_FILES));
    libraries::name_dependents(&visits, &mut suspects);
    elsewhere::search(&root, &visits, &mut suspects);
    replacement::search(&root, &visits, &mut suspects);
    let mut files = owners::consult(&root, &visits, suspects);
    files.sort_by_key(|file| std::cmp::Reverse(file.position));
    // Several names may lead to one file.
    let mut links: HashMap<_, _> =
        files.iter().filter_map(|it| Some((it.path.clone(), it.asked_as.clone()?))).collect();
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.path.clone()));
    files.iter_mut().for_each(|file| file.asked_as = links.remove(&file.path));
    files.truncate(MOST_FILES);
    files.reverse();

    let loaded = libraries::loaded(&visits);
    Trace {
        steps: record.steps,
        files,
        calls: record.calls,
        late_libraries: libraries::late(&loaded),
        mentioned_variables: variables::mentioned(&root, &loaded),
        unset_variables: variables::unset(&root, &loaded),
        read_files: last_read(&visits),
        ..Trace::default()
    }
}

/// The last files that the run read as data.
fn last_read(visits: &[Visit]) -> Vec<OsText> {
    let is_data = |visit: &&Visit| {
        let is_code = visit.sighting.was_run || is_library(&visit.path);
        visit.contents.size.is_some_and(|size| size > 0) && !is_code
    };
    let files: Vec<_> = visits.iter().filter(is_data).map(|it| OsText::from(&it.path)).collect();
    files[files.len().saturating_sub(MOST_READ_FILES)..].to_vec()
}

/// Lays each `EPERM` on the call or on its file. A filter denies a call whatever file it is on.
fn tell_calls_from_files(record: &mut Record) {
    let has_filter = attach::has_call_filter();
    let mut on_files = Vec::new();
    for sighting in record.files.values_mut() {
        let Some(Failure { call, error: libc::EPERM, .. }) = sighting.failure else { continue };
        if has_filter && !record.succeeded.contains(call) {
            sighting.failure = None;
        } else {
            on_files.push((call, sighting.position));
        }
    }
    record.calls.retain_mut(|call| {
        call.also_succeeded = record.succeeded.contains(call.name.as_str());
        call.lack != Lack::Permission || !on_files.contains(&(&call.name, call.position))
    });
}

impl Visit {
    fn new(root: &Root, path: &Path, sighting: Sighting, scratch: &Scratch) -> Self {
        let is_ours = scratch.place_of(path).is_some();
        let real = scratch.real_path(path);
        let is_scratch = is_ours && real.is_none();
        let contents =
            if is_scratch { Contents::default() } else { Contents::of(root, path, &sighting) };
        let path = real.or_else(|| scratch.place_of(path)).unwrap_or_else(|| path.into());
        Self { path, sighting, is_scratch, contents }
    }

    fn name(&self) -> &Path {
        self.path.file_name().unwrap_or_default().as_ref()
    }

    fn order(&self) -> (u64, &Path) {
        (self.sighting.position, &self.path)
    }

    /// This visit as a trouble with the file at `path`.
    fn trouble(&self, path: &Path, kind: FileKind, problem: Problem) -> FileTrouble {
        FileTrouble {
            path: path.into(),
            asked_as: (self.path.is_symlink() && !path.ends_with(self.name()))
                .then(|| self.name().into()),
            kind,
            problem,
            position: self.sighting.position,
            helper: self.sighting.helper.as_deref().map(OsText::from),
            owner: None,
            replacement: None,
        }
    }
}

/// Whether the kernel makes the file, so that it has no size, no package and no other place.
fn is_kernels(path: &Path) -> bool {
    is_node(path) || path.starts_with("/proc") || path.starts_with("/sys")
}

fn is_node(path: &Path) -> bool {
    path.starts_with("/dev") && !path.starts_with("/dev/shm")
}

/// Where a path leads, or would lead. Under `/proc` that depends on who asks, so it stays.
fn resolved(root: &Root, path: &Path) -> PathBuf {
    if is_kernels(path) { path.into() } else { root.trace(path).end }
}
