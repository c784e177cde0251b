//! What a child needs from Unix: its channel, and the dynamic linker.

#![allow(unsafe_code)]

use super::{channel, failure, warden};
use crate::os::{make_room_for_files, os_string};
use crate::protocol::Order;
use anyhow::Result;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY, RTLD_NOW};
use picocl_diag_model::OsText;
use picocl_diag_model::facts::ProgramCopy;
use picocl_diag_model::job::Route;
use picocl_diag_model::subject::Account;
use std::ffi::{CStr, OsStr, c_void};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::os::fd::RawFd;

/// Reads the order, and returns in a process of its own, in a private directory, under a warden.
pub fn start() -> Result<Order> {
    let low_limit = make_room_for_files();
    let socket = take_socket(low_limit.and_then(|limit| limit.current))?;
    let mut line = String::new();
    BufReader::new(&socket).read_line(&mut line)?;
    channel::open(socket);
    failure::report_panics();
    let order: Order = serde_json::from_str(&line)?;
    if let Some(account) = &order.job.account {
        switch_to(account)?;
    }
    if let Err(error) = warden::split_off_probe(&order) {
        if let Some(obstacle) = crate::probe::obstacles::behind(&error) {
            channel::send(&crate::protocol::Message::Hindered(obstacle));
        }
        failure::give_up(error.to_string());
    }
    // The warden keeps the room that it made, and the driver gets only what a program would.
    if let Some(limit) = low_limit {
        let _ = rustix::process::setrlimit(rustix::process::Resource::Nofile, limit);
    }
    Ok(order)
}

/// Moves the socket off stdin, so that a driver's tools can neither read nor inherit it. It goes
/// above a low limit on open files, where it takes no descriptor from the driver. It stays if the
/// hard limit leaves no room there, or a filter denies the move.
fn take_socket(low_limit: Option<u64>) -> std::io::Result<File> {
    let lowest = low_limit.unwrap_or(0).max(3) as RawFd;
    if let Ok(socket) = rustix::io::fcntl_dupfd_cloexec(std::io::stdin(), lowest) {
        rustix::stdio::dup2_stdin(File::open("/dev/null").or_else(|_| File::open("/"))?)?;
        return Ok(socket.into());
    }
    // SAFETY: nothing else may use or close stdin, and a child has no other use for it.
    Ok(unsafe { rustix::stdio::take_stdin() }.into())
}

/// Gives up root for good.
fn switch_to(account: &Account) -> std::io::Result<()> {
    // SAFETY: `setgroups` reads as many numbers as it is told, which is the length of the list.
    let has_failed = unsafe {
        libc::setgroups(account.groups.len() as _, account.groups.as_ptr()) != 0
            || libc::setgid(account.group) != 0
            || libc::setuid(account.user) != 0
    };
    if has_failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}

/// Opens a library with the flags of the loader or program that the route stands for.
pub fn open(name: &OsStr, route: Route) -> Result<picocl::ffi::Library, libloading::Error> {
    let flags = match route {
        Route::Driver { bind_now: true } => RTLD_NOW,
        Route::Driver { bind_now: false } | Route::Layer => RTLD_LAZY,
        // Drivers can see the symbols of a loader that a program links to.
        Route::Application { .. } | Route::Dispatch => RTLD_LAZY | RTLD_GLOBAL,
    };
    // SAFETY: the library's initialisers must be sound. Finding out is this process's purpose,
    // and the parent survives the answer.
    let library = unsafe { Library::open(Some(name), flags) }?;
    Ok(libloading::Library::from(library).into())
}

/// Loads a program's copy of a library for good, unless one of that name is loaded already. If the
/// copy cannot be loaded, the library that needs it makes a search of its own, and reports on that.
pub fn load_unless_present(copy: &ProgramCopy) {
    let open = |name: &OsText, flags| {
        // SAFETY: the library's initialisers must be sound. The program runs them too, and the
        // parent survives if they are not.
        unsafe { Library::open(Some(name.to_os_string()), flags) }.map(Library::into_raw)
    };
    if open(&copy.name, RTLD_LAZY | libc::RTLD_NOLOAD).is_err() {
        let _ = open(copy.path.as_ref().unwrap_or(&copy.name), RTLD_LAZY);
    }
}

/// The real path of the loaded file that `address` lies in.
pub fn file_holding(address: *const c_void) -> Option<OsText> {
    // SAFETY: `Dl_info` is pointers, for which zero is valid. `dladdr` never follows `address`,
    // and the name that it gives lives as long as the library, which is never unloaded.
    let name = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(address, &raw mut info) == 0 || info.dli_fname.is_null() {
            return None;
        }
        CStr::from_ptr(info.dli_fname)
    };
    std::fs::canonicalize(os_string(name.to_bytes())).ok().map(Into::into)
}
