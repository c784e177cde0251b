//! What a driver needs around it: no confinement, directories to write to, and a linker.

use super::control_group::Groups;
use super::root::Root;
use crate::collect::cache_directory;
use crate::os::{temporary_directory, why_unusable};
use picocl_diag_model::facts::{Container, Sandbox, Surroundings, UnusableDirectory};
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::subject::Environment;
use picocl_diag_model::text::printable;
use picocl_diag_model::{OsText, variables};
use std::path::{Path, PathBuf};

/// The files that give a container away, each with its manager.
const CONTAINER_MARKS: [(&str, &str); 5] = [
    ("/var/run/secrets/kubernetes.io", "kubernetes"),
    ("/.dockerenv", "docker"),
    ("/run/.containerenv", "podman"),
    ("/.singularity.d", "apptainer"),
    ("/dev/.lxc", "lxc"),
];

/// The directories whose contents do not last.
pub fn temporary_directories(root: &Root, environment: &Environment) -> Vec<OsText> {
    let mut directories =
        ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp"].map(OsText::from).to_vec();
    let chosen = temporary_directory(environment);
    if !root.is_image() && chosen.parent().is_some() {
        directories.push(chosen.into());
    }
    directories
}

/// Fills in all the rest.
pub fn read(
    root: &Root,
    environment: &Environment,
    knowledge: &Knowledge,
    surroundings: &mut Surroundings,
) {
    surroundings.container = container(root, environment);
    surroundings.sandbox = sandbox(root, environment);
    if root.is_image() {
        return;
    }
    let groups = Groups::read(root);
    surroundings.service = groups.service(environment, surroundings.container.is_some());
    surroundings.group_memory = groups.most_memory();
    surroundings.group_tasks = groups.most_tasks();
    surroundings.has_call_filter = has_call_filter(root);
    surroundings.unusable = unusable_directories(root, environment, knowledge);
    surroundings.scratch = scratch_directory(environment);

    let has_linker = |directory: &OsText| {
        root.metadata(directory.join("ld").to_path()).is_ok_and(|file| file.is_file())
    };
    let path = environment.get(variables::PATH);
    surroundings.lacks_linker = !path.is_some_and(|path| path.items(':').any(|it| has_linker(&it)));
    surroundings.linker_directory =
        ["/usr/bin", "/usr/local/bin"].map(OsText::from).into_iter().find(has_linker);
}

fn container(root: &Root, environment: &Environment) -> Option<Container> {
    let marked = CONTAINER_MARKS.iter().find(|(mark, _)| root.exists(mark));
    // A manager sets the variable for the first process, and systemd copies it to the file.
    let manager = match (marked, environment.non_empty("container")) {
        (Some((_, manager)), _) => manager.to_string(),
        (None, Some(declared)) => declared.to_string(),
        (None, None) => printable(root.text("/run/systemd/container")?),
    };
    match manager.as_str() {
        "docker" | "podman" | "oci" => Some(Container::Docker),
        // These two are not given devices as containers are, and have findings of their own.
        "wsl" | "flatpak" => None,
        _ => Some(Container::Other(manager)),
    }
}

fn sandbox(root: &Root, environment: &Environment) -> Option<Sandbox> {
    if root.exists("/.flatpak-info") {
        Some(Sandbox::Flatpak)
    } else if environment.has("SNAP") {
        Some(Sandbox::Snap)
    } else {
        None
    }
}

fn has_call_filter(root: &Root) -> bool {
    let status = root.text("/proc/self/status").unwrap_or_default();
    let mode = status.lines().find_map(|line| line.strip_prefix("Seccomp:"));
    mode.is_some_and(|mode| mode.trim() != "0")
}

/// Looks at each cache that a driver cannot do without, and at the temporary directory.
fn unusable_directories(
    root: &Root,
    environment: &Environment,
    knowledge: &Knowledge,
) -> Vec<UnusableDirectory> {
    let mut unusable = Vec::new();
    let mut examine = |vendor: Option<&str>, chosen_by: &str, path: OsText| {
        let reason = if path.is_empty() {
            Some("an empty value names no directory".into())
        } else {
            why_unusable(&root.absolute(&path.to_path()))
        };
        if let Some(reason) = reason {
            let (vendor, chosen_by) = (vendor.map(String::from), chosen_by.into());
            unusable.push(UnusableDirectory { vendor, chosen_by, path, reason });
        }
    };
    for vendor in knowledge.vendors {
        if let Some(cache) = &vendor.runtime.cache
            && cache.is_required
            && let Some((chosen_by, path)) = cache_directory(cache, environment)
        {
            examine(Some(vendor.name), chosen_by, path);
        }
    }
    examine(None, variables::TEMPORARY, temporary_directory(environment).into());
    unusable
}

/// A directory in which drivers could keep compiled kernels.
fn scratch_directory(environment: &Environment) -> Option<OsText> {
    let is_usable =
        |place: &Path| place.is_absolute() && place.is_dir() && why_unusable(place).is_none();
    let places: [PathBuf; 4] =
        ["/var/tmp".into(), temporary_directory(environment), "/tmp".into(), "/dev/shm".into()];
    places.into_iter().find(|place| is_usable(place)).map(OsText::from)
}
