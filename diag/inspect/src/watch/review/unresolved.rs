//! Why the dynamic linker gave up a library whose files were all there. It makes no call that fails.

use super::Visit;
use crate::child::file_holding;
use crate::collect::elf::{self, Links};
use crate::collect::root::Root;
use crate::watch::whereabouts::is_runtime;
use object::{Object, ObjectSymbol, ReadCache};
use picocl_diag_model::run::Problem;
use picocl_diag_model::text::printable;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// The most libraries that are looked into, the latest first.
const MOST_LIBRARIES: usize = 8;

/// Gives a problem to each dropped library that needs a symbol or a version which no other has.
pub fn find(root: &Root, visits: &mut [Visit]) {
    let is_dropped = |&place: &usize| {
        let Visit { sighting, is_scratch, contents, .. } = &visits[place];
        sighting.was_dropped && !sighting.is_entry && !is_scratch && contents.problem.is_none()
    };
    let dropped: Vec<_> = (0..visits.len()).rev().filter(is_dropped).take(MOST_LIBRARIES).collect();
    if dropped.is_empty() {
        return;
    }
    // The C library was loaded before the watching began.
    let c_library = file_holding(libc::getpid as *const _).map(|path| path.to_path());
    let loaded = super::libraries::loaded(visits).into_iter().map(|visit| visit.path.clone());
    let providers: Vec<_> = loaded.chain(c_library).filter_map(|it| with_links(root, it)).collect();
    for place in dropped {
        let reason = reason(root, &visits[place], &providers);
        visits[place].contents.problem = reason.map(Problem::Unresolved);
    }
}

fn with_links(root: &Root, path: PathBuf) -> Option<(PathBuf, Links)> {
    let links = elf::read(root.open(&path).ok()?).ok()?.links;
    Some((path, links))
}

fn reason(root: &Root, library: &Visit, providers: &[(PathBuf, Links)]) -> Option<String> {
    let provider = |name: &OsString| {
        let mut all = providers.iter();
        all.find(|(path, links)| path.ends_with(name) || links.soname.as_ref() == Some(name))
    };
    let links = &library.contents.links;
    // A missing dependency is a trouble of its own.
    if links.needed.iter().any(|name| provider(name).is_none() && !is_runtime(name.as_ref())) {
        return None;
    }
    for (name, version) in &links.wanted {
        if let Some((path, offered)) = provider(name)
            && !offered.versions.is_empty()
            && !offered.versions.contains(version)
        {
            let path = printable(path.as_os_str().as_encoded_bytes());
            return Some(format!("it needs version {version}, which {path} lacks"));
        }
    }
    let mut lacking = symbols(root, &library.path, false);
    // Those with two underscores may be the dynamic linker's own, or the compiler's.
    lacking.retain(|name| !name.starts_with(b"__") && !name.starts_with(b"_dl_"));
    for (path, _) in providers.iter().rev() {
        if !lacking.is_empty() {
            lacking = &lacking - &symbols(root, path, true);
        }
    }
    Some(format!("it needs the symbol {}, which no library has", printable(lacking.first()?)))
}

/// The names that a library defines, or those that it cannot do without.
fn symbols(root: &Root, library: &Path, are_defined: bool) -> BTreeSet<Vec<u8>> {
    let Ok(data) = root.open(library).map(ReadCache::new) else { return BTreeSet::new() };
    let Ok(file) = object::File::parse(&data) else { return BTreeSet::new() };
    let mut names = BTreeSet::new();
    for symbol in file.dynamic_symbols().filter(|it| it.is_undefined() != are_defined) {
        if are_defined || !symbol.is_weak() {
            names.extend(symbol.name_bytes().map(Vec::from));
        }
    }
    names
}
