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
        /// The elements that it needs, or an image's pixels in the first direction that is short.
        /// It is `None` if the rule's [`Count`](crate::Count) is invalid.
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
            Self::Short { argument, needed: Some(needed), found } => {
                write!(f, "argument {argument} has {found} elements, and needs {needed}")
            }
            Self::Short { argument, needed: None, found } => write!(
                f,
                "argument {argument} has {found} elements, and its need is negative or overflows"
            ),
            Self::RuledOut => f.write_str("the kernel's rule does not allow these arguments"),
            Self::Other(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for LaunchError {}
