//! The `picocl` and `picocl-ffi` crates.

#![allow(unsafe_code)]

mod binaries;
mod bounds;
mod hosts;
pub mod kernels;
mod late_callbacks;
mod lifecycle;
mod memory;
mod ownership;
mod parsers;
mod programs;
mod queries;
mod reference;
mod refusals;
mod soak;
mod sources;
mod sweep;
