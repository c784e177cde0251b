//! The work items of a launch.

/// One to three dimensions of work items. A `usize` or an array converts into one. A launch with a
/// size or group size of zero is [`Error::Empty`](crate::Error::Empty).
///
/// ```
/// let tiles = picocl::Range::from([1920, 1080]).in_groups([16, 8]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range<const D: usize> {
    pub(crate) global: [usize; D],
    pub(crate) group: Option<[usize; D]>,
}

impl<const D: usize> Range<D> {
    /// Sets the work-group size, which the driver otherwise picks.
    #[inline]
    pub const fn in_groups(self, group: [usize; D]) -> Self {
        Self { group: Some(group), ..self }
    }

    /// Drivers disagree on a size of zero: some refuse it, some ignore it.
    #[inline(always)]
    pub(crate) fn has_zero(&self) -> bool {
        has_zero(&self.global) || matches!(&self.group, Some(group) if has_zero(group))
    }
}

/// Unlike a loop, a pattern folds away for constant sizes even in a build for size.
#[inline(always)]
fn has_zero(sizes: &[usize]) -> bool {
    matches!(sizes, [0, ..] | [_, 0, ..] | [_, _, 0])
}

impl<const D: usize> From<[usize; D]> for Range<D> {
    #[inline]
    fn from(global: [usize; D]) -> Self {
        const { assert!(D >= 1 && D <= 3, "a range has one to three dimensions") };
        Self { global, group: None }
    }
}

impl From<usize> for Range<1> {
    #[inline]
    fn from(items: usize) -> Self {
        [items].into()
    }
}
