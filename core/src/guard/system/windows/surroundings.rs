//! The facts about this process and machine that a verdict depends on.

use super::library::path_of;
use crate::guard::directory::{Account, Pages};
use crate::guard::wire::bytes_of;
use crate::registrations::NAME_ROOM;
use crate::registrations::windows::process::{OWN_TOKEN, identity};
use core::ptr::{null, null_mut};
use windows_sys::Wdk::System::SystemInformation::*;
use windows_sys::Win32::Globalization::{CP_UTF8, WideCharToMultiByte, lstrlenW};
use windows_sys::Win32::Security::{GetTokenInformation, TokenElevation, TokenSessionId};
use windows_sys::Win32::System::Environment::{FreeEnvironmentStringsW, GetEnvironmentStringsW};
use windows_sys::Win32::System::SystemInformation::GetTickCount64;

/// Milliseconds since the boot.
pub(in crate::guard) fn now() -> u64 {
    // SAFETY: this has no precondition.
    unsafe { GetTickCount64() }
}

/// What tells this application from others that share the directory.
pub(in crate::guard) fn describe_application(feed: &mut dyn FnMut(&[u8])) {
    path_of(null_mut(), &mut [0; NAME_ROOM]).iter().for_each(|unit| feed(bytes_of(unit)));
    feed(bytes_of(&Account::current().map_or(0, |account| account.number())));
}

/// What can change under an application, apart from drivers and variables.
pub(in crate::guard) fn describe_surroundings(feed: &mut dyn FnMut(&[u8])) {
    // The first of these is when the system booted.
    let mut times = [0_u64; 6];
    let (place, size) = (times.as_mut_ptr().cast(), size_of_val(&times) as u32);
    // SAFETY: the buffer has the size given.
    unsafe { NtQuerySystemInformation(SystemTimeOfDayInformation, place, size, null_mut()) };
    feed(bytes_of(&times[0]));
    // A service, or a remote session, may be offered other GPUs than the same account's desktop.
    for class in [TokenSessionId, TokenElevation] {
        let mut value = 0_u32;
        // SAFETY: the value has the size given.
        unsafe { GetTokenInformation(OWN_TOKEN, class, (&raw mut value).cast(), 4, &mut 0) };
        feed(bytes_of(&value));
    }
    feed(bytes_of(&identity(path_of(null_mut(), &mut [0; NAME_ROOM])).map_or(0, |hash| hash.0)));
}

/// Visits each `NAME=value` of the environment, in UTF-8.
pub(in crate::guard) fn each_variable(visit: &mut dyn FnMut(&[u8])) {
    // A name and a value have at most 32,767 units each, and a unit takes at most three bytes.
    const ROOM: i32 = 6 << 15;
    let Some(mut text) = Pages::new(ROOM as usize) else { return };
    // SAFETY: the block is null, or our own copy of texts that end in NUL, of which the last is
    // empty. The buffer has the size given.
    unsafe {
        let block = GetEnvironmentStringsW();
        if block.is_null() {
            return;
        }
        let mut next = block;
        while let length @ 1.. = lstrlenW(next) {
            let to = text.as_mut_ptr();
            let size = WideCharToMultiByte(CP_UTF8, 0, next, length, to, ROOM, null(), null_mut());
            visit(text.get(..size as usize).unwrap_or_default());
            next = next.add(length as usize + 1);
        }
        FreeEnvironmentStringsW(block);
    }
}
