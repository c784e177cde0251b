//! Finding every `libOpenCL`, and telling from its text which loader it is.

use super::dependencies;
use super::linker::{Asker, Linker};
use crate::collect::layer_entry_of;
use crate::os::os_string;
use picocl::ffi::LIBRARY_NAMES;
use picocl::registrations::Dialect;
use picocl_diag_model::facts::{Defect, Library, Loader, LoaderKind, SYSTEM_VENDORS};
use picocl_diag_model::knowledge::{Knowledge, OwnLoader};
use picocl_diag_model::text::contains;
use picocl_diag_model::{OsText, variables};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// Loaders have a few hundred kilobytes, and at most this with debugging data.
const LARGEST_LOADER: u64 = 8 << 20;

/// Every OpenCL library for this target, in the order that the subject's search meets them. The one
/// that it is `known` to have comes first in any case.
pub fn find(linker: &Linker<'_>, known: Option<&OsText>) -> Vec<Loader> {
    let names: Vec<OsString> = match linker.environment.non_empty(variables::LIBRARY) {
        Some(chosen) if known.is_none() => vec![chosen.to_os_string()],
        _ => {
            let usual = LIBRARY_NAMES.iter().map(OsString::from);
            linker.program.linked_loader.clone().into_iter().chain(usual).collect()
        }
    };
    let mut loaders = search(linker, &names);
    if let Some(known) = known {
        let real = linker.root.real(&known.to_path()).ok().map(OsText::from);
        let is_it = |loader: &Loader| real.is_some() && loader.library.real == real;
        if !loaders.first().is_some_and(is_it) {
            loaders.retain(|loader| !is_it(loader));
            let library = inspect(linker, &known.to_path());
            loaders.insert(0, Loader { is_programs_own: true, ..identify(linker, library) });
        }
    }
    loaders
}

/// Whose rules apply. With no loader, they are those of the most common one.
pub fn dialect(loader: Option<&Loader>) -> Dialect {
    match loader.map(|loader| loader.kind) {
        Some(LoaderKind::Khronos) => Dialect::Khronos,
        Some(LoaderKind::EarlyKhronos) => Dialect::EarlyKhronos,
        _ => Dialect::OclIcd,
    }
}

fn inspect(linker: &Linker<'_>, path: &Path) -> Library {
    dependencies::inspect(linker, path.as_os_str(), &linker.program.loaders_asker.inherited())
}

fn search(linker: &Linker<'_>, names: &[OsString]) -> Vec<Loader> {
    let real_path = |path: &Path| linker.root.real(path).ok().map(OsText::from);
    let mut loaders: Vec<Loader> = Vec::new();
    for name in names {
        let ordinary: Vec<_> = linker.hits(name, &Asker::default()).collect();
        let hits: Vec<_> = linker
            .hits(name, &linker.program.loaders_asker)
            .filter(|hit| !matches!(hit.file, Err(Defect::Foreign { .. })))
            .collect();
        for hit in &hits {
            let real = real_path(&hit.path);
            if loaders.iter().any(|known| real.is_some() && known.library.real == real) {
                continue;
            }
            let mut library = inspect(linker, &hit.path);
            let is_on_ordinary_path = ordinary.iter().any(|other| other.path == hit.path);
            let is_ordinary_first = ordinary.first().is_some_and(|it| real_path(&it.path) == real);
            if (hit.by_program || !is_on_ordinary_path) && !is_ordinary_first {
                loaders.push(Loader { is_programs_own: true, ..identify(linker, library) });
                continue;
            }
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
    let is_conda = |prefix: &&Path| linker.root.exists(prefix.join("conda-meta"));
    let built_for = vendors.ancestors().nth(3).filter(is_conda);
    let holds_it = |prefix: &&Path| match (linker.root.real(prefix), &library.real) {
        (Ok(prefix), Some(real)) => real.to_path().starts_with(prefix),
        _ => false,
    };
    let shipped_as = match kind {
        LoaderKind::EarlyKhronos => vendors_name_for(linker.knowledge, &library, &bytes),
        _ => None,
    };
    Loader {
        kind,
        shipped_as,
        layers: directory("/layers").map(OsText::from),
        recursive: built_for.is_some() && kind == LoaderKind::OclIcd,
        is_programs_own: false,
        conda_prefix: built_for.filter(holds_it).map(OsText::from),
        wheel_vendors: knows(&variables::WHEEL_HOME).then(|| wheel_vendors(&library)),
        layer_entry: layer_entry_of(&bytes),
        vendors: vendors.into(),
        variables: obeyed.into_iter().map(String::from).collect(),
        library,
    }
}

/// The `.libs` of the package whose loader this is. The loader lies there, or in `PACKAGE.libs`.
fn wheel_vendors(library: &Library) -> OsText {
    let directory = library.real.as_ref().unwrap_or(library.label()).parent();
    match directory.file_name().strip_suffix(".libs") {
        Some(package) if !package.is_empty() => directory.parent().join(package).join(".libs"),
        _ => directory,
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
