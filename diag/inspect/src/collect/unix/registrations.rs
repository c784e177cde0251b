//! Finding the registrations by the rules of the loader in use, and those that it misses.

use super::entries::Reader;
use super::linker::Linker;
use crate::collect::Depth;
use picocl_diag_model::OsText;
use picocl_diag_model::facts::{
    Facts, LoaderKind, SYSTEM_VENDORS, Search, SearchMistake, Standing,
};
use picocl_diag_model::variables::{FILENAMES, VENDOR_PATH, VENDORS};
use std::path::Path;

/// Fills in where the loader searches, the entries, and their libraries.
pub fn read(linker: &Linker<'_>, facts: &mut Facts) {
    let environment = linker.environment;
    let loader = facts.loaders.first().filter(|loader| loader.kind.is_icd_loader());
    let kind = loader.map_or(LoaderKind::OclIcd, |loader| loader.kind);
    let default = loader.map_or(SYSTEM_VENDORS.into(), |loader| loader.vendors.to_path());
    // With no loader, every variable counts: the report is on what one could find.
    let obeys = |variable: &str| loader.is_none_or(|loader| loader.reads(variable));
    let standing_in = |variable: &str| {
        if obeys(variable) { Standing::Read } else { Standing::Ignored(variable.into()) }
    };
    let mut reader = Reader::new(linker, loader);

    if let Some(list) = environment.get(FILENAMES) {
        let mut names: Vec<_> = list.items(':').collect();
        // The loader stops before an empty last name, and opens any other.
        names.pop_if(|last| last.is_empty());
        for name in names {
            reader.named_by(FILENAMES, &standing_in(FILENAMES), &name.to_path());
        }
    }

    let mut search = Search::default();
    let mut usual_directory = default.clone();
    let vendor_path = environment.non_empty(VENDOR_PATH).map(OsText::to_path);
    if let Some(directory) = &vendor_path
        && obeys(VENDOR_PATH)
    {
        usual_directory = directory.clone();
        search.redirected_by = Some(VENDOR_PATH.into());
    }
    search.directory = Some(linker.root.absolute(&usual_directory).into());

    // ocl-icd takes an empty value as none.
    if let Some(value) = environment.get(VENDORS)
        && (kind.follows_khronos() || !value.is_empty())
    {
        let mistake = vendors_mistake(linker, kind, value);
        let standing = match mistake {
            Some(_) => Standing::Ignored(VENDORS.into()),
            None => standing_in(VENDORS),
        };
        let mut directory = None;
        if linker.root.is_directory(&value.to_path()) {
            reader.directory(&value.to_path(), &standing);
            if mistake.is_none() {
                directory = Some(linker.root.absolute(&value.to_path()).into());
            }
        } else {
            for item in value.items(':').filter(|item| !item.is_empty()) {
                read_item(&mut reader, linker, &item.to_path(), &usual_directory, &standing);
            }
        }
        if obeys(VENDORS) {
            search = Search { directory, redirected_by: Some(VENDORS.into()), mistake, ..search };
        }
    }

    if let Some(directory) = &search.directory {
        reader.directory(&directory.to_path(), &Standing::Read);
    }
    if let Some(directory) = loader.and_then(|loader| loader.wheel_vendors.as_ref()) {
        let standing = if search.directory.is_some() { Standing::Read } else { Standing::Hidden };
        reader.directory(&directory.to_path(), &standing);
    }
    search.is_linked_to_system = reader.followed_link_to_system;
    if let Some(directory) = &vendor_path
        && !obeys(VENDOR_PATH)
    {
        reader.directory(directory, &Standing::Ignored(VENDOR_PATH.into()));
    }
    for directory in [&default, Path::new(SYSTEM_VENDORS)] {
        reader.directory(directory, &Standing::Hidden);
    }
    // The system's loader may be built to look elsewhere than in the usual place.
    if loader.is_some_and(|loader| loader.is_programs_own)
        && let Some(ordinary) = facts.loaders.iter().find(|other| !other.is_programs_own)
    {
        reader.directory(&ordinary.vendors.to_path(), &Standing::Hidden);
    }
    if linker.depth == Depth::Everything {
        reader.known_drivers();
    }
    (facts.entries, facts.libraries) = reader.finish();
    facts.search = search;
}

/// Why this loader finds nothing with this value of `OCL_ICD_VENDORS`.
fn vendors_mistake(linker: &Linker<'_>, kind: LoaderKind, value: &OsText) -> Option<SearchMistake> {
    let (text, path) = (value.as_str(), value.to_path());
    if linker.root.is_directory(&path) {
        let lacks_slash = kind == LoaderKind::EarlyKhronos && !text.ends_with('/');
        lacks_slash.then_some(SearchMistake::NoFinalSlash)
    } else if text.is_empty() {
        Some(SearchMistake::Empty)
    } else if text.contains(':') && !linker.root.exists(&path) {
        Some(SearchMistake::List)
    } else if text.contains('/') && !linker.root.exists(&path) {
        Some(SearchMistake::NoSuchPath)
    } else if kind.follows_khronos() {
        Some(SearchMistake::NotADirectory)
    } else {
        None
    }
}

/// Reads one item of `OCL_ICD_VENDORS`, where its value is not just a directory.
fn read_item(
    reader: &mut Reader<'_>,
    linker: &Linker<'_>,
    item: &Path,
    usual_directory: &Path,
    standing: &Standing,
) {
    let root = linker.root;
    let is_bare = item.components().count() == 1;
    if root.is_directory(item) {
        reader.directory(item, standing);
    } else if item.extension() == Some("icd".as_ref()) {
        let in_usual_directory = usual_directory.join(item);
        if is_bare && root.exists(&in_usual_directory) {
            reader.file(&in_usual_directory, standing);
        } else if root.exists(item) {
            reader.file(item, standing);
        }
    } else if is_bare || root.exists(item) {
        reader.named_by(VENDORS, standing, item);
    }
}
