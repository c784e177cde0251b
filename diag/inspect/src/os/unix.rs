//! What the parent and its children both need from Unix.

use nix::sys::signal::Signal;
use picocl_diag_model::run::Ending;
use picocl_diag_model::subject::{Environment, Resource};
use picocl_diag_model::{OsText, variables};
use rustix::fs::{self, Access};
use rustix::process::Resource as Rlimit;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::sync::OnceLock;

/// Makes an access check count our capabilities, as opening the file would. Android cannot.
#[cfg(not(target_os = "android"))]
const AS_EFFECTIVE_USER: rustix::fs::AtFlags = rustix::fs::AtFlags::EACCESS;
#[cfg(target_os = "android")]
const AS_EFFECTIVE_USER: rustix::fs::AtFlags = rustix::fs::AtFlags::empty();

/// The descriptors that it takes to run several children.
const ENOUGH_FILES: u64 = 256;

/// Each resource, and the kernel's name for it.
pub const RESOURCES: [(Resource, Rlimit); 8] = [
    (Resource::AddressSpace, Rlimit::As),
    (Resource::Data, Rlimit::Data),
    (Resource::Stack, Rlimit::Stack),
    (Resource::LockedMemory, Rlimit::Memlock),
    (Resource::FileSize, Rlimit::Fsize),
    (Resource::OpenFiles, Rlimit::Nofile),
    (Resource::Tasks, Rlimit::Nproc),
    (Resource::ProcessorTime, Rlimit::Cpu),
];

static OWN_FILE: OnceLock<io::Result<File>> = OnceLock::new();

/// The bytes as a name or a path.
pub fn os_string(bytes: &[u8]) -> OsString {
    OsString::from_vec(bytes.to_vec())
}

/// A variable's name as an environment spells it.
pub fn variable_name(name: impl AsRef<OsStr>) -> OsString {
    name.as_ref().into()
}

/// Where programs with this environment keep temporary files.
pub fn temporary_directory(environment: &Environment) -> PathBuf {
    let usual = if cfg!(target_os = "android") { "/data/local/tmp" } else { "/tmp" };
    environment.get(variables::TEMPORARY).map_or(usual.into(), OsText::to_path)
}

/// This process's limit on a resource, unless a filter denies it the answer.
#[allow(unsafe_code)]
#[allow(clippy::useless_conversion, reason = "the numbers have 32 bits on some targets")]
pub fn own_limit(resource: Rlimit) -> Option<rustix::process::Rlimit> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer must be to a limit that may be written, and is.
    #[expect(clippy::disallowed_methods, reason = "the subject's limits are read through this")]
    let status = unsafe { libc::getrlimit(resource as _, &raw mut limit) };
    let finite = |value| (value != libc::RLIM_INFINITY).then(|| u64::from(value));
    let (current, maximum) = (finite(limit.rlim_cur), finite(limit.rlim_max));
    (status == 0).then_some(rustix::process::Rlimit { current, maximum })
}

/// Raises this process's limit on open files if it is low, and then returns what it was.
pub fn make_room_for_files() -> Option<rustix::process::Rlimit> {
    let before = own_limit(Rlimit::Nofile)?;
    if before.current? >= ENOUGH_FILES {
        return None;
    }
    let current = Some(before.maximum.map_or(ENOUGH_FILES, |hard| hard.min(ENOUGH_FILES)));
    let raised = rustix::process::Rlimit { current, ..before };
    let _ = rustix::process::setrlimit(Rlimit::Nofile, raised);
    Some(before)
}

/// The path that `diag` was started by.
pub fn own_path() -> io::Result<PathBuf> {
    let path = std::env::current_exe();
    // The kernel also leaves the path in the process's memory, which needs no `/proc`.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let path = path.or_else(|_| {
        #[expect(clippy::disallowed_methods, reason = "this process was started by that path")]
        std::path::absolute(os_string(rustix::param::linux_execfn().to_bytes()))
    });
    path
}

/// `diag`'s own file, which stays the same when an upgrade replaces it on disk.
pub fn own_file() -> io::Result<&'static File> {
    let open = || File::open("/proc/self/exe").or_else(|_| File::open(own_path()?));
    OWN_FILE.get_or_init(open).as_ref().map_err(|error| match error.raw_os_error() {
        Some(number) => io::Error::from_raw_os_error(number),
        None => error.kind().into(),
    })
}

/// Takes this as `diag`'s own file, in a process that has no path to it.
#[cfg(target_os = "linux")]
pub fn adopt_own_file(file: File) {
    OWN_FILE.get_or_init(|| Ok(file));
}

/// Names how a process ended.
pub fn ending(status: ExitStatus) -> Ending {
    let Some(number) = status.signal() else { return Ending::Exited(status.code().unwrap_or(-1)) };
    match Signal::try_from(number) {
        Ok(signal) => Ending::Killed(signal.as_str().into()),
        Err(_) => Ending::Killed(format!("signal {number}")),
    }
}

/// Why compiled kernels cannot be kept at this absolute path, found without writing anything.
pub fn why_unusable(directory: &Path) -> Option<String> {
    let nearest = directory.ancestors().find(|path| path.exists())?;
    let name = OsText::from(nearest);
    if !nearest.is_dir() {
        return Some(format!("{name} is not a directory"));
    }
    let wanted = Access::WRITE_OK | Access::EXEC_OK;
    if let Err(error) = access(nearest, wanted) {
        return Some(format!("{name} is not writable: {}", io::Error::from(error)));
    }
    let volume = fs::statvfs(nearest).ok()?;
    #[cfg(target_os = "linux")]
    if volume.f_flag.contains(fs::StatVfsMountFlags::NOEXEC) {
        return Some(format!("{name} is mounted noexec"));
    }
    let is_full = volume.f_blocks > 0 && volume.f_bavail == 0;
    is_full.then(|| format!("{name} is full"))
}

/// Whether this process may use a file in this way. Old filters deny the newer call, which would
/// make every file look closed.
pub fn access(path: &Path, wanted: Access) -> rustix::io::Result<()> {
    match fs::accessat(fs::CWD, path, wanted, AS_EFFECTIVE_USER) {
        Err(rustix::io::Errno::PERM) => fs::access(path, wanted),
        answer => answer,
    }
}
