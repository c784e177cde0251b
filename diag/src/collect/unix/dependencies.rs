//! Finding a library and walking everything that it needs.

use super::linker::{Asker, Hit, Linker, PATH_VARIABLE};
use crate::collect::Depth;
use crate::facts::{Clash, Defect, Library};
use std::collections::{HashMap, VecDeque};
use std::ffi::{OsStr, OsString};

/// The most files in one library's tree. The largest drivers have under a hundred.
const MOST_FILES: usize = 2000;

/// Looks `name` up for `asker`, and judges the file and its dependencies.
pub fn inspect(linker: &Linker<'_>, name: &OsStr, asker: &Asker) -> Library {
    let mut library = Library { name: name.into(), ..Library::default() };
    let Some(hit) = linker.find(name, asker) else {
        library.defect = Some(Defect::Missing(linker.absence(name)));
        return library;
    };
    library.real = linker.root.real(&hit.path).ok();
    library.path = Some(hit.path.clone());
    if linker.depth == Depth::Registrations {
        return Library { defect: hit.file.err(), ..library };
    }
    let mut walk = Walk { linker, relies_on_variable: false };
    walk.note_reliance(name, &hit, asker);
    if let Ok(file) = &hit.file {
        let own = linker.asker(&hit.path, file, asker);
        let is_found = |name: &&str| {
            linker.find(name.as_ref(), &own).is_some()
                || linker.root.exists(hit.path.with_file_name(name))
        };
        let groups = library.vendor().map_or(&[][..], |vendor| vendor.companions);
        for group in groups {
            match group.iter().copied().find(is_found) {
                Some(found) => library.companions.push(found),
                None => library.missing_companions.push(group[0]),
            }
        }
    }
    library.defect = walk.tree(hit, asker).err();
    library.relies_on = walk.relies_on_variable.then(|| PATH_VARIABLE.into());
    library
}

struct Walk<'a> {
    linker: &'a Linker<'a>,
    relies_on_variable: bool,
}

impl Walk<'_> {
    /// Goes breadth first and loads each name once, as the dynamic linker does.
    fn tree(&mut self, top: Hit, asker: &Asker) -> Result<(), Defect> {
        let file = top.file.clone()?;
        let mut loaded: HashMap<OsString, Option<Hit>> =
            file.links.soname.iter().map(|name| (name.clone(), Some(top.clone()))).collect();
        let mut waiting = VecDeque::from([(top.path, file, asker.clone())]);
        let mut missing = Vec::new();
        while let Some((path, file, parent)) = waiting.pop_front() {
            let asker = self.linker.asker(&path, &file, &parent);
            for name in &file.links.needed {
                let is_new = !loaded.contains_key(name);
                if is_new && loaded.len() >= MOST_FILES {
                    return Err(Defect::Damaged(format!(
                        "it needs more than {MOST_FILES} other files"
                    )));
                }
                let search = || self.linker.find(&self.linker.expand(name, &path), &asker);
                let Some(hit) = loaded.entry(name.clone()).or_insert_with(search).clone() else {
                    missing.extend(is_new.then(|| (path.clone(), self.linker.absence(name))));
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
                    return Err(Defect::Incompatible(Clash {
                        needed_by: path,
                        reason,
                        chosen_by: hit.by_variable.then(|| PATH_VARIABLE.into()),
                        shadowed: self.linker.hits(name, &asker).find(good).map(|other| other.path),
                        file: hit.path,
                    }));
                }
                if is_new {
                    self.note_reliance(name, &hit, &asker);
                    waiting.push_back((hit.path, hit.file?, asker.clone()));
                }
            }
        }
        if missing.is_empty() { Ok(()) } else { Err(Defect::Needs(missing)) }
    }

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
