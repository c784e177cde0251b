//! Finding the library whose code a task of the probe is running.

use super::process::Process;
use super::ptrace::{Tracee, WORD};
use crate::child::file_holding;
use picocl_diag_model::OsText;
use std::path::Path;
use std::time::Duration;

/// How the names start of the libraries that crash and wait on behalf of their callers.
const RUNTIMES: [&str; 11] = [
    "libc.so",
    "libc-",
    "ld-",
    "libpthread",
    "libdl.",
    "libdl-",
    "libstdc++",
    "libgcc_s",
    "libc++",
    "libunwind",
    "linux-",
];

/// The most words of a stack that are searched for a caller.
const DEEPEST: usize = 8192;

/// How many milliseconds a task gets to stop. One that is stuck in the kernel never does.
const MOST_WAITS: u32 = 250;

/// Whether a library is part of the C or C++ runtime.
pub fn is_runtime(library: &Path) -> bool {
    let name = library.file_name().unwrap_or_default().to_string_lossy();
    RUNTIMES.iter().any(|start| name.starts_with(start))
}

/// Stops a task, and says whether that worked.
pub fn halt(tracee: Tracee) -> bool {
    let _ = tracee.interrupt();
    for _ in 0..MOST_WAITS {
        if tracee.state().is_ok() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    false
}

/// The library in which a stopped task is. A runtime, or code in no file, gives way to its caller.
pub fn module(tracee: Tracee, process: &Process) -> Option<OsText> {
    let state = tracee.state().ok()?;
    let real = |library: &Path| OsText::from(library.canonicalize().unwrap_or(library.into()));
    // The probe is a fork of this process, so what it started with lies at the same addresses here.
    let inherited = || file_holding(std::ptr::without_provenance(state.instruction as usize));
    let running = process.library_at(state.instruction).map(real).or_else(inherited);
    if running.as_ref().is_some_and(|library| !is_runtime(&library.to_path())) {
        return running;
    }
    // Drivers have no frame pointers, so the first address of code on the stack has to do.
    let places = (state.stack..u64::MAX).step_by(WORD).take(DEEPEST);
    // On x86-64 a call leaves its return address just below a multiple of 16.
    let places = places.filter(|place| !cfg!(target_arch = "x86_64") || place % 16 == 8);
    let words = places.map_while(|place| tracee.word(place));
    let mut callers = words.filter_map(|word| process.library_at(word as u64));
    callers.find(|library| !is_runtime(library)).map(real).or(running)
}
