//! A buffer's elements as a slice on the host.

#![allow(unsafe_code)]

use crate::error::{Error, Result, check, ensure};
use crate::memory::Untied;
use crate::object::{Handle, log_leak};
use crate::{Buffer, Plain, Queue};
use core::mem::ManuallyDrop;
use core::ops::{Deref, DerefMut, Range};
use core::{marker::PhantomData, ptr, ptr::NonNull};
use picocl_ffi::*;

/// Mapped elements to read. It borrows the buffer, so no command can touch them meanwhile. If
/// it is forgotten, or unmapping fails, each later command on the buffer is [`Error::Mapped`].
#[derive(Debug)]
pub struct Mapping<'a, T> {
    api: &'a Api,
    queue: Handle,
    memory: Handle,
    elements: NonNull<[T]>,
    /// `None` where no one else can reach the buffer.
    untied: Option<Untied<'a>>,
    borrowed: PhantomData<&'a mut [T]>,
}

/// Mapped elements to read and write. The device sees the changes once this is dropped.
#[derive(Debug)]
pub struct MappingMut<'a, T>(Mapping<'a, T>);

// SAFETY: it must behave like a `&mut [T]`, and does; unmapping is thread-safe.
unsafe impl<T: Plain> Send for Mapping<'_, T> {}
// SAFETY: through `&self` it must allow only reading, and does.
unsafe impl<T: Plain> Sync for Mapping<'_, T> {}

impl<'cl, T: Plain> Buffer<'cl, T> {
    /// Waits for the queue's commands, and shows a range of the buffer to the host.
    ///
    /// For a [shared](Buffer::shared) buffer it waits for each queue that has used the buffer or a
    /// view of it, and ending the mapping waits for `queue`.
    pub fn map<'a>(
        &'a mut self,
        queue: &'a Queue<'cl>,
        range: Range<usize>,
    ) -> Result<Mapping<'a, T>> {
        // SAFETY: buffer and queue must outlive the mapping, the buffer unused; both are borrowed.
        let mut mapping = unsafe { self.map_with(queue, range, CL_MAP_READ) }?;
        mapping.untied = Some(self.memory.untie());
        Ok(mapping)
    }

    /// Like [`Buffer::map`], and lets the host write.
    ///
    /// ```no_run
    /// # fn demo(queue: &picocl::Queue) -> picocl::Result<()> {
    /// let mut frame = queue.host_buffer::<u8>(640 * 480)?;
    /// frame.map_mut(queue, 0..640)?.fill(255);
    /// # Ok(()) }
    /// ```
    pub fn map_mut<'a>(
        &'a mut self,
        queue: &'a Queue<'cl>,
        range: Range<usize>,
    ) -> Result<MappingMut<'a, T>> {
        // SAFETY: buffer and queue must outlive the mapping, the buffer unused; both are borrowed.
        let mut mapping = unsafe { self.map_for_writing(queue, range) }?;
        mapping.0.untied = Some(self.memory.untie());
        Ok(mapping)
    }

    /// # Safety
    /// As for `map_with`.
    pub(crate) unsafe fn map_for_writing(
        &self,
        queue: &Queue<'cl>,
        range: Range<usize>,
    ) -> Result<MappingMut<'cl, T>> {
        // SAFETY: the two contracts are the same.
        unsafe { self.map_with(queue, range, CL_MAP_READ | CL_MAP_WRITE) }.map(MappingMut)
    }

    /// # Safety
    /// The buffer and the queue must outlive the mapping, and nothing may use the buffer meanwhile.
    unsafe fn map_with(
        &self,
        queue: &Queue<'cl>,
        range: Range<usize>,
        flags: u64,
    ) -> Result<Mapping<'cl, T>> {
        const CALL: Call = Call::clEnqueueMapBuffer;
        self.memory.prepare_mapping(queue)?;
        let (start, size) = self.bytes_in(queue, &range)?;
        let (api, mut status) = (queue.object.api, 0);
        let map = api.clEnqueueMapBuffer()?;
        // SAFETY: the range must be inside a buffer of this context, which was just checked.
        let address = unsafe {
            map(
                queue.raw(),
                self.whole.0,
                CL_TRUE,
                flags,
                start,
                size,
                0,
                ptr::null(),
                ptr::null_mut(),
                &raw mut status,
            )
        };
        check(CALL, status)?;
        let first = NonNull::new(address.cast::<T>()).ok_or(Error::BadAnswer(CALL))?;
        let elements = NonNull::slice_from_raw_parts(first, range.end - range.start);
        let (queue, memory) = (queue.object.handle(), self.whole);
        let mapping = Mapping { api, queue, memory, elements, untied: None, borrowed: PhantomData };
        ensure(first.is_aligned(), Error::Misaligned(align_of::<T>()))?;
        Ok(mapping)
    }
}

impl<T> Mapping<'_, T> {
    /// Ends the mapping and reports a failure, which dropping it can only log.
    pub fn unmap(self) -> Result<()> {
        // SAFETY: this must be the mapping's last use; `ManuallyDrop` keeps `drop` from another.
        unsafe { ManuallyDrop::new(self).end() }
    }

    /// # Safety
    /// The mapping must not be used afterwards.
    unsafe fn end(&mut self) -> Result<()> {
        // SAFETY: the address must be a current mapping of a live buffer, as `map_with` required.
        unsafe { unmap(self.api, self.queue, self.memory, self.elements.as_ptr().cast()) }?;
        match &mut self.untied {
            // SAFETY: the queue must be live, as `map_with` required.
            Some(untied) => unsafe { untied.restore(self.api, self.queue) },
            None => Ok(()),
        }
    }
}

/// # Safety
/// `address` must be a current mapping of `memory`, and `queue` a live queue of its context.
pub(crate) unsafe fn unmap(
    api: &Api,
    queue: Handle,
    memory: Handle,
    address: *mut c_void,
) -> Result<()> {
    let unmap = api.clEnqueueUnmapMemObject()?;
    // SAFETY: the two contracts are the same.
    let status = unsafe { unmap(queue.0, memory.0, address, 0, ptr::null(), ptr::null_mut()) };
    check(Call::clEnqueueUnmapMemObject, status)
}

impl<T> MappingMut<'_, T> {
    /// Leaves the unmapping to the caller.
    pub(crate) fn leak(self) -> NonNull<[T]> {
        ManuallyDrop::new(self).0.elements
    }

    /// Ends the mapping and reports a failure, which dropping it can only log.
    pub fn unmap(self) -> Result<()> {
        self.0.unmap()
    }
}

impl<T> Drop for Mapping<'_, T> {
    fn drop(&mut self) {
        // SAFETY: this must be the mapping's last use, and nothing follows `drop`.
        if let Err(error) = unsafe { self.end() } {
            log_leak(error);
        }
    }
}

impl<T> Deref for Mapping<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the elements must be aligned, valid and not changing. The driver mapped them
        // after each queue that used the buffer had caught up, and the buffer is borrowed.
        unsafe { self.elements.as_ref() }
    }
}

impl<T> Deref for MappingMut<'_, T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for MappingMut<'_, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for reading; and they must be mapped for writing, which they were.
        unsafe { self.0.elements.as_mut() }
    }
}
