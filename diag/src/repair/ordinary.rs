//! Standing in for everyone else who uses the machine.

use crate::facts::Facts;
use crate::probe::protocol::{Account, Job, PRIVATE_DIRECTORY};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// The user and the group `nobody`, which own no file.
const NOBODY: u32 = 65534;

/// The variables with which one shell finds drivers that others do not.
const PERSONAL: [&str; 2] = ["LD_LIBRARY_PATH", "OCL_ICD_FILENAMES"];

/// The job as someone would run it who has none of our search paths and, if we are root, none of
/// our rights. There is none if that would be the same job.
pub fn job(facts: &Facts, mut job: Job) -> Option<Job> {
    let can_switch = can_become_nobody();
    if !can_switch && PERSONAL.iter().all(|name| facts.host.non_empty(name).is_none()) {
        return None;
    }
    // The loader stays the same, though a search path may be what found it.
    if let Some(loader) = facts.loader() {
        job.library = loader.library.label().into();
    }
    for name in PERSONAL {
        job = job.with(name, None);
    }
    if can_switch {
        job.account = Some(Account { user: NOBODY, group: NOBODY, groups: gpu_groups() });
        // The child's working directory is the one place that the account can write to.
        job = job.with("HOME", Some(PRIVATE_DIRECTORY.into()));
        for name in ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "POCL_CACHE_DIR", "TMPDIR"] {
            job = job.with(name, None);
        }
    }
    Some(job)
}

/// In a container, root may lack the right to switch, or be the only user that there is.
fn can_become_nobody() -> bool {
    use std::os::unix::process::CommandExt;
    if !rustix::process::geteuid().is_root() {
        return false;
    }
    // The switch comes before the search for the program, so "not found" means that it worked.
    let attempt = std::process::Command::new("/nonexistent").uid(NOBODY).gid(NOBODY).status();
    attempt.is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

/// The groups that open the GPUs' nodes. Whoever uses a GPU is in them.
fn gpu_groups() -> Vec<u32> {
    let mut groups = Vec::new();
    for directory in ["/dev", "/dev/dri", "/dev/accel"].map(PathBuf::from) {
        for node in directory.read_dir().into_iter().flatten().flatten() {
            let name = node.file_name();
            let starts = ["renderD", "card", "accel", "kfd", "nvidia", "mali", "kgsl", "galcore"];
            if starts.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
                groups.extend(node.metadata().map(|node| node.gid()));
            }
        }
    }
    groups.retain(|&group| group != 0);
    groups
}
