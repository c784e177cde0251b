//! The process that removes the children's directories on Windows, even after `diag` was killed.

use crate::os::remove_when_free;
use crate::protocol::DIRECTORY_PREFIX;
use anyhow::{Result, ensure};
use std::io;

/// Waits for `diag` to close our stdin, and removes the directories whose names start as it said.
#[expect(clippy::disallowed_methods, reason = "it shares this directory with the parent")]
pub fn main() -> Result<()> {
    let prefix = std::env::args().nth(2).unwrap_or_default();
    ensure!(prefix.starts_with(DIRECTORY_PREFIX), "no directories are named");
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    for entry in std::fs::read_dir(std::env::temp_dir())?.flatten() {
        if entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes()) {
            remove_when_free(&entry.path());
        }
    }
    Ok(())
}
