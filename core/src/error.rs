//! The one error type.

use crate::BinaryError;
use core::fmt;
use picocl_ffi::{Call, IcdError, Missing, Status};

/// The result of every fallible operation.
pub type Result<T, E = Error> = core::result::Result<T, E>;

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
// With a smaller tag, each `?` copies the fields in unaligned pieces, which takes far more code.
#[cfg_attr(target_pointer_width = "64", repr(u64))]
pub enum Error {
    /// The driver refused a call. Where some drivers crash instead of refusing, picocl refuses
    /// first, with the status that the specification prescribes.
    Failed {
        /// The function that was called.
        call: Call,
        /// What it returned.
        status: Status,
    },
    /// The library lacks this function, or the platform is older than it.
    Missing(Call),
    /// The call reported success with an impossible answer, such as a null handle or a wrong size.
    BadAnswer(Call),
    /// The storage that was lent is too small. Nothing was truncated.
    TooSmall {
        /// How many elements it must hold.
        needed: usize,
    },
    /// A command was accepted, and then failed on the device with this status.
    Aborted(Status),
    /// No platform has a device of the kind asked for.
    NoDevice,
    /// An offset, length or pitch reaches outside its buffer, image or slice.
    OutOfRange,
    /// A range, rectangle or launch has no elements.
    Empty,
    /// A size does not fit a `usize`.
    Overflow,
    /// A launch asks for more local memory than the device has.
    LocalMemory,
    /// An object belongs to another context.
    Foreign,
    /// Memory belongs to another queue of this context, and is not [shared](crate::Buffer::shared).
    NotShared,
    /// Memory belongs to a [`Mapping`](crate::Mapping) that never ended.
    Mapped,
    /// Shared memory cannot be mapped, because more than four queues have used it since it last was.
    TooManyQueues,
    /// A kernel would use memory in a way that its [`Access`](crate::Access) forbids.
    Access,
    /// An offset or address is not a multiple of this many bytes.
    Misaligned(usize),
    /// A signature has another number of parameters than the kernel, which has this many.
    ParameterCount(usize),
    /// The kernel's parameter with this index, from 0, has another type or address space than the
    /// signature says, or is writable and the signature says [`In`](crate::In).
    ParameterType(usize),
    /// A source has text after a NUL, which a compiler would drop.
    NulInSource,
    /// Build options end in a `-D` or `-I` that has no value.
    IncompleteOption,
    /// The platform is not thread-safe, and the process already uses such a platform through another
    /// library. picocl can make the calls of only one take turns.
    NotThreadSafe,
    /// A stored binary was refused before the driver saw it.
    Binary(BinaryError),
    /// A vendor library cannot be used directly.
    Icd(IcdError),
}

impl Error {
    /// The OpenCL function involved, if there is one.
    pub fn call(self) -> Option<Call> {
        match self {
            Self::Failed { call, .. } | Self::Missing(call) | Self::BadAnswer(call) => Some(call),
            _ => None,
        }
    }

    /// The driver's status, if it gave one.
    pub fn status(self) -> Option<Status> {
        match self {
            Self::Failed { status, .. } | Self::Aborted(status) => Some(status),
            Self::Icd(IcdError::PlatformList(status) | IcdError::DispatchData(status)) => {
                Some(status)
            }
            _ => None,
        }
    }
}

#[inline(always)]
pub(crate) fn check(call: Call, status: i32) -> Result<()> {
    match Status(status) {
        Status::SUCCESS => Ok(()),
        status => {
            cold();
            Err(Error::Failed { call, status })
        }
    }
}

/// What a driver that follows the specification would answer.
#[inline]
pub(crate) fn refusal(call: Call, status: Status) -> Error {
    Error::Failed { call, status }
}

#[inline(always)]
pub(crate) fn ensure(holds: bool, otherwise: Error) -> Result<()> {
    if holds {
        return Ok(());
    }
    cold();
    Err(otherwise)
}

/// Marks a rare path. Builds for size otherwise prepare its values on the usual one.
#[inline(always)]
fn cold() {
    core::hint::black_box(());
}

impl From<Missing> for Error {
    #[inline]
    fn from(Missing(call): Missing) -> Self {
        Self::Missing(call)
    }
}

impl From<IcdError> for Error {
    fn from(error: IcdError) -> Self {
        Self::Icd(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Failed { call, status } => write!(f, "{call} returned {status}"),
            Self::Missing(call) => Missing(*call).fmt(f),
            Self::BadAnswer(call) => write!(f, "{call} gave an invalid answer"),
            Self::TooSmall { needed } => write!(f, "room for {needed} elements is needed"),
            Self::Aborted(status) => write!(f, "a command ended with {status}"),
            Self::NoDevice => f.write_str("no OpenCL device was found"),
            Self::OutOfRange => f.write_str("an offset, length or pitch is out of range"),
            Self::Empty => f.write_str("a range is empty"),
            Self::Overflow => f.write_str("a size is negative or overflows"),
            Self::LocalMemory => f.write_str("too little local memory"),
            Self::Foreign => f.write_str("an object is of another context"),
            Self::NotShared => f.write_str("memory is of another queue"),
            Self::Mapped => f.write_str("memory is still mapped"),
            Self::TooManyQueues => f.write_str("too many queues to map"),
            Self::Access => f.write_str("memory is read-only or write-only"),
            Self::Misaligned(bytes) => write!(f, "an address is not aligned to {bytes} bytes"),
            Self::ParameterCount(count) => write!(f, "the kernel has {count} parameters"),
            Self::ParameterType(index) => {
                write!(f, "parameter {index} has another type, or lacks const")
            }
            Self::NulInSource => f.write_str("the source has text after a NUL byte"),
            Self::IncompleteOption => f.write_str("the last build option has no value"),
            Self::NotThreadSafe => f.write_str("a second library is not thread-safe"),
            Self::Binary(error) => error.fmt(f),
            Self::Icd(error) => error.fmt(f),
        }
    }
}

impl core::error::Error for Error {}
