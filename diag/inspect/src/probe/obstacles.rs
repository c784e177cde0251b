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
    ("lseek", libc::SYS_lseek, -1),
    ("getdents64", libc::SYS_getdents64, -1),
    #[cfg(any(target_arch = "x86_64", target_arch = "x86", target_arch = "arm"))]
    ("dup2", libc::SYS_dup2, -1),
    #[cfg(target_arch = "aarch64")]
    ("dup3", libc::SYS_dup3, -1),
    ("write", libc::SYS_write, -1),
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
    if let Some(obstacle) = NEEDED.iter().find_map(try_call) {
        return Some(obstacle);
    }
    // These are all the descriptors that it takes to start one child.
    let _ = crate::os::own_file();
    let (socket, pipe) = (UnixStream::pair(), io::pipe());
    for (call, error) in [("socketpair", socket.as_ref().err()), ("pipe2", pipe.as_ref().err())] {
        if let Some(error) = error {
            return shortage(error).or_else(|| denial(call, error));
        }
    }
    None
}

/// Whether programs that use OpenCL meet the obstacle too. If not, they may well work, and the
/// failure is `diag`'s own.
pub fn stops_programs(obstacle: &Obstacle) -> bool {
    match obstacle {
        Obstacle::Call { name, .. } => match name.as_str() {
            // Loaders list and read the `.icd` files with these.
            "getdents64" | "lseek" => true,
            // Drivers need threads, which another call may start.
            "clone" => std::thread::Builder::new().spawn(|| {}).map(|it| it.join()).is_err(),
            _ => false,
        },
        // Some drivers make do with five descriptors.
        Obstacle::FatalCall | Obstacle::Limit(Resource::OpenFiles) => false,
        // A driver takes more memory and more threads than `diag` does.
        Obstacle::Limit(_) => true,
    }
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
