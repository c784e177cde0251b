//! Telling what keeps children from starting on Unix.

#![allow(unsafe_code)]

use nix::errno::Errno;
use picocl_diag_model::Obstacle;
use picocl_diag_model::subject::Resource;
use std::io;
use std::os::unix::net::UnixStream;

/// A system call, with a first argument that makes it fail without doing anything.
type Call = (&'static str, libc::c_long, libc::c_long);

/// The calls without which the files would be misread, or a child could not be run to its end.
#[cfg(target_os = "linux")]
const NEEDED: &[Call] = &[
    #[cfg(target_pointer_width = "64")]
    ("fcntl", libc::SYS_fcntl, -1),
    #[cfg(target_pointer_width = "64")]
    ("lseek", libc::SYS_lseek, -1),
    ("getdents64", libc::SYS_getdents64, -1),
    #[cfg(any(target_arch = "x86_64", target_arch = "x86", target_arch = "arm"))]
    ("dup2", libc::SYS_dup2, -1),
    #[cfg(target_arch = "aarch64")]
    ("dup3", libc::SYS_dup3, -1),
    // The standard library learns through this whether a program has started.
    #[cfg(target_pointer_width = "64")]
    ("recvfrom", libc::SYS_recvfrom, -1),
    ("chdir", libc::SYS_chdir, 0),
    // No process has this ID.
    #[cfg(target_pointer_width = "64")]
    ("wait4", libc::SYS_wait4, i32::MAX as _),
];

/// The calls that start a process. A filter may judge their arguments, so they are tried only once
/// a start has failed.
#[cfg(target_os = "linux")]
const STARTING: &[Call] =
    &[("clone", libc::SYS_clone, libc::CLONE_SIGHAND as _), ("execve", libc::SYS_execve, 0)];

#[cfg(not(target_os = "linux"))]
const NEEDED: &[Call] = &[];
#[cfg(not(target_os = "linux"))]
const STARTING: &[Call] = &[];

/// An obstacle that shows before anything has been read or started.
pub fn foreseen() -> Option<Obstacle> {
    let (socket, pipe) = (UnixStream::pair(), io::pipe());
    for (call, error) in [("socketpair", socket.as_ref().err()), ("pipe2", pipe.as_ref().err())] {
        if let Some(error) = error {
            return shortage(error).or_else(|| denial(call, error));
        }
    }
    NEEDED.iter().find_map(try_call)
}

/// The obstacle behind an error in starting a process.
pub fn behind(error: &io::Error) -> Option<Obstacle> {
    shortage(error).or_else(|| STARTING.iter().find_map(try_call))
}

fn shortage(error: &io::Error) -> Option<Obstacle> {
    match error.raw_os_error()? {
        libc::EAGAIN => Some(Obstacle::Limit(Resource::Tasks)),
        libc::EMFILE => Some(Obstacle::Limit(Resource::OpenFiles)),
        _ => None,
    }
}

fn denial(call: &str, error: &io::Error) -> Option<Obstacle> {
    let error = Errno::from_raw(error.raw_os_error()?);
    let is_denial = matches!(error, Errno::EPERM | Errno::EACCES | Errno::ENOSYS);
    is_denial.then(|| Obstacle::Call { name: call.into(), error: format!("{error:?}") })
}

/// A filter answers before the kernel looks at the arguments, so its error is the one that shows.
fn try_call(&(name, number, first): &Call) -> Option<Obstacle> {
    let none: libc::c_long = 0;
    // SAFETY: the call must leave memory and descriptors alone. Its first argument is invalid, and
    // the others are null.
    let result = unsafe { libc::syscall(number as _, first, none, none, none, none) };
    if result == -1 { denial(name, &io::Error::last_os_error()) } else { None }
}
