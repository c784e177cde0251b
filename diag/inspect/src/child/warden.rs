//! The process between `diag` and a probe. It loads no driver, so it is always fit to kill what
//! the probe started and remove its directories, even after `diag` itself was killed.

#![allow(unsafe_code)]

use super::channel::{self, send, try_send};
use super::stand_in::Directories;
use crate::os::ending;
use crate::protocol::{Message, Order};
use crate::watch::{Gate, Hidden, Observer};
use picocl_diag_model::run::Trace;
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::null_mut;
use std::time::Duration;

/// The signals that would end the warden before it has cleaned up.
const FATAL: [libc::c_int; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];

/// The highest process ID that Linux gives out.
const HIGHEST_PID: i32 = 1 << 22;

/// How many events may be taken in a row before the channel is looked at.
const EVENTS_IN_A_ROW: u32 = 256;

/// The longest sleep between two looks for events. A filter may keep `SIGCHLD` from being held back
/// until the sleep begins.
const LONGEST_SLEEP: Duration = Duration::from_secs(1);

/// That sleep, where a filter allows no handler for `SIGCHLD` to end it.
const SLEEP_WITHOUT_SIGNAL: Duration = Duration::from_micros(100);

/// Forks. Only the probe returns; the warden stays until the probe ends or the channel closes.
pub fn split_off_probe(order: &Order) -> io::Result<()> {
    let inherited = set_mask(&signal_set(FATAL.into_iter().chain([libc::SIGCHLD])));
    let directories = Directories::make(&order.driver_directories);
    let gate = order.job.is_watched.then(Gate::new).and_then(report_refusal);
    // A filter may deny even this call, and those with which the probe is set apart.
    let warden = Pid::from_raw(std::process::id().cast_signed().max(0));
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let _ = process::set_child_subreaper(warden);
    // SAFETY: no other thread may hold a lock that the new process needs, and there is none.
    let probe = match unsafe { libc::fork() } {
        0 => {
            if let Some(gate) = gate {
                gate.pass();
            }
            set_mask(&inherited);
            // The directories are the warden's to remove.
            return become_probe(warden, Box::leak(Box::new(directories)));
        }
        pid => Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?,
    };

    let hidden = || Hidden::new(&order.job.hidden, directories.scratch());
    let attach = |gate: Gate| gate.attach(probe, channel::descriptor(), hidden());
    let observer = gate.and_then(|gate| report_refusal(attach(gate)));
    let status = attend(probe, observer, &directories)?;
    let _ = process::kill_process_group(probe, Signal::KILL);
    kill_orphans(probe);
    drop(directories);
    send(&Message::Ended(ending(status)));
    // SAFETY: `_exit` has no precondition. It skips the exit handlers of preloaded libraries.
    unsafe { libc::_exit(0) }
}

/// Takes every event of our children until the probe ends. Kills it when the channel closes.
fn attend(
    probe: Pid,
    mut observer: Option<Observer>,
    directories: &Directories,
) -> io::Result<ExitStatus> {
    extern "C" fn wake(_: libc::c_int) {}
    // SAFETY: a handler must be async-signal-safe, and this one does nothing.
    let before =
        unsafe { libc::signal(libc::SIGCHLD, wake as extern "C" fn(_) as libc::sighandler_t) };
    let sleep = if before == libc::SIG_ERR { SLEEP_WITHOUT_SIGNAL } else { LONGEST_SLEEP };
    let (mut options, mut in_a_row) = (WaitOptions::NOHANG, 0);
    loop {
        let event = process::wait(options)?;
        if let Some((pid, status)) = event {
            if let Some(observer) = &mut observer {
                observer.take(pid, status);
            }
            if pid == probe && !status.stopped() {
                report_trace(probe, observer, directories);
                return Ok(ExitStatus::from_raw(status.as_raw()));
            }
            in_a_row += 1;
            if in_a_row < EVENTS_IN_A_ROW {
                continue;
            }
        }
        in_a_row = 0;
        if has_channel_closed(if event.is_none() { sleep } else { Duration::ZERO }) {
            if let Some(observer) = &mut observer {
                observer.note_hang();
            }
            let _ = process::kill_process(probe, Signal::KILL);
            // A probe that is stuck in the kernel never ends, so its trace does not wait for that.
            report_trace(probe, observer.take(), directories);
            options = WaitOptions::empty();
        }
    }
}

