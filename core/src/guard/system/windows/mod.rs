//! The guard on Windows.

#![allow(unsafe_code)]

mod child;
mod entry;
mod launch;
mod library;
mod surroundings;

pub(in crate::guard) use child::{Channel, Child, wait};
pub(in crate::guard) use library::{Library, file_holding, file_identity};
pub(in crate::guard) use surroundings::{
    describe_application, describe_surroundings, each_variable, now,
};

use windows_sys::Win32::Foundation::{CloseHandle, GetLastError, HANDLE};

fn last_error() -> i32 {
    // SAFETY: this has no precondition.
    unsafe { GetLastError() as i32 }
}

/// An open handle or null. It is closed when this is dropped.
struct Handle(HANDLE);

impl Drop for Handle {
    fn drop(&mut self) {
        if !self.0.is_null() {
            // SAFETY: the handle must be ours to close, and only this value has it.
            unsafe { CloseHandle(self.0) };
        }
    }
}
