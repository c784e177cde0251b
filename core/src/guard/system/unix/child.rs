//! A probe as the host sees it, and the socket between them.

use super::relaunch::Relaunch;
use super::{IS_LINUX, errno, library, now, warden};
use crate::Plain;
use crate::guard::reason::Code;
use crate::guard::system::Heard;
use crate::guard::wire::{bytes_of_mut, copy};
use crate::guard::{Reason, probe};
use core::ffi::{c_int, c_void};
use core::sync::atomic::Ordering::Relaxed;
use core::{mem, ptr};

/// How many milliseconds a killed probe gets to go, before it is left to the system.
const PATIENCE: u64 = 100;

#[cfg(any(target_os = "linux", target_os = "android"))]
const ANY_CHILD: c_int = libc::__WALL;
#[cfg(not(any(target_os = "linux", target_os = "android")))]
const ANY_CHILD: c_int = 0;

/// A running probe, through its [warden].
pub(in crate::guard) struct Child {
    warden: libc::pid_t,
    socket: c_int,
    /// When it was told to stop.
    stopped: core::cell::Cell<Option<u64>>,
}

impl Child {
    /// Starts a process that runs [`probe::run`], or gives the system's error.
    pub(in crate::guard) fn spawn() -> Result<Self, i32> {
        let fork = warden::fork_if_single_threaded();
        let needs_fresh_start = fork.is_none() || library::HAS_DRIVER.load(Relaxed);
        let relaunch = if needs_fresh_start { Relaunch::prepare() } else { None };
        if fork.is_none() && relaunch.is_none() {
            return Err(libc::ENOEXEC);
        }
        let [socket, other_end] = socket_pair()?;
        let warden = warden::start(other_end, fork, relaunch.as_ref());
        // SAFETY: the descriptors must be ours to close, and were just made.
        unsafe {
            libc::close(other_end);
            if warden.is_err() {
                libc::close(socket);
            }
        }
        Ok(Self { warden: warden?, socket, stopped: None.into() })
    }

    pub(in crate::guard) fn send(&self, bytes: &[u8]) {
        send(self.socket, bytes, libc::MSG_DONTWAIT);
    }

    /// Fills `message` if one has come. It does not wait.
    pub(in crate::guard) fn receive(&self, message: &mut [u8]) -> Heard {
        let size = receive(self.socket, message, libc::MSG_DONTWAIT);
        if size == message.len() as isize {
            Heard::Message
        } else if size == size_of::<Code>() as isize {
            let mut ending = Code::ZERO;
            copy(bytes_of_mut(&mut ending), message);
            Heard::Ended(ending.reason())
        } else if size == 0 {
            // Only a warden that was killed leaves without a word.
            Heard::Ended(Reason::Crashed(libc::SIGKILL))
        } else {
            Heard::Nothing
        }
    }

    /// Has the probe killed, and does not wait for that.
    pub(in crate::guard) fn stop(&self) {
        if self.stopped.get().is_none() {
            self.stopped.set(Some(now()));
            // SAFETY: the number must still be the warden's, which stays until it gets this signal.
            unsafe { libc::kill(self.warden, libc::SIGTERM) };
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
        let last = self.stopped.get().unwrap_or(0) + PATIENCE;
        // SAFETY: the number is the warden's for as long as `waitpid` says that it runs, and the
        // descriptor is ours to close.
        unsafe {
            while libc::waitpid(self.warden, ptr::null_mut(), libc::WNOHANG | ANY_CHILD) == 0 {
                if now() > last {
                    libc::kill(self.warden, libc::SIGKILL);
                }
                wait(&[], 1);
            }
            libc::close(self.socket);
        }
    }
}

/// Sleeps for at most this long, and less if a child that was not stopped has something to say.
pub(in crate::guard) fn wait(children: &[Option<Child>], milliseconds: u64) {
    let mut sockets = [libc::pollfd { fd: -1, events: libc::POLLIN, revents: 0 }; 128];
    let mut count = 0;
    for (socket, child) in sockets.iter_mut().zip(children) {
        if let Some(child) = child
            && child.stopped.get().is_none()
        {
            socket.fd = child.socket;
        }
        count += 1;
    }
    // SAFETY: the list must have that many entries, and has at least as many.
    unsafe { libc::poll(sockets.as_mut_ptr(), count, milliseconds as c_int) };
}

/// The probe's end of the socket.
#[derive(Clone, Copy)]
pub(in crate::guard) struct Channel;

unsafe extern "C" {
    fn __cxa_atexit(run: extern "C" fn(*mut c_void), with: *mut c_void, of: *mut c_void) -> c_int;
    fn __cxa_finalize(library: *mut c_void);
}

impl Channel {
    /// It follows the standard streams, so that nothing that a driver prints can reach it.
    pub(super) const DESCRIPTOR: c_int = 3;

