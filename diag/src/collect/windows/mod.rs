//! Collecting facts on Windows, by the Khronos loader's rules.

mod adapters;
mod dll;
mod footing;
mod package;
mod registry;

use super::Depth;
use crate::facts::*;
use crate::known::{LAYERS_KEY, VENDORS_KEY, variables};
use crate::text::{contains, printable, shown};
use anyhow::{Result, ensure};
use picocl::ffi::{LIBRARY_NAMES, LIBRARY_VARIABLE};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

const FILENAMES: &str = "OCL_ICD_FILENAMES";
const LAYERS: &str = "OPENCL_LAYERS";

pub fn facts(image: Option<&Path>, _: Depth) -> Result<Facts> {
    ensure!(image.is_none(), "--root reads Linux images, and needs a Linux host");
    let host = host();
    let loaders = loaders(&host);
    let reads = |name: &str| loaders.first().is_none_or(|loader| loader.reads(name));
    // Each release of the Khronos loader holds the names of the places that it looks in.
    let khronos = loaders.first().filter(|loader| loader.kind == LoaderKind::Khronos);
    let khronos = khronos.map(|loader| dll::start_of(loader.library.label()));
    let listed = |name: &'static str| {
        let items = host.variables.get(name).into_iter().flat_map(std::env::split_paths);
        items
            .filter(|item| !item.as_os_str().is_empty())
            .map(move |item| (Source::Variable(name, item.clone()), item.into_os_string()))
    };

    let standing = if reads(FILENAMES) { Standing::Read } else { Standing::Ignored(FILENAMES) };
    let mut found: Vec<_> =
        listed(FILENAMES).map(|(source, name)| (source, name, standing, None)).collect();
    found.extend(
        adapters::drivers()
            .into_iter()
            .map(|(place, name)| (Source::System(place), name, Standing::Read, None)),
    );
    if let Some((place, name)) = package::driver() {
        let is_read = khronos.as_deref().is_none_or(package::is_known_to);
        let standing = if is_read { Standing::Read } else { Standing::Hidden };
        found.push((Source::System(place), name, standing, None));
    }
    found.extend(
        registry::values(VENDORS_KEY, registry::OWN_VIEW)
            .into_iter()
            .chain(registry::values(VENDORS_KEY, registry::OTHER_VIEW)),
    );

    let reads_key = khronos.as_deref().is_none_or(|bytes| contains(bytes, LAYERS_KEY));
    let in_key =
        if reads_key { registry::values(LAYERS_KEY, registry::OWN_VIEW) } else { Vec::new() };
    let in_key = in_key
        .into_iter()
        .filter(|(.., standing, flaw)| *standing != Standing::Blocked && flaw.is_none());
    let layers = in_key
        .map(|(source, name, ..)| (source, name))
        .chain(listed(LAYERS).filter(|_| reads(LAYERS)));
    let layers = layers
        .map(|(source, name)| Layer { source, library: dll::inspect(&name, &dll::system_path()) })
        .collect();

    let mut facts =
        Facts { host, loaders, has_unversioned_loader: true, layers, ..Facts::default() };
    found.into_iter().for_each(|found| add(&mut facts, found));
    Ok(facts)
}

/// A registration: where it is, the DLL that it names, its standing and its flaw.
type Found = (Source, OsString, Standing, Option<Flaw>);

fn add(facts: &mut Facts, (source, name, standing, flaw): Found) {
    let directories =
        if standing == Standing::OtherView { dll::other_system_path() } else { dll::system_path() };
    let library = dll::inspect(&name, &directories);
    let is_same = |other: &Library| {
        if library.real.is_some() { other.real == library.real } else { other.name == name }
    };
    let index = facts.drivers.iter().position(is_same).unwrap_or(facts.drivers.len());
    if index == facts.drivers.len() {
        facts.drivers.push(library);
    }
    let found = facts.drivers[index].path.clone();
    let named = Some(Named { name, found, by_variable: false, is_as_written: true });
    let footing = footing::of(named.as_ref());
    facts.entries.push(Entry { source, standing, driver: Some(index), named, flaw, footing });
}

/// A program's own directory comes first, for which `diag`'s stands in.
fn loaders(host: &Host) -> Vec<Loader> {
    let own_directory = std::env::current_exe().ok().map(|file| file.with_file_name(""));
    let files: Vec<PathBuf> = match host.non_empty(LIBRARY_VARIABLE) {
        Some(name) => vec![name.into()],
        None => own_directory
            .into_iter()
            .chain(dll::system_path())
            .map(|directory| directory.join(LIBRARY_NAMES[0]))
            .collect(),
    };
    let mut loaders: Vec<Loader> = Vec::new();
    for library in files.iter().map(|file| dll::inspect(file.as_os_str(), &dll::system_path())) {
        let is_foreign = matches!(library.defect, Some(Defect::Foreign { .. }));
        if library.real.is_some()
            && !is_foreign
            && loaders.iter().all(|known| known.library.real != library.real)
        {
            loaders.push(identify(host, library));
        }
    }
    loaders
}

fn identify(host: &Host, library: Library) -> Loader {
    let bytes = dll::start_of(library.label());
    let kind = match () {
        () if contains(&bytes, VENDORS_KEY) => LoaderKind::Khronos,
        () if contains(&bytes, "Wine builtin DLL") => LoaderKind::Wine,
        () => LoaderKind::Vendor,
    };
    // An elevated process does not take libraries from its environment.
    let variables = [FILENAMES, LAYERS]
        .into_iter()
        .filter(|name| !host.privileged && contains(&bytes, name))
        .collect();
    Loader {
        library,
        kind,
        vendors: PathBuf::new(),
        layers: None,
        variables,
        recursive: false,
        layer_entry: LayerEntry::of_loader(&bytes),
    }
}

/// Windows 11 calls itself Windows 10 in the registry, and only its build number tells them apart.
fn system_name(product: String, build: &str) -> String {
    const FIRST_BUILD_OF_11: u32 = 22000;
    if build.parse::<u32>().is_ok_and(|build| build >= FIRST_BUILD_OF_11) {
        product.replacen("Windows 10", "Windows 11", 1)
    } else {
        product
    }
}

#[allow(unsafe_code)]
fn host() -> Host {
    let version =
        windows_registry::LOCAL_MACHINE.open(r"SOFTWARE\Microsoft\Windows NT\CurrentVersion");
    let fact = |name| {
        printable(
            version.as_ref().ok().and_then(|key| key.get_string(name).ok()).unwrap_or_default(),
        )
    };
    let variable = |name| std::env::var_os(name).map(shown).unwrap_or_default();
    Host {
        name: variable("COMPUTERNAME"),
        system: system_name(fact("ProductName"), &fact("CurrentBuildNumber")),
        kernel: fact("CurrentBuildNumber"),
        architecture: dll::architecture(dll::OWN_MACHINE),
        user: variable("USERNAME"),
        // SAFETY: it takes no arguments and has no precondition.
        privileged: unsafe { windows_sys::Win32::UI::Shell::IsUserAnAdmin() } != 0,
        variables: variables::of_this_process(),
        temporary: vec![std::env::temp_dir(), dll::windows_directory().join("Temp")],
        ..Host::default()
    }
}
