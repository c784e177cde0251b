//! What system calls do, by their names, which are the same on every processor.

use super::process::Process;
use super::ptrace::Tracee;
use crate::os::os_string;
use picocl_diag_model::run::Lack;
use std::path::Path;
use std::rc::Rc;
use syscalls::Sysno;

/// The commands of `fcntl` that take a lock.
const LOCKING: [i32; 4] = [libc::F_SETLK, libc::F_SETLKW, libc::F_OFD_SETLK, libc::F_OFD_SETLKW];

/// A system call that a task has entered.
#[derive(Clone)]
pub struct Call {
    pub name: &'static str,
    pub arguments: [u64; 6],
    /// The file that it is on, by its absolute path, and what it wants with it.
    pub file: Option<(Rc<Path>, Use)>,
}

/// What a call wants with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// To know about it.
    Look,
    /// To know whether it has these rights, which are those of `access(2)`.
    Ask(i32),
    /// To open it with these rights.
    Open(i32),
    /// To make it, or to open it and make it if need be.
    Create,
    Run,
    /// To connect to the service that listens on it.
    Connect,
    /// To lock it through a descriptor.
    Lock,
    /// To read through a descriptor.
    Read,
    /// To write through a descriptor.
    Write,
    /// To list a directory through a descriptor.
    List,
    /// To make a request of a device.
    Control,
    /// To map it as data.
    Map,
    /// To map it as code.
    Load,
}

impl Use {
    /// Whether the call names the file by its path, and not by a descriptor.
    pub fn is_by_path(self) -> bool {
        matches!(
            self,
            Self::Look | Self::Ask(_) | Self::Open(_) | Self::Create | Self::Run | Self::Connect
        )
    }
}

impl Call {
    /// Reads a call at its entry, when its arguments are still in the task's memory.
    pub fn read(
        tracee: Tracee,
        process: &Process,
        number: u64,
        arguments: [u64; 6],
    ) -> Option<Self> {
        let name = Sysno::new(number as usize)?.name();
        let mut call = Self { name, arguments, file: None };
        call.file = call.by_descriptor(process).or_else(|| call.by_path(tracee, process));
        Some(call)
    }

    /// An argument that is a C `int`, whose upper bits mean nothing.
    pub fn int(&self, index: usize) -> i32 {
        self.arguments[index] as i32
    }

    /// Whether it only passes time. Idle threads make any number of these.
    pub fn is_wait(&self) -> bool {
        const STARTS: [&str; 10] = [
            "futex",
            "sched_yield",
            "nanosleep",
            "clock_",
            "poll",
            "ppoll",
            "select",
            "pselect",
            "epoll_pwait",
            "epoll_wait",
        ];
        self.name == "restart_syscall" || STARTS.iter().any(|start| self.name.starts_with(start))
    }

    pub fn is_map(&self) -> bool {
        matches!(self.name, "mmap" | "mmap2")
    }

    /// What it lacked if it gave this error, unless that is no matter of rights or resources.
    pub fn lack(&self, error: i32) -> Option<Lack> {
        let is_locking = self.name.starts_with("mlock")
            || (self.is_map() && self.int(3) & libc::MAP_LOCKED != 0 && error != libc::ENOMEM);
        let is_protecting = self.is_map() || self.name.ends_with("mprotect");
        let is_forking = matches!(self.name, "clone" | "clone3" | "fork" | "vfork");
        Some(match error {
            libc::ENOMEM | libc::EAGAIN | libc::EPERM if is_locking => Lack::LockedMemory,
            // To these calls it means that an address is not mapped.
            libc::ENOMEM if matches!(self.name, "msync" | "mincore" | "madvise") => return None,
            libc::ENOMEM => Lack::Memory,
            libc::EAGAIN if is_forking => Lack::Tasks,
            libc::EMFILE | libc::ENFILE => Lack::Descriptors,
            libc::EFBIG => Lack::FileSize,
            libc::EPERM | libc::EACCES
                if is_protecting
                    && self.int(2) & libc::PROT_EXEC != 0
                    && !matches!(self.file, Some((_, Use::Load))) =>
            {
                Lack::ExecutableMemory
            }
            libc::EPERM | libc::EACCES | libc::ENOSYS => Lack::Permission,
            _ => return None,
        })
    }

    /// The memory that it asks for.
    pub fn bytes(&self) -> Option<u64> {
        match self.name {
            "mmap" | "mmap2" | "mprotect" | "mlock" | "mlock2" | "shmget" => {
                Some(self.arguments[1])
            }
            "mremap" => Some(self.arguments[2]),
            _ => None,
        }
    }

