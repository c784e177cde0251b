//! Reading the facts on Linux and other Unix systems.
//!
//! They are read from a *root*: this machine's file system, or an *image* of another that is mounted
//! in it. An *entry* is one registration of a driver, or something that was meant as one.

mod accounts;
mod caches;
mod control_group;
mod dependencies;
pub mod elf;
mod entries;
mod footing;
mod hardware;
mod host;
mod icd_text;
mod layers;
pub mod linker;
mod loaders;
mod mounts;
mod nodes;
pub mod packages;
mod program;
mod registrations;
pub mod root;
#[cfg(target_os = "linux")]
pub mod shipped;
mod surroundings;

pub use footing::{add_footing, is_public};
pub use packages::add_owners;

use super::{Depth, SharedRoom};
use anyhow::Result;
use linker::{Asker, Linker};
use picocl_diag_model::facts::{Facts, Library, Loader};
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::{OsText, Subject, variables};
use root::Root;
use std::path::Path;

/// Reads this machine, or the image mounted at `image`. Returns the subject as it is there, too.
pub fn read(
    subject: &Subject,
    knowledge: &Knowledge,
    image: Option<&Path>,
    depth: Depth,
) -> Result<(Subject, Facts)> {
    let root = Root::new(image, subject.directory.to_path())?;
    let subject = if root.is_image() { within_image(&root, subject) } else { subject.clone() };
    let environment = &subject.environment;
    let mut facts = Facts { host: host::read(&root), ..Facts::default() };
    facts.surroundings.temporary = surroundings::temporary_directories(&root, environment);

    if cfg!(target_vendor = "apple") && !root.is_image() {
        facts.host.architecture = std::env::consts::ARCH.into();
        facts.loaders.push(system_framework(&subject));
        return Ok((subject, facts));
    }
    surroundings::read(&root, environment, knowledge, &mut facts.surroundings);
    if depth == Depth::Surroundings {
        return Ok((subject, facts));
    }
    let mut linker = Linker::new(&root, environment, knowledge, depth)?;
    linker.program = program::Program::read(&linker, &subject);
    facts.host.architecture = linker.target.to_string();
    facts.host.word_size = linker.target.word_size();
    facts.loaders = loaders::find(&linker, subject.loader.as_ref());
    if let Some(loader) = facts.loaders.first() {
        facts.lacks_unversioned_loader = loader.library.name == "libOpenCL.so.1"
            && linker.find("libOpenCL.so".as_ref(), &Asker::default()).is_none();
        facts.layers = layers::read(&linker, loader);
    }
    // Read now: loading a driver with enough rights creates missing nodes, and hides the fault.
    if depth == Depth::Everything {
        facts.hardware = hardware::read(&root, &subject.account, knowledge);
    }
    if depth == Depth::Everything && !root.is_image() {
        facts.surroundings.spoiled_caches = caches::spoiled(&root, &subject, knowledge);
    }
    registrations::read(&linker, &mut facts);
    Ok((subject, facts))
}

/// The files below `directory` that match `pattern`, each with its real path.
pub fn files_below(directory: &OsText, pattern: &str) -> Vec<(OsText, OsText)> {
    let Ok(root) = Root::new(None, "/".into()) else { return Vec::new() };
    let mut files = Vec::new();
    let mut paths = root.glob_below(&directory.to_path(), pattern);
    // Conda links `python3.1` to `python3.11`, and the longer name is the one that programs use.
    paths.reverse();
    for path in paths {
        if let Ok(real) = root.real(&path) {
            files.push((path.into(), real.into()));
        }
    }
    files
}

/// What the subject's control group and its account's limit leave for children.
pub fn shared_room(subject: &Subject) -> SharedRoom {
    let Ok(root) = Root::new(None, "/".into()) else { return SharedRoom::default() };
    let groups = control_group::Groups::read(&root);
    let tasks = groups.free_tasks().into_iter().chain(accounts::free_tasks(&root, subject)).min();
    SharedRoom { tasks, memory: groups.most_memory() }
}

/// An image has its own name for the account, and none of the subject's variables or limits.
fn within_image(root: &Root, subject: &Subject) -> Subject {
    let mut account = subject.account.clone();
    account.name = accounts::name_in_image(root, account.user);
    Subject { account, directory: "/".into(), ..Subject::default() }
}

/// macOS has one OpenCL library, which is in the system's cache and not a file to read.
fn system_framework(subject: &Subject) -> Loader {
    let name = match subject.loader.as_ref().or(subject.environment.non_empty(variables::LIBRARY)) {
        Some(chosen) => chosen.clone(),
        None => picocl::ffi::LIBRARY_NAMES[0].into(),
    };
    Loader { library: Library { name, ..Library::default() }, ..Loader::default() }
}
