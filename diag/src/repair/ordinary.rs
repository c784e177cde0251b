//! Standing in for everyone else who uses the machine.

use picocl_diag_model::job::Job;
use picocl_diag_model::subject::Account;
use picocl_diag_model::{Evidence, variables};
use picocl_diag_rules::knowledge::KNOWLEDGE;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

/// The user and the group `nobody`, which own no file.
const NOBODY: u32 = 65534;

/// The variables with which one shell finds drivers that others do not.
const PERSONAL: [&str; 2] = [variables::LIBRARY_PATH, variables::FILENAMES];

/// The job as someone would run it who has none of our search paths and, if we are root, none of
/// our rights. There is none if that would be the same job.
pub fn job(evidence: &Evidence, mut job: Job) -> Option<Job> {
    let subject = &evidence.subject;
    let can_switch = subject.account.is_privileged && can_become_nobody();
    let has_personal_paths =
        PERSONAL.iter().any(|name| subject.environment.non_empty(name).is_some());
    if !can_switch && !has_personal_paths {
        return None;
    }
    // The loader stays the same, though a search path may be what found it.
    if let Some(loader) = evidence.facts.loader() {
        job.library = loader.library.label().into();
    }
    for name in PERSONAL {
        job = job.with(name, None);
    }
    if can_switch {
        job.account = Some(Account {
            can_raise_limits: false,
            name: "nobody".into(),
            user: NOBODY,
            group: NOBODY,
            groups: gpu_groups(),
            is_privileged: false,
        });
        // The child's private directory is the one place that the account can write to.
        job.fresh_directories.push(variables::HOME.into());
        for name in [variables::CACHE_HOME, "XDG_CONFIG_HOME", variables::TEMPORARY] {
            job = job.with(name, None);
        }
        for cache in KNOWLEDGE.vendors.iter().filter_map(|vendor| vendor.runtime.cache.as_ref()) {
            job = job.with(cache.variable, None);
        }
    }
    Some(job)
}

/// In a container, root may lack the right to switch, or be the only user that there is.
fn can_become_nobody() -> bool {
    use std::os::unix::process::CommandExt;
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
