//! An image's pixels as rows on the host.

#![allow(unsafe_code)]

use crate::error::{Error, Result, check, ensure};
use crate::memory::Untied;
use crate::object::{Handle, log_leak};
use crate::region::HasRows;
use crate::{Image, Plain, Queue, Region, serial};
use core::ptr::{NonNull, null, null_mut};
use core::{marker::PhantomData, mem::ManuallyDrop};
use picocl_ffi::*;

/// Mapped pixels to read and write, a row at a time: what lies between the rows is the driver's.
/// Like a [`Mapping`](crate::Mapping), it borrows its image, which is unusable if it is forgotten.
#[derive(Debug)]
pub struct ImageMapping<'a, P> {
    queue: &'a Queue<'a>,
    image: Handle,
    first: NonNull<P>,
    size: [usize; 3],
    /// Bytes from one row to the next, and from one slice to the next.
    pitches: [usize; 2],
    untied: Untied<'a>,
    borrowed: PhantomData<&'a mut [P]>,
}

// SAFETY: it must behave like a `&mut [P]`, and does; unmapping is thread-safe.
unsafe impl<P: Plain> Send for ImageMapping<'_, P> {}
// SAFETY: through `&self` it must allow only reading, and does.
unsafe impl<P: Plain> Sync for ImageMapping<'_, P> {}

impl<'cl, P: Plain, const N: usize> Image<'cl, P, N>
where
    Region<N>: HasRows,
{
    /// Waits for the queue's commands, and shows a region to the host. A shared image waits as
    /// in [`Buffer::map`](crate::Buffer::map).
    pub fn map<'a>(
        &'a mut self,
        queue: &'a Queue<'cl>,
        region: impl Into<Region<N>>,
    ) -> Result<ImageMapping<'a, P>> {
        const CALL: Call = Call::clEnqueueMapImage;
        self.memory.prepare_mapping(queue)?;
        let Region { origin, size } = self.place(queue, region.into())?;
        let (api, image) = (queue.object.api, self.memory.object.handle());
        let map = serial::real(api).clEnqueueMapImage()?;
        let (mut row_pitch, mut slice_pitch, mut status) = (0, 0, 0);
        // SAFETY: the region must be inside an image of this context, which `place` checked.
        let address = serial::in_turn(api, || unsafe {
            map(
                queue.raw(),
                image.0,
                CL_TRUE,
                CL_MAP_READ | CL_MAP_WRITE,
                origin.as_ptr(),
                size.as_ptr(),
                &raw mut row_pitch,
                &raw mut slice_pitch,
                0,
                null(),
                null_mut(),
                &raw mut status,
            )
        });
        check(CALL, status)?;
        let first = NonNull::new(address.cast::<P>()).ok_or(Error::BadAnswer(CALL))?;
        let (pitches, untied) = ([row_pitch, slice_pitch], self.memory.untie());
        let mapping =
            ImageMapping { queue, image, first, size, pitches, untied, borrowed: PhantomData };
        let [width, height, depth] = size;
        let rows_fit = height == 1 || row_pitch >= width.saturating_mul(size_of::<P>());
        let slices_fit = depth == 1 || slice_pitch >= row_pitch.saturating_mul(height).max(1);
        ensure(rows_fit && slices_fit, Error::BadAnswer(CALL))?;
        let is_aligned = (address.addr() | row_pitch | slice_pitch).is_multiple_of(align_of::<P>());
        ensure(is_aligned, Error::Misaligned(align_of::<P>()))?;
        Ok(mapping)
    }
}

impl<P> ImageMapping<'_, P> {
    /// A row of the region, if it has that many. The rows of each slice follow those of the last.
    pub fn row(&self, index: usize) -> Option<&[P]> {
        // SAFETY: the pixels must be aligned, valid and not changing. The driver mapped them after
        // each queue that used the image had caught up, and the image is borrowed.
        self.pixels(index).map(|pixels| unsafe { pixels.as_ref() })
    }

    /// Like [`ImageMapping::row`]. The device sees the changes once the mapping ends.
    pub fn row_mut(&mut self, index: usize) -> Option<&mut [P]> {
        // SAFETY: as for reading; and they must be mapped for writing, which they were.
        self.pixels(index).map(|mut pixels| unsafe { pixels.as_mut() })
    }

    /// Ends the mapping and reports a failure, which dropping it can only log.
    pub fn unmap(self) -> Result<()> {
        // SAFETY: this must be the mapping's last use; `ManuallyDrop` keeps `drop` from another.
        unsafe { ManuallyDrop::new(self).end() }
    }

    fn pixels(&self, index: usize) -> Option<NonNull<[P]>> {
        let ([width, height, depth], [row_pitch, slice_pitch]) = (self.size, self.pitches);
        let slice = index.checked_div(height).filter(|&slice| slice < depth)?;
        let offset = slice * slice_pitch + index.checked_rem(height)? * row_pitch;
        // SAFETY: the row must be inside the mapped region, which was just checked.
        Some(NonNull::slice_from_raw_parts(unsafe { self.first.byte_add(offset) }, width))
    }

    /// # Safety
    /// The mapping must not be used afterwards.
    unsafe fn end(&mut self) -> Result<()> {
        let unmap = self.queue.object.api.clEnqueueUnmapMemObject()?;
        let address = self.first.as_ptr().cast();
        // SAFETY: the address must be a current mapping of a live image, and that is borrowed.
        let status =
            unsafe { unmap(self.queue.raw(), self.image.0, address, 0, null(), null_mut()) };
        check(Call::clEnqueueUnmapMemObject, status)?;
        // SAFETY: the queue must be live, and is borrowed.
        unsafe { self.untied.restore(self.queue.object.api, self.queue.object.handle()) }
    }
}

impl<P> Drop for ImageMapping<'_, P> {
    fn drop(&mut self) {
        // SAFETY: this must be the mapping's last use, and nothing follows `drop`.
        if let Err(error) = unsafe { self.end() } {
            log_leak(error);
        }
    }
}
