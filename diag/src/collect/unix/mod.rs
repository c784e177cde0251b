//! Collecting facts on Linux and other Unix systems.

mod accounts;
mod dependencies;
mod elf;
mod entries;
pub mod footing;
mod hardware;
mod host;
mod icd_text;
mod layers;
mod linker;
mod loaders;
mod mounts;
mod packages;
mod registrations;
mod root;
pub mod surroundings;

use super::Depth;
use crate::facts::{Facts, Host, Library, Loader, LoaderKind};
use anyhow::Result;
use linker::Linker;
use root::Root;
use std::path::Path;

/// Makes an access check count our capabilities, as opening the file would. Android cannot.
#[cfg(not(target_os = "android"))]
const AS_EFFECTIVE_USER: rustix::fs::AtFlags = rustix::fs::AtFlags::EACCESS;
#[cfg(target_os = "android")]
const AS_EFFECTIVE_USER: rustix::fs::AtFlags = rustix::fs::AtFlags::empty();

/// Reads this machine, or the image mounted at `image`.
pub fn facts(image: Option<&Path>, depth: Depth) -> Result<Facts> {
    let root = Root::new(image)?;
    let mut host = host::read(&root);
    if cfg!(target_vendor = "apple") && image.is_none() {
        return Ok(apple(host));
    }
    surroundings::read(&root, &mut host);
    let linker = Linker::new(&root, &host, depth)?;
    host.architecture = linker.target.to_string();
    let loaders = loaders::find(&linker, &host);
    let has_unversioned_loader =
        linker.find("libOpenCL.so".as_ref(), &Default::default()).is_some();
    let layers =
        loaders.first().map(|loader| layers::read(&linker, &host, loader)).unwrap_or_default();
    // Read now: loading a driver with enough rights creates missing nodes, and hides the fault.
    let hardware =
        if depth == Depth::Everything { hardware::read(&root) } else { Default::default() };
    let mut facts =
        Facts { host, loaders, has_unversioned_loader, layers, hardware, ..Facts::default() };
    registrations::read(&linker, &mut facts);
    Ok(facts)
}

/// macOS has one OpenCL library, which is in the system's cache and not a file to read.
fn apple(mut host: Host) -> Facts {
    host.architecture = std::env::consts::ARCH.into();
    let chosen = host.non_empty(picocl::ffi::LIBRARY_VARIABLE).cloned();
    let library = Library {
        name: chosen.unwrap_or(picocl::ffi::LIBRARY_NAMES[0].into()),
        ..Library::default()
    };
    let loader = Loader {
        library,
        kind: LoaderKind::Vendor,
        vendors: Default::default(),
        layers: None,
        variables: Vec::new(),
        recursive: false,
        layer_entry: crate::facts::LayerEntry::Plain,
    };
    Facts { host, loaders: vec![loader], ..Facts::default() }
}
