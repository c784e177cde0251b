//! Typed device memory, and the commands on its linear ranges.

#![allow(unsafe_code)]

use crate::error::{Error, Result, ensure, refusal};
use crate::memory::Memory;
use crate::object::{Handle, Object};
use crate::submit::enqueue;
use crate::{Access, Device, Info, Key, Plain, Queue, Submit, View};
use core::{marker::PhantomData, ops::Range, ptr};
use picocl_ffi::*;

/// Device memory that holds `T`s. Offsets and lengths count elements. It never starts with another
/// buffer's old contents, and only the queue that made it may use it until it is
/// [shared](Buffer::shared).
///
/// ```no_run
/// # fn demo(queue: &picocl::Queue) -> picocl::Result<()> {
/// let buffer = queue.buffer::<u16>(1024)?;
/// buffer.write(queue, 8, &[1, 2, 3])?;
/// let mut out = [9; 4];
/// buffer.read(queue, 7, &mut out)?;
/// assert_eq!(out, [0, 1, 2, 3]);
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Buffer<'cl, T> {
    pub(crate) memory: Memory<'cl>,
    /// The buffer that this one is a part of, or itself. Commands go to that one, because drivers
    /// crash in many that are given a sub-buffer. The driver keeps it alive for its parts.
    pub(crate) whole: Handle,
    /// Where this buffer starts in `whole`, in bytes.
    pub(crate) start: usize,
    /// `len * size_of::<T>()` fits a `usize`.
    len: usize,
    limits: Limits,
    element: PhantomData<T>,
}

/// The least length that a launch may not ask of a buffer that it reads, and of one that it writes.
/// It is 0 for a forbidden use, so one comparison checks both length and access.
#[derive(Debug)]
struct Limits {
    reading: usize,
    writing: usize,
}

impl Limits {
    fn new(len: usize, access: Access) -> Self {
        let unless = |forbidding| if access == forbidding { 0 } else { len.saturating_add(1) };
        Self { reading: unless(Access::WriteOnly), writing: unless(Access::ReadOnly) }
    }
}

/// Up to this many bytes, making a buffer does not ask the device how much memory it has.
pub(crate) const LARGEST_UNCHECKED: usize = 128 << 20;

/// Refuses more than the device has, on which Oclgrind aborts. The limit for one buffer is left
/// to the driver, because some allow more than they report.
#[cold]
fn check_size(device: Device<'_>, size: usize) -> Result<()> {
    let fits = size as u64 <= device.get(Device::GLOBAL_MEM_SIZE)?;
    ensure(fits, refusal(Call::clCreateBuffer, Status::INVALID_BUFFER_SIZE))
}

