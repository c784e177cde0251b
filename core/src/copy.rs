//! Copies from one buffer to another.

#![allow(unsafe_code)]

use crate::error::{Result, ensure, refusal};
use crate::rect::Place;
use crate::submit::enqueue;
use crate::{Buffer, Plain, Rect, Submit};
use core::{ops::Range, ptr};
use picocl_ffi::{Call, Status};

/// A copy whose two sides share an element gives `CL_MEM_COPY_OVERLAP`, on every driver.
impl<'cl, T: Plain> Buffer<'cl, T> {
    /// Copies a range of `source` into this buffer from `offset` on, without waiting.
    pub fn copy_from<S: Submit<'cl>>(
        &self,
        on: S,
        offset: usize,
        source: &Self,
        range: Range<usize>,
    ) -> Result<S::Output> {
        let (from, size) = source.bytes_in(on.queue(), &range)?;
        let (to, _) = self.bytes(on.queue(), offset, range.len())?;
        let is_apart = source.whole != self.whole || from.abs_diff(to) >= size;
        ensure(is_apart, refusal(Call::clEnqueueCopyBuffer, Status::MEM_COPY_OVERLAP))?;
        // SAFETY: both buffers must be of the queue's context, which `bytes` checked.
        unsafe { enqueue!(on, clEnqueueCopyBuffer(source.whole.0, self.whole.0, from, to, size)) }
    }

    /// Copies a rectangle of `source` to `origin` in this buffer, without waiting. Each pitch
    /// counts the elements from one row to the next. It needs OpenCL 1.1.
    pub fn copy_rect_from<S: Submit<'cl>>(
        &self,
        on: S,
        origin: [usize; 2],
        pitch: usize,
        source: &Self,
        rect: Rect,
        source_pitch: usize,
    ) -> Result<S::Output> {
        let queue = on.queue();
        let from = source.place(queue, rect, source_pitch)?;
        let to = self.place(queue, rect.at(origin), pitch)?;
        if from.buffer != to.buffer {
            return copy_rect(&on, &from, &to);
        }
        let overlap = refusal(Call::clEnqueueCopyBufferRect, Status::MEM_COPY_OVERLAP);
        ensure(!from.overlaps(&to), overlap)?;
        if from.pitch == to.pitch && source.start == 0 && self.start == 0 {
            return copy_rect(&on, &from, &to);
        }
        // Within one buffer, OpenCL copies only between rectangles of the same grid.
        let [width, height] = rect.size;
        // SAFETY: every element must be written before it is read, and the first copy does that.
        let staging = unsafe { Self::create(queue, 0, width * height, ptr::null_mut()) }?;
        let between = staging.place(queue, Rect::of(rect.size), width)?;
        copy_rect(&on, &from, &between)?;
        copy_rect(&on, &between, &to)
    }
}

fn copy_rect<'cl, S: Submit<'cl>>(on: &S, from: &Place, to: &Place) -> Result<S::Output> {
    // SAFETY: both rectangles must be inside buffers of the queue's context, as a `Place` is.
    unsafe {
        enqueue!(
            *on,
            clEnqueueCopyBufferRect(
                from.buffer.0,
                to.buffer.0,
                from.origin.as_ptr(),
                to.origin.as_ptr(),
                to.extent.as_ptr(),
                from.pitch,
                0,
                to.pitch,
                0,
            )
        )
    }
}
