//! Starting a visitor as a child of ours, with another's namespaces and credentials.
//!
//! A forked *usher* takes those on, gives up all else, and only then starts the visitor. Between
//! entering the mounts and that start it opens no file there, so nothing of the subject's is loaded.

#![allow(unsafe_code)]

use super::parcel::{Errand, VISITOR_FLAG};
use super::process::{Process, inode};
use super::reply;
use crate::os::{RESOURCES, own_limit};
use anyhow::{Context, Result, bail};
use nix::unistd::{self, ForkResult, Gid, Uid};
use picocl_diag_model::subject::Account;
use rustix::fs::OFlags;
use rustix::process::{self as kernel, DumpableBehavior, Rlimit, Signal};
use rustix::thread::{self, CapabilitySet, CapabilitySets};
use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ffi::{CStr, CString};
use std::fs::File;
use std::io::{self, PipeWriter, Write};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd};

/// The namespaces that are entered, besides the user's. That of the control group is not, because
/// the visitor stays in ours, so that nothing it uses is charged to the process.
const NAMESPACES: [&str; 5] = ["ns/ipc", "ns/uts", "ns/net", "ns/pid", "ns/mnt"];

/// The request that opens the user namespace which owns a namespace, from ioctl_nsfs(2).
const NS_GET_USERNS: u16 = 0xb701;

/// Whom access is judged for, in the numbers of the caller's namespace.
#[derive(Clone)]
pub struct Identity {
    pub user: u32,
    pub group: u32,
    pub groups: Vec<u32>,
    /// A bit for each capability.
    pub capabilities: u64,
}

impl Identity {
    /// Whether an account is in just these groups.
    pub fn has_groups_of(&self, account: &Account) -> bool {
        let all = |first: u32, rest: &[u32]| BTreeSet::from_iter([&[first], rest].concat());
        all(self.group, &self.groups) == all(account.group, &account.groups)
    }
}

/// What is opened beforehand in order to get to where a process is.
#[derive(Default)]
struct Doors {
    /// Those of `NAMESPACES` that are not ours.
    namespaces: Vec<OwnedFd>,
    /// Its user namespace, if that is not ours, with its maps of user and group IDs.
    users: Option<(OwnedFd, String, String)>,
    /// Its root and its working directory.
    directories: Option<(OwnedFd, OwnedFd)>,
}

/// Runs a visitor, and returns the text of its evidence.
pub fn visit(identity: &Identity, process: Option<&Process>, errand: &Errand) -> Result<Vec<u8>> {
    let doors = process.map(Doors::open).transpose()?.unwrap_or_default();
    let parcel = errand.pack()?;
    let (pipe, mut printing) = io::pipe()?;
    // SAFETY: no other thread may hold a lock that the new process needs, and there is none.
    let ForkResult::Parent { child } = unsafe { unistd::fork() }? else {
        let Err(error) = usher(identity, &doors, errand, &parcel, &printing);
        let _ = writeln!(printing, "{error:#}");
        // SAFETY: `_exit` has no precondition. It leaves the parent's buffers unwritten.
        unsafe { libc::_exit(2) }
    };
    drop(printing);
    let evidence = reply::receive(pipe, errand.patience());
    // The usher is left to reap the visitor, which a container's first process may never do. The
    // subject's account may have stopped it.
    for signal in [nix::sys::signal::SIGTERM, nix::sys::signal::SIGCONT] {
        let _ = nix::sys::signal::kill(child, signal);
    }
    let _ = nix::sys::wait::waitpid(child, None);
    evidence
}

impl Doors {
    fn open(process: &Process) -> Result<Self> {
        let mut doors = Self::default();
        for name in NAMESPACES.into_iter().filter(|name| process.has_own(name)) {
            doors.namespaces.push(process.file(name, OFlags::RDONLY)?);
        }
        if process.has_own("ns/user") {
            let namespace = process.file("ns/user", OFlags::RDONLY)?;
            doors.users = Some((namespace, process.text("uid_map")?, process.text("gid_map")?));
        }
        let directory = |name| process.file(name, OFlags::PATH).context("the process has ended");
        doors.directories = Some((directory("root")?, directory("cwd")?));
        Ok(doors)
    }

