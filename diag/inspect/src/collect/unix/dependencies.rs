//! Finding a library and walking everything that it needs.

use super::linker::{Asker, Hit, Linker};
use super::{packages, program};
use crate::collect::Depth;
use picocl_diag_model::facts::{Clash, Defect, Library, NewerCopy, Owner, ProgramCopy};
use picocl_diag_model::knowledge::{Knowledge, Vendor};
use picocl_diag_model::{OsText, variables};
use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

/// The most files in one library's tree. The largest drivers have under a hundred.
const MOST_FILES: usize = 2000;

/// The libraries that many programs have loaded before they turn to OpenCL.
const COMMON: [&str; 6] = [
    "libstdc++.so.6",
    "libgcc_s.so.1",
    "libgomp.so.1",
    "libatomic.so.1",
    "libz.so.1",
    "liblzma.so.5",
];

/// Looks `name` up for `asker`, and judges the file and its dependencies.
pub fn inspect(linker: &Linker<'_>, name: &OsStr, asker: &Asker) -> Library {
    let mut library = Library { name: name.into(), ..Library::default() };
    let Some(hit) = linker.find(name, asker) else {
        library.defect = Some(Defect::Missing(linker.absence(name).into()));
        return library;
    };
    library.real = linker.root.real(&hit.path).ok().map(OsText::from);
    library.path = Some(OsText::from(&hit.path));
    library.is_on_programs_path = hit.by_program;
    if linker.depth == Depth::Registrations {
        return Library { defect: hit.file.err(), ..library };
    }
    let mut walk = Walk::new(linker);
    walk.note_reliance(name, &hit, asker);
    if let Ok(file) = &hit.file {
        let own = linker.asker(&hit.path, file, asker);
        let is_found = |name: &&str| {
            linker.find(name.as_ref(), &own).is_some()
                || linker.root.exists(hit.path.with_file_name(name))
        };
        let groups =
            vendor_of(linker.knowledge, &library).map_or(&[][..], |it| it.runtime.companions);
        for group in groups {
            match group.iter().copied().find(is_found) {
                Some(found) => library.companions.push(found.into()),
                None => library.missing_companions.push(group[0].into()),
            }
        }
    }
    library.defect = walk.tree(hit.clone(), asker).err();
    walk.list_programs_copies(&hit, &mut HashSet::new(), &mut library.from_program);
    library.newer_copies = walk.newer_copies;
    library.relies_on = walk.relies_on_variable.then(|| variables::LIBRARY_PATH.into());
    library
}

/// The vendor whose driver a library is, going by its file's name.
pub fn vendor_of(knowledge: &Knowledge, library: &Library) -> Option<&'static Vendor> {
    library.paths().find_map(|path| knowledge.vendor_of(path))
}

/// A walk through all that one library needs.
struct Walk<'a> {
    linker: &'a Linker<'a>,
    relies_on_variable: bool,
    newer_copies: Vec<NewerCopy>,
    /// What each name has led to.
    loaded: HashMap<OsString, Option<Hit>>,
}

impl<'a> Walk<'a> {
    fn new(linker: &'a Linker<'a>) -> Self {
        Self { linker, relies_on_variable: false, newer_copies: Vec::new(), loaded: HashMap::new() }
    }

    /// Goes breadth first and loads each name once, as the dynamic linker does.
    fn tree(&mut self, top: Hit, asker: &Asker) -> Result<(), Defect> {
        let file = top.file.clone()?;
        let itself = Hit { by_program: false, ..top.clone() };
        self.loaded.extend(file.links.soname.clone().map(|name| (name, Some(itself))));
        let mut first_clash = None;
        let mut waiting = VecDeque::from([(top.path, file, asker.clone())]);
        let mut missing = Vec::new();
        while let Some((path, file, parent)) = waiting.pop_front() {
            let asker = self.linker.asker(&path, &file, &parent);
            for name in &file.links.needed {
                let is_new = !self.loaded.contains_key(name);
                if is_new && self.loaded.len() >= MOST_FILES {
                    return Err(Defect::Damaged(format!(
                        "it needs more than {MOST_FILES} other files"
                    )));
                }
                let linker = self.linker;
                let search = || {
                    let in_program = linker.program.loaded(linker, name);
                    in_program.or_else(|| linker.find(&linker.expand(name, &path), &asker))
                };
                let Some(hit) = self.loaded.entry(name.clone()).or_insert_with(search).clone()
                else {
                    if is_new {
                        missing.push((OsText::from(&path), self.linker.absence(name)));
                    }
                    continue;
                };
                let wanted: Vec<_> = file
                    .links
                    .wanted
                    .iter()
                    .filter(|(file, _)| file == name)
                    .map(|(_, v)| v)
                    .collect();
                if let Some(reason) = objection(&hit, &wanted)? {
                    let good = |other: &Hit| matches!(objection(other, &wanted), Ok(None));
                    let shadowed = linker.hits(name, &asker).find(good);
                    let clash =
                        first_clash.take().unwrap_or(Defect::Incompatible(Box::new(Clash {
                            needed_by: OsText::from(&path),
                            reason: reason.clone(),
                            chosen_by: hit.by_variable.then(|| variables::LIBRARY_PATH.into()),
                            shadowed: shadowed.as_ref().map(|other| OsText::from(&other.path)),
                            owner: hit.file.is_err().then(|| self.owner(&hit.path)).flatten(),
                            file: OsText::from(&hit.path),
                        })));
                    let Some(own) = shadowed.filter(|_| hit.by_program) else { return Err(clash) };
                    // The walk goes on, since a cure has to replace every such copy.
                    self.note_copy(name, &own, &hit, &path, reason);
                    first_clash = Some(clash);
                } else if !hit.by_program {
                    self.note_newer_copy(name, &hit, &path, &wanted);
                }
                if is_new {
                    self.note_reliance(name, &hit, &asker);
                    waiting.push_back((hit.path, hit.file?, asker.clone()));
                }
            }
        }
        if missing.is_empty() {
            return first_clash.map_or(Ok(()), Err);
        }
        let (root, names) = (self.linker.root, missing.iter().map(|(_, it)| it.name.to_path()));
        let listings = packages::listings(root, &names.collect::<Vec<PathBuf>>(), &[]);
        for (_, absence) in &mut missing {
            let name = absence.name.file_name();
            let mut named = listings.iter().filter(|it| it.path.ends_with(name));
            let lost = named.find(|listing| !root.exists(&listing.path));
            // What is listed may be a link that is still there, and has lost its target.
            absence.packaged = lost.map(|it| (root.trace(&it.path).end.into(), it.owner.clone()));
        }
        Err(Defect::Needs(missing))
    }

