//! Reading the facts on Windows, by the Khronos loader's rules.
//!
//! Programs of each word size have a *view* of the registry that is their own.

mod dll;
mod footing;
mod registry;

use super::{Depth, layer_entry_of};
use crate::os::{temporary_directory, windows_directory};
use anyhow::{Result, ensure};
use picocl::ffi::LIBRARY_NAMES;
use picocl::registrations::windows::{self as rules, Origin, PACKAGE_FAMILY};
use picocl_diag_model::facts::*;
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::subject::Environment;
use picocl_diag_model::text::{contains, printable};
use picocl_diag_model::variables::{FILENAMES, LAYERS, LIBRARY};
use picocl_diag_model::{OsText, Subject};
use registry::{OTHER_VIEW, OWN_VIEW, ROOM, Registration, text_of};
use std::os::windows::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Reads this machine. Returns the subject as it is there, too.
pub fn read(
    subject: &Subject,
    _: &Knowledge,
    image: Option<&Path>,
    _: Depth,
) -> Result<(Subject, Facts)> {
    ensure!(image.is_none(), "--root reads Linux images, and needs a Linux host");
    let environment = &subject.environment;
    let mut facts =
        Facts { host: host(environment), loaders: loaders(subject), ..Facts::default() };
    facts.surroundings.temporary = vec![
        temporary_directory(environment).into(),
        windows_directory(environment).join("Temp").into(),
    ];
    // Each release of the Khronos loader holds the names of the places that it looks in.
    let khronos = facts.loader().filter(|loader| loader.kind == LoaderKind::Khronos);
    let khronos_bytes = khronos.map(|loader| dll::start_of(loader.library.label()));

    facts.layers = layers(subject, facts.loader(), khronos_bytes.as_deref());
    for registration in drivers(environment, facts.loader(), khronos_bytes.as_deref()) {
        add(subject, &mut facts, registration);
    }
    Ok((subject.clone(), facts))
}

/// Fixes on Windows change the registry and no file, so each entry has its footing from the start.
pub fn add_footing(_: &Subject, _: &mut Facts, _: &[OsText]) {}

/// Windows keeps no record of which package a file is from.
pub fn add_owners(_: &Subject, _: &mut Facts, _: &[OsText]) {}

/// Environments have another layout on Windows, and are not searched.
pub fn files_below(_: &OsText, _: &str) -> Vec<(OsText, OsText)> {
    Vec::new()
}

/// Windows has no control groups.
pub fn shared_room(_: &Subject) -> super::SharedRoom {
    super::SharedRoom::default()
}

/// The registrations of drivers, in the loader's order.
fn drivers(
    environment: &Environment,
    loader: Option<&Loader>,
    khronos_bytes: Option<&[u8]>,
) -> Vec<Registration> {
    // A 32-bit process has this variable only on 64-bit Windows.
    let is_wow = environment.has("PROCESSOR_ARCHITEW6432");
    let filenames = wide_value(environment, FILENAMES);
    let mut found = Vec::new();
    rules::search(&filenames, is_wow, &mut vec![0; 2 * ROOM], &mut |origin, name| {
        let name = text_of(name);
        let in_system = |place, standing| Registration {
            source: Source::System(place),
            name: name.clone(),
            standing,
            flaw: None,
        };
        found.push(match origin {
            Origin::Variable => listed(loader, FILENAMES, name),
            Origin::Adapter { value, id } => {
                let id = printable(String::from_utf16_lossy(id));
                in_system(format!("{value} of {id}"), Standing::Read)
            }
            Origin::Package => {
                let is_read = khronos_bytes.is_none_or(looks_for_package);
                let standing = if is_read { Standing::Read } else { Standing::Hidden };
                in_system(format!("the app package {PACKAGE_FAMILY}"), standing)
            }
            Origin::Vendors(value) => {
                registry::registration(RegistryKey::Vendors, OWN_VIEW, value, name)
            }
        });
    });
    found.extend(registry::values(RegistryKey::Vendors, OTHER_VIEW));
    found
}

/// Whether a loader with these contents looks for the app package, as those since April 2020 do.
fn looks_for_package(loader: &[u8]) -> bool {
    let name: Vec<u8> = PACKAGE_FAMILY.encode_utf16().flat_map(u16::to_le_bytes).collect();
    loader.windows(name.len()).any(|window| window == name)
}

fn layers(subject: &Subject, loader: Option<&Loader>, khronos_bytes: Option<&[u8]>) -> Vec<Layer> {
    let mut found = Vec::new();
    if khronos_bytes.is_none_or(|bytes| contains(bytes, RegistryKey::Layers.path())) {
        found = registry::values(RegistryKey::Layers, OWN_VIEW);
        found.retain(|value| value.standing != Standing::Blocked && value.flaw.is_none());
    }
    let list = wide_value(&subject.environment, LAYERS);
    let items = rules::items(&list).map(|name| listed(loader, LAYERS, text_of(Ok(name))));
    found.extend(items.filter(|item| item.standing == Standing::Read));

    let directories = dll::system_path(subject);
    let layer = |it: Registration| Layer {
        library: dll::inspect(&it.name, &directories),
        source: it.source,
    };
    found.into_iter().map(layer).collect()
}

