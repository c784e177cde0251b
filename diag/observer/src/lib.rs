//! The library that `diag run` puts into a program, and the layout of the record that it writes.
//!
//! The crate is compiled twice. As a dependency it is [`record`] and [`LIBRARY`]. Its build script
//! compiles it with `cfg(injected)` to get those bytes: an auditing library for glibc's dynamic
//! linker, which needs no other library.

#![no_std]
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(injected)]
mod injected;
pub mod record;

/// The library's file. It is empty on a system that has no observer.
#[cfg(not(injected))]
pub static LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/observer.so"));