    /// Lists the files below `hit` that the subject's program decides, each after those that it needs.
    fn list_programs_copies(
        &self,
        hit: &Hit,
        seen: &mut HashSet<OsString>,
        copies: &mut Vec<ProgramCopy>,
    ) {
        for name in hit.file.iter().flat_map(|file| &file.links.needed) {
            if let Some(Some(needed)) = self.loaded.get(name)
                && seen.insert(name.clone())
            {
                self.list_programs_copies(needed, seen, copies);
                // Opening a damaged file can crash or hang, which would only hide the cause.
                if needed.by_program && needed.file.is_ok() {
                    copies.push(program::copy(self.linker, name, needed));
                }
            }
        }
    }

    /// The package that holds the file to which `path` leads.
    fn owner(&self, path: &Path) -> Option<Owner> {
        let real = self.linker.root.real(path).ok()?;
        let listings = packages::listings(self.linker.root, std::slice::from_ref(&real), &[]);
        listings.into_iter().find(|listing| listing.path == real).map(|listing| listing.owner)
    }

    /// Notes it if `own` does for a file that wants these versions, and a program's copy would not.
    fn note_newer_copy(&mut self, name: &OsStr, own: &Hit, needed_by: &Path, wanted: &[&String]) {
        if COMMON.iter().any(|common| name == *common)
            && let Some(system) = self.linker.find(name, &self.linker.program.executable)
            && system.file.is_ok()
            && let Ok(Some(reason)) = objection(&system, wanted)
        {
            self.note_copy(name, own, &system, needed_by, reason);
        }
    }

    /// Notes, once for each name, that `own` is needed in place of the copy that programs get.
    fn note_copy(&mut self, name: &OsStr, own: &Hit, old: &Hit, needed_by: &Path, reason: String) {
        if self.newer_copies.iter().any(|copy| copy.name.to_os_string() == name) {
            return;
        }
        // The file's own name has a release in it, which the next update changes.
        let directory = own.path.parent().and_then(|it| self.linker.root.real(it).ok());
        self.newer_copies.push(NewerCopy {
            name: name.into(),
            own: directory.map_or(own.path.clone(), |directory| directory.join(name)).into(),
            system: OsText::from(&old.path),
            is_loaded: self.linker.program.loaded(self.linker, name).is_some(),
            needed_by: needed_by.into(),
            reason,
        });
    }

    /// Notes it if this file would not be found without the variable.
    fn note_reliance(&mut self, name: &OsStr, hit: &Hit, asker: &Asker) {
        let found_anyway =
            || self.linker.hits(name, asker).any(|other| !other.by_variable && other.file.is_ok());
        self.relies_on_variable |= hit.by_variable && !found_anyway();
    }
}

/// Why this copy of a dependency will not do for a file that wants these symbol versions.
fn objection(hit: &Hit, wanted: &[&String]) -> Result<Option<String>, Defect> {
    Ok(match &hit.file {
        // A file with no versions at all only draws a warning from the dynamic linker.
        Ok(file) if file.links.versions.is_empty() => None,
        Ok(file) => wanted
            .iter()
            .find(|version| !file.links.versions.contains(version))
            .map(|version| format!("it lacks version {version}")),
        Err(Defect::Damaged(reason)) => Some(reason.clone()),
        Err(Defect::Foreign { built_for, .. }) => Some(format!("it is built for {built_for}")),
        Err(other) => return Err(other.clone()),
    })
}
