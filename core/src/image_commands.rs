//! Reading, writing, filling and copying images.

#![allow(unsafe_code)]

use crate::error::{Result, ensure, refusal};
use crate::region::HasRows;
use crate::submit::{Events, enqueue, with_event};
use crate::{Buffer, Frame, Image, Plain, Queue, Region, Rejected, Submit, Transfer, serial};
use picocl_ffi::*;

/// On the host, the rows of a region are `pitch` pixels apart, and each slice follows the last.
impl<'cl, P: Plain, const N: usize> Image<'cl, P, N>
where
    Region<N>: HasRows,
{
    /// Copies rows of `data` into a region, and returns when `data` is free again.
    pub fn write<S: Submit<'cl>>(
        &self,
        on: S,
        region: impl Into<Region<N>>,
        data: &[P],
        pitch: usize,
    ) -> Result<S::Output> {
        // SAFETY: `data` must stay valid until the command ends, and the call blocks.
        unsafe {
            let write = self.writer(on.queue(), CL_TRUE, region.into(), data, pitch)?;
            on.submit(Call::clEnqueueWriteImage, write)
        }
    }

    /// Copies a region into rows of `out`, and returns when they are complete.
    pub fn read<S: Submit<'cl>>(
        &self,
        on: S,
        region: impl Into<Region<N>>,
        out: &mut [P],
        pitch: usize,
    ) -> Result<S::Output> {
        self.memory.check_contents(on.queue())?;
        // SAFETY: `out` must stay valid and unused until the command ends, and the call blocks.
        unsafe {
            let read = self.reader(on.queue(), CL_TRUE, region.into(), out, pitch)?;
            on.submit(Call::clEnqueueReadImage, read)
        }
    }

    /// Starts to copy rows of `frame` into a region.
    pub fn start_write<F: Frame<P>>(
        &self,
        on: impl Submit<'cl>,
        region: impl Into<Region<N>>,
        frame: F,
        pitch: usize,
    ) -> Result<Transfer<'cl, F>, Rejected<F>> {
        // SAFETY: the pixels must stay valid until the event completes, which `Transfer` ensures.
        Transfer::start(&self.memory, frame, |pixels| unsafe {
            let write = self.writer(on.queue(), CL_FALSE, region.into(), pixels, pitch)?;
            with_event(&on, Call::clEnqueueWriteImage, write)
        })
    }

    /// Starts to copy a region into rows of `frame`.
    pub fn start_read<F: Frame<P>>(
        &self,
        on: impl Submit<'cl>,
        region: impl Into<Region<N>>,
        frame: F,
        pitch: usize,
    ) -> Result<Transfer<'cl, F>, Rejected<F>> {
        // SAFETY: the pixels must stay valid and unused until the event completes, which
        // `Transfer` ensures.
        Transfer::start(&self.memory, frame, |pixels| unsafe {
            let read = self.reader(on.queue(), CL_FALSE, region.into(), pixels, pitch)?;
            with_event(&on, Call::clEnqueueReadImage, read)
        })
    }

    /// Sets a region to a colour, without waiting. It needs OpenCL 1.2. The colour is red, green,
    /// blue and alpha as a kernel reads them: from 0 to 1 for a normalised format such as
    /// [`RGBA8`](crate::Format::RGBA8). An integer format takes only whole numbers of 32 bits.
    pub fn fill<S: Submit<'cl>>(
        &self,
        on: S,
        region: impl Into<Region<N>>,
        colour: [f64; 4],
    ) -> Result<S::Output> {
        const CALL: Call = Call::clEnqueueFillImage;
        let (queue, api) = (on.queue(), on.queue().object.api);
        let Region { origin, size } = self.place(queue, region.into())?;
        let colour = encode(colour, self.channel).ok_or(refusal(CALL, Status::INVALID_VALUE))?;
        queue.require(CALL)?;
        let fill = serial::real(api).clEnqueueFillImage()?;
        let (colour, origin, size) = (colour.as_ptr().cast(), origin.as_ptr(), size.as_ptr());
        // SAFETY: the region must be inside an image of this context, which `place` checked. The
        // driver copies four numbers of 32 bits from `colour` before it returns.
        unsafe {
            on.submit(CALL, |Events { count, wait, out }| {
                serial::in_turn(api, || {
                    fill(queue.raw(), self.raw(), colour, origin, size, count, wait, out)
                })
            })
        }
    }

    /// Copies a region of `source`, which must have the same format, to `origin` in this image,
    /// without waiting.
    pub fn copy_from<S: Submit<'cl>>(
        &self,
        on: S,
        origin: [usize; N],
        source: &Self,
        region: impl Into<Region<N>>,
    ) -> Result<S::Output> {
        const CALL: Call = Call::clEnqueueCopyImage;
        let (queue, api, region) = (on.queue(), on.queue().object.api, region.into());
        let (from, to) = (source.place(queue, region)?, self.place(queue, region.at(origin))?);
        let is_apart = source.raw() != self.raw() || !from.overlaps(to);
        ensure(is_apart, refusal(CALL, Status::MEM_COPY_OVERLAP))?;
        let copy = serial::real(api).clEnqueueCopyImage()?;
        let (from, size, to) = (from.origin.as_ptr(), to.size.as_ptr(), to.origin.as_ptr());
        // SAFETY: both regions must be inside images of this context, which `place` checked.
        unsafe {
            on.submit(CALL, |Events { count, wait, out }| {
                serial::in_turn(api, || {
                    copy(queue.raw(), source.raw(), self.raw(), from, to, size, count, wait, out)
                })
            })
        }
    }

    /// Fills a region with the bytes of `source` from element `offset` on, without waiting. In the
    /// buffer, rows have no gaps between them.
    pub fn copy_from_buffer<T: Plain, S: Submit<'cl>>(
        &self,
        on: S,
        region: impl Into<Region<N>>,
        source: &Buffer<'cl, T>,
        offset: usize,
    ) -> Result<S::Output> {
        let region = self.place(on.queue(), region.into())?;
        let start = Self::start_in(on.queue(), region, source, offset)?;
        let (origin, size) = (region.origin.as_ptr(), region.size.as_ptr());
        // SAFETY: both objects must be of this context and hold the pixels, as was just checked.
        unsafe {
            enqueue!(
                on,
                clEnqueueCopyBufferToImage(source.whole.0, self.raw(), start, origin, size)
            )
        }
    }

    /// The reverse of [`Image::copy_from_buffer`].
    pub fn copy_to_buffer<T: Plain, S: Submit<'cl>>(
        &self,
        on: S,
        region: impl Into<Region<N>>,
        target: &Buffer<'cl, T>,
        offset: usize,
    ) -> Result<S::Output> {
        let (queue, api) = (on.queue(), on.queue().object.api);
        let region = self.place(queue, region.into())?;
        let start = Self::start_in(queue, region, target, offset)?;
        let copy = serial::real(api).clEnqueueCopyImageToBuffer()?;
        let (origin, size, target) = (region.origin.as_ptr(), region.size.as_ptr(), target.whole.0);
        // SAFETY: both objects must be of this context and hold the pixels, as was just checked.
        unsafe {
            on.submit(Call::clEnqueueCopyImageToBuffer, |Events { count, wait, out }| {
                serial::in_turn(api, || {
                    copy(queue.raw(), self.raw(), target, origin, size, start, count, wait, out)
                })
            })
        }
    }

    /// Checks that `buffer` holds the region's pixels from `offset` on, and gives their first byte.
    fn start_in<T: Plain>(
        queue: &Queue<'_>,
        region: Region<3>,
        buffer: &Buffer<'_, T>,
        offset: usize,
    ) -> Result<usize> {
        let len = region.bytes::<P>()?.div_ceil(size_of::<T>().max(1));
        Ok(buffer.bytes(queue, offset, len)?.0)
    }

    /// Checks a write, and gives the call that submits it.
    ///
    /// # Safety
    /// The queue and the image must outlive the call, and `data` the command.
    unsafe fn writer(
        &self,
        queue: &Queue<'_>,
        blocks: u32,
        region: Region<N>,
        data: &[P],
        pitch: usize,
    ) -> Result<impl FnOnce(Events) -> i32> {
        let region = self.place(queue, region)?;
        let pitch = region.host_pitch::<P>(pitch, data.len())?;
        let write = queue.object.api.clEnqueueWriteImage()?;
        let (queue, image, host) = (queue.raw(), self.raw(), data.as_ptr().cast());
        Ok(move |Events { count, wait, out }| {
            let (origin, size) = (region.origin.as_ptr(), region.size.as_ptr());
            // SAFETY: every row must be inside both the image and `data`, as was just checked.
            unsafe { write(queue, image, blocks, origin, size, pitch, 0, host, count, wait, out) }
        })
    }

    /// Checks a read, and gives the call that submits it.
    ///
    /// # Safety
    /// The queue and the image must outlive the call, and `pixels` the command, unused.
    unsafe fn reader(
        &self,
        queue: &Queue<'_>,
        blocks: u32,
        region: Region<N>,
        pixels: &mut [P],
        pitch: usize,
    ) -> Result<impl FnOnce(Events) -> i32> {
        let region = self.place(queue, region)?;
        let pitch = region.host_pitch::<P>(pitch, pixels.len())?;
        let read = queue.object.api.clEnqueueReadImage()?;
        let (queue, image, host) = (queue.raw(), self.raw(), pixels.as_mut_ptr().cast());
        Ok(move |Events { count, wait, out }| {
            let (origin, size) = (region.origin.as_ptr(), region.size.as_ptr());
            // SAFETY: every row must be inside both the image and `pixels`, as was just checked.
            unsafe { read(queue, image, blocks, origin, size, pitch, 0, host, count, wait, out) }
        })
    }
}

/// The bits that OpenCL takes for a colour, unless integer channels cannot hold it.
fn encode(colour: [f64; 4], channel: u32) -> Option<[u32; 4]> {
    match channel {
        CL_SIGNED_INT8 | CL_SIGNED_INT16 | CL_SIGNED_INT32 => {
            let whole = colour.map(|part| part as i32);
            (whole.map(f64::from) == colour).then_some(whole.map(i32::cast_unsigned))
        }
        CL_UNSIGNED_INT8 | CL_UNSIGNED_INT16 | CL_UNSIGNED_INT32 => {
            let whole = colour.map(|part| part as u32);
            (whole.map(f64::from) == colour).then_some(whole)
        }
        _ => Some(colour.map(|part| (part as f32).to_bits())),
    }
}
