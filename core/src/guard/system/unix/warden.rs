//! The warden: a copy of the host that stands between it and a probe.
//!
//! A process that runs a new program always signals its parent when it ends, and any `wait` finds
//! it. The warden runs none, so on Linux it can do neither. It tells the host how the probe ended,
//! whatever the host does with `SIGCHLD`, and kills the probe when asked to or when the host dies.
//!
//! Another thread may have held any lock when the copy was made, so the warden makes only system
//! calls. It keeps every signal blocked.

use super::relaunch::Relaunch;
use super::{Channel, errno};
use crate::guard::wire::bytes_of;
use crate::guard::{Reason, probe};
use core::ffi::{CStr, c_int, c_void};
use core::{mem, ptr};
use libc::pid_t;

/// A function that copies the process, and leaves the C library fit for use in the copy.
pub(super) type Fork = unsafe extern "C" fn() -> pid_t;

/// The way to copy this process, if it is known to have no other thread.
pub(super) fn fork_if_single_threaded() -> Option<Fork> {
    // SAFETY: the name must end in NUL, as a `CStr` does.
    let symbol = |name: &CStr| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) };
    // SAFETY: the symbols must be null or glibc's, a byte and a function like `fork`. `stat` may
    // write one status, for which zero is valid too.
    unsafe {
        let never_had_threads = symbol(c"__libc_single_threaded").cast::<u8>().as_ref() == Some(&1);
        let mut tasks: libc::stat = mem::zeroed();
        libc::stat(c"/proc/self/task".as_ptr(), &raw mut tasks);
        // The directory has a link for each thread, and two of its own.
        if !never_had_threads && tasks.st_nlink != 3 {
            return None;
        }
        // Unlike `fork`, this runs none of the host's handlers.
        Some(mem::transmute::<*mut c_void, Option<Fork>>(symbol(c"_Fork")).unwrap_or(libc::fork))
    }
}

/// Starts a warden, whose probe gets `socket`. The probe relaunches if it can, and otherwise goes
/// on as the copy that `fork` made.
pub(super) fn start(
    socket: c_int,
    fork: Option<Fork>,
    relaunch: Option<&Relaunch>,
) -> Result<pid_t, i32> {
    // SAFETY: zero is a valid set of signals, and each call gets a whole one. The copy never
    // returns into the host's code, and with every signal blocked runs none of its handlers.
    unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&raw mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const all, &raw mut before);
        let host = libc::getpid();
        let mut warden = copy_process(0);
        if warden < 0 {
            // Emulators and some sandboxes make only ordinary children.
            warden = copy_process(libc::SIGCHLD);
        }
        if warden == 0 {
            leave_host(socket);
            die_with(host, libc::SIGTERM);
            watch(start_probe(fork, relaunch));
        }
        let error = errno();
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const before, ptr::null_mut());
        if warden < 0 { Err(error) } else { Ok(warden) }
    }
}

/// Like `fork`, but with this signal for the parent when the copy ends.
///
/// # Safety
/// The copy may make only system calls.
unsafe fn copy_process(signal: c_int) -> pid_t {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    {
        let signal = signal as usize;
        let (first, second) = if cfg!(target_arch = "s390x") { (0, signal) } else { (signal, 0) };
        // SAFETY: with no flags and no stack, the call shares nothing and follows no pointer.
        unsafe { libc::syscall(libc::SYS_clone, first, second, 0_usize, 0_usize, 0_usize) as pid_t }
    }
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    {
        let _ = signal;
        // SAFETY: the caller vouches for what the copy does.
        unsafe { libc::fork() }
    }
}

/// Asks for `signal` when `parent` dies, and ends at once if it already has.
fn die_with(parent: pid_t, signal: c_int) {
    // SAFETY: none of these takes a pointer.
    unsafe {
        #[cfg(any(target_os = "linux", target_os = "android"))]
        libc::prctl(libc::PR_SET_PDEATHSIG, signal as usize);
        let _ = signal;
        // A parent outside this process's namespace shows as 0.
        if ![parent, 0].contains(&libc::getppid()) {
            libc::_exit(1);
        }
    }
}

