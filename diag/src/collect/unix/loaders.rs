//! Finding every `libOpenCL`, and telling from its text which loader it is.

use super::dependencies;
use super::linker::{Asker, Linker, PATH_VARIABLE};
use crate::facts::{Defect, Host, LayerEntry, Library, Loader, LoaderKind, Shipper};
use crate::known::{SYSTEM_VENDORS, variables};
use crate::text::os_string;
use picocl::ffi::{LIBRARY_NAMES, LIBRARY_VARIABLE};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

/// Loaders have a few hundred kilobytes, and at most this with debugging data.
const LARGEST_LOADER: u64 = 8 << 20;

/// Every OpenCL library for this target, in the order that a program's search meets them.
pub fn find(linker: &Linker<'_>, host: &Host) -> Vec<Loader> {
    let chosen = host.non_empty(LIBRARY_VARIABLE);
    let names: Vec<&OsStr> = chosen.map_or_else(
        || LIBRARY_NAMES.iter().map(OsStr::new).collect(),
        |name| vec![name.as_os_str()],
    );
    let (mut loaders, program): (Vec<Loader>, _) = (Vec::new(), Asker::default());
    for name in names {
        let hits: Vec<_> = linker
            .hits(name, &program)
            .filter(|hit| !matches!(hit.file, Err(Defect::Foreign { .. })))
            .collect();
        for hit in &hits {
            let real = linker.root.real(&hit.path).ok();
            if loaders.iter().any(|known| real.is_some() && known.library.real == real) {
                continue;
            }
            let mut library = dependencies::inspect(linker, hit.path.as_os_str(), &program);
            let first_anyway = hits.iter().find(|other| !other.by_variable);
            if hit.by_variable
                && first_anyway.is_none_or(|other| linker.root.real(&other.path).ok() != real)
            {
                library.relies_on = Some(PATH_VARIABLE.into());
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
    let bytes = linker.root.read(library.label(), LARGEST_LOADER).unwrap_or_default();
    let strings: Vec<_> = bytes.split(|&byte| byte == 0).filter(|text| text.len() > 8).collect();
    let knows = |name: &&str| strings.iter().any(|text| text.ends_with(name.as_bytes()));
    let variables: Vec<_> = variables::SEARCH.into_iter().filter(knows).collect();
    let directory = |end: &str| {
        // A string can follow other data with no NUL between.
        let path = |text: &&[u8]| {
            Some(PathBuf::from(os_string(&text[text.iter().position(|&byte| byte == b'/')?..])))
        };
        strings.iter().filter(|text| text.ends_with(end.as_bytes())).find_map(path)
    };
    let (plain, with_slash) = (directory("/vendors"), directory("/vendors/"));
    let kind = if variables.contains(&"OPENCL_VENDOR_PATH") {
        LoaderKind::OclIcd
    } else if with_slash.is_some() {
        LoaderKind::EarlyKhronos(shipper(&library, &bytes))
    } else if variables.contains(&"OCL_ICD_FILENAMES") || plain.is_some() {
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
    Loader {
        kind,
        layers: directory("/layers"),
        recursive: in_conda && kind == LoaderKind::OclIcd,
        layer_entry: LayerEntry::of_loader(&bytes),
        vendors,
        variables,
        library,
    }
}

/// Vendors ship the same code, so only its place or the name of its debugging file tells whose it is.
fn shipper(library: &Library, bytes: &[u8]) -> Shipper {
    let is_under = |start: &str| {
        let mut parts = library.paths().flatten();
        parts.any(|part| part.as_encoded_bytes().starts_with(start.as_bytes()))
    };
    if is_under("rocm") || is_under("amdgpu") {
        Shipper::Rocm
    } else if is_under("cuda") || crate::text::contains(bytes, "libOpenCL.so.1.1.dbg") {
        Shipper::Cuda
    } else {
        Shipper::Unknown
    }
}