impl<'cl> Queue<'cl> {
    /// Creates a buffer of zeros. The zeroing is queued, not waited for. If it fails, each later
    /// use of the buffer is [`Error::Aborted`].
    pub fn buffer<T: Plain>(&self, len: usize) -> Result<Buffer<'cl, T>> {
        self.buffer_with(Access::ReadWrite, len)
    }

    /// Like [`Queue::buffer`], with a limit on what kernels may do, which a driver can use to place
    /// it. A launch that breaks the limit is [`Error::Access`].
    pub fn buffer_with<T: Plain>(&self, access: Access, len: usize) -> Result<Buffer<'cl, T>> {
        Buffer::zeroed(self, access.flags(), len)
    }

    /// Like [`Queue::buffer`], in memory that the host can reach. Where host and device share
    /// memory, [mapping](Buffer::map) it copies nothing.
    pub fn host_buffer<T: Plain>(&self, len: usize) -> Result<Buffer<'cl, T>> {
        Buffer::zeroed(self, CL_MEM_ALLOC_HOST_PTR, len)
    }

    /// Creates a buffer whose storage is `memory`, which [mapping](Buffer::map) then gives back.
    /// The driver may use it after the buffer is dropped, so it is given away for good.
    ///
    /// Kernels assume OpenCL's alignment, which is stricter than Rust's: the size of `T`, rounded
    /// up to a power of two, and at most 128. Anything less is [`Error::Misaligned`].
    pub fn buffer_over<T: Plain>(&self, memory: &'static mut [T]) -> Result<Buffer<'cl, T>> {
        let alignment = const { size_of::<T>().next_power_of_two() }.min(128);
        ensure(memory.as_ptr().addr().is_multiple_of(alignment), Error::Misaligned(alignment))?;
        // SAFETY: the memory must stay valid and otherwise untouched; it is static, and was moved.
        unsafe { Buffer::create(self, CL_MEM_USE_HOST_PTR, memory.len(), memory.as_mut_ptr()) }
    }

    /// Creates a buffer that holds a copy of `data`.
    pub fn buffer_from<T: Plain>(&self, data: &[T]) -> Result<Buffer<'cl, T>> {
        self.buffer_from_with(Access::ReadWrite, data)
    }

    /// Like [`Queue::buffer_from`], with the limit of [`Queue::buffer_with`].
    pub fn buffer_from_with<T: Plain>(&self, access: Access, data: &[T]) -> Result<Buffer<'cl, T>> {
        let flags = access.flags() | CL_MEM_COPY_HOST_PTR;
        // SAFETY: the driver reads `len` elements before it returns, and that fills the buffer.
        unsafe { Buffer::create(self, flags, data.len(), data.as_ptr().cast_mut()) }
    }
}

impl<'cl, T: Plain> Buffer<'cl, T> {
    /// # Safety
    /// `host` must be what `flags` asks for. Unless it supplies the contents, every element must
    /// be written before safe code can read the buffer, which may hold another's old data.
    pub(crate) unsafe fn create(
        queue: &Queue<'cl>,
        flags: u64,
        len: usize,
        host: *mut T,
    ) -> Result<Self> {
        let api = queue.object.api;
        let create = api.clCreateBuffer()?;
        let size = len.checked_mul(size_of::<T>()).ok_or(Error::Overflow)?;
        let access = Access::from_flags(flags);
        if size > LARGEST_UNCHECKED {
            check_size(queue.device(), size)?;
        }
        // SAFETY: the context must be live, and the queue keeps it so. The caller vouches for
        // `host`. The result is a new memory object.
        let object = unsafe {
            Object::create(api, Call::clCreateBuffer, |status| {
                create(queue.context.0, access.flags() | flags, size, host.cast(), status)
            })
        }?;
        let mut memory = Memory::new(queue, object);
        memory.access = access;
        Ok(Self::new(memory, len))
    }

    fn new(memory: Memory<'cl>, len: usize) -> Self {
        let (whole, limits) = (memory.object.handle(), Limits::new(len, memory.access));
        Self { memory, whole, start: 0, len, limits, element: PhantomData }
    }

    fn zeroed(queue: &Queue<'cl>, flags: u64, len: usize) -> Result<Self> {
        // SAFETY: every element must be written before safe code reads it. The zeroing below comes
        // first in the only queue that may use the buffer, and `zeroed_by` deals with its failure.
        let mut buffer = unsafe { Self::create(queue, flags, len, ptr::null_mut()) }?;
        if queue.require(Call::clEnqueueFillBuffer).is_err() {
            buffer.map_mut(&queue.aside()?, 0..len).and_then(|mut mapped| {
                mapped.fill(T::ZERO);
                mapped.unmap()
            })?;
            return Ok(buffer);
        }
        let (on, size, zeros) = (queue.tracked(), len * size_of::<T>(), 0u128);
        // Wider patterns fill faster, but must divide the size.
        let step = 1 << size.trailing_zeros().min(4);
        // SAFETY: the driver copies `step` bytes of `zeros`, which has 16.
        let zeroing = unsafe {
            enqueue!(
                on,
                clEnqueueFillBuffer(buffer.raw(), (&raw const zeros).cast(), step, 0, size)
            )
        }?;
        buffer.memory.zeroed_by(zeroing);
        Ok(buffer)
    }

