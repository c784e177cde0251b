//! Finding every `libOpenCL`, and telling from its text which loader it is.

use super::dependencies;
use super::linker::{Asker, Linker};
use crate::collect::layer_entry_of;
use crate::os::os_string;
use picocl::ffi::LIBRARY_NAMES;
use picocl_diag_model::facts::{Defect, Library, Loader, LoaderKind, SYSTEM_VENDORS};
use picocl_diag_model::knowledge::{Knowledge, OwnLoader};
use picocl_diag_model::text::contains;
use picocl_diag_model::{OsText, variables};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Loaders have a few hundred kilobytes, and at most this with debugging data.
const LARGEST_LOADER: u64 = 8 << 20;

/// Every OpenCL library for this target, in the order that a program's search meets them.
pub fn find(linker: &Linker<'_>) -> Vec<Loader> {
    let names: Vec<OsString> = match linker.environment.non_empty(variables::LIBRARY) {
        Some(chosen) => vec![chosen.to_os_string()],
        None => LIBRARY_NAMES.iter().map(OsString::from).collect(),
    };
    let real_path = |path: &Path| linker.root.real(path).ok().map(OsText::from);
    let program = Asker::default();
    let mut loaders: Vec<Loader> = Vec::new();
    for name in &names {
        let hits: Vec<_> = linker
            .hits(name, &program)
            .filter(|hit| !matches!(hit.file, Err(Defect::Foreign { .. })))
            .collect();
        for hit in &hits {
            let real = real_path(&hit.path);
            if loaders.iter().any(|known| real.is_some() && known.library.real == real) {
                continue;
            }
            let mut library = dependencies::inspect(linker, hit.path.as_os_str(), &program);
            let first_anyway = hits.iter().find(|other| !other.by_variable);
            if hit.by_variable && first_anyway.is_none_or(|other| real_path(&other.path) != real) {
                library.relies_on = Some(variables::LIBRARY_PATH.into());
            }
            library.name = name.into();
            loaders.push(identify(linker, library));
        }
    }
    // A search passes over what it may not read.
    loaders.sort_by_key(|loader| matches!(loader.library.defect, Some(Defect::Denied(_))));
    loaders
}

/// Reads a library's kind and defaults from the strings in it, since asking would run drivers.
pub fn identify(linker: &Linker<'_>, library: Library) -> Loader {
    let bytes = linker.root.read(&library.label().to_path(), LARGEST_LOADER).unwrap_or_default();
    let strings: Vec<_> = bytes.split(|&byte| byte == 0).filter(|text| text.len() > 8).collect();
    let knows = |name: &&str| strings.iter().any(|text| text.ends_with(name.as_bytes()));
    let obeyed: Vec<_> = variables::SEARCH.into_iter().filter(knows).collect();
    let directory = |end: &str| {
        // A string can follow other data with no NUL between.
        let path = |text: &&[u8]| {
            Some(PathBuf::from(os_string(&text[text.iter().position(|&byte| byte == b'/')?..])))
        };
        strings.iter().filter(|text| text.ends_with(end.as_bytes())).find_map(path)
    };
    let (plain, with_slash) = (directory("/vendors"), directory("/vendors/"));
    let kind = if obeyed.contains(&variables::VENDOR_PATH) {
        LoaderKind::OclIcd
    } else if with_slash.is_some() {
        LoaderKind::EarlyKhronos
    } else if obeyed.contains(&variables::FILENAMES) || plain.is_some() {
        LoaderKind::Khronos
    } else {
        LoaderKind::Vendor
    };
    let vendors: PathBuf =
        plain.or(with_slash).unwrap_or(SYSTEM_VENDORS.into()).components().collect();
    let in_conda = vendors
        .ancestors()
        .nth(3)
        .is_some_and(|prefix: &Path| linker.root.exists(prefix.join("conda-meta")));
    let shipped_as = match kind {
        LoaderKind::EarlyKhronos => vendors_name_for(linker.knowledge, &library, &bytes),
        _ => None,
    };
    Loader {
        kind,
        shipped_as,
        layers: directory("/layers").map(OsText::from),
        recursive: in_conda && kind == LoaderKind::OclIcd,
        layer_entry: layer_entry_of(&bytes),
        vendors: vendors.into(),
        variables: obeyed.into_iter().map(String::from).collect(),
        library,
    }
}

/// Vendors ship the same code, so only its place or the name of its debugging file tells whose it is.
fn vendors_name_for(knowledge: &Knowledge, library: &Library, bytes: &[u8]) -> Option<String> {
    let copies = || knowledge.vendors.iter().filter_map(|it| it.runtime.own_loader.as_ref());
    let is_in_its_place = |copy: &&OwnLoader| {
        let mut names = library.paths().flat_map(OsText::names);
        names.any(|name| copy.directories.iter().any(|start| name.starts_with(start)))
    };
    let has_its_mark = |copy: &&OwnLoader| copy.mark.is_some_and(|mark| contains(bytes, mark));
    let copy = copies().find(is_in_its_place).or_else(|| copies().find(has_its_mark))?;
    Some(copy.name.into())
}
