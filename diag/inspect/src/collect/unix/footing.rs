//! Reading what a fix has to know before it changes a file.
//!
//! A path's *place* is where a command would act on it once links are followed. An entry's *footing*
//! is what it rests on: other entries, its package, and the *gates* that keep some accounts from it.

use super::icd_text::CONTENT_LIMIT;
use super::mounts::Mounts;
use super::packages;
use super::root::Root;
use picocl_diag_model::action::DISABLED;
use picocl_diag_model::facts::{Elsewhere, Entry, Facts, Footing, Gate, Place, Standing};
use picocl_diag_model::{OsText, Subject};
use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// Adds the places of `changed` and of every entry to the facts, and each entry's footing.
pub fn add_footing(subject: &Subject, facts: &mut Facts, changed: &[OsText]) {
    let image = facts.host.image.as_ref().map(OsText::to_path);
    let root = Root { image, directory: subject.directory.to_path() };
    let files = facts.entries.iter().filter_map(|entry| entry.source.file());
    for path in changed.iter().chain(files.clone()) {
        facts.places.insert(path.clone(), place(&root, &path.to_path()));
    }
    let files: Vec<PathBuf> = files.map(OsText::to_path).collect();
    // Only a choice between entries needs to know whose they are.
    let has_choice = facts.entries.iter().filter(|entry| entry.is_effective()).count() > 1;
    let mut owners = packages::owners(&root, if has_choice { &files } else { &[] });
    let mounts = Mounts::read(&root);
    for entry in &mut facts.entries {
        if let Some(file) = entry.source.file().map(OsText::to_path) {
            let package = owners.remove(&file);
            entry.footing = Footing { package, ..footing(&root, &mounts, entry, &file) };
        }
    }
}

fn place(root: &Root, path: &Path) -> Place {
    let name = root.name(path);
    let mut aside = OsText::from(&name).with_suffix(DISABLED);
    while root.has_name(&aside.to_path()) {
        aside = aside.with_suffix(DISABLED);
    }
    let to_target = root.trace(path);
    let is_in_loop = path.parent().is_some_and(|directory| root.trace(directory).is_endless());
    Place {
        name: if is_in_loop { None } else { Some(name.into()) },
        target: if to_target.is_endless() { None } else { Some(to_target.end.into()) },
        aside,
    }
}

fn footing(root: &Root, mounts: &Mounts<'_>, entry: &Entry, file: &Path) -> Footing {
    let to_text = root.trace(file);
    let mut elsewhere = None;
    if to_text.obstacle.is_some() {
        elsewhere = mounts.could_bring(&to_text.end).map(|place| Elsewhere::Mount(place.into()));
    }
    let mut steps = to_text.steps;
    if let Some(named) = &entry.named {
        let name = &named.name.to_path();
        if let Some(found) = &named.found {
            steps.extend(root.trace(&found.to_path()).steps);
        } else if name.is_absolute() {
            let to_library = root.trace(name);
            elsewhere =
                mounts.could_bring(&to_library.end).map(|place| Elsewhere::Mount(place.into()));
        } else if name.to_string_lossy().contains(".so") {
            elsewhere = Some(Elsewhere::SearchPath);
        }
    }

    let own_name = root.name(file);
    let is_other_entry = |step: &&PathBuf| {
        **step != own_name
            && (step.parent() == own_name.parent() || step.extension() == Some("icd".as_ref()))
    };
    Footing {
        passes_through: steps.iter().filter(is_other_entry).map(OsText::from).collect(),
        gates: steps.iter().filter_map(|step| gate(root, step)).collect(),
        package: None,
        names_several: entry.standing != Standing::Misnamed && names_several(root, file),
        elsewhere,
    }
}

fn names_several(root: &Root, file: &Path) -> bool {
    let content = root.read(file, CONTENT_LIMIT).unwrap_or_default();
    let text = encoding_rs::UTF_8.decode(&content).0;
    let lines = text.lines().map(str::trim);
    let libraries: HashSet<_> =
        lines.filter(|line| line.contains(".so") && !line.starts_with('#')).collect();
    libraries.len() > 1
}

/// Whether every account can reach and read `path`, which has to be absolute.
pub fn is_public(path: &Path) -> bool {
    let root = Root { image: None, directory: PathBuf::new() };
    path.is_absolute() && root.trace(path).steps.iter().all(|step| gate(&root, step).is_none())
}

/// The permissions of one step on a way, unless they let every account read or pass it.
fn gate(root: &Root, step: &Path) -> Option<Gate> {
    let path = root.outside(step);
    let found = path.symlink_metadata().ok().filter(|found| !found.is_symlink())?;
    let needed: u8 = if found.is_dir() { 0o1 } else { 0o4 };
    let admits = [6, 3, 0].map(|shift| (found.mode() >> shift) & u32::from(needed) != 0);
    let acl = xattr::get(&path, "system.posix_acl_access").ok().flatten().unwrap_or_default();
    // After a header of four bytes, each item has eight, and the third holds its permissions.
    let mut items = acl.get(4..).unwrap_or_default().chunks_exact(8);
    if admits == [true; 3] && items.all(|item| item[2] & needed != 0) {
        return None;
    }
    Some(Gate { user: found.uid(), group: found.gid(), admits, acl })
}
