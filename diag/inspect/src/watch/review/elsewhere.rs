//! Looking for a missing library or program where the run did not.

use super::{Suspect, Visit, contents};
use crate::collect::root::Root;
use crate::collect::{elf, linker};
use picocl_diag_model::run::{FileKind, Problem};
use rustix::fs::{Access, access};
use std::cell::LazyCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// The most names that are looked for, the latest first.
const MOST_NAMES: usize = 12;

/// The most directories that are looked in, for each kind of file.
const MOST_DIRECTORIES: usize = 600;

/// Where programs are installed, on the search path or off it.
const PROGRAM_DIRECTORIES: [&str; 11] = [
    "/usr/bin",
    "/bin",
    "/usr/sbin",
    "/sbin",
    "/usr/local/*bin",
    "/usr/local/*/bin",
    "/usr/lib/*/bin",
    "/usr/libexec/*",
    "/opt/*/bin",
    "/opt/*/*/bin",
    "/opt/*/*/*/bin",
];

/// Where vendors' larger trees keep libraries.
const DEEP_LIBRARY_DIRECTORIES: [&str; 3] = ["/opt/*", "/opt/*/*/lib*", "/opt/*/*/*/lib*"];

/// Says whether a file would do.
type Test = fn(&Root, &Path) -> bool;

/// Fills in where each missing library or program is, if it is near the run's own or in a usual place.
pub fn search(root: &Root, visits: &[Visit], suspects: &mut [Suspect]) {
    let libraries = LazyCell::new(|| library_directories(root, visits));
    let programs = LazyCell::new(|| {
        let mut directories = near(root, visits, &["bin", "libexec"]);
        directories.extend(PROGRAM_DIRECTORIES.iter().flat_map(|pattern| root.glob(pattern)));
        bounded(directories)
    });
    let mut room = MOST_NAMES;
    for Suspect { trouble, sought, .. } in suspects.iter_mut().rev() {
        let Problem::Missing { elsewhere, .. } = &mut trouble.problem else { continue };
        let (directories, is_usable): (&[PathBuf], Test) = match trouble.kind {
            _ if room == 0 => return,
            FileKind::Library => (&libraries, is_usable_library),
            FileKind::Program => (&programs, is_usable_program),
            FileKind::Node | FileKind::Socket | FileKind::Data => continue,
        };
        room -= 1;
        let mut files = directories.iter().map(|directory| directory.join(&sought));
        *elsewhere = files.find(|file| is_usable(root, file)).map(Into::into);
    }
}

/// Where a library may be that the run did not find.
pub fn library_directories(root: &Root, visits: &[Visit]) -> Vec<PathBuf> {
    let mut directories = near(root, visits, &["lib", "lib64"]);
    directories.extend(linker::off_path_directories(root, DEEP_LIBRARY_DIRECTORIES));
    bounded(directories)
}

/// The directories of the loaded libraries, those just below and beside them, and those of the
/// conda environments in use. `usual` names the directories of an installation that may hold it.
#[expect(clippy::disallowed_methods, reason = "a child's own process is the subject")]
fn near(root: &Root, visits: &[Visit], usual: &[&str]) -> Vec<PathBuf> {
    let loaded = super::libraries::loaded(visits);
    let homes = bounded(
        loaded.iter().filter_map(|it| Some(super::resolved(root, &it.path).parent()?.into())),
    );
    let mut prefixes: Vec<PathBuf> =
        homes.iter().flat_map(|home| home.ancestors().skip(1).take(2)).map(Into::into).collect();
    prefixes.extend(std::env::var_os("CONDA_PREFIX").map(PathBuf::from));

    let mut directories = homes.clone();
    for prefix in prefixes {
        directories.extend(usual.iter().map(|name| prefix.join(name)));
    }
    for home in &homes {
        directories.extend(subdirectories(home));
    }
    // The system's directories have too many neighbours, which the usual places cover.
    for parent in
        homes.iter().filter(|home| !home.starts_with("/usr/lib")).filter_map(|home| home.parent())
    {
        directories.push(parent.into());
        directories.extend(subdirectories(parent));
    }
    directories
}

fn subdirectories(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(directory).into_iter().flatten().flatten();
    let directories = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    directories.take(MOST_DIRECTORIES / 6).map(|entry| entry.path())
}

/// The first directories, each once. A toolkit's stubs are for linking, and do nothing when run.
fn bounded(directories: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    let new =
        directories.into_iter().filter(|it| !it.ends_with("stubs") && seen.insert(it.clone()));
    new.take(MOST_DIRECTORIES).collect()
}

pub fn is_usable_library(root: &Root, file: &Path) -> bool {
    let Ok(Ok(library)) = root.open(file).map(elf::read) else { return false };
    library.damage.is_none() && contents::is_own_target(library.target)
}

fn is_usable_program(root: &Root, file: &Path) -> bool {
    root.metadata(file).is_ok_and(|it| it.is_file() && it.len() > 0)
        && access(file, Access::EXEC_OK).is_ok()
}
