//! Rectangles of a buffer that holds rows.

#![allow(unsafe_code)]

use crate::error::{Error, Result, ensure};
use crate::object::Handle;
use crate::submit::enqueue;
use crate::{Buffer, Plain, Queue, Submit};
use picocl_ffi::CL_TRUE;

/// A rectangle of elements or pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    /// Column and row of its first element.
    pub origin: [usize; 2],
    /// Width and height.
    pub size: [usize; 2],
}

impl Rect {
    /// The rectangle of this width and height at column and row 0.
    pub const fn of(size: [usize; 2]) -> Self {
        Self { origin: [0, 0], size }
    }

    /// The same, moved to this column and row.
    pub const fn at(self, origin: [usize; 2]) -> Self {
        Self { origin, ..self }
    }

    /// Checks that it is not empty and lies within `len` elements in rows `pitch` apart. Returns
    /// the pitch to give the driver, in bytes.
    pub(crate) fn check<T>(self, pitch: usize, len: usize) -> Result<usize> {
        let ([x, y], [width, height]) = (self.origin, self.size);
        ensure(width > 0 && height > 0, Error::Empty)?;
        let checked = || {
            let right = x.checked_add(width).filter(|&right| right <= pitch)?;
            let last_row = y.checked_add(height - 1)?;
            // Drivers work out the size of whole rows too.
            last_row.checked_add(1)?.checked_mul(pitch)?.checked_mul(size_of::<T>())?;
            // Only a lone first row can have a pitch above `len`. It is unused, yet aborts Rusticl.
            (last_row * pitch + right <= len).then_some(pitch.min(len) * size_of::<T>())
        };
        checked().ok_or(Error::OutOfRange)
    }

    /// Its origin and extent as OpenCL takes them, with columns of `unit` each.
    pub(crate) fn in_3d(self, unit: usize) -> ([usize; 3], [usize; 3]) {
        let ([x, y], [width, height]) = (self.origin, self.size);
        ([x * unit, y, 0], [width * unit, height, 1])
    }
}

/// A checked rectangle of a buffer, in bytes.
pub(crate) struct Place {
    pub(crate) buffer: Handle,
    pub(crate) origin: [usize; 3],
    pub(crate) extent: [usize; 3],
    pub(crate) pitch: usize,
}

impl Place {
    /// Whether it shares a byte with another rectangle of the same buffer and extent.
    pub(crate) fn overlaps(&self, other: &Self) -> bool {
        let [width, height, _] = self.extent;
        (0..height).any(|row| {
            let start = self.row_start(row);
            // Only the other's last row that starts before this one ends can reach into it.
            let Some(distance) = (start + width - 1).checked_sub(other.row_start(0)) else {
                return false;
            };
            let nearest = distance.checked_div(other.pitch).unwrap_or(0).min(height - 1);
            other.row_start(nearest) + width > start
        })
    }

    fn row_start(&self, row: usize) -> usize {
        let [x, y, _] = self.origin;
        (y + row) * self.pitch + x
    }
}

/// Each pitch counts the elements from one row to the next. These commands need OpenCL 1.1.
impl<'cl, T: Plain> Buffer<'cl, T> {
    /// Copies rows of `data` into a rectangle, and returns when `data` is free again.
    pub fn write_rect<S: Submit<'cl>>(
        &self,
        on: S,
        rect: Rect,
        pitch: usize,
        data: &[T],
        data_pitch: usize,
    ) -> Result<S::Output> {
        let Place { buffer, origin, extent, pitch } = self.place(on.queue(), rect, pitch)?;
        let data_pitch = Rect::of(rect.size).check::<T>(data_pitch, data.len())?;
        // SAFETY: every row must be inside `data`, which was just checked. The call blocks.
        unsafe {
            enqueue!(
                on,
                clEnqueueWriteBufferRect(
                    buffer.0,
                    CL_TRUE,
                    origin.as_ptr(),
                    [0; 3].as_ptr(),
                    extent.as_ptr(),
                    pitch,
                    0,
                    data_pitch,
                    0,
                    data.as_ptr().cast(),
                )
            )
        }
    }

    /// Copies a rectangle into rows of `out`, and returns when they are complete.
    pub fn read_rect<S: Submit<'cl>>(
        &self,
        on: S,
        rect: Rect,
        pitch: usize,
        out: &mut [T],
        out_pitch: usize,
    ) -> Result<S::Output> {
        let Place { buffer, origin, extent, pitch } = self.place(on.queue(), rect, pitch)?;
        self.memory.check_contents(on.queue())?;
        let out_pitch = Rect::of(rect.size).check::<T>(out_pitch, out.len())?;
        // SAFETY: every row must be inside `out`, which was just checked. The call blocks.
        unsafe {
            enqueue!(
                on,
                clEnqueueReadBufferRect(
                    buffer.0,
                    CL_TRUE,
                    origin.as_ptr(),
                    [0; 3].as_ptr(),
                    extent.as_ptr(),
                    pitch,
                    0,
                    out_pitch,
                    0,
                    out.as_mut_ptr().cast(),
                )
            )
        }
    }

    pub(crate) fn place(&self, queue: &Queue<'_>, rect: Rect, pitch: usize) -> Result<Place> {
        self.memory.check(queue)?;
        let pitch = rect.check::<T>(pitch, self.len())?;
        let ([x, y, z], extent) = rect.in_3d(size_of::<T>());
        Ok(Place { buffer: self.whole, origin: [self.start + x, y, z], extent, pitch })
    }
}

#[cfg(test)]
mod tests {
    use super::Rect;

    #[test]
    fn the_driver_gets_no_pitch_longer_than_the_memory() {
        assert_eq!(Rect::of([8, 1]).check::<u16>(usize::MAX / 4, 64), Ok(128));
        assert_eq!(Rect::of([8, 2]).check::<u16>(56, 64), Ok(112));
    }
}
