//! Looking for a sound file that could take the place of an empty library.

use super::{Suspect, Visit, contents, elsewhere};
use crate::collect::elf;
use crate::collect::root::Root;
use picocl_diag_model::run::{FileKind, Replacement};
use std::path::{Path, PathBuf};

/// The most empty libraries for which one is looked for, the latest first.
const MOST_LIBRARIES: usize = 4;

/// Fills in the replacement of each empty library that has one.
pub fn search(root: &Root, visits: &[Visit], suspects: &mut [Suspect]) {
    let mut room = MOST_LIBRARIES;
    let libraries = suspects.iter_mut().rev().filter(|it| it.trouble.kind == FileKind::Library);
    for Suspect { trouble, sought, .. } in libraries {
        let is_it = |visit: &&Visit| visit.contents.size == Some(0) && visit.name() == sought;
        let Some(empty) = visits.iter().rfind(is_it) else { continue };
        if room == 0 {
            return;
        }
        room -= 1;
        trouble.replacement = match sibling(root, &empty.path) {
            Some(file) => {
                Some(Replacement::Beside { name: (&empty.path).into(), file: file.into() })
            }
            None => {
                let directories = elsewhere::library_directories(root, visits);
                let mut files = directories.iter().map(|directory| directory.join(&sought));
                let copy = files.find(|file| elsewhere::is_usable_library(root, file));
                copy.map(|file| Replacement::Elsewhere(file.into()))
            }
        };
    }
}

/// The sound file in the same directory whose `SONAME` is the empty one's name. Of several, nothing
/// tells which is from the driver's release, so none is chosen.
fn sibling(root: &Root, empty: &Path) -> Option<PathBuf> {
    let name = empty.file_name()?;
    let (stem, _) = name.to_str()?.split_once(".so")?;
    let mut siblings = Vec::new();
    for entry in std::fs::read_dir(empty.parent()?).ok()?.flatten() {
        let is_file = entry.file_type().is_ok_and(|kind| kind.is_file());
        if is_file
            && entry.file_name().to_string_lossy().starts_with(stem)
            && let Ok(Ok(library)) = root.open(&entry.path()).map(elf::read)
            && library.damage.is_none()
            && contents::is_own_target(library.target)
            && library.links.soname.as_deref() == Some(name)
        {
            siblings.push(entry.path());
        }
    }
    if siblings.len() == 1 { siblings.pop() } else { None }
}
