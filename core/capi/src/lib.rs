//! picocl for C and C++: open OpenCL, find devices and prove that they work. It allocates nothing,
//! and leaves the rest of OpenCL to the raw handles and functions that it hands out.
//!
//! The archive has two objects, which `build.rs` explains.

#![no_std]
#![allow(non_camel_case_types, reason = "these are C names")]
#![allow(clippy::result_large_err, reason = "an error carries its text, as nothing can be boxed")]

mod error;
mod library;

#[cfg(not(feature = "guard-object"))]
mod devices;
#[cfg(not(feature = "guard-object"))]
mod open;

#[cfg(feature = "guard-object")]
mod cache;
#[cfg(feature = "guard-object")]
mod guard;
#[cfg(feature = "guard-object")]
mod passed_over;

/// Calls a function that does not exist, so a program fails to link if a panic can be reached.
#[cfg(not(test))]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    /// cbindgen:ignore
    #[allow(unused_doc_comments)]
    unsafe extern "C" {
        safe fn a_panic_path_survived_linking() -> !;
    }
    a_panic_path_survived_linking()
}
