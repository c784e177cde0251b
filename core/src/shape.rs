//! What a declaration says of one launch.

use crate::error::{Error, Result, ensure, refusal};
use crate::{Call, Count, LaunchError, Range, Status};

/// The work items of one launch, and the tuple `N` of the sizes that its arguments need. The rule
/// of a [declared](crate::Kernel::declare) kernel returns one.
///
/// A launch is [`Error::Empty`] with no work items, and [`Error::Overflow`] with an invalid count.
#[derive(Clone, Copy, Debug)]
pub struct Shape<N, const D: usize> {
    items: [Count; D],
    group: Option<[usize; D]>,
    offset: Option<[Count; D]>,
    is_allowed: bool,
    pub(crate) needs: N,
}

/// The work items of a [`Shape`], once they are checked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid<const D: usize> {
    pub(crate) range: Range<D>,
    pub(crate) offset: Option<[usize; D]>,
}

impl<N, const D: usize> Shape<N, D> {
    /// A launch over `items`. In `needs`, a buffer or local array has its least number of elements,
    /// a 1D image has its least width, a 2D or 3D image an array of its least sides, and any other parameter has `()`.
    pub fn new(items: [Count; D], needs: N) -> Self {
        Self { items, group: None, offset: None, is_allowed: true, needs }
    }

    /// Sets the work-group size, which the driver otherwise picks. It must divide the work items,
    /// so that every group is whole; [`Count::next_multiple_of`] rounds them up.
    pub fn in_groups(self, group: [usize; D]) -> Self {
        Self { group: Some(group), ..self }
    }

    /// Sets the global id of the first work item.
    pub fn at(self, offset: [Count; D]) -> Self {
        Self { offset: Some(offset), ..self }
    }

    /// Makes the launch [`LaunchError::RuledOut`] unless `holds`, for anything else that the kernel
    /// relies on, such as an even width.
    pub fn only_if(self, holds: bool) -> Self {
        Self { is_allowed: self.is_allowed && holds, ..self }
    }

    #[inline]
    pub(crate) fn grid(&self) -> Result<Grid<D>, LaunchError> {
        if !self.is_allowed {
            return Err(LaunchError::RuledOut);
        }
        let range = Range { group: self.group, ..Range::from(numbers(self.items)?) };
        ensure(!range.has_zero(), Error::Empty)?;
        // OpenCL 2.0 would run a smaller last group, which the rule does not expect.
        let uneven = refusal(Call::clEnqueueNDRangeKernel, Status::INVALID_WORK_GROUP_SIZE);
        for (items, group) in range.global.iter().zip(self.group.iter().flatten()) {
            ensure(items.is_multiple_of(*group), uneven)?;
        }
        let offset = self.offset.map(numbers).transpose()?;
        for (items, first) in range.global.iter().zip(offset.iter().flatten()) {
            ensure(items.checked_add(*first).is_some(), Error::Overflow)?;
        }
        Ok(Grid { range, offset })
    }
}

fn numbers<const D: usize>(counts: [Count; D]) -> Result<[usize; D]> {
    let mut numbers = [0; D];
    for (number, count) in numbers.iter_mut().zip(counts) {
        *number = count.get().ok_or(Error::Overflow)?;
    }
    Ok(numbers)
}
