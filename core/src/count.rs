//! Arithmetic on sizes that cannot wrap.

use core::ops::{Add, Div, Mul, Sub};

/// A number of elements or work items in a [`Shape`](crate::Shape). Any integer converts into one.
///
/// A negative number, an overflow or a division by zero makes it invalid, and so is everything
/// that is computed from it. No launch passes with an invalid count.
///
/// ```
/// use picocl::Count;
/// assert_eq!((Count::from(1080) * 1920u32 * 3 / 2).get(), Some(3_110_400));
/// assert_eq!((Count::from(usize::MAX) * 2 / 4).get(), None);
/// assert_eq!((Count::from(-1) + 2).get(), None);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(Option<usize>);

impl Count {
    /// The number, unless it is invalid.
    #[inline]
    pub const fn get(self) -> Option<usize> {
        self.0
    }

    /// Divides, and rounds up.
    pub fn div_ceil(self, divisor: impl Into<Self>) -> Self {
        let divisor = divisor.into();
        self.next_multiple_of(divisor) / divisor
    }

    /// Rounds up to a multiple of `step`, such as a group's size.
    pub fn next_multiple_of(self, step: impl Into<Self>) -> Self {
        self.combine(step.into(), usize::checked_next_multiple_of)
    }

    fn combine(self, other: Self, operation: impl FnOnce(usize, usize) -> Option<usize>) -> Self {
        match (self.0, other.0) {
            (Some(left), Some(right)) => Self(operation(left, right)),
            _ => Self(None),
        }
    }
}

macro_rules! from_integers {
    ($($integer:ty),*) => {$(
        impl From<$integer> for Count {
            #[inline]
            fn from(number: $integer) -> Self {
                Self(usize::try_from(number).ok())
            }
        }
    )*};
}
from_integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

macro_rules! operators {
    ($($operator:ident $method:ident $checked:ident;)*) => {$(
        impl<T: Into<Count>> $operator<T> for Count {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.combine(other.into(), usize::$checked)
            }
        }
    )*};
}
operators! {
    Add add checked_add;
    Sub sub checked_sub;
    Mul mul checked_mul;
    Div div checked_div;
}
