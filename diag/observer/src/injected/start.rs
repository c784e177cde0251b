//! What the kernel gave the process when it started.

use core::ffi::{CStr, c_char};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

pub const PROGRAM_HEADERS: usize = 3;
pub const PROGRAM_HEADER_COUNT: usize = 5;
const PAGE_SIZE: usize = 6;
const PROGRAM_PATH: usize = 31;

static VARIABLES: AtomicPtr<usize> = AtomicPtr::new(core::ptr::null_mut());
static AUXILIARY: AtomicPtr<[usize; 2]> = AtomicPtr::new(core::ptr::null_mut());

#[used]
#[unsafe(link_section = ".init_array")]
static INITIALISER: unsafe extern "C" fn(i32, *mut usize, *mut usize) = initialise;

unsafe extern "C" fn initialise(_count: i32, _arguments: *mut usize, variables: *mut usize) {
    VARIABLES.store(variables, Relaxed);
    // SAFETY: the list must be the kernel's, which the auxiliary values follow after its null. No
    // code of the program has run yet that could have replaced it.
    unsafe {
        let mut after = variables.add(strings(variables).count());
        while *after == 0 {
            after = after.add(1);
        }
        AUXILIARY.store(after.cast(), Relaxed);
    }
}

/// The list of variables that the process started with.
pub fn variables() -> *const usize {
    VARIABLES.load(Relaxed)
}

/// The strings of a list.
///
/// # Safety
/// The list must be null or end in a null, and stay as it is while the strings are used.
pub unsafe fn strings<'a>(mut list: *const usize) -> impl Iterator<Item = &'a CStr> {
    core::iter::from_fn(move || {
        // SAFETY: the caller vouches for the list, and this stops at its end.
        unsafe {
            let string = *list.as_ref()? as *const c_char;
            if string.is_null() {
                return None;
            }
            list = list.add(1);
            Some(CStr::from_ptr(string))
        }
    })
}

/// One of the auxiliary values.
pub fn auxiliary(wanted: usize) -> Option<usize> {
    let mut pair = AUXILIARY.load(Relaxed);
    loop {
        // SAFETY: the pair must be in the kernel's list, which ends with the kind 0.
        match unsafe { *pair.as_ref()? } {
            [0, _] => return None,
            [kind, value] if kind == wanted => return Some(value),
            _ => pair = pair.wrapping_add(1),
        }
    }
}

pub fn page_size() -> usize {
    auxiliary(PAGE_SIZE).unwrap_or(4096)
}

/// The path of the process's executable.
pub fn executable(room: &mut [u8]) -> &[u8] {
    if let Some(path) = super::system::read_link(c"/proc/self/exe", room) {
        return path;
    }
    match auxiliary(PROGRAM_PATH) {
        // SAFETY: the value must be a string that lasts, and the kernel put one on the first stack.
        Some(path) => unsafe { CStr::from_ptr(path as *const c_char) }.to_bytes(),
        None => &[],
    }
}
