//! Running a program on Windows. It shares our console, so Ctrl-C reaches it directly.

#![allow(unsafe_code)]

use super::{Ended, Recording};
use crate::probe::ending;
use std::io;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};

static WAS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn run(mut command: Command, _: Option<&mut Recording>) -> io::Result<Ended> {
    // SAFETY: the handler must be sound on any thread, and only stores a flag.
    unsafe { SetConsoleCtrlHandler(Some(note), 1) };
    let ended = command.spawn().and_then(|mut child| Ok((child.id(), child.wait()?)));
    // SAFETY: removing a handler has no precondition.
    unsafe { SetConsoleCtrlHandler(Some(note), 0) };
    let (id, status) = ended?;
    let interruption = WAS_INTERRUPTED.load(Relaxed).then(|| "Ctrl-C".into());
    Ok(Ended { id, ending: ending(status.code().unwrap_or(-1)), interruption })
}

extern "system" fn note(event: u32) -> i32 {
    let is_interruption = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    WAS_INTERRUPTED.fetch_or(is_interruption, Relaxed);
    is_interruption.into()
}