    pub(in crate::guard) fn send(self, bytes: &[u8]) {
        send(Self::DESCRIPTOR, bytes, 0);
    }

    /// Waits for a message, and says whether it filled `message`.
    pub(in crate::guard) fn receive(self, message: &mut [u8]) -> bool {
        loop {
            let size = receive(Self::DESCRIPTOR, message, 0);
            if size >= 0 || errno() != libc::EINTR {
                return size == message.len() as isize;
            }
        }
    }

    /// Exit handlers run newest first. One that is added before the driver is loaded therefore
    /// runs after the driver's, and can end the process before any of the host's.
    pub(in crate::guard) fn say_after_exit_handlers(self) {
        extern "C" fn finish(_: *mut c_void) {
            probe::say_finished(Channel);
            // SAFETY: this has no precondition.
            unsafe { libc::_exit(0) }
        }
        // SAFETY: the handler must outlive the process, and nothing unloads it in a probe.
        unsafe { __cxa_atexit(finish, ptr::null_mut(), ptr::null_mut()) };
    }

    /// Runs the driver's exit handlers, and ends the process.
    pub(in crate::guard) fn exit(self) -> ! {
        // SAFETY: the process must be ending, and is. `exit` would first destroy the host's
        // thread-local values, so it only serves the C libraries in which the first call is empty.
        unsafe {
            __cxa_finalize(ptr::null_mut());
            libc::exit(0)
        }
    }
}

/// Two connected sockets that keep messages apart, so that a message's size says who sent it.
fn socket_pair() -> Result<[c_int; 2], i32> {
    #[cfg(not(target_vendor = "apple"))]
    const KIND: c_int = libc::SOCK_SEQPACKET | libc::SOCK_CLOEXEC;
    #[cfg(target_vendor = "apple")]
    const KIND: c_int = libc::SOCK_DGRAM;
    let mut ends = [0; 2];
    // SAFETY: the first call writes two descriptors, and the options have the size that is stated.
    unsafe {
        if libc::socketpair(libc::AF_UNIX, KIND, 0, ends.as_mut_ptr()) != 0 {
            return Err(errno());
        }
        if !IS_LINUX {
            let room: c_int = 1 << 20;
            for end in ends {
                libc::fcntl(end, libc::F_SETFD, libc::FD_CLOEXEC);
                for option in [libc::SO_SNDBUF, libc::SO_RCVBUF] {
                    let size = mem::size_of_val(&room) as _;
                    libc::setsockopt(end, libc::SOL_SOCKET, option, (&raw const room).cast(), size);
                }
            }
        }
    }
    Ok(ends)
}

fn send(socket: c_int, bytes: &[u8], flags: c_int) {
    // SAFETY: the pointer must have that many readable bytes, as a slice does.
    unsafe { libc::send(socket, bytes.as_ptr().cast(), bytes.len(), flags | libc::MSG_NOSIGNAL) };
}

fn receive(socket: c_int, message: &mut [u8], flags: c_int) -> isize {
    // SAFETY: the pointer must have that many writable bytes, as a slice does.
    unsafe { libc::recv(socket, message.as_mut_ptr().cast(), message.len(), flags) }
}