    /// Enters all but the user namespace.
    fn enter(&self) -> Result<()> {
        for namespace in &self.namespaces {
            let enter = || thread::move_into_link_name_space(namespace.as_fd(), None);
            // An account gets the right to enter its own container by entering that one's owner.
            if enter().is_err() {
                let _ = thread::move_into_link_name_space(owner(namespace)?.as_fd(), None);
                enter().context("cannot enter its namespaces; that takes root")?;
            }
        }
        if let Some((root, directory)) = &self.directories {
            if inode(root, "") != inode(rustix::fs::CWD, "/") {
                kernel::fchdir(root)?;
                kernel::chroot(".").context("cannot enter its root directory; that takes root")?;
            }
            kernel::fchdir(directory).or_else(|_| kernel::chdir("/"))?;
        } else {
            kernel::chdir("/")?;
        }
        Ok(())
    }
}

/// The user namespace that owns a namespace.
fn owner(namespace: &OwnedFd) -> Result<OwnedFd> {
    // SAFETY: the request must take no argument, and this one takes none.
    let owner = unsafe { libc::ioctl(namespace.as_raw_fd(), NS_GET_USERNS.into()) };
    if owner < 0 {
        bail!("cannot enter its namespaces; that takes root");
    }
    // SAFETY: the descriptor must be open and nobody else's, and the kernel has just made it.
    Ok(unsafe { OwnedFd::from_raw_fd(owner) })
}

fn usher(
    identity: &Identity,
    doors: &Doors,
    errand: &Errand,
    parcel: &File,
    printing: &PipeWriter,
) -> Result<Infallible> {
    kernel::setsid()?;
    rustix::stdio::dup2_stdin(parcel)?;
    rustix::stdio::dup2_stdout(printing)?;
    rustix::stdio::dup2_stderr(printing)?;
    let open = std::fs::read_dir("/proc/self/fd")?.flatten();
    let inherited: Vec<i32> = open.filter_map(|it| it.file_name().to_str()?.parse().ok()).collect();
    #[expect(clippy::disallowed_methods, reason = "this is about the caller, not the subject")]
    let ours = (unistd::geteuid(), unistd::getegid());

    set_limits(errand);
    doors.enter()?;
    take_on(identity, doors, ours)?;
    // Until the visitor starts, its memory is the caller's, and the subject must not read that.
    kernel::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    for descriptor in inherited.into_iter().filter(|&it| it > 2 && it != printing.as_raw_fd()) {
        // SAFETY: nothing may use or close the descriptor afterwards. This process only starts a
        // program or ends with `_exit`, which drops nothing.
        unsafe { libc::close(descriptor) };
    }

    // Only a new process is in the namespace of process IDs that was entered.
    // SAFETY: no other thread may hold a lock that the new process needs, and there is none.
    if let ForkResult::Parent { child } = unsafe { unistd::fork() }? {
        stand_by(child, printing);
    }
    kernel::set_parent_process_death_signal(Some(Signal::KILL))?;
    let words = [c"diag".into(), CString::new(VISITOR_FLAG)?];
    let (no_variables, flags): ([&CStr; 0], _) = ([], nix::fcntl::AtFlags::AT_EMPTY_PATH);
    unistd::execveat(io::stdin(), c"", &words, &no_variables, flags)
        .context("the dynamic linker that diag needs does not start")
}

