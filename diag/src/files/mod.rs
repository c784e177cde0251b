//! Reading users' files as text, and writing files without harm to what is there.

mod atomic;
mod input;
mod output;
#[cfg(unix)]
mod unix;

pub use atomic::write_atomically;
pub use input::{decode, open, read_text, read_text_bytes};
pub use output::{ensure_not_an_input, write_output};
#[cfg(unix)]
pub use unix::survive;
