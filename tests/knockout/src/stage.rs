//! Stages a knock-out in a private mount namespace, and becomes the program to run under it.
//! Everything that it writes lies in a tmpfs of that namespace.

#![allow(unsafe_code)]

use crate::cases::{Knockout, LIMITS};
use anyhow::{Context, Result, ensure};
use nix::mount::{MntFlags, MsFlags, mount, umount2};
use nix::sched::{CloneFlags, unshare};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigHandler, Signal, signal};
use nix::sys::stat::{Mode, SFlag, mknod};
use nix::unistd::{execv, getegid, geteuid, pivot_root};
use serde::{Deserialize, Serialize};
use std::ffi::CString;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

/// The variable that holds an [`Order`].
pub const ORDER: &str = "PICOCL_KNOCKOUT_ORDER";
/// The exit status if the knock-out could not be staged.
pub const NOT_STAGED: u8 = 125;
/// The directory that only the namespace has.
pub const PRIVATE: &str = "/knockout";
/// The home directory, which starts empty.
pub const HOME: &str = "/knockout/home";
/// The temporary directory, which starts empty.
pub const TEMPORARY: &str = "/knockout/tmp";
/// The only registration.
pub const ENTRY: &str = "/etc/OpenCL/vendors/driver.icd";

/// What to stage, and what to run there.
#[derive(Serialize, Deserialize)]
pub struct Order {
    /// An empty directory, on which the new root is put together.
    pub mount_point: PathBuf,
    pub driver: String,
    pub knockout: Option<Knockout>,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    /// Whether to print what the program touches.
    pub is_recorded: bool,
}

/// Carries out an order.
pub fn enter(order: &str) -> ExitCode {
    carry_out(order).unwrap_or_else(|error| {
        eprintln!("{error:#}");
        NOT_STAGED.into()
    })
}

fn carry_out(order: &str) -> Result<ExitCode> {
    let order: Order = serde_json::from_str(order)?;
    // SAFETY: no other thread may use the environment, and there is none.
    unsafe { std::env::remove_var(ORDER) };
    let program = Path::new(PRIVATE).join(order.program.file_name().context("no program")?);
    let mut words = vec![CString::new(program.as_os_str().as_encoded_bytes())?];
    for argument in &order.arguments {
        words.push(CString::new(argument.as_str())?);
    }

    make_machine(&order, &program)?;
    match &order.knockout {
        Some(Knockout::Removed(path)) if path.parent() != Some(Path::new("/")) => remove(path)?,
        Some(Knockout::Emptied(path)) => cover(path, true)?,
        Some(Knockout::Unreadable(path)) => cover(path, false)?,
        _ => {}
    }
    give_up_capabilities()?;
    // A hung program must not outlive a sweep that is interrupted.
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
    setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
    if order.is_recorded {
        println!("{}", serde_json::to_string(&crate::record::record(&program)?)?);
        return Ok(ExitCode::SUCCESS);
    }
    // SAFETY: a handler must be sound, and this installs none.
    unsafe { signal(Signal::SIGPIPE, SigHandler::SigDfl) }?;
    match &order.knockout {
        Some(Knockout::Limit { name, value, is_hard }) => {
            let (_, resource, ..) =
                LIMITS.iter().find(|it| it.0 == name).context("no such limit")?;
            let (_, hard) = getrlimit(*resource)?;
            let soft = hard.min(*value);
            setrlimit(*resource, soft, if *is_hard { soft } else { hard })?;
        }
        Some(Knockout::Denied { number, .. }) => deny(*number)?,
        _ => {}
    }
    let Err(error) = execv(&words[0], &words);
    eprintln!("cannot start: {error}");
    Ok(ExitCode::from(126))
}

