//! Images, their formats, and making them.

#![allow(unsafe_code)]

use crate::buffer::LARGEST_UNCHECKED;
use crate::error::{Error, Result, check, ensure, refusal};
use crate::memory::Memory;
use crate::object::{MemoryKind, Object};
use crate::region::HasRows;
use crate::{Access, Buffer, Device, Info, Key, Plain, Queue, Rect, Region, View, serial};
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

/// An image of `P`s in `N` dimensions. Pitches count pixels. Like a [`Buffer`], it starts tied to
/// its queue.
///
/// ```no_run
/// use picocl::{Format, Rect};
/// # fn demo(queue: &picocl::Queue) -> picocl::Result<()> {
/// let image = queue.image(Format::RGBA8, [640, 480])?;
/// image.write(queue, Rect::of([2, 2]).at([10, 20]), &[[255, 0, 0, 255]; 4], 2)?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Image<'cl, P, const N: usize = 2> {
    pub(crate) memory: Memory<'cl>,
    size: [usize; N],
    /// Its `CL_*` channel type.
    pub(crate) channel: u32,
    pixel: PhantomData<P>,
}

impl<'cl> Queue<'cl> {
    /// Creates an image of this width and height, all zero. It does not wait for the queue.
    pub fn image<P: Plain>(&self, format: Format<P>, size: [usize; 2]) -> Result<Image<'cl, P>> {
        Image::zeroed(self, format, size)
    }

    /// Like [`Queue::image`], with a width, a height and a depth.
    pub fn image_3d<P: Plain>(
        &self,
        format: Format<P>,
        size: [usize; 3],
    ) -> Result<Image<'cl, P, 3>> {
        Image::zeroed(self, format, size)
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
        self.image_over(queue, format, size, pitch)
    }

    /// A one-dimensional image of as many pixels as this buffer's bytes make. It needs OpenCL 1.2.
    /// It is for kernels; the host reads, writes, fills and copies the buffer. PoCL and Rusticl
    /// cannot use one over a sub-buffer.
    pub fn image_1d<P: Plain>(
        &self,
        queue: &Queue<'cl>,
        format: Format<P>,
    ) -> Result<View<'_, Image<'cl, P, 1>>> {
        let (_, bytes) = self.bytes(queue, 0, self.len())?;
        self.image_over(queue, format, [bytes.checked_div(size_of::<P>()).unwrap_or(0)], 0)
    }

    fn image_over<P: Plain, const N: usize>(
        &self,
        queue: &Queue<'cl>,
        format: Format<P>,
        size: [usize; N],
        pitch: usize,
    ) -> Result<View<'_, Image<'cl, P, N>>> {
        // A signature does not say whether a kernel reads or writes an image.
        ensure(self.memory.access == Access::ReadWrite, Error::Access)?;
        queue.require(Call::clCreateImage)?;
        let object = create(queue, format, size, pitch, self.raw())?;
        // SAFETY: it must go into a view that borrows this buffer, and does.
        let memory = unsafe { self.memory.alias(object) };
        Ok(View::new(Image::new(memory, format.0, size)))
    }
}

/// Creates an image with undefined contents, or over `buffer` if that is not null.
fn create<'cl, P, const N: usize>(
    queue: &Queue<'cl>,
    Format(format, _): Format<P>,
    size: [usize; N],
    pitch: usize,
    buffer: cl_mem,
) -> Result<Object<'cl, MemoryKind>> {
    let (api, context, none) = (queue.object.api, queue.context.0, ptr::null_mut());
    let [width, height, depth] = Region::of(size).within(size)?.size;
    check_sides(queue.device(), &size)?;
    let (image_type, height, depth) = match N {
        1 => (CL_MEM_OBJECT_IMAGE1D_BUFFER, 0, 0),
        2 => (CL_MEM_OBJECT_IMAGE2D, height, 0),
        _ => (CL_MEM_OBJECT_IMAGE3D, height, depth),
    };
    let description = cl_image_desc {
        image_type,
        image_width: width,
        image_height: height,
        image_depth: depth,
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
        } else if N == 3 {
            let create = serial::real(api).clCreateImage3D()?;
            Object::create(api, Call::clCreateImage3D, |status| {
                serial::in_turn(api, || {
                    let flags = CL_MEM_READ_WRITE;
                    create(context, flags, &format, width, height, depth, 0, 0, none, status)
                })
            })
        } else {
            let create = api.clCreateImage2D()?;
            Object::create(api, Call::clCreateImage2D, |status| {
                create(context, CL_MEM_READ_WRITE, &format, width, height, 0, none, status)
            })
        }
    }
}