/// Waits until the visitor ends, or the caller does or has had enough. Then ends both.
fn stand_by(visitor: unistd::Pid, printing: &PipeWriter) -> ! {
    use nix::sys::signal::{SIGCHLD, SIGKILL, SIGTERM, SigSet, kill};
    let signals = SigSet::from_iter([SIGTERM, SIGCHLD]);
    let _ = signals.thread_block();
    let _ = kernel::set_parent_process_death_signal(Some(Signal::TERM));
    for descriptor in [1, 2, printing.as_raw_fd()] {
        // SAFETY: nothing may use the descriptor afterwards, and this process prints no more.
        unsafe { libc::close(descriptor) };
    }
    let _ = signals.wait();
    let _ = kill(visitor, SIGKILL);
    let _ = nix::sys::wait::waitpid(visitor, None);
    // SAFETY: `_exit` has no precondition.
    unsafe { libc::_exit(0) }
}

/// Gives this process the subject's limits, as far as the caller may raise its own.
fn set_limits(errand: &Errand) {
    for (resource, rlimit) in RESOURCES {
        let limit = errand.subject.limits.get(&resource);
        let (current, maximum) = (limit.map(|it| it.soft), limit.and_then(|it| it.hard));
        if kernel::setrlimit(rlimit, Rlimit { current, maximum }).is_err()
            && let Some(Rlimit { maximum: Some(hard), .. }) = own_limit(rlimit)
        {
            let current = Some(current.map_or(hard, |current| current.min(hard)));
            let _ = kernel::setrlimit(rlimit, Rlimit { current, maximum: Some(hard) });
        }
    }
}

/// Becomes the account, with no more capabilities than it has and no way to gain any.
fn take_on(identity: &Identity, doors: &Doors, (our_user, our_group): (Uid, Gid)) -> Result<()> {
    let (user, group) = (Uid::from_raw(identity.user), Gid::from_raw(identity.group));
    let is_ours = user == our_user && group == our_group;
    if our_user.is_root() {
        let groups: Vec<_> = identity.groups.iter().copied().map(Gid::from_raw).collect();
        unistd::setgroups(&groups).context("cannot take on its groups")?;
        change_ids(user, group)?;
    }
    if let Some((namespace, users, groups)) = &doors.users {
        // The kernel says "invalid" if this is the namespace that was entered as an owner.
        match thread::move_into_link_name_space(namespace.as_fd(), None) {
            Ok(()) | Err(rustix::io::Errno::INVAL) => {}
            Err(error) => return Err(error).context("cannot enter its user namespace"),
        }
        if !our_user.is_root() && !is_ours {
            let user = Uid::from_raw(inner_id(users, identity.user)?);
            change_ids(user, Gid::from_raw(inner_id(groups, identity.group)?))?;
        }
    } else if !our_user.is_root() && !is_ours {
        change_ids(user, group)?;
    }
    let kept = thread::capabilities(None)?.permitted
        & CapabilitySet::from_bits_retain(identity.capabilities);
    let sets = CapabilitySets { effective: kept, permitted: kept, inheritable: kept };
    thread::set_capabilities(None, sets).context("cannot give up capabilities")?;
    for capability in kept.iter() {
        // Only so does an account other than root keep one when it starts a program.
        let _ = thread::configure_capability_in_ambient_set(capability, true);
    }
    Ok(thread::set_no_new_privs(true)?)
}

/// Changes the account, and keeps the capabilities for the steps that follow.
fn change_ids(user: Uid, group: Gid) -> Result<()> {
    thread::set_keep_capabilities(true)?;
    let changed = unistd::setresgid(group, group, group).and(unistd::setresuid(user, user, user));
    changed.context("cannot take on its account; that takes root")?;
    let sets = thread::capabilities(None)?;
    Ok(thread::set_capabilities(None, CapabilitySets { effective: sets.permitted, ..sets })?)
}

/// What an ID of ours is inside the namespace that has this map.
fn inner_id(map: &str, id: u32) -> Result<u32> {
    for row in map.lines() {
        let numbers: Vec<u32> = row.split_whitespace().flat_map(str::parse).collect();
        if let [inside, outside, count] = numbers[..]
            && let Some(offset) = id.checked_sub(outside).filter(|&offset| offset < count)
        {
            return Ok(inside + offset);
        }
    }
    bail!("its account has no number in its own namespace")
}
