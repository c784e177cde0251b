//! The last stage: showing results.

pub mod bench;
pub mod build;
mod devices;
pub mod fleet;
pub mod info;
pub mod junit;
pub mod markdown;
mod program;
pub mod prometheus;
pub mod repair;
pub mod style;
pub mod text;
mod verdict;

use anyhow::Result;
use std::io::{ErrorKind, Write};

/// Pretty JSON, with a final newline.
pub fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(value).expect("results are plain data") + "\n"
}

/// Writes to stdout, in colour only on a terminal. A reader that left early is not a failure.
pub fn print(text: &str) -> Result<()> {
    let mut out = anstream::stdout().lock();
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written?),
    }
}

/// Writes to stderr, where there is nobody to tell of a failure.
pub fn print_aside(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}