    /// Shares a buffer that was made elsewhere, such as an imported dma-buf. It takes a reference
    /// of its own, and covers as many whole `T`s as fit.
    ///
    /// # Safety
    /// `raw` must be a live buffer of the queue's context. While it is mapped through this value,
    /// nothing else may read or write its bytes.
    pub unsafe fn from_raw(queue: &Queue<'cl>, raw: cl_mem) -> Result<Self> {
        // SAFETY: the caller vouches for the handle.
        let mut memory = Memory::new(queue, unsafe { Object::retain(queue.object.api, raw) }?);
        memory.access = Access::from_flags(memory.get(Key::new(CL_MEM_FLAGS))?);
        let size: usize = memory.get(Key::new(CL_MEM_SIZE))?;
        let mut buffer = Self::new(memory, size.checked_div(size_of::<T>()).ok_or(Error::Empty)?);
        // A driver with no sub-buffers refuses this query.
        let parent: usize = buffer.memory.get(Key::new(CL_MEM_ASSOCIATED_MEMOBJECT)).unwrap_or(0);
        if parent != 0 {
            buffer.whole = Handle(parent as cl_mem);
            buffer.start = buffer.memory.get(Key::new(CL_MEM_OFFSET))?;
        }
        Ok(buffer)
    }

    /// Waits for the buffer's queue, then lets every queue of the context use the buffer. Order
    /// their commands with [`Queue::after`].
    pub fn shared(mut self, queue: &Queue<'cl>) -> Result<Self> {
        self.memory.share(queue)?;
        Ok(self)
    }

    /// A buffer over some of these elements. Its start must be aligned to the device's
    /// [`MEM_BASE_ADDR_ALIGN`](crate::Device::MEM_BASE_ADDR_ALIGN). On PoCL, dropping either
    /// buffer then waits for the queues that use it. To store it beside this one, see [`View`].
    pub fn sub_buffer(&self, queue: &Queue<'cl>, range: Range<usize>) -> Result<View<'_, Self>> {
        let (origin, size) = self.bytes_in(queue, &range)?;
        let alignment = (queue.device().get(Device::MEM_BASE_ADDR_ALIGN)? as usize / 8).max(1);
        ensure(origin.is_multiple_of(alignment), Error::Misaligned(alignment))?;
        queue.require(Call::clCreateSubBuffer)?;
        let (api, region) = (queue.object.api, cl_buffer_region { origin, size });
        let create = api.clCreateSubBuffer()?;
        // SAFETY: the description must be a region, and is. The result is a new memory object.
        let object = unsafe {
            Object::create(api, Call::clCreateSubBuffer, |status| {
                create(
                    self.whole.0,
                    0,
                    CL_BUFFER_CREATE_TYPE_REGION,
                    (&raw const region).cast(),
                    status,
                )
            })
        }?;
        // SAFETY: it must go into a view that borrows this buffer, and does.
        let memory = unsafe { self.memory.alias(object) };
        if queue.device().platform().is_pocl() {
            self.memory.users.wait_on_drop(queue)?;
            memory.users.wait_on_drop(queue)?;
        }
        Ok(View::new(Self {
            memory,
            whole: self.whole,
            start: origin,
            len: range.len(),
            limits: Limits::new(range.len(), self.access()),
            element: PhantomData,
        }))
    }

    /// How many elements it holds.
    #[inline]
    #[allow(clippy::len_without_is_empty, reason = "OpenCL has no empty buffers")]
    pub fn len(&self) -> usize {
        self.len
    }

    /// What kernels may do with it.
    pub fn access(&self) -> Access {
        self.memory.access
    }

    /// The driver's handle, on loan: it stays ours to release.
    #[inline]
    pub fn raw(&self) -> cl_mem {
        self.memory.object.raw()
    }

    /// Copies `data` into the buffer from `offset` on, and returns when `data` is free again.
    #[inline(always)]
    pub fn write<S: Submit<'cl>>(&self, on: S, offset: usize, data: &[T]) -> Result<S::Output> {
        let (start, size) = self.bytes(on.queue(), offset, data.len())?;
        let data = data.as_ptr().cast();
        // SAFETY: the driver reads `size` bytes, all of `data`, and being blocking stops there.
        unsafe {
            enqueue!(on, on.queue().functions.write => clEnqueueWriteBuffer(self.whole.0, CL_TRUE, start, size, data))
        }
    }

