//! Why a declared kernel was not launched.

use crate::Error;
use core::fmt;

/// Why a [declared](crate::Kernel::declare) kernel was not launched. It is apart from [`Error`],
/// which would otherwise be twice as large in every program. `?` turns it into one, and what the
/// rule refused then becomes [`Error::OutOfRange`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaunchError {
    /// An argument is smaller than the kernel's rule asks for.
    Short {
        /// Its index, from 0.
        argument: usize,
        /// Of a 2D or 3D image, the first side that is short: 0 is the width, 1 the height and 2
        /// the depth.
        side: Option<u8>,
        /// The elements or pixels that it needs, unless the rule's [`Count`](crate::Count) is invalid.
        needed: Option<usize>,
        /// How many it has.
        found: usize,
    },
    /// A condition that the rule gave to [`Shape::only_if`](crate::Shape::only_if) is false.
    RuledOut,
    /// Any other failure.
    Other(Error),
}

impl From<Error> for LaunchError {
    #[inline]
    fn from(error: Error) -> Self {
        Self::Other(error)
    }
}

impl From<LaunchError> for Error {
    #[inline]
    fn from(error: LaunchError) -> Self {
        match error {
            LaunchError::Short { .. } | LaunchError::RuledOut => Self::OutOfRange,
            LaunchError::Other(error) => error,
        }
    }
}

impl fmt::Display for LaunchError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Short { argument, side, needed, found } => {
                let unit = match side {
                    None => "elements",
                    Some(0) => "columns",
                    Some(1) => "rows",
                    Some(_) => "slices",
                };
                write!(f, "argument {argument} has {found} {unit}, and ")?;
                match needed {
                    Some(needed) => write!(f, "needs {needed}"),
                    None => f.write_str("its need is negative or overflows"),
                }
            }
            Self::RuledOut => f.write_str("the kernel's rule does not allow these arguments"),
            Self::Other(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for LaunchError {}
