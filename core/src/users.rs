//! The queues that have used a memory object.
//!
//! Mapping shared memory waits for them. So does releasing a sub-buffer or its parent on PoCL,
//! whose version 7 uses freed memory if a command holds the last reference to either.

#![allow(unsafe_code)]

use crate::error::{Error, Result, ensure};
use crate::object::{Handle, Object, QueueKind, log_leak};
use crate::{Queue, queue};
use core::mem::forget;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use core::sync::atomic::{AtomicBool, AtomicPtr};
use picocl_ffi::{Api, c_void};

/// References to queues, filled from the front.
#[derive(Debug)]
pub(crate) struct Users<'cl> {
    api: &'cl Api,
    queues: [AtomicPtr<c_void>; 4],
    waits_on_drop: AtomicBool,
    /// Whether a queue has used the memory and is not among `queues`.
    is_incomplete: AtomicBool,
}

impl<'cl> Users<'cl> {
    pub(crate) fn new(api: &'cl Api) -> Self {
        Self {
            api,
            queues: [const { AtomicPtr::new(null_mut()) }; 4],
            waits_on_drop: AtomicBool::new(false),
            is_incomplete: AtomicBool::new(false),
        }
    }

    /// Makes dropping wait for `queue`, which is of the memory's context, and for each recorded one.
    pub(crate) fn wait_on_drop(&self, queue: &Queue<'_>) -> Result<()> {
        self.waits_on_drop.store(true, Relaxed);
        // SAFETY: the queue must be live and of this table, as one of the memory's context is.
        unsafe { self.record(queue.raw()) }
    }

    pub(crate) fn waits_on_drop(&self) -> bool {
        self.waits_on_drop.load(Relaxed)
    }

    /// Adds a queue. With no room left, it takes the place of another.
    ///
    /// # Safety
    /// `raw` must be a live queue of this table.
    pub(crate) unsafe fn record(&self, raw: *mut c_void) -> Result<()> {
        if self.queues.iter().any(|place| place.load(Acquire) == raw) {
            return Ok(());
        }
        // SAFETY: the caller vouches for the queue.
        forget(unsafe { Object::<QueueKind>::retain(self.api, raw) }?);
        for place in &self.queues {
            match place.compare_exchange(null_mut(), raw, AcqRel, Acquire) {
                Ok(_) => return Ok(()),
                Err(other) if other == raw => {
                    // SAFETY: we must own the reference, and it is the one just taken.
                    unsafe { self.release(raw) };
                    return Ok(());
                }
                Err(_) => {}
            }
        }
        self.is_incomplete.store(true, Relaxed);
        // SAFETY: we must own the reference, and have just taken it out of its place.
        unsafe { self.release(self.queues[0].swap(raw, AcqRel)) };
        Ok(())
    }

    /// Waits for every queue that has used the memory, which the caller holds alone.
    pub(crate) fn finish(&self) -> Result<()> {
        ensure(!self.is_incomplete.load(Relaxed), Error::TooManyQueues)?;
        for raw in self.queues.iter().map(|place| place.load(Acquire)) {
            if !raw.is_null() {
                // SAFETY: the queue must be live. We own a reference, which no thread can replace.
                unsafe { queue::finish(self.api, raw) }?;
            }
        }
        Ok(())
    }

    /// Forgets every queue.
    #[inline(never)] // Each place that drops a buffer would hold a copy.
    pub(crate) fn clear(&mut self) {
        for place in &self.queues {
            // SAFETY: we must own the reference, and have just taken it out of its place.
            unsafe { self.release(place.swap(null_mut(), Relaxed)) };
        }
    }

    /// # Safety
    /// `raw` must be null, or a reference to a queue of this table that the caller gives up.
    unsafe fn release(&self, raw: *mut c_void) {
        if raw.is_null() {
            return;
        }
        // SAFETY: it must be a reference of our own, which the caller ensures.
        let queue = unsafe { Object::<QueueKind>::adopt(self.api, Handle(raw)) };
        if self.waits_on_drop.load(Relaxed) {
            drop(queue);
        } else {
            // Commands come only through a `Queue`, and dropping that waits for them.
            queue.release().unwrap_or_else(log_leak);
        }
    }
}

impl Drop for Users<'_> {
    fn drop(&mut self) {
        if !self.queues[0].get_mut().is_null() {
            self.clear();
        }
    }
}
