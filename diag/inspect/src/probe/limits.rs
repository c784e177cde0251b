//! Starting a child under other limits than the subject's.

#![allow(unsafe_code)]

use crate::os::{RESOURCES, own_limit};
use picocl_diag_model::subject::Resource;
use rustix::process::{self, Rlimit, setrlimit};
use std::os::unix::process::CommandExt;
use std::process::Command;

/// The descriptors that it takes to run several children.
const ENOUGH_FILES: u64 = 256;

/// Raises our own limit on open files if it is low. Children are given the subject's again.
pub fn make_room_for_files() {
    if let Some(Rlimit { current: Some(..ENOUGH_FILES), maximum }) =
        own_limit(process::Resource::Nofile)
    {
        let current = Some(maximum.map_or(ENOUGH_FILES, |hard| hard.min(ENOUGH_FILES)));
        let _ = setrlimit(process::Resource::Nofile, Rlimit { current, maximum });
    }
}

/// Has `command` set these limits before its program is loaded, which is when the kernel lays out
/// the stack. A limit that the subject may not raise so far is raised as far as it may.
pub fn set_at_start(command: &mut Command, limits: &[(Resource, Option<u64>)]) {
    let mut wanted = Vec::new();
    for (resource, rlimit) in RESOURCES {
        if let Some((_, value)) = limits.iter().rfind(|(limited, _)| *limited == resource) {
            wanted.push((rlimit, *value));
        }
    }
    let set = move || {
        for &(rlimit, current) in &wanted {
            let Some(Rlimit { maximum: hard, .. }) = own_limit(rlimit) else { continue };
            let maximum = hard.zip(current).map(|(hard, current)| hard.max(current));
            if setrlimit(rlimit, Rlimit { current, maximum }).is_err() {
                // If even this is denied, the child runs as the subject does and cures nothing.
                let _ = setrlimit(rlimit, Rlimit { current: hard, maximum: hard });
            }
        }
        Ok(())
    };
    // SAFETY: the closure must be async-signal-safe, and only makes system calls.
    unsafe { command.pre_exec(set) };
}
