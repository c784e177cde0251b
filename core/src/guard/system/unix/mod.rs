//! The guard on Unix.

#![allow(unsafe_code)]

mod child;
mod library;
mod relaunch;
mod surroundings;
mod warden;

pub(in crate::guard) use crate::registrations::unix::file_identity;
pub(in crate::guard) use child::{Channel, Child, wait};
pub(in crate::guard) use library::{Library, file_holding};
pub(in crate::guard) use surroundings::{
    describe_application, describe_surroundings, each_variable, now,
};

use core::ffi::{CStr, c_char, c_int};

const IS_LINUX: bool = cfg!(any(target_os = "linux", target_os = "android"));

fn errno() -> c_int {
    #[cfg(any(target_os = "android", target_os = "netbsd", target_os = "openbsd"))]
    use libc::__errno as location;
    #[cfg(target_os = "linux")]
    use libc::__errno_location as location;
    #[cfg(any(target_vendor = "apple", target_os = "freebsd"))]
    use libc::__error as location;
    // SAFETY: the pointer must be valid, and is that of this thread's own number.
    unsafe { *location() }
}

/// The text at a pointer, which is empty for null.
///
/// # Safety
/// The pointer must be null, or lead to text that ends in NUL and lasts as long as the result.
unsafe fn text_at<'a>(pointer: *const c_char) -> &'a CStr {
    // SAFETY: the caller vouches for a pointer that is not null.
    if pointer.is_null() { c"" } else { unsafe { CStr::from_ptr(pointer) } }
}

/// Reads the start of a file into `storage`, which stays as it is if the file cannot be read.
fn read_start(path: &CStr, storage: &mut [u8]) {
    // SAFETY: the path ends in NUL, `storage` has the room that is stated, and the descriptor is
    // ours to close. The calls refuse the -1 of a failed `open`.
    unsafe {
        let file = libc::open(path.as_ptr(), libc::O_RDONLY | libc::O_CLOEXEC | libc::O_NONBLOCK);
        libc::read(file, storage.as_mut_ptr().cast(), storage.len());
        libc::close(file);
    }
}
