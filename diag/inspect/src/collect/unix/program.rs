//! What the subject's program changes about the search for libraries: the directories that it adds,
//! and the libraries that it has loaded already.

use super::elf;
use super::linker::{Asker, Hit, Linker};
use picocl_diag_model::facts::ProgramCopy;
use picocl_diag_model::{OsText, Subject, variables};
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::path::Path;

/// The subject's program, as the dynamic linker sees it.
#[derive(Default)]
pub struct Program {
    /// The executable's search directories.
    pub executable: Asker,
    /// Those of the file that asks for the loader, which may be one of its libraries.
    pub loaders_asker: Asker,
    /// The name by which the executable links to an OpenCL library, if it does.
    pub linked_loader: Option<OsString>,
    /// The libraries that it has loaded, by their sonames.
    loaded: HashMap<OsString, Hit>,
}

impl Program {
    pub fn read(linker: &Linker<'_>, subject: &Subject) -> Self {
        let mut program = Self::default();
        if let Some(path) = subject.program.as_ref()
            && let Ok(path) = linker.root.real(&path.to_path())
            && let Ok(file) = linker.root.open(&path)
            && let Ok(file) = elf::read_program(file)
        {
            program.executable =
                linker.asker(&path, &file, &Asker::default()).in_program(linker.root);
            program.linked_loader = file.links.needed.into_iter().find(|name| is_loader(name));
        }

        let mut linking_library = None;
        for path in subject.libraries.iter().chain(&subject.loader) {
            let Some(hit) = linker.find(&path.to_os_string(), &Asker::default()) else { continue };
            let Ok(file) = hit.file.clone() else { continue };
            if linking_library.is_none() && file.links.needed.iter().any(|name| is_loader(name)) {
                linking_library = Some(linker.asker(&hit.path, &file, &program.executable));
            }
            let name = file.links.soname.clone().unwrap_or(path.file_name().into());
            program.loaded.entry(name).or_insert(hit);
        }
        program.loaders_asker = match linking_library {
            Some(library) if program.linked_loader.is_none() => library.in_program(linker.root),
            _ => program.executable.clone(),
        };
        program
    }

    /// The library of this name that it has loaded, which wins over any search.
    pub fn loaded(&self, linker: &Linker<'_>, name: &OsStr) -> Option<Hit> {
        let loaded = self.loaded.get(name)?;
        let hit = ordinary_hit(linker, name, &loaded.path).unwrap_or(loaded.clone());
        Some(Hit { by_program: true, ..hit })
    }
}

/// Whether this is the name of an OpenCL library, which a package may have added a hash to.
pub fn is_loader(name: &OsStr) -> bool {
    picocl::registrations::is_loader_name(name.as_encoded_bytes())
}

/// How a child gets the file that `name` leads to in the program.
pub fn copy(linker: &Linker<'_>, name: &OsStr, hit: &Hit) -> ProgramCopy {
    // By its bare name, it follows an experiment's change of a variable as the program would.
    let is_ordinary =
        ordinary_hit(linker, name, &hit.path).is_some() || is_preloaded(linker, &hit.path);
    ProgramCopy { name: name.into(), path: (!is_ordinary).then(|| OsText::from(&hit.path)) }
}

/// The end of any program's search for `name`, if that is the file at `path`.
fn ordinary_hit(linker: &Linker<'_>, name: &OsStr, path: &Path) -> Option<Hit> {
    linker.find(name, &Asker::default()).filter(|hit| is_same_file(linker, &hit.path, path))
}

fn is_preloaded(linker: &Linker<'_>, path: &Path) -> bool {
    let Some(list) = linker.environment.non_empty(variables::PRELOAD) else { return false };
    let names = list.as_str().split([':', ' ']).filter(|name| !name.is_empty());
    let mut hits = names.filter_map(|name| linker.find(name.as_ref(), &Asker::default()));
    hits.any(|hit| is_same_file(linker, &hit.path, path))
}

fn is_same_file(linker: &Linker<'_>, one: &Path, other: &Path) -> bool {
    matches!((linker.root.real(one), linker.root.real(other)), (Ok(one), Ok(other)) if one == other)
}
