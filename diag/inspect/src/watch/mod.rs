//! Watching a probe's system calls on Linux, with `ptrace` from its warden.
//!
//! The *observer* follows every thread and helper program, each of which is a *task*. It keeps a
//! *record* of bounded size while they run. When the probe is over, the *review* holds that record
//! against the files and the package databases, and makes the `Trace`.

mod attach;
mod calls;
mod hiding;
mod observer;
mod process;
mod ptrace;
mod record;
mod review;
mod scratch;
mod whereabouts;

pub use attach::Gate;
pub use hiding::Hidden;
pub use observer::Observer;
pub use scratch::Scratch;
