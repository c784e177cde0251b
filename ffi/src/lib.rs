//! Raw OpenCL for `no_std`: C types, [`Status`] codes and one function table, [`Api`].
//!
//! | Way to fill the table | Entry point |
//! |---|---|
//! | A lookup function of yours | [`Api::from_lookup`] |
//! | The system's library, opened at run time | `Api::load` (feature `libloading`) |
//! | The system's library, linked at build time | `Api::linked` (feature `cl-sys`) |
//! | A vendor library, with no loader | [`Vendor`] |
//!
//! Most programs want the safe `picocl` crate instead.

#![no_std]
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(feature = "libloading")]
extern crate std;

mod api;
mod constants;
mod functions;
mod icd;
#[cfg(feature = "libloading")]
mod library;
#[cfg(feature = "cl-sys")]
mod linked;
mod names;
mod privilege;
mod status;
mod types;
mod version;
mod word;

pub use api::{Api, Call, Missing};
pub use constants::*;
pub use icd::{ICD2_TAG, IcdError, IcdVersion, Vendor};
#[cfg(feature = "libloading")]
pub use library::{Library, LoadError};
pub use names::{LIBRARY_NAMES, LIBRARY_VARIABLE};
pub use privilege::is_privileged;
pub use status::Status;
pub use types::*;
pub use version::Version;
pub use word::Word;
