//! Running a program on Unix as if `diag` were not there.
//!
//! It shares our process group, so the terminal signals it directly. A signal that a process sends
//! to us is passed on. Neither ends `diag` while the program runs.

#![allow(unsafe_code)]

use super::{Ended, Recording};
use crate::os::ending;
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, SigmaskHow, Signal};
use nix::sys::signal::{kill, raise, sigaction};
use nix::unistd::{Pid, getpgrp, tcgetpgrp};
use rustix::process::{self, WaitId, WaitIdOptions};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

/// The signals that ask a program to stop.
const STOPPING: [Signal; 4] = [Signal::SIGHUP, Signal::SIGINT, Signal::SIGQUIT, Signal::SIGTERM];

/// The other signals that are meant for the program, and would end `diag`.
const OTHERS: [Signal; 3] = [Signal::SIGUSR1, Signal::SIGUSR2, Signal::SIGALRM];

/// How often the calls in progress are looked at.
const NANOSECONDS_BETWEEN_LOOKS: libc::c_long = 100_000_000;

/// For each signal, the ID of the process that has just sent it, or one of the next two.
static SENDERS: [AtomicI32; 32] = [const { AtomicI32::new(NOBODY) }; 32];
const NOBODY: i32 = 0;
const TERMINAL: i32 = -1;

/// A sender in another PID namespace, which has no ID here.
const OUTSIDER: i32 = -2;

pub fn run(mut command: Command, mut recording: Option<&mut Recording>) -> io::Result<Ended> {
    let catcher = Catcher::new()?;
    catcher.undo_in(&mut command);
    let mut child = command.spawn()?;
    let program = Pid::from_raw(child.id().cast_signed());
    let mut interruption = None;
    loop {
        let status = child.try_wait()?;
        catcher.take_signals(status.is_none());
        for signal in STOPPING.into_iter().chain(OTHERS) {
            let sender = SENDERS[signal as usize].swap(NOBODY, Relaxed);
            if sender == NOBODY || sender == program.as_raw() {
                continue;
            }
            if STOPPING.contains(&signal) {
                interruption = Some(signal.as_str().into());
                recording.iter_mut().for_each(|recording| recording.note_interruption());
            }
            if sender != TERMINAL && status.is_none() {
                let _ = kill(program, signal);
            }
        }
        if let Some(status) = status {
            return Ok(Ended { id: child.id(), ending: ending(status), interruption });
        }
        recording.iter_mut().for_each(|recording| recording.look());
        stop_with(program);
    }
}

/// Stops `diag` too if the program has stopped itself, since the shell waits for `diag`.
fn stop_with(program: Pid) {
    let Some(id) = process::Pid::from_raw(program.as_raw()) else { return };
    let options = WaitIdOptions::STOPPED | WaitIdOptions::NOHANG;
    let Ok(Some(_)) = process::waitid(WaitId::Pid(id), options) else { return };
    // Elsewhere whoever stopped the program lets it go on, and would leave us stopped.
    let terminal = std::fs::File::open("/dev/tty");
    if terminal.is_ok_and(|terminal| tcgetpgrp(terminal) == Ok(getpgrp())) {
        let _ = raise(Signal::SIGTSTP);
    }
}

/// Catches the program's signals for as long as it lives.
struct Catcher {
    /// Each signal that is caught, and what it did before.
    replaced: Vec<(Signal, SigAction)>,
    /// The signals that were blocked before.
    mask: SigSet,
}

impl Catcher {
    fn new() -> io::Result<Self> {
        let signals: Vec<_> = STOPPING.into_iter().chain(OTHERS).chain([Signal::SIGCHLD]).collect();
        let mask = SigSet::from_iter(signals.clone()).thread_swap_mask(SigmaskHow::SIG_BLOCK)?;
        let action = SigAction::new(SigHandler::SigAction(note), SaFlags::empty(), SigSet::empty());
        let mut replaced = Vec::new();
        for signal in signals {
            // SAFETY: the handler must be async-signal-safe, and only stores a number.
            replaced.push((signal, unsafe { sigaction(signal, &action) }?));
        }
        Ok(Self { replaced, mask })
    }

    /// Has the program start with the signals ignored and blocked that `diag` started with.
    fn undo_in(&self, command: &mut Command) {
        let (mut actions, mask) = (self.replaced.clone(), self.mask);
        // The standard library sets this one to its default in every child.
        let ignoring = SigAction::new(SigHandler::SigIgn, SaFlags::empty(), SigSet::empty());
        // SAFETY: a handler must be async-signal-safe. The first is none, and the second was there.
        unsafe {
            if let Ok(before) = sigaction(Signal::SIGPIPE, &ignoring) {
                let _ = sigaction(Signal::SIGPIPE, &before);
                // Elsewhere Rust's start-up has ignored it, whatever `diag` started with.
                if cfg!(all(target_os = "linux", target_env = "gnu")) {
                    actions.push((Signal::SIGPIPE, before));
                }
            }
        }
        let undo = move || {
            // Whoever kills `diag` outright means to end the program.
            #[cfg(any(target_os = "linux", target_os = "android"))]
            let _ = process::set_parent_process_death_signal(Some(process::Signal::KILL));
            for (signal, action) in &actions {
                // SAFETY: the action must be sound, and is the one that this process had.
                unsafe { sigaction(*signal, action) }?;
            }
            Ok(mask.thread_set_mask()?)
        };
        // SAFETY: the closure must be async-signal-safe, and makes only system calls.
        unsafe { command.pre_exec(undo) };
    }

    /// Lets the signals in. If `may_sleep`, it waits for one, or until the next look is due.
    fn take_signals(&self, may_sleep: bool) {
        let mut mask = self.mask;
        mask.remove(Signal::SIGCHLD);
        // SAFETY: a time is numbers, for which zero is valid. The sets of descriptors may be null.
        unsafe {
            let mut time: libc::timespec = std::mem::zeroed();
            time.tv_nsec = if may_sleep { NANOSECONDS_BETWEEN_LOOKS } else { 0 };
            libc::pselect(0, null_mut(), null_mut(), null_mut(), &raw const time, mask.as_ref());
        }
    }
}

impl Drop for Catcher {
    fn drop(&mut self) {
        // A signal that is pending was meant for the program, so it has to meet our handler.
        let _ = self.mask.thread_set_mask();
        for (signal, action) in &self.replaced {
            // SAFETY: the action must be sound, and is the one that this process had.
            let _ = unsafe { sigaction(*signal, action) };
        }
    }
}

extern "C" fn note(signal: libc::c_int, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the pointer must be valid, and the kernel gives a valid one to such a handler.
    let (code, id) = unsafe { ((*info).si_code, (*info).si_pid()) };
    let sender = match id {
        1.. => id,
        _ if cfg!(target_os = "linux") && code <= 0 => OUTSIDER,
        _ => TERMINAL,
    };
    if let Some(place) = SENDERS.get(signal as usize) {
        place.store(sender, Relaxed);
    }
}
