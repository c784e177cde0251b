//! Parts of an image of any shape.

use crate::Rect;
use crate::error::{Error, Result, ensure};

/// A box of pixels in `N` dimensions. A [`Rect`] serves wherever a `Region<2>` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region<const N: usize> {
    /// Column, row and slice of its first pixel.
    pub origin: [usize; N],
    /// Width, height and depth.
    pub size: [usize; N],
}

/// The regions that commands take. Drivers get commands on a 1D-buffer image wrong or refuse them.
#[diagnostic::on_unimplemented(
    message = "only 2D and 3D images take commands",
    note = "a 1D image is its buffer's bytes, so give the command to the buffer"
)]
pub trait HasRows {}

impl HasRows for Region<2> {}
impl HasRows for Region<3> {}

impl From<Rect> for Region<2> {
    fn from(Rect { origin, size }: Rect) -> Self {
        Self { origin, size }
    }
}

impl<const N: usize> Region<N> {
    /// The region of this size that starts at the first pixel.
    pub const fn of(size: [usize; N]) -> Self {
        Self { origin: [0; N], size }
    }

    /// The same, moved to this column, row and slice.
    pub const fn at(self, origin: [usize; N]) -> Self {
        Self { origin, ..self }
    }

    /// The same in three dimensions, as OpenCL takes it.
    pub(crate) fn in_3d(self) -> Region<3> {
        let pad = |given: [usize; N], rest| {
            core::array::from_fn(|axis| given.get(axis).copied().unwrap_or(rest))
        };
        Region { origin: pad(self.origin, 0), size: pad(self.size, 1) }
    }

    /// Checks that it is not empty, and lies within an image of this size.
    pub(crate) fn within(self, limits: [usize; N]) -> Result<Region<3>> {
        for ((start, len), limit) in self.origin.into_iter().zip(self.size).zip(limits) {
            ensure(len > 0, Error::Empty)?;
            ensure(start <= limit && len <= limit - start, Error::OutOfRange)?;
        }
        Ok(self.in_3d())
    }
}

impl Region<3> {
    /// How many bytes its pixels take, with no gaps.
    pub(crate) fn bytes<P>(self) -> Result<usize> {
        self.size.into_iter().try_fold(size_of::<P>(), usize::checked_mul).ok_or(Error::Overflow)
    }

    /// Checks that `len` pixels hold all its rows, `pitch` apart. Returns the pitch in bytes.
    pub(crate) fn host_pitch<P>(self, pitch: usize, len: usize) -> Result<usize> {
        let [width, height, depth] = self.size;
        let rows = height.checked_mul(depth).ok_or(Error::OutOfRange)?;
        Rect::of([width, rows]).check::<P>(pitch, len)
    }

    /// Whether it shares a pixel with another region of the same size.
    pub(crate) fn overlaps(self, other: Self) -> bool {
        let mut axes = self.origin.into_iter().zip(other.origin).zip(self.size);
        axes.all(|((ours, theirs), len)| ours.abs_diff(theirs) < len)
    }
}
