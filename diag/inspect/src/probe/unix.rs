//! Starting and stopping a child on Unix. Its stdin is a socket that carries the order one way and
//! messages the other; when our end closes, for any reason, the child's warden cleans up.

#![allow(unsafe_code)]

use super::environment::{Launch, Variables};
use crate::os::{ending, own_path};
use crate::protocol::CHILD_FLAG;
use picocl_diag_model::run::Ending;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_setfl};
use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;

/// The most bytes taken from one stream at a time, so that a flood cannot hold the deadlines off.
/// It is more than a pipe holds.
const PORTION: u64 = 1 << 20;

/// Starts children.
#[derive(Default)]
pub struct Launcher {}

/// A child that has been started.
pub struct Child {
    process: std::process::Child,
    /// The part of the order that the socket has not taken yet.
    unsent: VecDeque<u8>,
    /// `None` once it has closed, as is `output`.
    socket: Option<File>,
    output: Option<PipeReader>,
    has_spoken: bool,
}

impl Launcher {
    /// Starts a child.
    pub fn spawn(&self, launch: Launch) -> io::Result<Child> {
        keep_exit_statuses();
        let Launch { order, variables, runner: mut words, .. } = launch;
        let is_emulated = !words.is_empty();
        words.extend([own_path()?.into(), CHILD_FLAG.into()]);
        let (socket, theirs) = UnixStream::pair()?;
        let (output, printing) = io::pipe()?;
        // As a file, it is written with a call that no filter against networking denies.
        let socket = File::from(OwnedFd::from(socket));
        fcntl_setfl(&socket, OFlags::NONBLOCK)?;
        fcntl_setfl(&output, OFlags::NONBLOCK)?;

        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().envs(&variables);
        command.stdin(OwnedFd::from(theirs)).stdout(printing.try_clone()?).stderr(printing);
        // Outside our group, Ctrl-C does not kill the warden before it has cleaned up.
        let leave_group = || {
            let _ = rustix::process::setpgid(None, None);
            Ok(())
        };
        // SAFETY: the closure must be async-signal-safe, and makes one system call.
        unsafe { command.pre_exec(leave_group) };
        super::limits::set_at_start(&mut command, &order.job.limits);
        if !is_emulated {
            start_from_own_file(&mut command, &variables)?;
        }
        let unsent = (serde_json::to_string(&order)? + "\n").into_bytes().into();
        let process = command.spawn()?;
        let mut child = Child {
            process,
            unsent,
            socket: Some(socket),
            output: Some(output),
            has_spoken: false,
        };
        child.send_order();
        Ok(child)
    }
}

impl Child {
    /// Asks for the probe and all its descendants to be killed.
    pub fn stop(&mut self) {
        self.unsent.clear();
        let Some(socket) = &self.socket else { return };
        // SAFETY: the descriptor must be ours and open, and is.
        if unsafe { libc::shutdown(socket.as_raw_fd(), libc::SHUT_WR) } != 0 {
            // Closing it tells the warden as well, though its last words are lost.
            self.socket = None;
        }
    }

    /// Appends what the child has sent and printed. Returns its ending once that is all of it.
    pub fn exchange(&mut self, sent: &mut Vec<u8>, printed: &mut Vec<u8>) -> Option<Ending> {
        self.send_order();
        let status = self.process.try_wait().ok().flatten();
        read_available(&mut self.socket, sent);
        read_available(&mut self.output, printed);
        self.has_spoken |= !sent.is_empty();
        status.map(ending)
    }

