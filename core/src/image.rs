//! Two-dimensional images.

#![allow(unsafe_code)]

use crate::error::{Error, Result, ensure};
use crate::memory::Memory;
use crate::object::{MemoryKind, Object};
use crate::submit::enqueue;
use crate::{Buffer, Plain, Queue, Rect, Submit, View};
use core::{marker::PhantomData, ptr};
use picocl_ffi::*;

/// How an image stores a pixel, which the host sees as a `P`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format<P>(cl_image_format, PhantomData<P>);

impl<P> Format<P> {
    /// A format from its `CL_*` channel order and channel type.
    ///
    /// # Safety
    /// A pixel of that format must have the size of a `P`.
    pub const unsafe fn new(order: u32, channel: u32) -> Self {
        Self(
            cl_image_format { image_channel_order: order, image_channel_data_type: channel },
            PhantomData,
        )
    }
}

macro_rules! formats {
    ($($name:ident: $pixel:ty = $order:ident $channel:ident;)*) => {$(
        impl Format<$pixel> {
            #[doc = concat!("`", stringify!($order), "` with `", stringify!($channel), "`.")]
            // SAFETY: the sizes must agree; each row's type has one number for each channel.
            pub const $name: Self = unsafe { Self::new($order, $channel) };
        }
    )*};
}

formats! {
    R8: u8 = CL_R CL_UNORM_INT8;
    RG8: [u8; 2] = CL_RG CL_UNORM_INT8;
    RGBA8: [u8; 4] = CL_RGBA CL_UNORM_INT8;
    BGRA8: [u8; 4] = CL_BGRA CL_UNORM_INT8;
    R16: u16 = CL_R CL_UNORM_INT16;
    RGBA_U8: [u8; 4] = CL_RGBA CL_UNSIGNED_INT8;
    RGBA_U32: [u32; 4] = CL_RGBA CL_UNSIGNED_INT32;
    RGBA_F16: [u16; 4] = CL_RGBA CL_HALF_FLOAT;
    R_F32: f32 = CL_R CL_FLOAT;
    RGBA_F32: [f32; 4] = CL_RGBA CL_FLOAT;
}

/// A 2D image of `P`s. Pitches count pixels. Like a [`Buffer`], it starts tied to its queue.
///
/// ```no_run
/// use picocl::{Format, Rect};
/// # fn demo(queue: &picocl::Queue) -> picocl::Result<()> {
/// let image = queue.image(Format::RGBA8, [640, 480])?;
/// image.write(queue, Rect::of([2, 2]).at([10, 20]), &[[255, 0, 0, 255]; 4], 2)?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Image<'cl, P> {
    pub(crate) memory: Memory<'cl>,
    size: [usize; 2],
    pixel: PhantomData<P>,
}

impl<'cl> Queue<'cl> {
    /// Creates an image of this width and height, all zero, and waits until it is ready.
    pub fn image<P: Plain>(&self, format: Format<P>, size: [usize; 2]) -> Result<Image<'cl, P>> {
        let [width, height] = size;
        // A copy, unlike a fill, works for every format and on OpenCL 1.1.
        let zeros = self.buffer::<P>(width.checked_mul(height).ok_or(Error::OutOfRange)?)?;
        let image = Image {
            memory: Memory::new(self, create(self, format, size, 0, ptr::null_mut())?),
            size,
            pixel: PhantomData,
        };
        let (on, (origin, extent)) = (self.tracked(), Rect::of(size).in_3d(1));
        // SAFETY: both objects must be of this context, and the buffer hold every pixel; they were
        // just made so.
        unsafe {
            enqueue!(
                on,
                clEnqueueCopyBufferToImage(
                    zeros.raw(),
                    image.raw(),
                    0,
                    origin.as_ptr(),
                    extent.as_ptr()
                )
            )
        }?
        .wait()?;
        zeros.memory.check_contents(self)?;
        Ok(image)
    }
}

impl<'cl, T: Plain> Buffer<'cl, T> {
    /// An image whose pixels are this buffer's bytes, in rows `pitch` pixels apart. It needs
    /// `cl_khr_image2d_from_buffer` or OpenCL 2.0, and the device's pitch alignment.
    pub fn image<P: Plain>(
        &self,
        queue: &Queue<'cl>,
        format: Format<P>,
        size: [usize; 2],
        pitch: usize,
    ) -> Result<View<'_, Image<'cl, P>>> {
        let (_, bytes) = self.bytes(queue, 0, self.len())?;
        let ([width, height], pixels) = (size, bytes.checked_div(size_of::<P>()).unwrap_or(0));
        ensure(width > 0 && width <= pitch, Error::OutOfRange)?;
        // The last row must be whole too.
        let pitch = Rect::of([pitch, height]).check::<P>(pitch, pixels)?;
        queue.require(Call::clCreateImage)?;
        let object = create(queue, format, size, pitch, self.raw())?;
        // SAFETY: it must go into a view that borrows this buffer, and does.
        let memory = unsafe { self.memory.alias(object) };
        Ok(View::new(Image { memory, size, pixel: PhantomData }))
    }
}