/// Enters a copy of this machine that has one registration and cold caches.
fn make_machine(order: &Order, program: &Path) -> Result<()> {
    if unshare(CloneFlags::CLONE_NEWNS).is_err() {
        let (user, group) = (geteuid(), getegid());
        unshare(CloneFlags::CLONE_NEWUSER | CloneFlags::CLONE_NEWNS).context("unshare")?;
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    let root = Path::new("/");
    mount(None::<&str>, root, None::<&str>, MsFlags::MS_REC | MsFlags::MS_PRIVATE, None::<&str>)?;
    let omitted = match &order.knockout {
        Some(Knockout::Removed(path)) => path,
        _ => root,
    };
    mirror(root, &order.mount_point, omitted)?;
    let inside = |path: &Path| order.mount_point.join(path.strip_prefix("/").unwrap_or(path));
    for directory in [HOME, TEMPORARY] {
        fs::create_dir_all(inside(Path::new(directory)))?;
    }
    // It is shown here, so that a knock-out of the place where it came from does not reach it.
    File::create(inside(program))?;
    bind(&order.program, &inside(program))?;
    std::env::set_current_dir(&order.mount_point)?;
    pivot_root(".", ".").context("pivot_root")?;
    umount2(".", MntFlags::MNT_DETACH)?;
    std::env::set_current_dir(PRIVATE)?;

    if Path::new("/etc").exists() {
        remove(Path::new("/etc/OpenCL"))?;
        fs::create_dir_all("/etc/OpenCL/vendors")?;
        fs::write(ENTRY, format!("{}\n", order.driver))?;
    }
    Ok(())
}

fn bind(source: &Path, target: &Path) -> Result<()> {
    mount(Some(source), target, None::<&str>, MsFlags::MS_BIND | MsFlags::MS_REC, None::<&str>)
        .with_context(|| format!("cannot mount {} on {}", source.display(), target.display()))
}

/// Mounts a tmpfs at `view` that shows all of `directory` but `omitted`.
fn mirror(directory: &Path, view: &Path, omitted: &Path) -> Result<()> {
    let mode = format!("mode={:o}", directory.metadata()?.mode() & 0o7777 | 0o700);
    mount(Some("tmpfs"), view, Some("tmpfs"), MsFlags::empty(), Some(mode.as_str()))?;
    for entry in directory.read_dir()? {
        let entry = entry?;
        let (source, target) = (entry.path(), view.join(entry.file_name()));
        if source == omitted {
            continue;
        }
        if let Ok(text) = source.read_link() {
            symlink(text, target)?;
            continue;
        }
        if source.is_dir() {
            fs::create_dir(&target)?;
        } else {
            File::create(&target)?;
        }
        bind(&source, &target)?;
    }
    Ok(())
}

/// Makes a path absent, by showing its siblings in place of its directory.
fn remove(path: &Path) -> Result<()> {
    let parent = path.parent().context("the root cannot be removed")?;
    ensure!(parent != Path::new("/proc"), "a copy of /proc would lack each new process");
    let view = tempfile::tempdir_in(PRIVATE)?.keep();
    mirror(parent, &view, path)?;
    bind(&view, parent)?;
    ensure!(path.symlink_metadata().is_err(), "{} is still there", path.display());
    Ok(())
}

/// Covers a path with something of its kind that is either empty or closed to everyone.
fn cover(path: &Path, is_readable: bool) -> Result<()> {
    let original = path.metadata()?;
    let cover = Path::new(PRIVATE).join("cover");
    // In a user namespace no node can be made, and a closed file gives the same refusal.
    let make_node = || mknod(&cover, SFlag::S_IFCHR, Mode::empty(), original.rdev()).is_ok();
    if original.is_dir() {
        fs::create_dir(&cover)?;
    } else if is_readable {
        File::create(&cover)?;
    } else if !(original.file_type().is_char_device() && make_node()) {
        File::create(&cover)?.set_len(original.len())?;
    }
    let mode = if is_readable { original.mode() } else { 0 };
    fs::set_permissions(&cover, Permissions::from_mode(mode))?;
    bind(&cover, path)
}

/// Makes the next program start with no capability, so that modes and hard limits bind root too.
fn give_up_capabilities() -> Result<()> {
    for capability in 0..64_u64 {
        // SAFETY: the arguments must suit the option, which takes one number.
        if unsafe { libc::prctl(libc::PR_CAPBSET_DROP, capability) } != 0 {
            let error = nix::Error::last();
            ensure!(error == nix::Error::EINVAL, "cannot drop a capability: {error}");
        }
    }
    Ok(())
}

/// Makes one system call fail with `EPERM`.
fn deny(number: u32) -> Result<()> {
    let step = |code: u32, jf, k| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, 1, number),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    nix::sys::prctl::set_no_new_privs()?;
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: the filter must be valid during the call, and it and its steps are locals.
    nix::Error::result(unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const filter) })?;
    Ok(())
}
