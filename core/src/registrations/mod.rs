//! How ICD loaders find drivers, and the drivers that are registered on this machine.
//!
//! [`discover`] is all that an application needs. The rules beneath it take a [`Machine`], so
//! that they also apply to another account's variables or to a mounted image.

#[cfg(any(unix, windows))]
mod findings;
mod search;
pub mod text;
#[cfg(unix)]
pub(crate) mod unix;
#[cfg(windows)]
pub mod windows;

#[cfg(any(unix, windows))]
pub use findings::{Found, MOST_DRIVERS, NAME_ROOM, Skip, discover};
pub use search::{
    Dialect, FILENAMES, FileKind, Machine, Mistake, Place, Rules, SYSTEM_VENDORS, Search,
    VENDOR_PATH, VENDORS, is_loader_name,
};