/// Tells the parent why the probe cannot be watched, if it cannot.
fn report_refusal<T>(attempt: Result<T, String>) -> Option<T> {
    let report = |reason| _ = try_send(&Message::Traced(Trace::refused(reason).into()));
    attempt.map_err(report).ok()
}

/// Sends the trace of a probe that is over, if it was watched and the parent is still there.
fn report_trace(probe: Pid, observer: Option<Observer>, directories: &Directories) {
    let Some(observer) = observer else { return };
    let _ = process::kill_process_group(probe, Signal::KILL);
    if try_send(&Message::Reviewing).is_ok() {
        let _ = try_send(&Message::Traced(observer.review(&directories.scratch()).into()));
    }
}

/// Whether the channel has closed. It waits up to `sleep` for that or for `SIGCHLD`. That signal is
/// let in only here, so none is lost between looking for an event and falling asleep.
fn has_channel_closed(sleep: Duration) -> bool {
    let (descriptor, mask) = (channel::descriptor(), signal_set(FATAL));
    let time = nix::sys::time::TimeSpec::from_duration(sleep);
    // SAFETY: an `fd_set` is made of numbers, for which zero is valid. The descriptor must be
    // below `FD_SETSIZE`, and the channel takes one of the first few hundred.
    unsafe {
        let mut readable: libc::fd_set = std::mem::zeroed();
        libc::FD_SET(descriptor, &raw mut readable);
        libc::pselect(
            descriptor + 1,
            &raw mut readable,
            null_mut(),
            null_mut(),
            time.as_ref(),
            &raw const mask,
        ) > 0
    }
}

fn signal_set(signals: impl IntoIterator<Item = libc::c_int>) -> libc::sigset_t {
    // SAFETY: a set must be emptied before it is added to, and is.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&raw mut set);
        for signal in signals {
            libc::sigaddset(&raw mut set, signal);
        }
        set
    }
}

/// Blocks just these signals, and returns those that were blocked.
fn set_mask(blocked: &libc::sigset_t) -> libc::sigset_t {
    let mut before = signal_set([]);
    // SAFETY: both pointers must be to initialised sets, and are.
    unsafe { libc::sigprocmask(libc::SIG_SETMASK, blocked, &raw mut before) };
    before
}

fn become_probe(warden: Option<Pid>, directories: &Directories) -> io::Result<()> {
    // A session of its own: no terminal to read from, and one group to kill.
    let _ = process::setsid();
    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        let _ = process::set_parent_process_death_signal(Some(Signal::KILL));
        // If a driver eats the memory, this is the process to lose.
        let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
    }
    let parent = Pid::from_raw(std::os::unix::process::parent_id().cast_signed().max(0));
    if parent.zip(warden).is_some_and(|(parent, warden)| parent != warden) {
        std::process::exit(2);
    }
    // On Linux a limit of 1, unlike 0, also keeps a crash from being piped to a crash reporter.
    let _ = process::setrlimit(Resource::Core, Rlimit { current: Some(1), maximum: Some(1) });
    for (name, directory) in &directories.variables {
        // SAFETY: no other thread may use the environment, and a forked process has only one.
        unsafe { std::env::set_var(name, directory) };
    }
    std::env::set_current_dir(directories.working())
}

/// Kills the daemons that left the probe's group. On Linux they have become our children.
fn kill_orphans(probe: Pid) {
    // Killing one makes its own children ours, so this goes on until we have none.
    while let Ok(ended) = process::wait(WaitOptions::NOHANG) {
        if ended.is_some() {
            continue;
        }
        // `/proc` may be absent or of another namespace, but only a child can be waited for. The
        // IDs follow the probe's closely, unless they have wrapped around.
        let after_probe = |step| probe.as_raw_nonzero().get() + step;
        let candidates = (1..=HIGHEST_PID).flat_map(|step| [after_probe(step), step]);
        let state = |pid| Some((pid, process::waitpid(Some(pid), WaitOptions::NOHANG).ok()?));
        match candidates.filter_map(Pid::from_raw).find_map(state) {
            Some((_, Some(_has_ended))) => {}
            Some((orphan, None)) if process::kill_process(orphan, Signal::KILL).is_ok() => {
                // A watched process cannot be waited for until each of its threads has been.
                let _ = process::wait(WaitOptions::empty());
            }
            _ => return,
        }
    }
}
