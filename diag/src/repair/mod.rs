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
#[cfg_attr(windows, path = "rehearsal_windows.rs")]
pub mod rehearsal;
#[cfg(unix)]
mod snapshot;
mod trust;

/// One atomic change, with all that is needed to take it back.
pub use change::Change;

/// Where the machine stands relative to a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Pending,
    Done,
    /// Neither as it was nor as the change leaves it.
    Diverged,
}

impl Progress {
    fn of<T: PartialEq>(now: T, before: T, after: T) -> Self {
        match now {
            _ if now == before => Self::Pending,
            _ if now == after => Self::Done,
            _ => Self::Diverged,
        }
    }
}
