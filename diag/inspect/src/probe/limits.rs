//! Starting a child under other limits than the subject's.

#![allow(unsafe_code)]

use crate::os::RESOURCES;
use picocl_diag_model::subject::Resource;
use rustix::process::{Rlimit, getrlimit, setrlimit};
use std::os::unix::process::CommandExt;
use std::process::Command;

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
            let hard = getrlimit(rlimit).maximum;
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
