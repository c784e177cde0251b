//! Finding the registrations by the rules of the loader in use, and those that it misses.

use super::entries::Reader;
use super::linker::Linker;
use crate::collect::Depth;
use crate::facts::{Facts, LoaderKind, Search, Standing};
use crate::known::SYSTEM_VENDORS;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

const VENDORS: &str = "OCL_ICD_VENDORS";
const VENDOR_PATH: &str = "OPENCL_VENDOR_PATH";
const FILENAMES: &str = "OCL_ICD_FILENAMES";

pub fn read(linker: &Linker<'_>, facts: &mut Facts) {
    let loader = facts.loaders.first().filter(|loader| loader.kind.is_icd_loader());
    let kind = loader.map_or(LoaderKind::OclIcd, |loader| loader.kind);
    let default = loader.map_or(Path::new(SYSTEM_VENDORS), |loader| &loader.vendors);
    let value = |name: &str| facts.host.variables.get(name);
    // With no loader, every variable counts: the report is on what one could find.
    let reads = |name| loader.is_none_or(|loader| loader.reads(name));
    let standing = |name| if reads(name) { Standing::Read } else { Standing::Ignored(name) };
    let mut reader = Reader::new(linker, &facts.host, loader);

    let listed = value(FILENAMES)
        .map(|list| std::env::split_paths(list).collect::<Vec<_>>())
        .unwrap_or_default();
    // The loader stops before an empty last name, and opens any other.
    let listed = listed.strip_suffix(&[PathBuf::new()]).unwrap_or(&listed);
    for name in listed {
        reader.named_by(FILENAMES, standing(FILENAMES), name);
    }

    let vendor_path = facts.host.non_empty(VENDOR_PATH).map(Path::new);
    let base = vendor_path.filter(|_| reads(VENDOR_PATH));
    let mut search = Search {
        directory: Some(base.unwrap_or(default).into()),
        redirected_by: base.map(|_| VENDOR_PATH),
        mistake: None,
    };
    if let Some(vendors) =
        value(VENDORS).filter(|value| kind.follows_khronos() || !value.is_empty())
    {
        let is_directory = linker.root.is_directory(vendors.as_ref());
        let mistake = vendors_mistake(linker, kind, vendors);
        let standing =
            if mistake.is_some() { Standing::Ignored(VENDORS) } else { standing(VENDORS) };
        if is_directory {
            reader.directory(vendors.as_ref(), standing);
        } else {
            for part in std::env::split_paths(vendors).filter(|part| !part.as_os_str().is_empty()) {
                single(&mut reader, linker, &part, base.unwrap_or(default), standing);
            }
        }
        if reads(VENDORS) {
            let directory = (is_directory && mistake.is_none()).then(|| vendors.into());
            search = Search { directory, redirected_by: Some(VENDORS), mistake };
        }
    }
    if let Some(directory) = &search.directory {
        reader.directory(directory, Standing::Read);
    }
    if let Some(directory) = vendor_path.filter(|_| !reads(VENDOR_PATH)) {
        reader.directory(directory, Standing::Ignored(VENDOR_PATH));
    }
    for directory in [default, Path::new(SYSTEM_VENDORS)] {
        reader.directory(directory, Standing::Hidden);
    }
    if linker.depth == Depth::Everything {
        reader.known_drivers();
    }
    (facts.entries, facts.drivers) = reader.finish();
    facts.search = search;
}

/// Why this loader finds nothing with this `OCL_ICD_VENDORS`.
fn vendors_mistake(
    linker: &Linker<'_>,
    kind: LoaderKind,
    value: &OsString,
) -> Option<&'static str> {
    let bytes = value.as_encoded_bytes();
    if linker.root.is_directory(value.as_ref()) {
        (matches!(kind, LoaderKind::EarlyKhronos(_)) && !bytes.ends_with(b"/"))
            .then_some("this loader needs the directory to end in `/`")
    } else if bytes.is_empty() {
        Some("it is empty, and this loader then looks nowhere")
    } else if bytes.contains(&b':') && !linker.root.exists(value) {
        Some("it takes one directory, not a list")
    } else if bytes.contains(&b'/') && !linker.root.exists(value) {
        Some("that path does not exist")
    } else {
        kind.follows_khronos().then_some("this loader takes only a directory there")
    }
}

/// Reads what `OCL_ICD_VENDORS` names when that is not one directory.
fn single(
    reader: &mut Reader<'_>,
    linker: &Linker<'_>,
    value: &Path,
    vendors: &Path,
    standing: Standing,
) {
    let is_bare = value.components().count() == 1;
    if linker.root.is_directory(value) {
        reader.directory(value, standing);
    } else if value.extension() == Some(OsStr::new("icd")) {
        let places = is_bare.then(|| vendors.join(value)).into_iter().chain([value.into()]);
        places
            .filter(|path| linker.root.exists(path))
            .take(1)
            .for_each(|path| reader.file(&path, standing));
    } else if is_bare || linker.root.exists(value) {
        reader.named_by(VENDORS, standing, value);
    }
}
