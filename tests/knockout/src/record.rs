//! Records the paths and system calls that a program and its helpers use.

#![allow(unsafe_code)]

use crate::stage::{HOME, PRIVATE, TEMPORARY};
use anyhow::{Result, ensure};
use nix::sys::ptrace::{self, Options};
use nix::sys::signal::Signal;
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::{ffi::OsStringExt, process::CommandExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// What a run used.
#[derive(Default, Serialize, Deserialize)]
pub struct Touched {
    /// By a path with no link in its directories.
    pub things: BTreeMap<PathBuf, Thing>,
    pub calls: BTreeSet<u32>,
    /// Paths in a process's own part of /proc, over which nothing can be mounted in advance.
    pub per_process: BTreeSet<PathBuf>,
}

/// A file, directory, node or link.
#[derive(Serialize, Deserialize)]
pub struct Thing {
    pub shape: Shape,
    /// Where its links end.
    pub target: PathBuf,
    /// The paths by which it was reached.
    pub spellings: BTreeSet<PathBuf>,
}

/// What a path is. A node counts as a file.
#[derive(PartialEq, Serialize, Deserialize)]
pub enum Shape {
    File,
    Directory,
    Link,
}

/// Runs a program that must succeed.
pub fn record(program: &Path) -> Result<Touched> {
    let mut command = Command::new(program);
    // SAFETY: the hook must be safe after a fork, and it makes one system call.
    unsafe { command.pre_exec(|| Ok(ptrace::traceme()?)) };
    let first = Pid::from_raw(command.stdout(Stdio::null()).spawn()?.id().try_into()?);
    waitpid(first, None)?;
    let follow =
        Options::PTRACE_O_TRACECLONE | Options::PTRACE_O_TRACEFORK | Options::PTRACE_O_TRACEVFORK;
    let mark = Options::PTRACE_O_TRACESYSGOOD | Options::PTRACE_O_TRACEEXEC;
    ptrace::setoptions(first, follow | mark | Options::PTRACE_O_EXITKILL)?;

    let mut touched = Touched::default();
    let mut paths = BTreeSet::from([HOME.into(), TEMPORARY.into()]);
    paths.extend(mapped(first));
    ptrace::syscall(first, None)?;
    loop {
        let (task, signal) = match waitpid(None, Some(WaitPidFlag::__WALL))? {
            WaitStatus::PtraceSyscall(task) => {
                if let Some((number, arguments)) = call(task) {
                    touched.calls.insert(number);
                    paths.extend(path_in(task, number, arguments));
                }
                (task, None)
            }
            WaitStatus::PtraceEvent(task, _, event) => {
                if event == libc::PTRACE_EVENT_EXEC {
                    paths.extend(mapped(task));
                }
                (task, None)
            }
            // Each new task starts with this signal, which is the tracer's own.
            WaitStatus::Stopped(task, Signal::SIGSTOP) => (task, None),
            WaitStatus::Stopped(task, signal) => (task, Some(signal)),
            ending if ending.pid() == Some(first) => {
                ensure!(ending == WaitStatus::Exited(first, 0), "the bare check gave {ending:?}");
                break;
            }
            _ => continue,
        };
        // Another thread may have ended the task meanwhile.
        _ = ptrace::syscall(task, signal);
    }
    paths.iter().for_each(|path| touched.add(path));
    Ok(touched)
}

impl Touched {
    /// Adds a path that exists, and what it links to.
    fn add(&mut self, path: &Path) {
        let Ok(target) = path.canonicalize() else { return };
        let is_per_process = |path: &Path| {
            let first = path.strip_prefix("/proc").ok().and_then(|rest| rest.iter().next());
            first
                .and_then(|it| it.to_str())
                .is_some_and(|it| it.ends_with("self") || it.parse::<u32>().is_ok())
        };
        if is_per_process(path) || is_per_process(&target) {
            self.per_process.insert(path.into());
            return self.add(Path::new("/proc"));
        }
        // The sweep's own programs lie there, and what the run made in its cold caches.
        let is_given = target == Path::new(HOME) || target == Path::new(TEMPORARY);
        if target == Path::new("/") || (target.starts_with(PRIVATE) && !is_given) {
            return;
        }
        let path: PathBuf = path.components().collect();
        let (mut place, mut shape) = (target.clone(), Shape::File);
        if let (Ok(next), Some(Ok(parent)), Some(name)) =
            (path.read_link(), path.parent().map(Path::canonicalize), path.file_name())
        {
            self.add(&parent.join(next));
            (place, shape) = (parent.join(name), Shape::Link);
        } else if target.is_dir() {
            shape = Shape::Directory;
        }
        let thing = Thing { shape, target, spellings: [place.clone()].into() };
        self.things.entry(place).or_insert(thing).spellings.insert(path);
    }
}

/// The program and its interpreter, which the kernel opens with no call.
fn mapped(task: Pid) -> Vec<PathBuf> {
    let maps = std::fs::read_to_string(format!("/proc/{task}/maps")).unwrap_or_default();
    maps.lines().filter_map(|line| Some(line[line.find('/')?..].into())).collect()
}

/// The number and first two arguments of the call at which a task has stopped.
fn call(task: Pid) -> Option<(u32, [u64; 2])> {
    let registers = ptrace::getregs(task).ok()?;
    #[cfg(target_arch = "x86_64")]
    let (number, arguments) = (registers.orig_rax, [registers.rdi, registers.rsi]);
    #[cfg(target_arch = "aarch64")]
    let (number, arguments) = (registers.regs[8], [registers.regs[0], registers.regs[1]]);
    Some((number.try_into().ok()?, arguments))
}

fn path_in(task: Pid, number: u32, [first, second]: [u64; 2]) -> Option<PathBuf> {
    let (directory, address) = match syscalls::Sysno::new(number as usize)?.name() {
        "open" | "creat" | "stat" | "lstat" | "access" | "readlink" | "execve" | "statfs"
        | "chdir" | "mkdir" => (libc::AT_FDCWD, first),
        "openat" | "openat2" | "newfstatat" | "fstatat" | "statx" | "faccessat" | "faccessat2"
        | "readlinkat" | "execveat" | "mkdirat" => (first as i32, second),
        _ => return None,
    };
    let mut bytes = Vec::new();
    while !bytes.contains(&0) {
        let word = ptrace::read(task, (address as usize + bytes.len()) as ptrace::AddressType);
        bytes.extend(word.ok()?.to_ne_bytes());
    }
    bytes.truncate(bytes.iter().position(|byte| *byte == 0).filter(|length| *length > 0)?);
    let path = PathBuf::from(OsString::from_vec(bytes));
    if path.is_absolute() {
        return Some(path);
    }
    let base = if directory == libc::AT_FDCWD { "cwd".into() } else { format!("fd/{directory}") };
    Some(std::fs::read_link(format!("/proc/{task}/{base}")).ok()?.join(path))
}
