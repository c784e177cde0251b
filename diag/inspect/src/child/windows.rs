//! What a child needs from Windows: its channel, its job object, and the DLL loader.

#![allow(unsafe_code)]

use super::{channel, failure};
use crate::os::ORDER_FILE;
use crate::protocol::Order;
use anyhow::{Context, Result, ensure};
use libloading::os::windows::{LOAD_WITH_ALTERED_SEARCH_PATH, Library};
use picocl_diag_model::OsText;
use picocl_diag_model::job::Route;
use std::ffi::{OsStr, OsString, c_void};
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsHandle, AsRawHandle};
use std::path::Path;
use std::ptr::null_mut;
use windows_sys::Win32::Foundation::CloseHandle;
use windows_sys::Win32::System::Console::{STD_INPUT_HANDLE, SetStdHandle};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::JobObjects::{AssignProcessToJobObject, OpenJobObjectW};
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

const JOB_OBJECT_ASSIGN_PROCESS: u32 = 1;

/// Joins the parent's job object, turns error dialogs off, and reads the order.
pub fn start() -> Result<Order> {
    let name = windows_registry::HSTRING::from(
        std::env::args_os().nth(2).context("no job object is named")?,
    );
    channel::open(std::io::stdin().as_handle().try_clone_to_owned()?.into());
    failure::report_panics();
    // SAFETY: the name must end in NUL, as an `HSTRING` does. Each handle is closed once; stdin is
    // unset as well, so that a driver's tools can neither use nor inherit the channel.
    unsafe {
        CloseHandle(std::io::stdin().as_raw_handle());
        SetStdHandle(STD_INPUT_HANDLE, null_mut());
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
        let job_object = OpenJobObjectW(JOB_OBJECT_ASSIGN_PROCESS, 0, name.as_ptr());
        ensure!(
            AssignProcessToJobObject(job_object, GetCurrentProcess()) != 0,
            std::io::Error::last_os_error()
        );
        CloseHandle(job_object);
    }
    Ok(serde_json::from_slice(&std::fs::read(ORDER_FILE)?)?)
}

/// Opens a DLL as the Khronos loader does, with its own directory searched for its imports.
pub fn open(name: &OsStr, _: Route) -> Result<picocl::ffi::Library, libloading::Error> {
    let flags = if Path::new(name).is_absolute() { LOAD_WITH_ALTERED_SEARCH_PATH } else { 0 };
    // SAFETY: the library's initialisers must be sound. Finding out is this process's purpose,
    // and the parent survives the answer.
    let library = unsafe { Library::load_with_flags(name, flags) }?;
    Ok(libloading::Library::from(library).into())
}

/// The real path of the loaded file that `address` lies in.
pub fn file_holding(address: *const c_void) -> Option<OsText> {
    let (mut module, mut path) = (null_mut(), vec![0; 32 << 10]);
    let flags =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    // SAFETY: with these flags the address is never followed. Windows writes at most as many
    // characters as it is told, the length of `path`.
    let length = unsafe {
        if address.is_null() || GetModuleHandleExW(flags, address.cast(), &raw mut module) == 0 {
            return None;
        }
        GetModuleFileNameW(module, path.as_mut_ptr(), path.len() as u32)
    };
    dunce::canonicalize(OsString::from_wide(&path[..length as usize])).ok().map(Into::into)
}