    /// Fills `out` from `offset` on, and returns when it is complete.
    #[inline(always)]
    pub fn read<S: Submit<'cl>>(&self, on: S, offset: usize, out: &mut [T]) -> Result<S::Output> {
        self.memory.check_contents(on.queue())?;
        let (start, size) = self.span(offset, out.len())?;
        let out = out.as_mut_ptr().cast();
        // SAFETY: the driver writes `size` bytes, all of `out`, and being blocking stops there.
        // Any bytes are valid `T`s.
        unsafe {
            enqueue!(on, on.queue().functions.read => clEnqueueReadBuffer(self.whole.0, CL_TRUE, start, size, out))
        }
    }

    /// Sets a range to `value`, without waiting. It needs OpenCL 1.2, and a `T` whose size is a
    /// power of two up to 128.
    pub fn fill<S: Submit<'cl>>(&self, on: S, range: Range<usize>, value: T) -> Result<S::Output> {
        let (start, size) = self.bytes_in(on.queue(), &range)?;
        // Drivers disagree on other sizes.
        let is_a_pattern = size_of::<T>().is_power_of_two() && size_of::<T>() <= 128;
        ensure(is_a_pattern, refusal(Call::clEnqueueFillBuffer, Status::INVALID_VALUE))?;
        let pattern = (&raw const value).cast();
        // SAFETY: the driver copies one `T` from `pattern` before it returns.
        unsafe {
            enqueue!(on, clEnqueueFillBuffer(self.whole.0, pattern, size_of::<T>(), start, size))
        }
    }

    /// Refuses a kernel that needs more elements than this has, or a use that it forbids.
    #[inline(always)]
    pub(crate) fn check_argument(&self, least_len: usize, is_written: bool) -> Result<()> {
        let limit = if is_written { self.limits.writing } else { self.limits.reading };
        if least_len < limit { Ok(()) } else { Err(self.refuse_argument(is_written)) }
    }

    #[cold]
    fn refuse_argument(&self, is_written: bool) -> Error {
        let forbidding = if is_written { Access::ReadOnly } else { Access::WriteOnly };
        if self.access() == forbidding { Error::Access } else { Error::OutOfRange }
    }

    /// Like `bytes`, for a range.
    pub(crate) fn bytes_in(
        &self,
        queue: &Queue<'_>,
        range: &Range<usize>,
    ) -> Result<(usize, usize)> {
        self.bytes(queue, range.start, range.end.checked_sub(range.start).ok_or(Error::OutOfRange)?)
    }

    /// Checks that `queue` may use these elements, and gives their offset in `whole` and their
    /// size, in bytes.
    #[inline(always)]
    pub(crate) fn bytes(
        &self,
        queue: &Queue<'_>,
        offset: usize,
        len: usize,
    ) -> Result<(usize, usize)> {
        self.memory.check(queue)?;
        self.span(offset, len)
    }

    #[inline(always)]
    fn span(&self, offset: usize, len: usize) -> Result<(usize, usize)> {
        // Drivers disagree on empty ranges, and some crash. The subtraction wraps for those.
        let room = self.len.checked_sub(offset).ok_or(Error::OutOfRange)?;
        if len.wrapping_sub(1) >= room {
            return Err(if len == 0 { Error::Empty } else { Error::OutOfRange });
        }
        Ok((self.start + offset * size_of::<T>(), len * size_of::<T>()))
    }
}
