//! Loading a driver.

use super::last_error;
use crate::guard::text::Text;
use crate::guard::wire::copy;
use crate::registrations::NAME_ROOM;
use crate::registrations::windows::process::{identity, narrow};
use crate::registrations::windows::until_nul;
use core::ffi::{CStr, c_void};
use core::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::Globalization::{CP_UTF8, MultiByteToWideChar};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::*;

/// A DLL that is never unloaded: drivers leave threads behind.
#[derive(Clone, Copy)]
pub(in crate::guard) struct Library(HMODULE);

impl Library {
    /// Opens a DLL as the Khronos loader does, with its own directory searched for its imports,
    /// or writes the reason into `error`.
    ///
    /// # Safety
    /// This runs the library's initialisers, which must be sound.
    pub(in crate::guard) unsafe fn open(name: &CStr, error: &mut Text) -> Option<Self> {
        let is_absolute =
            matches!(name.to_bytes(), [_, b':', b'\\' | b'/', ..] | [b'\\', b'\\', ..]);
        let flags = if is_absolute { LOAD_WITH_ALTERED_SEARCH_PATH } else { 0 };
        let (name, mut mode) = (widen(name), 0);
        // SAFETY: the caller vouches for the library, and its name ends in NUL.
        let (module, code) = unsafe {
            // Otherwise a damaged DLL brings up a dialog.
            SetThreadErrorMode(SEM_FAILCRITICALERRORS, &raw mut mode);
            let loaded = (LoadLibraryExW(name.as_ptr(), null_mut(), flags), last_error());
            SetThreadErrorMode(mode, null_mut());
            loaded
        };
        if module.is_null() {
            describe(code, error);
            return None;
        }
        Some(Self(module))
    }

    /// The address of an exported symbol, or null.
    pub(in crate::guard) fn symbol(self, name: &CStr) -> *const c_void {
        // SAFETY: the module must be loaded, and is never unloaded.
        let found = unsafe { GetProcAddress(self.0, name.as_ptr().cast()) };
        found.map_or(null(), |function| function as *const c_void)
    }
}

/// Writes the system's words for an error.
fn describe(code: i32, error: &mut Text) {
    const FLAGS: u32 = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS;
    let (mut words, mut text) = ([0; 512], [0; NAME_ROOM]);
    let room = words.len() as u32;
    // SAFETY: the buffer has the length given, and with these flags no other pointer is followed.
    unsafe { FormatMessageW(FLAGS, null(), code as u32, 0, words.as_mut_ptr(), room, null()) };
    error.set(narrow(until_nul(&words), &mut text).unwrap_or_default().to_bytes().trim_ascii());
}

/// A name in UTF-16, with a NUL. No name that fits in [`NAME_ROOM`] bytes needs more units.
fn widen(name: &CStr) -> [u16; NAME_ROOM] {
    let mut wide = [0; NAME_ROOM];
    let (from, to) = (name.as_ptr().cast(), wide.as_mut_ptr());
    // SAFETY: the name ends in NUL, and the buffer is longer than the length given.
    unsafe { MultiByteToWideChar(CP_UTF8, 0, from, -1, to, NAME_ROOM as i32 - 1) };
    wide
}

/// The executable or DLL that `address` lies in.
pub(super) fn module_holding(address: *const c_void) -> Option<HMODULE> {
    const FLAGS: u32 =
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT;
    let mut module = null_mut();
    // SAFETY: with these flags the address is never followed.
    (unsafe { GetModuleHandleExW(FLAGS, address.cast(), &raw mut module) } != 0).then_some(module)
}

/// The path of a module, or for null of the executable. It is empty if it does not fit.
pub(super) fn path_of(module: HMODULE, room: &mut [u16; NAME_ROOM]) -> &[u16] {
    // SAFETY: the buffer has the length given.
    let length =
        unsafe { GetModuleFileNameW(module, room.as_mut_ptr(), NAME_ROOM as u32) } as usize;
    room.get(..length).filter(|_| length < NAME_ROOM).unwrap_or_default()
}

/// Writes the path of the loaded file that `address` lies in, with its NUL.
pub(in crate::guard) fn file_holding(address: *const c_void, path: &mut [u8]) {
    let (mut wide, mut text) = ([0; NAME_ROOM], [0; NAME_ROOM]);
    let found = module_holding(address).and_then(|it| narrow(path_of(it, &mut wide), &mut text));
    copy(path, found.unwrap_or_default().to_bytes_with_nul());
}

/// A number that changes when the file does, or 0 if there is none.
pub(in crate::guard) fn file_identity(path: &CStr) -> u64 {
    identity(until_nul(&widen(path))).map_or(0, |hash| hash.0)
}
