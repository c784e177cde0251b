//! Repairs: which findings have a certain one, and making and undoing them safely.
//!
//! A `plan` holds the changes. The `rehearsal` keeps those that lose no device, by taking a `census`
//! of what works with and without them. The `journal` makes them, and can take them back.

#[cfg(windows)]
mod access;
pub mod census;
#[cfg_attr(unix, path = "file.rs")]
#[cfg_attr(windows, path = "registry.rs")]
mod change;
pub mod journal;
#[cfg(unix)]
mod ordinary;
pub mod plan;
mod progress;
#[cfg_attr(windows, path = "rehearsal_windows.rs")]
pub mod rehearsal;
#[cfg(unix)]
mod snapshot;
mod trust;

/// One atomic change, with all that is needed to take it back.
pub use change::Change;
