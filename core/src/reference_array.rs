//! The memory of the reference check. It serves one queue and is never shared, mapped or divided,
//! so a program that only checks links none of a [`Buffer`](crate::Buffer)'s bookkeeping.

#![allow(unsafe_code)]

use crate::object::{MemoryKind, Object};
use crate::submit::enqueue;
use crate::{Queue, Result};
use picocl_ffi::{CL_MEM_READ_WRITE, CL_TRUE, Call};

/// Floats on the device, whose contents are undefined until written.
pub(crate) struct Array<'q, 'cl> {
    queue: &'q Queue<'cl>,
    pub(crate) object: Object<'cl, MemoryKind>,
}

impl<'q, 'cl> Array<'q, 'cl> {
    pub(crate) fn new<const LEN: usize>(queue: &'q Queue<'cl>) -> Result<Self> {
        let (api, size) = (queue.object.api, size_of::<[f32; LEN]>());
        let create = api.clCreateBuffer()?;
        // SAFETY: the context must be live, and the queue keeps it so. The result is a new memory
        // object.
        let object = unsafe {
            Object::create(api, Call::clCreateBuffer, |status| {
                create(queue.context.0, CL_MEM_READ_WRITE, size, core::ptr::null_mut(), status)
            })
        }?;
        Ok(Self { queue, object })
    }

    /// The handle, as a kernel's argument.
    pub(crate) fn argument(&self) -> usize {
        self.object.raw().expose_provenance()
    }

    /// # Safety
    /// The range must be inside the array, and not empty.
    pub(crate) unsafe fn write(&self, offset: usize, data: &[f32]) -> Result<()> {
        let (queue, start, size) = (self.queue, offset * size_of::<f32>(), size_of_val(data));
        let (memory, data) = (self.object.raw(), data.as_ptr().cast());
        // SAFETY: the driver reads all of `data` before it returns. The caller vouches for the rest.
        unsafe {
            enqueue!(queue, queue.functions.write => clEnqueueWriteBuffer(memory, CL_TRUE, start, size, data))
        }
    }

    /// # Safety
    /// The range must be inside the array, and not empty.
    pub(crate) unsafe fn read(&self, offset: usize, out: &mut [f32]) -> Result<()> {
        let (queue, start, size) = (self.queue, offset * size_of::<f32>(), size_of_val(out));
        let (memory, out) = (self.object.raw(), out.as_mut_ptr().cast());
        // SAFETY: the driver fills `out` before it returns. The caller vouches for the rest.
        unsafe {
            enqueue!(queue, queue.functions.read => clEnqueueReadBuffer(memory, CL_TRUE, start, size, out))
        }
    }
}
