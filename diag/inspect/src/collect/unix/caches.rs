//! The subject's own caches of compiled kernels, which are only read here. A check runs with them
//! cold, so it would never meet what programs meet in them.

use super::elf;
use super::root::Root;
use crate::os::{access, why_unusable};
use glob::{MatchOptions, Pattern};
use picocl_diag_model::facts::{ClosedDirectory, SpoiledCache};
use picocl_diag_model::knowledge::{Cache, Knowledge};
use picocl_diag_model::{OsText, Subject, variables};
use rustix::fs::Access;
use std::collections::BinaryHeap;
use std::fs::{self, File};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The most names that are looked at in one cache. The newest go first: a crash or a full disk
/// spoils what was being written.
const MOST_NAMES: usize = 10_000;

/// The longest that this may take, as on a slow network file system.
const LONGEST: Duration = Duration::from_secs(1);

/// The most damaged files that are kept.
const MOST_DAMAGED: usize = 100;

/// How a file of LLVM bitcode starts.
const BITCODE: [u8; 4] = *b"BC\xC0\xDE";

/// The caches that exist, are switched on, and have something wrong with them.
pub fn spoiled(root: &Root, subject: &Subject, knowledge: &Knowledge) -> Vec<SpoiledCache> {
    let mut spoiled = Vec::new();
    for vendor in knowledge.vendors {
        if let Some(cache) = &vendor.runtime.cache
            && let Some(found) = examine(root, subject, cache)
            && (found.closed.is_some() || !found.damaged.is_empty())
        {
            spoiled.push(SpoiledCache { vendor: vendor.name.into(), ..found });
        }
    }
    spoiled
}

fn examine(root: &Root, subject: &Subject, cache: &Cache) -> Option<SpoiledCache> {
    let (chosen_by, directory) = cache.kernels(&subject.environment)?;
    let top = root.absolute(&directory.to_path());
    let kind = top.symlink_metadata().ok().filter(|_| !directory.is_empty())?;
    let is_in_own_directory = |name| {
        let base = subject.environment.non_empty(name).map(OsText::to_path);
        base.is_some_and(|base| {
            let is_own = base.metadata().is_ok_and(|base| base.uid() == subject.account.user);
            is_own && top.starts_with(base)
        })
    };
    let is_personal = kind.is_dir()
        && chosen_by != cache.variable
        && [variables::HOME, variables::CACHE_HOME].into_iter().any(is_in_own_directory);
    let mut found = SpoiledCache {
        directory: top.clone().into(),
        is_personal,
        closed: closed(&top, subject),
        ..SpoiledCache::default()
    };
    if let Some(store) = cache.store.as_ref().filter(|_| found.closed.is_none()) {
        let patterns = store.trusted.iter().map(|it| Pattern::new(it).expect("a valid pattern"));
        let trusted: Vec<_> = patterns.collect();
        found.is_partly_read = walk(&top, &trusted, subject, &mut found).is_none();
    }
    Some(found)
}

/// Looks at the directories on the way to the trusted files, and at those. Gives `None` if it
/// stops short.
fn walk(
    top: &Path,
    trusted: &[Pattern],
    subject: &Subject,
    found: &mut SpoiledCache,
) -> Option<()> {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    let levels = |pattern: &Pattern| pattern.as_str().split('/').count();
    let deepest = trusted.iter().map(levels).max().unwrap_or(0);
    let (started, mut room) = (Instant::now(), MOST_NAMES);
    let mut waiting = BinaryHeap::from([((0, 0), PathBuf::new())]);
    while let Some((_, directory)) = waiting.pop() {
        for entry in fs::read_dir(top.join(&directory)).into_iter().flatten().flatten() {
            if room == 0 || started.elapsed() > LONGEST || found.damaged.len() == MOST_DAMAGED {
                return None;
            }
            room -= 1;
            let (name, path) = (directory.join(entry.file_name()), entry.path());
            let Ok(kind) = entry.file_type() else { continue };
            if kind.is_dir() && name.components().count() < deepest {
                if found.closed.as_ref().is_none_or(|closed| closed.is_readable) {
                    found.closed = worse(found.closed.take(), closed_within(&path, subject));
                }
                let changed = entry.metadata().map_or((0, 0), |it| (it.mtime(), it.mtime_nsec()));
                waiting.push((changed, name));
            } else if kind.is_file()
                && trusted.iter().any(|it| it.matches_path_with(&name, options))
            {
                found.damaged.extend(damage(&path).map(|reason| (path.into(), reason)));
            }
        }
    }
    Some(())
}

fn worse(first: Option<ClosedDirectory>, next: Option<ClosedDirectory>) -> Option<ClosedDirectory> {
    match next {
        Some(next) if !next.is_readable => Some(next),
        next => first.or(next),
    }
}

fn allows(path: &Path, wanted: Access) -> bool {
    access(path, wanted).is_ok()
}

/// As [`closed`], but quick for a directory on a volume that has been looked at already.
fn closed_within(directory: &Path, subject: &Subject) -> Option<ClosedDirectory> {
    if allows(directory, Access::WRITE_OK | Access::EXEC_OK) {
        return None;
    }
    closed(directory, subject)
}

/// What keeps the subject from adding to this directory, if anything does.
fn closed(directory: &Path, subject: &Subject) -> Option<ClosedDirectory> {
    let reason = why_unusable(directory)?;
    let kind = directory.metadata().ok()?;
    let is_for_mode =
        access(directory, Access::WRITE_OK | Access::EXEC_OK) == Err(rustix::io::Errno::ACCESS);
    Some(ClosedDirectory {
        path: directory.into(),
        reason,
        is_readable: allows(directory, Access::EXEC_OK),
        is_for_permissions: kind.is_dir() && is_for_mode,
        owner: Some(kind.uid()).filter(|&owner| owner != subject.account.user),
    })
}

/// Why a compiled file is not whole. A driver compiles anew one that it may not open.
fn damage(path: &Path) -> Option<String> {
    let file = File::open(path).ok()?;
    if path.extension().is_some_and(|ending| ending == "bc") {
        return bitcode_damage(&file);
    }
    elf::read(file).map_or_else(Some, |elf| elf.damage)
}

/// Bitcode is a few blocks, each of which starts with a word that names it and a count of its words.
fn bitcode_damage(file: &File) -> Option<String> {
    const MOST_BLOCKS: usize = 16;
    let size = file.metadata().ok()?.len();
    let word_at = |offset| {
        let mut word = [0; 4];
        file.read_exact_at(&mut word, offset).ok().map(|()| word)
    };
    if size == 0 {
        return Some("it is empty".into());
    }
    if word_at(0) != Some(BITCODE) {
        return Some("it is not LLVM bitcode".into());
    }
    let mut end = 4;
    for _ in 0..MOST_BLOCKS {
        let Some(count) = word_at(end + 4) else { break };
        end += 8 + 4 * u64::from(u32::from_le_bytes(count));
    }
    (end > size).then(|| format!("it is truncated: {size} bytes of at least {end}"))
}
