//! The first stage: reading the machine's files and settings. Nothing is loaded or run.

#[cfg(unix)]
pub mod unix;
#[cfg(unix)]
pub use unix::facts;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub use windows::facts;

/// Adds what fixes have to know before they change these files. With none, it reads nothing.
pub fn footing(facts: &mut crate::facts::Facts, changed: Vec<std::path::PathBuf>) {
    #[cfg(unix)]
    if !changed.is_empty() {
        unix::footing::read(facts, changed);
    }
    // Fixes on Windows change the registry, and no file.
    #[cfg(windows)]
    let _ = (facts, changed);
}

/// How much to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// The loader and the registrations: enough to reach the drivers.
    Registrations,
    /// Also dependency trees, spare drivers and hardware: enough to explain faults.
    Everything,
}
