//! Starting and stopping a child on Unix. Its stdin is a socket that carries the order one way and
//! messages the other; when our end closes, for any reason, the child's warden cleans up.

#![allow(unsafe_code)]

use super::environment::{Launch, Variables};
use crate::os::{ending, own_path};
use crate::protocol::{CHILD_FLAG, Message};
use picocl_diag_model::run::Ending;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{OFlags, fcntl_setfl};
use rustix::process::{self, Pid, Signal, WaitOptions};
use std::collections::VecDeque;
use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::time::Duration;

/// The most bytes taken from one stream at a time, so that a flood cannot hold the deadlines off.
/// It is more than a pipe holds.
const PORTION: u64 = 1 << 20;

/// Starts children.
#[derive(Default)]
pub struct Launcher {}

/// A child that has been started.
pub struct Child {
    /// `None` once it has been waited for, when the ID may be another's.
    process: Option<Pid>,
    /// The part of the order that the socket has not taken yet.
    unsent: VecDeque<u8>,
    /// `None` once it has closed, as is `output`.
    socket: Option<File>,
    output: Option<PipeReader>,
    has_spoken: bool,
}

impl Launcher {
    /// Starts a child. The standard library's way takes three more descriptors, and calls that
    /// filters deny: `clone3`, `fcntl`, `recvfrom` and `rt_sigaction`.
    pub fn spawn(&self, launch: Launch) -> io::Result<Child> {
        keep_exit_statuses();
        let unsent = (serde_json::to_string(&launch.order)? + "\n").into_bytes().into();
        // As files, they are written with a call that no filter against networking denies.
        let [socket, mut theirs] =
            <[_; 2]>::from(UnixStream::pair()?).map(|end| File::from(OwnedFd::from(end)));
        let (output, printing) = io::pipe()?;
        never_wait_for(&socket)?;
        never_wait_for(&output)?;
        // It is opened here, so that it stays open for later children.
        #[cfg(any(target_os = "linux", target_os = "android"))]
        let _ = crate::os::own_file();
        // SAFETY: no other thread may hold a lock that the new process needs, and there is none.
        let process = match unsafe { libc::fork() } {
            0 => {
                let Err(error) = become_child(launch, &theirs, &printing);
                let failure = match super::obstacles::behind(&error) {
                    Some(obstacle) => Message::Hindered(obstacle),
                    None => Message::Failed(error.to_string()),
                };
                let _ = writeln!(theirs, "{}", serde_json::to_string(&failure).unwrap_or_default());
                // SAFETY: `_exit` has no precondition. It leaves the parent's buffers unwritten.
                unsafe { libc::_exit(2) }
            }
            pid => Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?,
        };
        let mut child = Child {
            process: Some(process),
            unsent,
            socket: Some(socket),
            output: Some(output),
            has_spoken: false,
        };
        child.send_order();
        Ok(child)
    }
}

/// Makes a stream non-blocking, by whichever call a filter allows.
fn never_wait_for(stream: impl AsFd) -> rustix::io::Result<()> {
    fcntl_setfl(&stream, OFlags::NONBLOCK).or_else(|_| rustix::io::ioctl_fionbio(&stream, true))
}

/// Replaces a forked process with `diag` as a child.
fn become_child(launch: Launch, socket: &File, printing: &PipeWriter) -> io::Result<Infallible> {
    let Launch { order, variables, runner: mut words, .. } = launch;
    let is_emulated = !words.is_empty();
    words.extend([own_path()?.into(), CHILD_FLAG.into()]);
    rustix::stdio::dup2_stdin(socket)?;
    rustix::stdio::dup2_stdout(printing)?;
    rustix::stdio::dup2_stderr(printing)?;
    // Outside our group, Ctrl-C does not kill the warden before it has cleaned up.
    let _ = process::setpgid(None, None);
    super::limits::set(&order.job.limits);
    if !is_emulated {
        execute_own_file(&words, &variables)?;
    }
    Err(Command::new(&words[0]).args(&words[1..]).env_clear().envs(&variables).exec())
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
        let status = self.try_wait();
        read_available(&mut self.socket, sent);
        read_available(&mut self.output, printed);
        self.has_spoken |= !sent.is_empty();
        status.map(ending)
    }

    fn try_wait(&mut self) -> Option<ExitStatus> {
        let (_, status) = process::waitpid(Some(self.process?), WaitOptions::NOHANG).ok()??;
        self.process = None;
        Some(ExitStatus::from_raw(status.as_raw()))
    }

    fn send_order(&mut self) {
        let Some(socket) = &mut self.socket else { return };
        while !self.unsent.is_empty() {
            match socket.write(self.unsent.as_slices().0) {
                Ok(count) => drop(self.unsent.drain(..count)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                // The child is gone, and its ending will say why, or it would wait for ever.
                Err(_) => return self.stop(),
            }
        }
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        // A warden cleans up whenever its probe dies, but a child that hung before it became one
        // would stay for ever.
        if !self.has_spoken
            && let Some(child) = self.process
        {
            let _ = process::kill_process(child, Signal::KILL);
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

/// Runs our own open file in place of this process. It returns if the kernel refuses that, as it
/// does for a program that it hands to an emulator.
#[cfg(any(target_os = "linux", target_os = "android"))]
fn execute_own_file(words: &[OsString], variables: &Variables) -> io::Result<()> {
    use std::ffi::{CString, OsStr};

    let words = words.iter().map(|word| CString::new(word.as_encoded_bytes()));
    let words = words.collect::<Result<Vec<_>, _>>()?;
    let settings = variables.iter().map(|(name, value)| {
        CString::new([name.as_os_str(), value].map(OsStr::as_encoded_bytes).join(&b'='))
    });
    let settings = settings.collect::<Result<Vec<_>, _>>()?;
    let (file, flags) = (crate::os::own_file()?, nix::fcntl::AtFlags::AT_EMPTY_PATH);
    let _ = nix::unistd::execveat(file, c"", &words, &settings, flags);
    Ok(())
}

/// Other systems can start a program only by its path.
#[cfg(not(any(target_os = "linux", target_os = "android")))]
fn execute_own_file(_: &[OsString], _: &Variables) -> io::Result<()> {
    Ok(())
}

/// Undoes an inherited "ignore" of `SIGCHLD`, under which neither we, the warden nor a driver could
/// wait for a child.
fn keep_exit_statuses() {
    // SAFETY: a handler must be async-signal-safe, and the default action runs none.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}
