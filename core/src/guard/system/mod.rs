//! What the guard needs from the operating system: child processes, libraries, and the facts that
//! a verdict depends on.

#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
pub(super) use unix::*;
#[cfg(windows)]
pub(super) use windows::*;

use super::Reason;

/// What came from a child.
pub(super) enum Heard {
    Nothing,
    /// A whole message.
    Message,
    /// It is gone, and every message has been heard.
    Ended(Reason),
}
