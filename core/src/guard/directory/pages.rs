//! Memory of any size, without an allocator.

#![allow(unsafe_code)]

use core::{ptr, slice};
#[cfg(windows)]
use windows_sys::Win32::System::Memory::*;

/// Zeroed memory straight from the system. No file is behind it, so none can shrink under it.
#[derive(Debug)]
pub(crate) struct Pages {
    start: *mut u8,
    size: usize,
}

// SAFETY: no other value may reach the memory, and none does.
unsafe impl Send for Pages {}
// SAFETY: a shared reference must not change the memory, and only reads it.
unsafe impl Sync for Pages {}

impl Pages {
    /// A size of 0 is refused.
    pub(crate) fn new(size: usize) -> Option<Self> {
        isize::try_from(size).ok()?;
        #[cfg(unix)]
        // SAFETY: with no address given, the call touches no memory that is in use.
        let (start, failure) = unsafe {
            let access = libc::PROT_READ | libc::PROT_WRITE;
            let kind = libc::MAP_PRIVATE | libc::MAP_ANON;
            (libc::mmap(ptr::null_mut(), size, access, kind, -1, 0), libc::MAP_FAILED)
        };
        #[cfg(windows)]
        // SAFETY: with no address given, the call touches no memory that is in use.
        let (start, failure) = unsafe {
            let kind = MEM_RESERVE | MEM_COMMIT;
            (VirtualAlloc(ptr::null(), size, kind, PAGE_READWRITE), ptr::null_mut())
        };
        if start == failure { None } else { Some(Self { start: start.cast(), size }) }
    }
}

impl core::ops::Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes must be mapped and initialised, and are until the drop.
        unsafe { slice::from_raw_parts(self.start, self.size) }
    }
}

impl core::ops::DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: the bytes must be mapped and not shared, and only `self` reaches them.
        unsafe { slice::from_raw_parts_mut(self.start, self.size) }
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the memory must be ours and no longer borrowed; both hold.
        unsafe {
            #[cfg(unix)]
            libc::munmap(self.start.cast(), self.size);
            #[cfg(windows)]
            VirtualFree(self.start.cast(), 0, MEM_RELEASE);
        }
    }
}
