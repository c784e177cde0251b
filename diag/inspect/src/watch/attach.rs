//! Getting hold of a probe before it runs, or finding out why that is not possible.

#![allow(unsafe_code)]

use super::hiding::Hidden;
use super::observer::Observer;
use super::ptrace::Tracee;
use rustix::process::{self, Pid, Resource, Rlimit, WaitIdOptions, WaitOptions};
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::RawFd;

/// Holds a new probe until the warden has attached to it, or has failed to.
pub struct Gate {
    reader: PipeReader,
    writer: PipeWriter,
}

impl Gate {
    /// Makes the gate, before the probe is forked. An error says why no probe can be watched.
    pub fn new() -> Result<Self, String> {
        let cannot_start = |error| format!("the observer cannot start: {error}");
        if is_tracing_fatal().map_err(cannot_start)? {
            return Err("a filter kills any process that calls ptrace".into());
        }
        let (reader, writer) = io::pipe().map_err(cannot_start)?;
        Ok(Self { reader, writer })
    }

    /// In the probe, waits until the warden has let go of the gate.
    pub fn pass(mut self) {
        drop(self.writer);
        let _ = self.reader.read_exact(&mut [0]);
    }

    /// In the warden, starts to watch the probe. It runs on whether that works or not.
    pub fn attach(self, probe: Pid, channel: RawFd, hidden: Hidden) -> Result<Observer, String> {
        let tracee = Tracee(probe);
        tracee.seize().and_then(|()| tracee.interrupt()).map_err(|error| explain(&error))?;
        // The event is left in place for the warden's loop, which resumes the probe or sees its end.
        let options = WaitIdOptions::STOPPED | WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = process::waitid(process::WaitId::Pid(probe), options);
        match tracee.state() {
            Ok(state) => Ok(Observer::new(probe, state.architecture, channel, hidden)),
            Err(error) => {
                tracee.detach();
                Err(format!("ptrace does not describe system calls, as Linux 5.3 does: {error}"))
            }
        }
    }
}

/// Whether a filter kills for `ptrace`. A process that can be spared finds out.
fn is_tracing_fatal() -> io::Result<bool> {
    // SAFETY: no other thread may hold a lock that the new process needs, and there is none.
    let scout = match unsafe { libc::fork() } {
        0 => {
            // A limit of 1 also keeps its death from being piped to a crash reporter.
            let limit = Rlimit { current: Some(1), maximum: Some(1) };
            let _ = process::setrlimit(Resource::Core, limit);
            // No process may trace itself, so this has no other effect.
            let _ = Tracee(process::getpid()).seize();
            // SAFETY: `_exit` has no precondition.
            unsafe { libc::_exit(0) }
        }
        pid => Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?,
    };
    let ended = process::waitpid(Some(scout), WaitOptions::empty())?;
    Ok(ended.is_some_and(|(_, status)| status.signaled()))
}

/// Whether a filter judges the system calls of this process and its children.
pub fn has_call_filter() -> bool {
    // SAFETY: the request must not need further arguments, and needs none.
    unsafe { libc::prctl(libc::PR_GET_SECCOMP) != 0 }
}

fn explain(error: &io::Error) -> String {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let status = read("/proc/self/status");
    let tracer = status.lines().find_map(|line| line.strip_prefix("TracerPid:"));
    let scope = read("/proc/sys/kernel/yama/ptrace_scope");
    let reason = if tracer.is_some_and(|tracer| tracer.trim() != "0") {
        "diag is itself being traced"
    } else if matches!(scope.trim(), "2" | "3") {
        "kernel.yama.ptrace_scope forbids ptrace"
    } else if error.raw_os_error() == Some(libc::ENOSYS) {
        "there is no ptrace here, as under an emulator or a filter"
    } else if has_call_filter() {
        "a filter or a security policy denies ptrace"
    } else {
        "ptrace is denied"
    };
    format!("{reason}: {error}")
}