fn wide_value(environment: &Environment, variable: &str) -> Vec<u16> {
    let value = environment.get(variable).map(OsText::to_os_string);
    value.unwrap_or_default().encode_wide().collect()
}

/// A DLL that a variable lists.
fn listed(loader: Option<&Loader>, variable: &str, name: OsText) -> Registration {
    let is_obeyed = loader.is_none_or(|loader| loader.reads(variable));
    let standing = if is_obeyed { Standing::Read } else { Standing::Ignored(variable.into()) };
    let source = Source::Variable(variable.into(), name.clone());
    Registration { source, name, standing, flaw: None }
}

/// Adds a registration's entry to the facts, and its library unless that is there already.
fn add(subject: &Subject, facts: &mut Facts, registration: Registration) {
    let Registration { source, name, standing, flaw } = registration;
    let directories = match standing {
        Standing::OtherView => dll::other_system_path(subject),
        _ => dll::system_path(subject),
    };
    let library = dll::inspect(&name, &directories);
    let is_same = |other: &Library| {
        if library.real.is_some() { other.real == library.real } else { other.name == name }
    };
    let index = facts.libraries.iter().position(is_same).unwrap_or(facts.libraries.len());
    if index == facts.libraries.len() {
        facts.libraries.push(library);
    }
    let found = facts.libraries[index].path.clone();
    let named = Named { name, found, by_variable: false, is_as_written: true };
    let footing = footing::of(&named);
    let named = Some(named);
    facts.entries.push(Entry { source, standing, driver: Some(index), named, flaw, footing });
}

/// Every `OpenCL.dll` for this processor, in the order that a program's search meets them.
fn loaders(subject: &Subject) -> Vec<Loader> {
    let directories = dll::system_path(subject);
    let mut files: Vec<PathBuf> = Vec::new();
    let mut programs_own = 0;
    if let Some(chosen) = subject.environment.non_empty(LIBRARY)
        && subject.loader.is_none()
    {
        files.push(chosen.to_path());
    } else {
        files.extend(subject.loader.as_ref().map(OsText::to_path));
        // A program's own directory comes first. With no program, `diag`'s stands in.
        if let Some(program) = &subject.program {
            files.push(program.to_path().with_file_name(LIBRARY_NAMES[0]));
        }
        programs_own = files.len();
        if subject.program.is_none()
            && let Ok(own_file) = std::env::current_exe()
        {
            files.push(own_file.with_file_name(LIBRARY_NAMES[0]));
        }
        files.extend(directories.iter().map(|directory| directory.join(LIBRARY_NAMES[0])));
    }
    let mut loaders: Vec<Loader> = Vec::new();
    let ordinary = dll::inspect(&LIBRARY_NAMES[0].into(), &directories).real;
    for (place, file) in files.into_iter().enumerate() {
        let library = dll::inspect(&file.into(), &directories);
        let is_foreign = matches!(library.defect, Some(Defect::Foreign { .. }));
        let is_new = loaders.iter().all(|known| known.library.real != library.real);
        if library.real.is_some() && !is_foreign && is_new {
            let is_programs_own = place < programs_own && library.real != ordinary;
            loaders.push(Loader { is_programs_own, ..identify(subject, library) });
        }
    }
    loaders
}

/// Reads a library's kind from the strings in it, since asking would run drivers.
fn identify(subject: &Subject, library: Library) -> Loader {
    let bytes = dll::start_of(library.label());
    let kind = if contains(&bytes, RegistryKey::Vendors.path()) {
        LoaderKind::Khronos
    } else if contains(&bytes, "Wine builtin DLL") {
        LoaderKind::Wine
    } else {
        LoaderKind::Vendor
    };
    let mut variables = Vec::new();
    for name in [FILENAMES, LAYERS] {
        // An elevated process does not take libraries from its environment.
        if !subject.account.is_privileged && contains(&bytes, name) {
            variables.push(name.into());
        }
    }
    Loader { library, kind, variables, layer_entry: layer_entry_of(&bytes), ..Loader::default() }
}

fn host(environment: &Environment) -> Host {
    let key = windows_registry::LOCAL_MACHINE.open(r"SOFTWARE\Microsoft\Windows NT\CurrentVersion");
    let value = |name| match &key {
        Ok(key) => printable(key.get_string(name).unwrap_or_default()),
        Err(_) => String::new(),
    };
    let build = value("CurrentBuildNumber");
    Host {
        name: environment.get("COMPUTERNAME").map(OsText::to_string).unwrap_or_default(),
        family: Family::Windows,
        system: system_name(value("ProductName"), &build),
        kernel: build,
        architecture: dll::architecture(dll::OWN_MACHINE),
        word_size: OWN_VIEW,
        ..Host::default()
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