/// Gives up the host's terminal, signal handlers and descriptors, and moves `socket` into place.
///
/// # Safety
/// The process must be a copy that never returns into the host's code.
unsafe fn leave_host(socket: c_int) {
    const FIRST_SPARE: c_int = Channel::DESCRIPTOR + 1;
    // SAFETY: nothing uses the descriptors that are closed, as the caller promises. Paths end in NUL.
    unsafe {
        libc::setsid();
        for signal in 1..=64 {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::dup2(socket, Channel::DESCRIPTOR);
        libc::fcntl(Channel::DESCRIPTOR, libc::F_SETFD, 0);
        for stream in 0..Channel::DESCRIPTOR {
            libc::close(stream);
            if libc::open(c"/dev/null".as_ptr(), libc::O_RDWR) < 0 {
                libc::open(c"/".as_ptr(), libc::O_RDONLY);
            }
        }
        #[cfg(target_os = "linux")]
        if libc::syscall(libc::SYS_close_range, FIRST_SPARE, c_int::MAX, 0) == 0 {
            return;
        }
        for descriptor in FIRST_SPARE..libc::sysconf(libc::_SC_OPEN_MAX).min(1 << 20) as c_int {
            libc::close(descriptor);
        }
    }
}

/// Returns in the warden, with the probe's number.
///
/// # Safety
/// As for [`leave_host`], and `fork` must come from [`fork_if_single_threaded`].
unsafe fn start_probe(fork: Option<Fork>, relaunch: Option<&Relaunch>) -> pid_t {
    // SAFETY: a probe goes beyond system calls only where the host had one thread, so that no lock
    // is held. Zero is an empty set of signals.
    unsafe {
        let warden = libc::getpid();
        let probe = match fork {
            Some(fork) => fork(),
            None => copy_process(libc::SIGCHLD),
        };
        if probe != 0 {
            return probe;
        }
        libc::setpgid(0, 0);
        die_with(warden, libc::SIGKILL);
        let none = mem::zeroed();
        libc::pthread_sigmask(libc::SIG_SETMASK, &raw const none, ptr::null_mut());
        if let Some(relaunch) = relaunch {
            relaunch.run();
        }
        if fork.is_some() {
            become_probe();
        }
        report(Reason::NoChild(errno()));
        libc::_exit(1)
    }
}

/// Goes on as a probe whose crash leaves no core, and whose tools do not get the socket.
pub(super) fn become_probe() -> ! {
    // Linux pipes a core to a handler under any limit but 1, which is too small for a file too.
    let limit = libc::rlimit { rlim_cur: 1, rlim_max: 1 };
    // SAFETY: only the limit is passed by pointer, and it is whole.
    unsafe {
        if libc::setrlimit(libc::RLIMIT_CORE, &raw const limit) != 0 {
            #[cfg(any(target_os = "linux", target_os = "android"))]
            libc::prctl(libc::PR_SET_DUMPABLE, 0_usize);
        }
        libc::fcntl(Channel::DESCRIPTOR, libc::F_SETFD, libc::FD_CLOEXEC);
    }
    probe::run(Channel)
}

/// Reports the probe's end, and leaves once that has come and the host has asked it to. Until then
/// its number cannot pass to another process, which the host would signal.
fn watch(probe: pid_t) -> ! {
    let (mut is_running, mut is_dismissed) = (probe > 0, false);
    if !is_running {
        report(Reason::NoChild(errno()));
    }
    // SAFETY: zero is an empty set of signals, and each pointer is to a whole local. The numbers
    // that are signalled are those of the probe and its group.
    unsafe {
        let (mut awaited, mut signal, mut status) = (mem::zeroed(), 0, 0);
        libc::sigaddset(&raw mut awaited, libc::SIGCHLD);
        libc::sigaddset(&raw mut awaited, libc::SIGTERM);
        while is_running || !is_dismissed {
            libc::sigwait(&raw const awaited, &raw mut signal);
            is_dismissed |= signal == libc::SIGTERM;
            if is_running && is_dismissed {
                libc::kill(probe, libc::SIGKILL);
            }
            if is_running && libc::waitpid(probe, &raw mut status, libc::WNOHANG) != 0 {
                is_running = false;
                libc::kill(-probe, libc::SIGKILL);
                report(match libc::WIFEXITED(status) {
                    true => Reason::Exited(libc::WEXITSTATUS(status)),
                    false => Reason::Crashed(libc::WTERMSIG(status)),
                });
            }
        }
        libc::_exit(0)
    }
}

fn report(ending: Reason) {
    Channel.send(bytes_of(&ending.code()));
}
