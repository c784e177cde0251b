//! The values of the loader's registry keys, as it reads them.

#![allow(unsafe_code)]

use super::{Name, TooLong, length_of, until_nul};
use core::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::{ERROR_MORE_DATA, ERROR_SUCCESS};
use windows_sys::Win32::System::Registry::*;

/// The key below `HKEY_LOCAL_MACHINE` whose values name drivers.
pub const VENDORS_KEY: &str = r"SOFTWARE\Khronos\OpenCL\Vendors";

/// The loader's buffers for a value's data and name. One that does not fit ends its scan.
const DATA_ROOM: u32 = 4;
const NAME_ROOM: usize = 1024;

/// What the loader makes of a registry value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Value {
    /// Its type, such as `REG_SZ`.
    pub kind: u32,
    /// Whether it is a `REG_DWORD` other than 0, which switches a driver off.
    pub is_nonzero: bool,
    /// Whether it is too large for the loader, which then reads no further.
    pub ends_scan: bool,
    /// Whether an earlier value has ended the scan.
    pub is_blocked: bool,
}

impl Value {
    /// Whether the loader can read it.
    pub fn is_well_formed(self) -> bool {
        self.kind == REG_DWORD && !self.ends_scan
    }

    /// Whether the loader opens the driver that it names.
    pub fn is_taken(self) -> bool {
        self.is_well_formed() && !self.is_nonzero && !self.is_blocked
    }
}

/// Visits the values of a key below `HKEY_LOCAL_MACHINE`, in the loader's order. `view` is 0 for
/// this process's view of the registry, or `KEY_WOW64_32KEY` or `KEY_WOW64_64KEY`.
pub fn values(key: &str, view: u32, room: &mut [u16], visit: &mut dyn FnMut(Value, Name<'_>)) {
    let mut path = heapless::Vec::<u16, 256>::new();
    if key.encode_utf16().chain([0]).any(|unit| path.push(unit).is_err()) {
        return;
    }
    let (access, mut opened) = (KEY_QUERY_VALUE | view, null_mut());
    // SAFETY: the path must end in NUL, which was just added, and `opened` is writable.
    if unsafe { RegOpenKeyExW(HKEY_LOCAL_MACHINE, path.as_ptr(), 0, access, &raw mut opened) } != 0
    {
        return;
    }
    let key = Key(opened);
    let mut is_blocked = false;
    for index in 0..u32::MAX {
        let (mut length, mut kind, mut size) = (length_of(room), REG_NONE, 0);
        // SAFETY: the key must be open, and is. The name has the room given, and no data is asked.
        let result = unsafe {
            let (name, data) = (room.as_mut_ptr(), null_mut());
            RegEnumValueW(key.0, index, name, &mut length, null(), &mut kind, data, &mut size)
        };
        let name = match result {
            ERROR_SUCCESS => Ok(until_nul(room)),
            ERROR_MORE_DATA => Err(TooLong),
            _ => break,
        };
        let ends_scan = size > DATA_ROOM || !name.is_ok_and(|name| utf8_length(name) < NAME_ROOM);
        let mut data = [0; 2];
        if name.is_ok() && kind == REG_DWORD {
            // SAFETY: the name must end in NUL, as a successful enumeration leaves it.
            unsafe { key.read(room.as_ptr(), &mut data) };
        }
        visit(Value { kind, is_nonzero: data != [0; 2], ends_scan, is_blocked }, name);
        is_blocked |= ends_scan;
    }
}

fn utf8_length(name: &[u16]) -> usize {
    char::decode_utf16(name.iter().copied()).map(|it| it.map_or(3, char::len_utf8)).sum()
}

/// An open key, which is closed when this is dropped.
pub(super) struct Key(pub(super) HKEY);

impl Key {
    /// Reads a value into `room`. Returns its type, and how many units it has if it fits.
    ///
    /// # Safety
    /// `name` must end in NUL.
    pub(super) unsafe fn read(
        &self,
        name: *const u16,
        room: &mut [u16],
    ) -> Option<(u32, Result<usize, TooLong>)> {
        let (mut kind, mut size) = (REG_NONE, 2 * length_of(room));
        let data = room.as_mut_ptr().cast();
        // SAFETY: the key is open, the caller vouches for the name, and the data has `size` bytes.
        match unsafe { RegQueryValueExW(self.0, name, null(), &mut kind, data, &mut size) } {
            ERROR_SUCCESS => Some((kind, Ok(size as usize / 2))),
            ERROR_MORE_DATA => Some((kind, Err(TooLong))),
            _ => None,
        }
    }
}

impl Drop for Key {
    fn drop(&mut self) {
        // SAFETY: the key must be ours to close, and only this value has it.
        unsafe { RegCloseKey(self.0) };
    }
}
