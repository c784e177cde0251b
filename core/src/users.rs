//! The queues that a memory object waits for before it is released.
//!
//! PoCL 7 uses freed memory if a command holds the last reference to a sub-buffer or to its
//! parent. On other drivers, and for other objects, there are none to wait for.

#![allow(unsafe_code)]

use crate::object::{Object, QueueKind};
use crate::{Queue, Result};
use core::mem::forget;
use core::ptr::null_mut;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{AcqRel, Acquire};
use picocl_ffi::{Api, Call, c_void};

/// References to queues, filled from the front. Dropping them waits for each queue.
#[derive(Debug)]
pub(crate) struct Users<'cl> {
    api: &'cl Api,
    queues: [AtomicPtr<c_void>; 4],
}

impl<'cl> Users<'cl> {
    #[inline(always)]
    pub(crate) fn new(api: &'cl Api) -> Self {
        // Spelled out, because a build for size would fill the array in a loop.
        const NONE: *mut c_void = null_mut();
        Self {
            api,
            queues: [
                AtomicPtr::new(NONE),
                AtomicPtr::new(NONE),
                AtomicPtr::new(NONE),
                AtomicPtr::new(NONE),
            ],
        }
    }

    #[inline(always)]
    pub(crate) fn is_empty(&self) -> bool {
        self.queues[0].load(Acquire).is_null()
    }

    /// Adds a queue of the buffer's context. With no room left, it waits for another one instead.
    #[inline(always)] // Passing the whole queue on would keep its fields out of registers.
    pub(crate) fn add(&self, queue: &Queue<'_>) -> Result<()> {
        // SAFETY: the queue must be live and of this table, as one of the buffer's context is.
        unsafe { self.add_raw(queue.raw()) }
    }

    /// # Safety
    /// `raw` must be a live queue of this table.
    #[cold]
    unsafe fn add_raw(&self, raw: *mut c_void) -> Result<()> {
        if self.queues.iter().any(|place| place.load(Acquire) == raw) {
            return Ok(());
        }
        // SAFETY: the caller vouches for the queue.
        forget(unsafe { Object::<QueueKind>::retain(self.api, raw) }?);
        for place in &self.queues {
            if place.compare_exchange(null_mut(), raw, AcqRel, Acquire).is_ok() {
                return Ok(());
            }
        }
        // SAFETY: we must own the reference, and have just taken it out of its place.
        unsafe { wait_and_release(self.api, self.queues[0].swap(raw, AcqRel)) };
        Ok(())
    }
}

impl Drop for Users<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if self.queues[0].get_mut().is_null() {
            return;
        }
        for place in &mut self.queues {
            // SAFETY: we must own the reference, and nothing follows `drop`.
            unsafe { wait_and_release(self.api, *place.get_mut()) };
        }
    }
}

/// # Safety
/// `queue` must be null, or a reference to a queue of `api` that the caller gives up.
#[cold]
unsafe fn wait_and_release(api: &Api, queue: *mut c_void) {
    // SAFETY: the result must be null or a reference of our own, which the caller ensures.
    drop(unsafe { Object::<QueueKind>::create(api, Call::clRetainCommandQueue, |_| queue) });
}
