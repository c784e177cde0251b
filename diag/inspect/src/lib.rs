//! Gathers the evidence that `diag` judges. Nothing here decides what is wrong.
//!
//! An [`Inspector`] works for one *subject*: the account, variables, directory and limits under
//! which OpenCL has to work. It reads *facts* from the machine's files, and hands [`jobs`] to
//! *children*. A child is this same program, started again to load one library, so that a driver
//! which crashes or hangs takes only the child with it. What a child saw is a *run*.
//!
//! All that is known about vendors is lent to the inspector as `Knowledge`.

// Clippy asks this of constant initialisers too where threads use the system's key storage.
#![cfg_attr(not(target_os = "linux"), allow(clippy::missing_const_for_thread_local))]

mod built_ins;
mod child;
mod collect;
mod company;
mod environments;
mod first_round;
#[cfg(target_os = "linux")]
pub mod holders;
mod inspector;
pub mod jobs;
#[cfg_attr(unix, path = "os/unix.rs")]
#[cfg_attr(windows, path = "os/windows.rs")]
mod os;
mod probe;
pub mod program;
pub mod properties;
mod protocol;
pub mod source_names;
mod subject;
mod tour;
mod turns;
#[cfg(target_os = "linux")]
pub mod visit;
#[cfg(unix)]
#[cfg_attr(not(target_os = "linux"), path = "watch/unsupported.rs")]
mod watch;

pub use child::{child_main, is_child};
#[cfg(unix)]
pub use collect::is_public;
pub use environments::{EnvironmentLoader, environment_loaders};
pub use inspector::Inspector;
#[cfg(windows)]
pub use os::registry_access;
pub use os::temporary_directory;
pub use protocol::DIRECTORY_PREFIX;
pub use subject::this_process;
pub use tour::{Stop, Tour};
