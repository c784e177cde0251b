//! Asking a driver for answers of unknown size, within bounds, and putting them in the model's terms.

use picocl::{Call, Error, Info, Key, Slot, Version};
use picocl_diag_model::run::{self, CallError, Step};

/// Most platforms of a library, and most devices of a platform.
pub const MOST_LISTED: usize = 4096;

/// Most bytes in one property.
const LARGEST_VALUE: usize = 1 << 20;

/// Lends `read` more room until its answer fits, up to `limit` elements.
pub fn growing<E: Clone, T>(
    empty: E,
    limit: usize,
    mut read: impl FnMut(&mut [E]) -> picocl::Result<T>,
) -> picocl::Result<T> {
    let mut storage = vec![empty.clone(); limit.min(1024)];
    loop {
        match read(&mut storage) {
            // Doubling bounds the tries when the answer keeps growing.
            Err(Error::TooSmall { needed }) if needed <= limit && storage.len() < limit => {
                storage.resize(needed.max(storage.len() * 2).min(limit), empty.clone());
            }
            answer => return answer,
        }
    }
}

/// A property's bytes.
pub fn bytes<O: Info, T: ?Sized>(object: &O, key: Key<O, T>) -> picocl::Result<Vec<u8>> {
    growing(0, LARGEST_VALUE, |storage| Ok(object.list(key.bytes(), storage)?.to_vec()))
}

/// All the platforms or devices that `call` lists.
pub fn list<T>(
    call: Call,
    read: impl FnMut(&mut [Slot]) -> picocl::Result<Vec<T>>,
) -> Result<Vec<T>, CallError> {
    growing(Slot::EMPTY, MOST_LISTED, read).map_err(|error| match error {
        Error::TooSmall { needed } => too_many(call, needed),
        _ => call_error(error),
    })
}

pub fn too_many(call: Call, count: usize) -> CallError {
    let message = format!("{call} reports {count} entries; the limit is {MOST_LISTED}");
    CallError { message, ..call_error(Error::BadAnswer(call)) }
}

/// A failed call as the evidence keeps it.
pub fn call_error(error: Error) -> CallError {
    CallError {
        call: error.call().map(|call| Step(call.name().into())),
        status: error.status().map(|status| status.0),
        message: error.to_string(),
    }
}

/// A version as the evidence keeps it.
pub fn recorded_version(version: Version) -> run::Version {
    run::Version(version.major.into(), version.minor.into())
}