/// Creates an image with undefined contents, or over `buffer` if that is not null.
fn create<'cl, P>(
    queue: &Queue<'cl>,
    Format(format, _): Format<P>,
    [width, height]: [usize; 2],
    pitch: usize,
    buffer: cl_mem,
) -> Result<Object<'cl, MemoryKind>> {
    let (api, context, none) = (queue.object.api, queue.context.0, ptr::null_mut());
    let description = cl_image_desc {
        image_type: CL_MEM_OBJECT_IMAGE2D,
        image_width: width,
        image_height: height,
        image_depth: 0,
        image_array_size: 0,
        image_row_pitch: pitch,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer,
    };
    // SAFETY: the context must be live, which the queue ensures, and the buffer null or of that
    // context, which both callers ensure. The result is a new memory object.
    unsafe {
        if queue.require(Call::clCreateImage).is_ok() {
            let create = api.clCreateImage()?;
            Object::create(api, Call::clCreateImage, |status| {
                create(context, CL_MEM_READ_WRITE, &format, &description, none, status)
            })
        } else {
            let create = api.clCreateImage2D()?;
            Object::create(api, Call::clCreateImage2D, |status| {
                create(context, CL_MEM_READ_WRITE, &format, width, height, 0, none, status)
            })
        }
    }
}

impl<'cl, P: Plain> Image<'cl, P> {
    /// Shares an image that was made elsewhere. It takes a reference of its own.
    ///
    /// # Safety
    /// `raw` must be a live 2D image of the queue's context, with this width and height, whose
    /// pixels have the size of a `P`.
    pub unsafe fn from_raw(queue: &Queue<'cl>, raw: cl_mem, size: [usize; 2]) -> Result<Self> {
        // SAFETY: the caller vouches for the handle.
        let object = unsafe { Object::retain(queue.object.api, raw) }?;
        Ok(Self { memory: Memory::new(queue, object), size, pixel: PhantomData })
    }

    /// Width and height.
    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    /// The driver's handle, on loan: it stays ours to release.
    pub fn raw(&self) -> cl_mem {
        self.memory.object.raw()
    }

    /// As [`Buffer::shared`].
    pub fn shared(mut self, queue: &Queue<'cl>) -> Result<Self> {
        self.memory.share(queue)?;
        Ok(self)
    }

    /// Copies rows of `data` into a rectangle, and returns when `data` is free again.
    pub fn write<S: Submit<'cl>>(
        &self,
        on: S,
        rect: Rect,
        data: &[P],
        pitch: usize,
    ) -> Result<S::Output> {
        let pitch = self.check(on.queue(), rect, pitch, data.len())?;
        let ((origin, extent), data) = (rect.in_3d(1), data.as_ptr().cast());
        // SAFETY: every row must be inside `data`, which was just checked. The call blocks.
        unsafe {
            enqueue!(
                on,
                clEnqueueWriteImage(
                    self.raw(),
                    CL_TRUE,
                    origin.as_ptr(),
                    extent.as_ptr(),
                    pitch,
                    0,
                    data
                )
            )
        }
    }

    /// Copies a rectangle into rows of `out`, and returns when they are complete.
    pub fn read<S: Submit<'cl>>(
        &self,
        on: S,
        rect: Rect,
        out: &mut [P],
        pitch: usize,
    ) -> Result<S::Output> {
        let pitch = self.check(on.queue(), rect, pitch, out.len())?;
        self.memory.check_contents(on.queue())?;
        let ((origin, extent), out) = (rect.in_3d(1), out.as_mut_ptr().cast());
        // SAFETY: every row must be inside `out`, which was just checked. The call blocks.
        unsafe {
            enqueue!(
                on,
                clEnqueueReadImage(
                    self.raw(),
                    CL_TRUE,
                    origin.as_ptr(),
                    extent.as_ptr(),
                    pitch,
                    0,
                    out
                )
            )
        }
    }

    /// Checks the rectangle against the image and the host's `len` pixels. Returns the host's
    /// pitch in bytes.
    fn check(&self, queue: &Queue<'_>, rect: Rect, pitch: usize, len: usize) -> Result<usize> {
        self.memory.check(queue)?;
        let [width, height] = self.size;
        rect.check::<P>(width, width.saturating_mul(height))?;
        Rect::of(rect.size).check::<P>(pitch, len)
    }
}
