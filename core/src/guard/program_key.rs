//! All that a program's binary depends on, written out in full.

#![allow(unsafe_code)]

use super::directory::Pages;
use crate::recipe::{self, Hash};
use crate::{Device, Info, Platform};
use core::ffi::CStr;

/// Room for all but the source and options. Pages that are never touched cost nothing.
const ROOM: usize = 256 << 10;

/// Drivers add the values of these to every build's options.
const OPTION_VARIABLES: [&CStr; 5] = [
    c"POCL_EXTRA_BUILD_FLAGS",
    c"AMD_OCL_BUILD_OPTIONS",
    c"AMD_OCL_BUILD_OPTIONS_APPEND",
    c"CLOVER_EXTRA_BUILD_OPTIONS",
    c"OCLGRIND_BUILD_OPTIONS",
];

/// A list of parts, each after its length, so that no text can move from one to the next unnoticed.
pub(super) struct ProgramKey {
    storage: Pages,
    length: usize,
}

impl ProgramKey {
    /// It is `None` where the binary also depends on files, or the driver does not describe itself.
    pub(super) fn new(
        device: Device<'_>,
        driver_file: u64,
        source: &str,
        options: &CStr,
    ) -> Option<Self> {
        let (source, options) = (source.as_bytes(), options.to_bytes());
        if recipe::reads_files(source, options) {
            return None;
        }
        let room = source.len().checked_add(options.len())?.checked_add(ROOM)?;
        let mut key = Self { storage: Pages::new(room)?, length: 0 };
        key.add(env!("CARGO_PKG_VERSION").as_bytes())?;
        key.add(&usize::BITS.to_le_bytes())?;
        key.add(&driver_file.to_le_bytes())?;
        for text in [Platform::NAME, Platform::VERSION] {
            key.add_with(&|room| Some(device.platform().list(text.bytes(), room).ok()?.len()))?;
        }
        // A source can test for extensions, and some of them depend on a driver's settings.
        for text in [Device::NAME, Device::VERSION, Device::DRIVER_VERSION, Device::EXTENSIONS] {
            key.add_with(&|room| Some(device.list(text.bytes(), room).ok()?.len()))?;
        }
        for name in OPTION_VARIABLES {
            key.add_with(&|room| {
                let length = variable(name, room)?;
                if recipe::names_files(room.get(..length)?) { None } else { Some(length) }
            })?;
        }
        key.add(options)?;
        key.add(source)?;
        Some(key)
    }

    pub(super) fn bytes(&self) -> &[u8] {
        self.storage.get(..self.length).unwrap_or_default()
    }

    /// A hash, for naming a file. Two keys may have the same.
    pub(super) fn number(&self) -> u64 {
        Hash::START.and(self.bytes()).0
    }

    fn add(&mut self, part: &[u8]) -> Option<()> {
        self.add_with(&|room| copy(part, room))
    }

    /// `write` puts the part into the front of the room that it is given, and returns its length.
    fn add_with(&mut self, write: &dyn Fn(&mut [u8]) -> Option<usize>) -> Option<()> {
        let (prefix, room) = self.storage.get_mut(self.length..)?.split_first_chunk_mut()?;
        let length = write(room)?;
        *prefix = (length as u64).to_le_bytes();
        self.length += prefix.len() + length;
        Some(())
    }
}

fn copy(part: &[u8], room: &mut [u8]) -> Option<usize> {
    room.get_mut(..part.len())?.iter_mut().zip(part).for_each(|(place, byte)| *place = *byte);
    Some(part.len())
}

/// Copies a variable's value into `room`, and returns its length. An unset variable is empty.
#[cfg(unix)]
fn variable(name: &CStr, room: &mut [u8]) -> Option<usize> {
    // SAFETY: the name must end in NUL, and does. The result is null or a string, which is used at
    // once; whoever changes the environment must keep other threads from reading it meanwhile.
    unsafe {
        let value = libc::getenv(name.as_ptr());
        if value.is_null() { Some(0) } else { copy(CStr::from_ptr(value).to_bytes(), room) }
    }
}

/// Copies a variable's value into `room`, and returns its length. An unset variable is empty.
#[cfg(windows)]
fn variable(name: &CStr, room: &mut [u8]) -> Option<usize> {
    use windows_sys::Win32::System::Environment::GetEnvironmentVariableA;
    let size = u32::try_from(room.len()).unwrap_or(u32::MAX);
    // SAFETY: the name must end in NUL and `room` have that many bytes; both hold.
    let length = unsafe { GetEnvironmentVariableA(name.as_ptr().cast(), room.as_mut_ptr(), size) };
    (length < size).then_some(length as usize)
}