    fn by_descriptor(&self, process: &Process) -> Option<(Rc<Path>, Use)> {
        let (index, purpose) = match self.name {
            "read" | "readv" | "pread64" | "preadv" | "preadv2" => (0, Use::Read),
            "write" | "writev" | "pwrite64" | "pwritev" | "pwritev2" | "ftruncate"
            | "ftruncate64" | "fallocate" | "fsync" | "fdatasync" => (0, Use::Write),
            "flock" => (0, Use::Lock),
            "fcntl" | "fcntl64" if LOCKING.contains(&self.int(1)) => (0, Use::Lock),
            "getdents" | "getdents64" => (0, Use::List),
            // The C library asks this of any device, to see whether it is a terminal.
            "ioctl" if self.int(1) == libc::TCGETS as i32 => return None,
            "ioctl" => (0, Use::Control),
            _ if self.is_map() && self.int(3) & libc::MAP_ANONYMOUS == 0 => {
                let is_code = self.int(2) & (libc::PROT_EXEC | libc::PROT_WRITE) == libc::PROT_EXEC;
                (4, if is_code { Use::Load } else { Use::Map })
            }
            _ => return None,
        };
        Some((process.file(self.int(index))?, purpose))
    }

    fn by_path(&self, tracee: Tracee, process: &Process) -> Option<(Rc<Path>, Use)> {
        if self.name == "connect" {
            return self.by_socket_address(tracee, process);
        }
        let (directory, path, purpose) = self.path_arguments(tracee)?;
        let text = tracee.bytes(self.arguments[path]).take_while(|&byte| byte != 0);
        let text: Vec<u8> = text.take(libc::PATH_MAX as usize).collect();
        if text.is_empty() {
            return None;
        }
        let directory = directory.map_or(libc::AT_FDCWD, |index| self.int(index));
        Some((process.absolute(directory, os_string(&text).as_ref())?, purpose))
    }

    /// The places of the directory's descriptor, if there is one, and of the path, and the purpose.
    pub fn path_arguments(&self, tracee: Tracee) -> Option<(Option<usize>, usize, Use)> {
        Some(match self.name {
            "open" => (None, 0, opening(self.int(1))),
            "openat" => (Some(0), 1, opening(self.int(2))),
            "openat2" => (Some(0), 1, opening(tracee.word(self.arguments[2])? as i32)),
            "stat" | "stat64" | "lstat" | "lstat64" | "statfs" | "statfs64" | "readlink"
            | "chdir" => (None, 0, Use::Look),
            "newfstatat" | "fstatat" | "fstatat64" | "statx" | "readlinkat" => {
                (Some(0), 1, Use::Look)
            }
            "access" => (None, 0, Use::Ask(self.int(1))),
            "faccessat" | "faccessat2" => (Some(0), 1, Use::Ask(self.int(2))),
            "execve" => (None, 0, Use::Run),
            "execveat" => (Some(0), 1, Use::Run),
            "creat" | "mkdir" | "mknod" | "truncate" => (None, 0, Use::Create),
            "mkdirat" | "mknodat" => (Some(0), 1, Use::Create),
            "rename" | "link" | "symlink" => (None, 1, Use::Create),
            "renameat" | "renameat2" | "linkat" => (Some(2), 3, Use::Create),
            "symlinkat" => (Some(1), 2, Use::Create),
            _ => return None,
        })
    }

    /// A local socket's address is its family and then its path, which is empty if it is in no file.
    fn by_socket_address(&self, tracee: Tracee, process: &Process) -> Option<(Rc<Path>, Use)> {
        let length = (self.int(2) as usize).min(size_of::<libc::sockaddr_un>());
        let address: Vec<u8> = tracee.bytes(self.arguments[1]).take(length).collect();
        let path = address.strip_prefix(&(libc::AF_UNIX as u16).to_ne_bytes())?;
        let path = path.split(|&byte| byte == 0).next().filter(|path| !path.is_empty())?;
        Some((process.absolute(libc::AT_FDCWD, os_string(path).as_ref())?, Use::Connect))
    }
}

fn opening(flags: i32) -> Use {
    if flags & libc::O_CREAT != 0 {
        return Use::Create;
    }
    if flags & libc::O_PATH != 0 {
        return Use::Look;
    }
    Use::Open(match flags & (libc::O_WRONLY | libc::O_RDWR) {
        libc::O_RDONLY => libc::R_OK,
        libc::O_WRONLY => libc::W_OK,
        _ => libc::R_OK | libc::W_OK,
    })
}
