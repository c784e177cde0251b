//! Finding the variables that a run's libraries may read, by their names in those libraries.

use super::Visit;
use crate::collect::elf;
use crate::collect::root::Root;
use crate::watch::whereabouts::is_runtime;
use aho_corasick::{AhoCorasick, MatchKind};
use std::collections::BTreeSet;
use std::os::unix::fs::FileExt;

/// The most constant data that is read of one library. Those that have more are compilers.
const LARGEST: u64 = 12 << 20;

/// The most that is read of all libraries together.
const MOST_READ: u64 = 24 << 20;

/// How much is read at a time.
const PORTION: usize = 256 << 10;

/// A shorter name turns up by chance, so it counts only at the end of a C string.
const SHORTEST_TELLING_NAME: usize = 8;

/// The most names of unset variables that are kept.
const MOST_UNSET: usize = 16;

/// How the names of variables end that hold a directory.
const PLACE_ENDINGS: [&str; 6] = ["ROOT", "DIR", "PATH", "HOME", "PREFIX", "BASE"];

/// The names of this process's variables that occur in the libraries.
#[expect(clippy::disallowed_methods, reason = "a child's own process is the subject")]
pub fn mentioned(root: &Root, loaded: &[&Visit]) -> Vec<String> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let names: Vec<_> = names.filter(|name| name.len() > 2).collect();
    let pattern = |name: &String| {
        if name.len() < SHORTEST_TELLING_NAME { format!("{name}\0") } else { name.clone() }
    };
    let mut builder = AhoCorasick::builder();
    let builder = builder.match_kind(MatchKind::LeftmostLongest);
    let Ok(searcher) = builder.build(names.iter().map(pattern)) else { return Vec::new() };
    let overlap = searcher.max_pattern_len();

    let (mut found, mut room) = (BTreeSet::new(), MOST_READ);
    let mut buffer = vec![0; PORTION + overlap];
    for library in loaded.iter().filter(|library| !is_runtime(&library.path)) {
        let Ok(file) = root.open(&library.path) else { continue };
        let Some((start, size)) = elf::constants(&file) else { continue };
        if size > LARGEST.min(room) {
            continue;
        }
        room -= size;
        for offset in (0..size).step_by(PORTION) {
            let wanted = buffer.len().min((size - offset) as usize);
            let count =
                file.read_at(&mut buffer[..wanted], start.saturating_add(offset)).unwrap_or(0);
            found.extend(searcher.find_iter(&buffer[..count]).map(|it| &names[it.pattern()]));
        }
    }
    found.into_iter().cloned().collect()
}

/// The C strings in the driver's own library that are spelled as variables are, and are not set.
#[expect(clippy::disallowed_methods, reason = "a child's own process is the subject")]
pub fn unset(root: &Root, loaded: &[&Visit]) -> Vec<String> {
    let constants = || {
        let driver = loaded.iter().rfind(|library| library.sighting.is_entry)?;
        let file = root.open(&driver.path).ok()?;
        let (start, size) = elf::constants(&file).filter(|(_, size)| *size <= LARGEST)?;
        let mut bytes = vec![0; size as usize];
        file.read_exact_at(&mut bytes, start).ok().map(|()| bytes)
    };
    let is_in_name = |it: char| it.is_ascii_uppercase() || it.is_ascii_digit() || it == '_';
    let is_unset_name = |text: &&str| {
        text.starts_with(|first: char| first.is_ascii_uppercase())
            && text.chars().all(is_in_name)
            && text.split('_').filter(|word| word.len() > 1).count() > 1
            && !text.starts_with("CL_")
            && std::env::var_os(text).is_none()
    };
    let constants = constants().unwrap_or_default();
    let strings = constants.split(|&byte| byte == 0).filter_map(|it| str::from_utf8(it).ok());
    let mut names: Vec<_> = strings.filter(is_unset_name).collect();
    // Those that say where something is are the likeliest to be needed.
    names.sort_by_key(|name| !PLACE_ENDINGS.iter().any(|ending| name.ends_with(ending)));
    names.into_iter().take(MOST_UNSET).map(String::from).collect()
}
