//! Host memory that a device can reach at full speed.

#![allow(unsafe_code)]

use crate::object::{Object, QueueKind};
use crate::{Buffer, Frame, MappingMut, Plain, Queue, Result};
use core::ops::{Deref, DerefMut};
use picocl_ffi::CL_MEM_ALLOC_HOST_PTR;

/// A slice of page-locked host memory. A discrete GPU copies to and from it several times faster
/// than ordinary memory, and while it computes. Dropping it waits for the queue that made it.
#[derive(Debug)]
pub struct Pinned<'cl, T> {
    // Fields drop in this order, and the mapping needs the other two.
    mapping: MappingMut<'cl, T>,
    _buffer: Buffer<'cl, T>,
    _queue: Object<'cl, QueueKind>,
}

impl<'cl> Queue<'cl> {
    /// Has the driver allocate `len` pinned elements, all zero. It does not wait for the queue.
    pub fn pinned<T: Plain>(&self, len: usize) -> Result<Pinned<'cl, T>> {
        let aside = self.aside()?;
        // SAFETY: the elements must be written before they are read, and are zeroed below. Buffer
        // and queue must outlive the mapping, the buffer unused: `Pinned` owns both and never
        // hands them out.
        let mut pinned = unsafe {
            let buffer = Buffer::create(self, CL_MEM_ALLOC_HOST_PTR, len, core::ptr::null_mut())?;
            let mut mapping = buffer.map_for_writing(&aside, 0..len)?;
            mapping.end_on(self.object.handle());
            Pinned { mapping, _buffer: buffer, _queue: self.object.clone() }
        };
        // Its one command has ended, so there is nothing to wait for.
        aside.object.release()?;
        pinned.fill(T::ZERO);
        Ok(pinned)
    }
}

impl<T> Deref for Pinned<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.mapping
    }
}

impl<T> DerefMut for Pinned<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.mapping
    }
}

// SAFETY: the elements must neither move nor be freed unless the value is dropped. They are the
// driver's, and only dropping unmaps them.
unsafe impl<T: Plain> Frame<T> for Pinned<'_, T> {}
