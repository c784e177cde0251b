//! Host memory that a device can reach at full speed.

#![allow(unsafe_code)]

use crate::object::{Handle, MemoryKind, Object, QueueKind, log_leak};
use crate::{Buffer, Frame, Plain, Queue, Result, mapping};
use core::ops::{Deref, DerefMut};
use core::ptr::NonNull;
use picocl_ffi::{Api, CL_MEM_ALLOC_HOST_PTR};

/// A slice of page-locked host memory. A discrete GPU copies to and from it several times faster
/// than ordinary memory, and while it computes. Dropping it waits for the queue that made it.
#[derive(Debug)]
pub struct Pinned<'cl, T> {
    // A frame moves several times in each transfer, so it keeps only what dropping it needs.
    elements: NonNull<[T]>,
    api: &'cl Api,
    /// A reference of our own to the buffer whose mapping the elements are.
    memory: Handle,
    /// A reference of our own to the queue that is to end the mapping.
    queue: Handle,
}

// SAFETY: it must behave like a `Box<[T]>`, and does; unmapping is thread-safe.
unsafe impl<T: Plain> Send for Pinned<'_, T> {}
// SAFETY: through `&self` it must allow only reading, and does.
unsafe impl<T: Plain> Sync for Pinned<'_, T> {}

impl<'cl> Queue<'cl> {
    /// Has the driver allocate `len` pinned elements, all zero. It does not wait for the queue.
    pub fn pinned<T: Plain>(&self, len: usize) -> Result<Pinned<'cl, T>> {
        let (api, aside) = (self.object.api, self.aside()?);
        // SAFETY: the elements must be written before they are read, and are zeroed below.
        let buffer =
            unsafe { Buffer::create(self, CL_MEM_ALLOC_HOST_PTR, len, core::ptr::null_mut()) }?;
        // SAFETY: the buffer and the queue must outlive the mapping, the buffer unused. They are
        // dropped after it, unless `Pinned` takes the mapping over, which never hands them out.
        let mut mapping = unsafe { buffer.map_for_writing(&aside, 0..len) }?;
        mapping.fill(T::ZERO);
        // SAFETY: the queue must be live, and is borrowed.
        let queue = unsafe { Object::<QueueKind>::retain(api, self.raw()) }?;
        let pinned = Pinned {
            elements: mapping.leak(),
            api,
            memory: buffer.memory.object.into_handle(),
            queue: queue.into_handle(),
        };
        // Its one command has ended, so there is nothing to wait for.
        aside.object.release()?;
        Ok(pinned)
    }
}

impl<T> Drop for Pinned<'_, T> {
    fn drop(&mut self) {
        // SAFETY: both must be references of our own, and the elements a current mapping of the
        // buffer, as `pinned` made them.
        unsafe {
            let _queue = Object::<QueueKind>::adopt(self.api, self.queue);
            let _memory = Object::<MemoryKind>::adopt(self.api, self.memory);
            mapping::unmap(self.api, self.queue, self.memory, self.elements.as_ptr().cast())
                .unwrap_or_else(log_leak);
        }
    }
}

impl<T> Deref for Pinned<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements must be aligned, valid and ours alone, as the mapping's were.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> DerefMut for Pinned<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for reading; and they must be mapped for writing, which they were.
        unsafe { self.elements.as_mut() }
    }
}

// SAFETY: the elements must neither move nor be freed unless the value is dropped. They are the
// driver's, and only dropping unmaps them.
unsafe impl<T: Plain> Frame<T> for Pinned<'_, T> {}
