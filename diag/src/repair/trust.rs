//! Whether another user could replace a file, or forge a journal.

use crate::text::shown;
use anyhow::{Result, bail};
use picocl_diag_model::subject::Environment;
use std::path::{Path, PathBuf};

/// The part of a library's path through which someone else could replace it.
#[cfg(unix)]
pub fn weak_point_of_library(path: &Path, _: &Environment) -> Option<PathBuf> {
    weak_point(path)
}

/// The file, link or directory on the way to `path` that someone else controls.
#[cfg(unix)]
fn weak_point(path: &Path) -> Option<PathBuf> {
    use std::os::unix::fs::MetadataExt;
    const MOST_LINKS: usize = 40;
    let us = rustix::process::geteuid().as_raw();
    let (mut routes, mut links) = (vec![std::path::absolute(path).unwrap_or(path.into())], 0);
    while let Some(route) = routes.pop() {
        for part in route.ancestors() {
            let Ok(found) = part.symlink_metadata() else { continue };
            // In a sticky directory, only a file's owner can replace it.
            let is_sticky = found.is_dir() && found.mode() & 0o1000 != 0 && part != route;
            let is_shared = found.mode() & 0o002 != 0
                || (found.mode() & 0o020 != 0 && ![0, us].contains(&found.gid()));
            links += usize::from(found.is_symlink());
            if ![0, us].contains(&found.uid())
                || (is_shared && !is_sticky && !found.is_symlink())
                || links > MOST_LINKS
            {
                return Some(part.into());
            }
            routes.extend(part.read_link().ok().map(|target| part.with_file_name(target)));
        }
    }
    None
}

/// The path itself, unless it is in a place that by default only administrators can change.
#[cfg(windows)]
pub fn weak_point_of_library(path: &Path, environment: &Environment) -> Option<PathBuf> {
    let real = picocl_diag_model::OsText::from(dunce::canonicalize(path).unwrap_or(path.into()));
    let guarded = [("SYSTEMROOT", "system32"), ("PROGRAMFILES", ""), ("PROGRAMFILES(X86)", "")];
    let is_guarded = guarded.into_iter().any(|(variable, below)| {
        environment.non_empty(variable).is_some_and(|root| real.is_within(&root.join(below)))
    });
    if is_guarded { None } else { Some(path.into()) }
}

/// Makes the journals' directory if need be. Whoever can write a journal decides what an undo writes.
#[cfg(unix)]
pub fn make_private(directory: &Path, _is_default: bool) -> Result<()> {
    use std::os::unix::fs::DirBuilderExt;
    vet_journals(directory)?;
    Ok(std::fs::DirBuilder::new().mode(0o700).recursive(true).create(directory)?)
}

/// Makes the journals' directory if need be. Whoever can write a journal decides what an undo writes.
#[cfg(windows)]
pub fn make_private(directory: &Path, is_default: bool) -> Result<()> {
    use super::access;
    if !directory.try_exists()? {
        std::fs::create_dir_all(directory.parent().unwrap_or(directory))?;
        match access::create_protected(directory) {
            Err(error) if error.kind() == std::io::ErrorKind::AlreadyExists => {}
            created => created?,
        }
    }
    // Every user may add files to a directory that has the rights of `ProgramData`.
    let is_ours = is_default && !directory.is_symlink();
    if is_ours && !access::outsiders(directory)?.own_it {
        access::protect(directory)?;
    }
    vet_journals(directory)
}

/// Refuses a journal, or a directory of them, that someone else could change.
pub fn vet_journals(path: &Path) -> Result<()> {
    #[cfg(unix)]
    let weak = weak_point(path);
    #[cfg(windows)]
    let weak = {
        let outsiders = super::access::outsiders(path)?;
        (outsiders.own_it || outsiders.may_change_it || path.is_symlink()).then_some(path)
    };
    if let Some(part) = weak {
        bail!("another user could change the journals, through {}", shown(part));
    }
    Ok(())
}
