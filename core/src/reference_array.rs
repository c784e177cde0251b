//! The memory of the reference check. It serves one queue and is never shared, mapped or divided,
//! so a program that only checks links none of a [`Buffer`](crate::Buffer)'s bookkeeping.

#![allow(unsafe_code)]

use crate::object::{MemoryKind, Object};
use crate::submit::enqueue;
use crate::{Queue, Result};
use picocl_ffi::{CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, CL_TRUE, Call};

/// Floats on the device, whose contents are undefined until written.
pub(crate) struct Array<'q, 'cl> {
    queue: &'q Queue<'cl>,
    pub(crate) object: Object<'cl, MemoryKind>,
}

impl<'q, 'cl> Array<'q, 'cl> {
    pub(crate) fn new<const LEN: usize>(
        queue: &'q Queue<'cl>,
        contents: Option<&[f32; LEN]>,
    ) -> Result<Self> {
        let (flags, host) = match contents {
            Some(contents) => (CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, contents.as_ptr()),
            None => (CL_MEM_READ_WRITE, core::ptr::null()),
        };
        let (api, size) = (queue.object.api, size_of::<[f32; LEN]>());
        let create = api.clCreateBuffer()?;
        // SAFETY: the context must be live, and the queue keeps it so. The driver copies any
        // contents, which have that size, before it returns. The result is a new memory object.
        let object = unsafe {
            Object::create(api, Call::clCreateBuffer, |status| {
                create(queue.context.0, flags, size, host.cast_mut().cast(), status)
            })
        }?;
        Ok(Self { queue, object })
    }

    /// Queues the command that zeroes a new buffer, on the first four elements.
    ///
    /// # Safety
    /// The array must have that many.
    #[cfg(feature = "guard")]
    pub(crate) unsafe fn zero_four(&self) -> Result<crate::Event<'cl>> {
        let (on, zeros, size) = (self.queue.tracked(), [0f32; 4], size_of::<[f32; 4]>());
        // SAFETY: the driver copies `zeros` before it returns. The caller vouches for the rest.
        unsafe {
            enqueue!(
                on,
                clEnqueueFillBuffer(self.object.raw(), zeros.as_ptr().cast(), size, 0, size)
            )
        }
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
