//! Loading a driver.

use super::text_at;
use crate::guard::text::Text;
use crate::guard::wire::copy;
use core::ffi::{CStr, c_void};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Whether this process has a driver in it, which a forked probe would inherit half alive.
pub(super) static HAS_DRIVER: AtomicBool = AtomicBool::new(false);

/// A shared library that is never unloaded: drivers leave threads and exit handlers behind.
#[derive(Clone, Copy)]
pub(in crate::guard) struct Library(*mut c_void);

impl Library {
    /// Opens a library, or writes the reason into `error`.
    ///
    /// # Safety
    /// This runs the library's initialisers, which must be sound.
    pub(in crate::guard) unsafe fn open(name: &CStr, error: &mut Text) -> Option<Self> {
        HAS_DRIVER.store(true, Relaxed);
        // SAFETY: the caller vouches for the library. The message lasts until this thread's next
        // call to the dynamic linker.
        unsafe {
            let handle = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_LOCAL);
            if handle.is_null() {
                // The message starts with the name, which the caller has and the room is short for.
                let message = text_at(libc::dlerror()).to_bytes();
                let rest = message.strip_prefix(name.to_bytes()).and_then(|rest| rest.get(2..));
                error.set(rest.unwrap_or(message));
                return None;
            }
            Some(Self(handle))
        }
    }

    /// The address of an exported symbol, or null.
    pub(in crate::guard) fn symbol(self, name: &CStr) -> *const c_void {
        // SAFETY: the handle must be open, and is never closed.
        unsafe { libc::dlsym(self.0, name.as_ptr()) }
    }
}

/// The path that a loaded file was opened by, and where it starts in memory.
pub(super) fn image_holding(address: *const c_void) -> (&'static CStr, *const u8) {
    // SAFETY: `Dl_info` is pointers, for which zero is valid. `dladdr` never follows `address`, and
    // its name lasts as long as the file, which the callers do not unload.
    unsafe {
        let mut found: libc::Dl_info = core::mem::zeroed();
        libc::dladdr(address, &raw mut found);
        (text_at(found.dli_fname), found.dli_fbase.cast())
    }
}

/// Writes the path of the loaded file that `address` lies in, with its NUL.
pub(in crate::guard) fn file_holding(address: *const c_void, path: &mut [u8]) {
    copy(path, image_holding(address).0.to_bytes_with_nul());
}
