//! The libraries of a run, and which of them links to which.

use super::{Suspect, Visit};
use picocl_diag_model::OsText;
use picocl_diag_model::run::{FileKind, Problem};
use std::ffi::OsStr;
use std::path::Path;

/// The libraries that the probe loaded, in that order. The kernels that it built are not among them.
pub fn loaded(visits: &[Visit]) -> Vec<&Visit> {
    let is_loaded = |visit: &&Visit| {
        visit.sighting.loaded_at.is_some() && !visit.is_scratch && !visit.sighting.was_written
    };
    let mut loaded: Vec<_> = visits.iter().filter(is_loaded).collect();
    loaded.sort_by_key(|visit| visit.sighting.loaded_at);
    loaded
}

/// Those that neither `diag` opened, nor anything that it opened links to.
pub fn late(loaded: &[&Visit]) -> Vec<OsText> {
    let mut needed: Vec<&OsStr> = Vec::new();
    let mut late = Vec::new();
    // The dynamic linker loads a library after the one that links to it.
    for library in loaded {
        if library.sighting.is_entry || needed.iter().any(|name| has_name(&library.path, name)) {
            needed.extend(library.contents.links.needed.iter().map(|name| name.as_os_str()));
        } else {
            late.push(OsText::from(&library.path));
        }
    }
    late
}

/// Says of each missing library which library or program links to it, if one does.
pub fn name_dependents(visits: &[Visit], suspects: &mut [Suspect]) {
    for suspect in suspects.iter_mut().filter(|it| it.trouble.kind == FileKind::Library) {
        let Problem::Missing { needed_by, .. } = &mut suspect.trouble.problem else { continue };
        let is_dependent = |visit: &&Visit| {
            let mut names = visit.contents.links.needed.iter();
            // A linker reads libraries too, and may well do without what they need.
            let is_running = visit.sighting.was_mapped_as_code || visit.sighting.was_run;
            is_running && names.any(|name| has_name(&suspect.sought, name))
        };
        *needed_by = visits.iter().rfind(is_dependent).map(|visit| OsText::from(&visit.path));
    }
}

fn has_name(library: &Path, needed: &OsStr) -> bool {
    library.file_name() == Path::new(needed).file_name()
}