    fn send_order(&mut self) {
        let Some(socket) = &mut self.socket else { return };
        while !self.unsent.is_empty() {
            match socket.write(self.unsent.as_slices().0) {
                Ok(count) => drop(self.unsent.drain(..count)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                // The child is gone, and its ending will say why.
                Err(_) => self.unsent.clear(),
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // A warden cleans up whenever its probe dies, but a child that hung before it became one
        // would stay for ever.
        if !self.has_spoken {
            let _ = self.process.kill();
        }
    }
}

/// Appends what can be read without waiting, and drops the stream at its end.
fn read_available(stream: &mut Option<impl Read>, bytes: &mut Vec<u8>) {
    let Some(reader) = stream else { return };
    let is_open = match reader.take(PORTION).read_to_end(bytes) {
        Ok(count) => count as u64 == PORTION,
        Err(error) => error.kind() == ErrorKind::WouldBlock,
    };
    if !is_open {
        *stream = None;
    }
}

/// Waits until one of the children may have something to exchange, or for `longest`.
pub fn wait<'c>(children: impl Iterator<Item = &'c Child>, longest: Duration) -> io::Result<()> {
    let (mut streams, mut longest) = (Vec::new(), longest);
    for child in children {
        streams.extend(child.output.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)));
        let sending = if child.unsent.is_empty() { PollFlags::empty() } else { PollFlags::OUT };
        match &child.socket {
            Some(socket) => streams.push(PollFd::new(socket, PollFlags::IN | sending)),
            // A process closes its descriptors a moment before it can be waited for.
            None => longest = Duration::from_micros(200),
        }
    }
    match poll(&mut streams, Timespec::try_from(longest).ok().as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
        // Where a filter denies the call, the streams are looked at in turn.
        Err(rustix::io::Errno::PERM | rustix::io::Errno::NOSYS) => {
            std::thread::sleep(longest.min(Duration::from_millis(1)));
            Ok(())
        }
        Err(error) => Err(error.into()),
    }
}

/// Makes `command` run our own open file. Where the kernel refuses that, as it does for a program
/// that it hands to an emulator, the command goes on to its path.
///
/// Having this step also makes the standard library use `fork`. Its other way needs `clone3`, which
/// the filters of older container runtimes deny.
#[cfg(any(target_os = "linux", target_os = "android"))]
fn start_from_own_file(command: &mut Command, variables: &Variables) -> io::Result<()> {
    use std::ffi::{CString, OsStr};

    let file = crate::os::own_file()?;
    let words = [command.get_program()].into_iter().chain(command.get_args());
    let words = words.map(|word| CString::new(word.as_encoded_bytes()));
    let words = words.collect::<Result<Vec<_>, _>>()?;
    let settings = variables.iter().map(|(name, value)| {
        CString::new([name.as_os_str(), value].map(OsStr::as_encoded_bytes).join(&b'='))
    });
    let settings = settings.collect::<Result<Vec<_>, _>>()?;
    // Addresses, because pointers cannot be moved into the closure.
    let addresses = |strings: &[CString]| -> Vec<usize> {
        strings.iter().map(|string| string.as_ptr().expose_provenance()).chain([0]).collect()
    };
    let (arguments, environment) = (addresses(&words), addresses(&settings));
    let execute = move || {
        let _owners = (&words, &settings);
        // SAFETY: both lists must be of C strings and end in null. They do, and the closure owns
        // the strings.
        unsafe {
            libc::syscall(
                libc::SYS_execveat,
                file.as_raw_fd(),
                c"".as_ptr(),
                arguments.as_ptr(),
                environment.as_ptr(),
                libc::AT_EMPTY_PATH,
            )
        };
        Ok(())
    };
    // SAFETY: the closure must be async-signal-safe, and makes one system call.
    unsafe { command.pre_exec(execute) };
    Ok(())
}

/// Other systems can start a program only by its path.
#[cfg(not(any(target_os = "linux", target_os = "android")))]
fn start_from_own_file(_: &mut Command, _: &Variables) -> io::Result<()> {
    Ok(())
}

/// Undoes an inherited "ignore" of `SIGCHLD`, under which neither we, the warden nor a driver could
/// wait for a child.
fn keep_exit_statuses() {
    // SAFETY: a handler must be async-signal-safe, and the default action runs none.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}