impl<'cl, P: Plain, const N: usize> Image<'cl, P, N> {
    fn new(memory: Memory<'cl>, format: cl_image_format, size: [usize; N]) -> Self {
        Self { memory, size, channel: format.image_channel_data_type, pixel: PhantomData }
    }

    /// Only this queue may use the image, and it runs in order, so nothing need wait for the zeros.
    fn zeroed(queue: &Queue<'cl>, format: Format<P>, size: [usize; N]) -> Result<Self>
    where
        Region<N>: HasRows,
    {
        let whole = Region::of(size);
        let bytes = whole.within(size)?.bytes::<P>()?;
        // Oclgrind aborts on more than the device has.
        let fits = bytes <= LARGEST_UNCHECKED
            || bytes as u64 <= queue.device().get(Device::GLOBAL_MEM_SIZE)?;
        ensure(fits, refusal(Call::clCreateImage, Status::INVALID_IMAGE_SIZE))?;
        let object = create(queue, format, size, 0, ptr::null_mut())?;
        let mut image = Self::new(Memory::new(queue, object), format.0, size);
        let zeroing = if queue.require(Call::clEnqueueFillImage).is_ok() {
            image.fill(queue.tracked(), whole, [0.0; 4])?
        } else {
            image.copy_from_buffer(queue.tracked(), whole, &queue.buffer::<u8>(bytes)?, 0)?
        };
        image.memory.zeroed_by(zeroing);
        Ok(image)
    }

    /// Shares an image that was made elsewhere. It takes a reference of its own.
    ///
    /// # Safety
    /// `raw` must be a live 1D-buffer, 2D or 3D image of the queue's context, with this size, whose
    /// pixels have the size of a `P`. While it is mapped through this value, nothing else may read
    /// or write its pixels.
    pub unsafe fn from_raw(queue: &Queue<'cl>, raw: cl_mem, size: [usize; N]) -> Result<Self> {
        let api = queue.object.api;
        let ask = serial::real(api).clGetImageInfo()?;
        let mut format = cl_image_format { image_channel_order: 0, image_channel_data_type: 0 };
        let (room, out) = (size_of_val(&format), (&raw mut format).cast());
        // SAFETY: the caller vouches for the handle, and `out` has `room` bytes.
        let object = unsafe {
            let status =
                serial::in_turn(api, || ask(raw, CL_IMAGE_FORMAT, room, out, ptr::null_mut()));
            check(Call::clGetImageInfo, status)?;
            Object::retain(api, raw)
        }?;
        Ok(Self::new(Memory::new(queue, object), format, size))
    }

    /// Width, height and depth, as far as it has them.
    pub fn size(&self) -> [usize; N] {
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

    /// Checks that `queue` may use these pixels, and gives them as OpenCL takes them.
    pub(crate) fn place(&self, queue: &Queue<'_>, region: Region<N>) -> Result<Region<3>> {
        self.memory.check(queue)?;
        region.within(self.size)
    }
}

/// Refuses a side that is longer than the device allows. NVIDIA's driver makes such an image, and
/// fails the commands on it.
fn check_sides(device: Device<'_>, size: &[usize]) -> Result<()> {
    /// Every device with images allows this much.
    const LONGEST_UNCHECKED: usize = 2048;
    let keys: &[u32] = match size.len() {
        2 => &[CL_DEVICE_IMAGE2D_MAX_WIDTH, CL_DEVICE_IMAGE2D_MAX_HEIGHT],
        3 => &[
            CL_DEVICE_IMAGE3D_MAX_WIDTH,
            CL_DEVICE_IMAGE3D_MAX_HEIGHT,
            CL_DEVICE_IMAGE3D_MAX_DEPTH,
        ],
        _ => &[],
    };
    for (&side, &key) in size.iter().zip(keys).filter(|(side, _)| **side > LONGEST_UNCHECKED) {
        let is_too_long = device.get::<usize>(Key::new(key)).is_ok_and(|longest| side > longest);
        ensure(!is_too_long, refusal(Call::clCreateImage, Status::INVALID_IMAGE_SIZE))?;
    }
    Ok(())
}
