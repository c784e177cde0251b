//! A probe for a host that has threads, where a forked copy could find any lock taken.
//!
//! The host's executable is started again with a marker, and a constructor turns it into a probe
//! before `main`. That `main` must never run twice, so there is no relaunch unless the constructor
//! is known to run.

use super::library::image_holding;
use super::{Channel, IS_LINUX, each_variable, read_start, text_at, warden};
use crate::guard::directory::Pages;
use crate::guard::wire::copy;
use core::ffi::{CStr, c_char, c_void};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::{mem, ptr, slice};

/// Its value is the host's own `LD_PRELOAD`, which the probe restores for the driver's tools.
const MARKER: &CStr = c"PICOCL_GUARD_PROBE";
const PRELOAD: &CStr = c"LD_PRELOAD";
const OWN_FILE: &CStr = c"/proc/self/exe";
/// A plugin's name for `LD_PRELOAD`, if its path has a character that separates names there. It
/// is the first free descriptor in a probe.
const OPENED_PLUGIN: &CStr = c"/proc/self/fd/4";

static CONSTRUCTOR_RAN: AtomicBool = AtomicBool::new(false);

// The number puts it before every constructor of the application's in the same file.
#[used]
#[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array.00099"))]
#[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
static CONSTRUCTOR: extern "C" fn() = take_over_if_marked;

extern "C" fn take_over_if_marked() {
    CONSTRUCTOR_RAN.store(true, Relaxed);
    // SAFETY: names end in NUL. The environment changes only in a probe, which has one thread yet.
    // With no room, `recv` writes nothing.
    unsafe {
        let preload = libc::getenv(MARKER.as_ptr());
        if preload.is_null() || picocl_ffi::is_privileged() {
            return;
        }
        // A marker that has strayed into some other program's environment has no socket with it.
        if libc::recv(Channel::DESCRIPTOR, ptr::null_mut(), 0, libc::MSG_PEEK) < 0 {
            return;
        }
        libc::setenv(PRELOAD.as_ptr(), preload, 1);
        libc::unsetenv(MARKER.as_ptr());
    }
    warden::become_probe()
}

/// The name that the host's executable goes by, and where it starts in memory.
pub(super) fn executable() -> (&'static CStr, *const u8) {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: this has no precondition.
    let inside = unsafe { libc::getauxval(libc::AT_ENTRY) } as *const c_void;
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    let inside = {
        let name =
            if cfg!(target_vendor = "apple") { c"_mh_execute_header" } else { c"__progname" };
        // SAFETY: the name must end in NUL, as a `CStr` does.
        unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) }.cast_const()
    };
    image_holding(inside)
}

/// All that a relaunch needs. The host prepares it, because a copy may make only system calls.
pub(super) struct Relaunch {
    /// The program and its arguments.
    command: [*const c_char; 3],
    /// The list of variables, and then the text of those that are added.
    environment: Pages,
    plugin_to_open: Option<&'static CStr>,
}

impl Relaunch {
    #[inline(never)]
    pub(super) fn prepare() -> Option<Self> {
        // SAFETY: these have no precondition.
        let has_one_identity =
            unsafe { libc::getuid() == libc::geteuid() && libc::getgid() == libc::getegid() };
        // A privileged process ignores the marker, and so would run `main`.
        if !CONSTRUCTOR_RAN.load(Relaxed) || picocl_ffi::is_privileged() || !has_one_identity {
            return None;
        }
        let (name, start) = executable();
        let (launched_as, has_interpreter) = launch_facts();
        let path =
            [OWN_FILE, launched_as, name].into_iter().find(|path| is_file_at(path, start))?;
        let command = if !has_interpreter && path != OWN_FILE && super::file_identity(OWN_FILE) != 0
        {
            // The host was started as an argument of the dynamic linker, and may run in no other way.
            [OWN_FILE.as_ptr(), path.as_ptr(), ptr::null()]
        } else {
            [path.as_ptr(), ptr::null(), ptr::null()]
        };

        let (mut plugin, own_start) = image_holding(take_over_if_marked as *const c_void);
        let mut plugin_to_open = None;
        if own_start == start {
            plugin = c"";
        } else if !IS_LINUX || !is_file_at(plugin, own_start) {
            return None;
        } else if plugin.to_bytes().iter().any(|byte| matches!(byte, b' ' | b':' | b'$')) {
            plugin_to_open = Some(mem::replace(&mut plugin, OPENED_PLUGIN));
        }
        Some(Self { command, environment: environment(plugin)?, plugin_to_open })
    }

    /// Replaces the process, and returns only if that fails.
    pub(super) fn run(&self) {
        // SAFETY: paths end in NUL, and both lists are texts that end in null.
        unsafe {
            // Otherwise a set-user-ID bit, or file capabilities, could make the probe privileged.
            #[cfg(any(target_os = "linux", target_os = "android"))]
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1_usize, 0_usize, 0_usize, 0_usize);
            if let Some(plugin) = self.plugin_to_open {
                libc::open(plugin.as_ptr(), libc::O_RDONLY);
                if super::file_identity(OPENED_PLUGIN) == 0 {
                    return;
                }
            }
            libc::execve(self.command[0], self.command.as_ptr(), self.environment.as_ptr().cast());
        }
    }
}

/// The path that the host was started by, and whether the system loaded a dynamic linker for it.
fn launch_facts() -> (&'static CStr, bool) {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    // SAFETY: the first value is null, or a path that lasts as long as the process.
    return unsafe {
        (text_at(libc::getauxval(libc::AT_EXECFN) as _), libc::getauxval(libc::AT_BASE) != 0)
    };
    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    (c"", true)
}

/// Whether `path` still leads to the file that is loaded at `start`. The part that is compared
/// holds the file's layout and build identifier.
fn is_file_at(path: &CStr, start: *const u8) -> bool {
    let mut on_disk = [0; 1024];
    read_start(path, &mut on_disk);
    // SAFETY: the bytes must be readable, and a loaded file's first page is.
    !start.is_null() && on_disk == unsafe { slice::from_raw_parts(start, on_disk.len()) }
}

/// The host's environment with the marker, and with `plugin` preloaded after the host's own.
fn environment(plugin: &CStr) -> Option<Pages> {
    // SAFETY: the name ends in NUL, and the value lasts while nothing changes the environment.
    let preload = unsafe { text_at(libc::getenv(PRELOAD.as_ptr())) }.to_bytes();
    let (marker, plugin) = (MARKER.to_bytes(), plugin.to_bytes());
    let added = [marker, b"=", preload, b"\0LD_PRELOAD=", preload, b" ", plugin, b"\0"];
    // The two that are added, and the final null.
    let mut count = 3;
    each_variable(&mut |_| count += 1);
    let list_size = count * size_of::<usize>();
    let mut pages = Pages::new(list_size + 2 * preload.len() + plugin.len() + 64)?;
    let (list, mut text) = pages.split_at_mut_checked(list_size)?;
    let mut places = list.as_chunks_mut().0.iter_mut().take(count - 1);
    let mut add = |variable: *const u8| {
        if let Some(place) = places.next() {
            *place = variable.expose_provenance().to_ne_bytes();
        }
    };
    add(text.as_ptr());
    add(text.as_ptr().wrapping_add(marker.len() + preload.len() + 2));
    for part in added {
        copy(text, part);
        text = text.get_mut(part.len()..)?;
    }
    each_variable(&mut |variable| {
        if !variable.starts_with(b"LD_PRELOAD=") {
            add(variable.as_ptr());
        }
    });
    Some(pages)
}
