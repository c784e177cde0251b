//! Applying the rules to this process's own variables and rights.

#![allow(unsafe_code)]

use super::{Origin, VENDORS_KEY, search, wide};
use crate::recipe::Hash;
use crate::registrations::findings::Findings;
use crate::registrations::{FILENAMES, NAME_ROOM, Skip};
use core::ffi::CStr;
use core::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::{CloseHandle, HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Globalization::{CP_UTF8, WideCharToMultiByte};
use windows_sys::Win32::Security::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Environment::GetEnvironmentVariableW;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, IsWow64Process};

/// What `GetCurrentProcessToken` returns. It needs no closing.
pub(crate) const OWN_TOKEN: HANDLE = -4_isize as HANDLE;

pub(in crate::registrations) fn discover(findings: &mut Findings<'_>) {
    let (mut list, mut room) = ([0; NAME_ROOM], [0; 2 * NAME_ROOM]);
    let mut filenames: &[u16] = &[];
    if !is_elevated() {
        let name = wide::<32>(FILENAMES);
        // SAFETY: the name must end in NUL, as `wide` leaves it, and the list has the length given.
        let length =
            unsafe { GetEnvironmentVariableW(name.as_ptr(), list.as_mut_ptr(), NAME_ROOM as u32) };
        match list.get(..length as usize) {
            Some(value) => filenames = value,
            None => findings.skip(FILENAMES.as_bytes(), Skip::TooLong),
        }
    }
    let mut is_wow = 0;
    // SAFETY: the result is writable.
    unsafe { IsWow64Process(GetCurrentProcess(), &raw mut is_wow) };

    search(filenames, is_wow != 0, &mut room, &mut |origin, name| {
        let place = match origin {
            Origin::Vendors(value) if value.is_nonzero => return,
            Origin::Vendors(_) => VENDORS_KEY,
            Origin::Variable => FILENAMES,
            Origin::Adapter { value, .. } => value,
            Origin::Package => super::PACKAGE_FAMILY,
        };
        let mut text = [0; NAME_ROOM];
        match (origin, name.ok().and_then(|name| Some((name, narrow(name, &mut text)?)))) {
            (_, None) => findings.skip(place.as_bytes(), Skip::TooLong),
            (_, Some(([], _))) => findings.skip(place.as_bytes(), Skip::Empty),
            // A value that an earlier one hides from the loader is sound, and so gives its driver.
            (Origin::Vendors(value), Some((_, text))) if !value.is_well_formed() => {
                findings.skip(text.to_bytes(), Skip::WrongType);
            }
            (_, Some((name, text))) => library(findings, name, text),
        }
    });
}

fn library(findings: &mut Findings<'_>, name: &[u16], text: &CStr) {
    let bytes = text.to_bytes();
    let file_name = bytes.rsplit(|byte| matches!(byte, b'\\' | b'/')).next().unwrap_or(bytes);
    if file_name.eq_ignore_ascii_case(b"OpenCL.dll") {
        return findings.skip(bytes, Skip::Loader);
    }
    let is_bare = file_name.len() == bytes.len();
    findings.driver(text, if is_bare { None } else { identity(name) });
}

/// The same for every path to one file, until the file is changed or replaced.
pub(crate) fn identity(path: &[u16]) -> Option<Hash> {
    let mut terminated = heapless::Vec::<u16, NAME_ROOM>::from_slice(path).ok()?;
    terminated.push(0).ok()?;
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    let mut found = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the path must end in NUL, which was just added. The handle is closed once.
    let is_known = unsafe {
        let file =
            CreateFileW(terminated.as_ptr(), 0, sharing, null(), OPEN_EXISTING, 0, null_mut());
        if file == INVALID_HANDLE_VALUE {
            return None;
        }
        let is_known = GetFileInformationByHandle(file, &raw mut found) != 0;
        CloseHandle(file);
        is_known
    };
    let parts = [
        found.dwVolumeSerialNumber,
        found.nFileIndexHigh,
        found.nFileIndexLow,
        found.nFileSizeHigh,
        found.nFileSizeLow,
        found.ftLastWriteTime.dwHighDateTime,
        found.ftLastWriteTime.dwLowDateTime,
    ];
    is_known.then(|| parts.iter().fold(Hash::START, |hash, part| hash.and(&part.to_ne_bytes())))
}

/// Writes a name as UTF-8 into zeroed `room`, if it fits with its NUL.
pub(crate) fn narrow<'r>(name: &[u16], room: &'r mut [u8; NAME_ROOM]) -> Option<&'r CStr> {
    let (length, size) = (i32::try_from(name.len()).ok()?, NAME_ROOM as i32 - 1);
    // SAFETY: each buffer has at least the length given.
    let written = unsafe {
        let (from, to) = (name.as_ptr(), room.as_mut_ptr());
        WideCharToMultiByte(CP_UTF8, 0, from, length, to, size, null(), null_mut())
    };
    CStr::from_bytes_until_nul(room).ok().filter(|_| written > 0 || name.is_empty())
}

/// Whether the process runs above medium integrity, where the loader ignores the variable.
fn is_elevated() -> bool {
    const MEDIUM: u32 = 0x2000;
    let (mut label, mut size) = ([0_usize; 32], 0);
    let room = size_of_val(&label) as u32;
    // SAFETY: the buffer has the size given and a pointer's alignment. After a success it starts
    // with a label, whose identifier lies in it too and has the level as its only subauthority.
    unsafe {
        let buffer = label.as_mut_ptr().cast();
        GetTokenInformation(OWN_TOKEN, TokenIntegrityLevel, buffer, room, &raw mut size) == 0
            || *GetSidSubAuthority((*buffer.cast::<TOKEN_MANDATORY_LABEL>()).Label.Sid, 0) > MEDIUM
    }
}
