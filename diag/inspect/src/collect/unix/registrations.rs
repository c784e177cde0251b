//! Finding the registrations by the rules of the loader in use, and those that it misses.

use super::entries::Reader;
use super::linker::Linker;
use super::loaders;
use super::root::Root;
use crate::collect::Depth;
use picocl::registrations::{FileKind, Machine, Mistake, Place, Rules};
use picocl_diag_model::OsText;
use picocl_diag_model::facts::{Facts, SYSTEM_VENDORS, Search, SearchMistake, Standing};
use picocl_diag_model::variables::{self, VENDOR_PATH};
use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Fills in where the loader searches, the entries, and their libraries.
pub fn read(linker: &Linker<'_>, facts: &mut Facts) {
    let environment = linker.environment;
    let loader = facts.loaders.first().filter(|loader| loader.kind.is_icd_loader());
    let default = loader.map_or(SYSTEM_VENDORS.into(), |loader| loader.vendors.to_path());
    // With no loader, every variable counts: the report is on what one could find.
    let obeys = |variable: &str| loader.is_none_or(|loader| loader.reads(variable));
    let mut reader = Reader::new(linker, loader);

    let rules = Rules {
        dialect: loaders::dialect(loader),
        default_directory: default.as_os_str().as_bytes(),
        obeys: &obeys,
    };
    let machine = Inspected::new(linker);
    let found = rules.search(&machine, &mut |place, named_in_vain_by| {
        let standing = named_in_vain_by.map_or(Standing::Read, |it| Standing::Ignored(it.into()));
        match place {
            Place::Directory(path) => reader.directory(&path_of(None, path), &standing),
            Place::File(start, path) => reader.file(&path_of(start, path), &standing),
            Place::Library(variable, name) => {
                reader.named_by(variable, &standing, &path_of(None, name));
            }
        }
    });
    let mut search = Search {
        directory: found.directory.map(|path| linker.root.absolute(&path_of(None, path)).into()),
        redirected_by: found.redirected_by.map(String::from),
        mistake: found.mistake.map(recorded),
        ..Search::default()
    };

    if let Some(directory) = loader.and_then(|loader| loader.wheel_vendors.as_ref()) {
        let standing = if search.directory.is_some() { Standing::Read } else { Standing::Hidden };
        reader.directory(&directory.to_path(), &standing);
    }
    search.is_linked_to_system = reader.followed_link_to_system;
    if let Some(directory) = environment.non_empty(VENDOR_PATH).map(OsText::to_path)
        && !obeys(VENDOR_PATH)
    {
        reader.directory(&directory, &Standing::Ignored(VENDOR_PATH.into()));
    }
    for directory in [&default, Path::new(SYSTEM_VENDORS)] {
        reader.directory(directory, &Standing::Hidden);
    }
    // The system's loader may be built to look elsewhere than in the usual place.
    if loader.is_some_and(|loader| loader.is_programs_own)
        && let Some(ordinary) = facts.loaders.iter().find(|other| !other.is_programs_own)
    {
        reader.directory(&ordinary.vendors.to_path(), &Standing::Hidden);
    }
    if linker.depth == Depth::Everything {
        reader.known_drivers();
    }
    (facts.entries, facts.libraries) = reader.finish();
    facts.search = search;
}

/// The subject's variables and files, which may be another account's or an image's.
struct Inspected<'a> {
    root: &'a Root,
    variables: HashMap<&'static str, Vec<u8>>,
}

impl<'a> Inspected<'a> {
    fn new(linker: &Linker<'a>) -> Self {
        let with_value = |name| Some((name, linker.environment.get(name)?.to_bytes()));
        let variables = variables::SEARCH.into_iter().filter_map(with_value).collect();
        Self { root: linker.root, variables }
    }
}

impl Machine for Inspected<'_> {
    fn variable(&self, name: &str) -> Option<&[u8]> {
        self.variables.get(name).map(Vec::as_slice)
    }

    fn kind(&self, directory: Option<&[u8]>, path: &[u8]) -> FileKind {
        match self.root.metadata(path_of(directory, path)) {
            Ok(found) if found.is_dir() => FileKind::Directory,
            Ok(_) => FileKind::Other,
            Err(_) => FileKind::Missing,
        }
    }
}

fn path_of(directory: Option<&[u8]>, path: &[u8]) -> PathBuf {
    let path = OsStr::from_bytes(path);
    directory.map_or(path.into(), |start| Path::new(OsStr::from_bytes(start)).join(path))
}

/// A mistake as evidence holds it.
fn recorded(mistake: Mistake) -> SearchMistake {
    match mistake {
        Mistake::NoFinalSlash => SearchMistake::NoFinalSlash,
        Mistake::Empty => SearchMistake::Empty,
        Mistake::List => SearchMistake::List,
        Mistake::NoSuchPath => SearchMistake::NoSuchPath,
        Mistake::NotADirectory => SearchMistake::NotADirectory,
    }
}
