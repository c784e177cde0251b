//! Safe OpenCL with no `std`, no allocator and no panics.
//!
//! ```no_run
//! use picocl::{Cl, In, Out};
//!
//! const SOURCE: &str = "kernel void twice(global const int *x, global int *y) {
//!     y[get_global_id(0)] = 2 * x[get_global_id(0)];
//! }";
//!
//! fn twice(cl: &Cl, values: &mut [i32]) -> picocl::Result<()> {
//!     let context = cl.gpu_or_cpu()?.context()?;
//!     let queue = context.queue()?;
//!     let kernel = context.build(SOURCE, c"")?.kernel::<(In<i32>, Out<i32>)>(c"twice")?;
//!     // SAFETY: the signature matches, and work item `i` touches only element `i`.
//!     let mut kernel = unsafe { kernel.elementwise() };
//!     let (x, y) = (queue.buffer_from(values)?, queue.buffer(values.len())?);
//!     kernel.run(&queue, values.len(), (&x, &y))?;
//!     y.read(&queue, 0, values)
//! }
//! ```
//!
//! | Layer | Types |
//! |---|---|
//! | Find a device | [`Cl`], [`Platform`], [`Device`], and their properties through [`Info`] |
//! | Set up | [`Context`], [`Queue`], [`Program`], [`Kernel`] |
//! | Launch safely | [`Elementwise`], [`Declared`], [`Bound`] |
//! | Hold data | [`Buffer`], [`Image`], [`View`] |
//! | Move data fast | [`Mapping`], [`Pinned`], [`Transfer`] |
//! | Order and time commands | [`Submit`], [`Event`], [`Completed`], [`Waiting`] |
//! | Prove that a device works | [`reference`](mod@reference) |
//!
//! Every object is released when dropped and borrows only the [`Cl`], so an application can keep
//! them all in one struct. The compiler refuses the [`misuses`] that crash other wrappers.

#![no_std]
// The macros for signatures recurse once or twice for each of 64 parameters.
#![recursion_limit = "256"]
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

#[cfg(feature = "alloc")]
extern crate alloc;

mod argument;
mod binary;
mod binding;
mod bound;
mod buffer;
mod build_failure;
mod cl;
mod context;
mod copy;
mod count;
mod declared;
mod device;
mod error;
mod event;
mod expected;
#[cfg(feature = "guard")]
pub mod guard;
mod image;
mod image_commands;
mod image_mapping;
mod image_parameters;
mod info;
mod kernel;
mod launch_error;
mod list;
mod lock;
mod mapping;
mod marker;
mod memory;
pub mod misuses;
mod object;
mod parameter_info;
mod parking;
mod pinned;
mod plain;
mod platform;
mod program;
mod queue;
mod range;
mod recipe;
mod rect;
pub mod reference;
mod reference_array;
mod region;
pub mod registrations;
mod sampler;
mod serial;
mod shape;
mod signature;
mod stamp;
mod static_cl;
mod submit;
mod transfer;
mod users;
mod view;
mod waking;

pub use argument::{Image2d, In, Local, Out, Parameter, Setting};
pub use binary::BinaryError;
pub use binding::Bindable;
pub use bound::Bound;
pub use buffer::Buffer;
pub use build_failure::BuildFailure;
pub use cl::Cl;
pub use context::Context;
pub use count::Count;
pub use declared::{Declarable, Declared};
pub use device::{Device, DeviceType};
pub use error::{Error, Result};
pub use event::{Completed, Event, Times};
pub use heapless;
pub use image::{Format, Image};
pub use image_mapping::ImageMapping;
pub use image_parameters::{Image1dBuffer, Image3d};
pub use info::{Extensions, Info, Key};
pub use kernel::{Elementwise, Kernel};
pub use launch_error::LaunchError;
pub use list::Slot;
pub use mapping::{Mapping, MappingMut};
pub use memory::Access;
pub use parameter_info::ParameterInfo;
pub use picocl_ffi::{self as ffi, Call, Status, Version};
pub use pinned::Pinned;
pub use plain::Plain;
pub use platform::Platform;
pub use program::Program;
pub use queue::Queue;
pub use range::Range;
pub use rect::Rect;
pub use region::{HasRows, Region};
pub use sampler::{Addressing, Coordinates, Filter, Sampler};
pub use shape::Shape;
pub use signature::Signature;
pub use static_cl::StaticCl;
pub use submit::{After, Submit, Tracked};
pub use transfer::{Frame, Rejected, Transfer};
pub use view::View;
pub use waking::Waiting;
