//! Running a user's program, and observing it.

mod recording;

pub use recording::{Recorded, Recording};
