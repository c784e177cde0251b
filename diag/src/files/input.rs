//! Reading text as users really save it: in UTF-8, or in UTF-16 with its byte-order mark.

use anyhow::{Context, Result, bail, ensure};
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

/// A text file of at most `limit` bytes.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_text_bytes(path, limit)?).into_owned())
}

/// Like [`read_text`], but bytes that are not UTF-8 stay as they are.
pub fn read_text_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let text = open(path).and_then(|file| decode(file, limit));
    text.with_context(|| format!("cannot read {}", path.display()))
}

/// Opens a file for reading. The error says so if it is a dangling link.
pub fn open(path: &Path) -> Result<File> {
    match (File::open(path), path.read_link()) {
        (Err(error), Ok(target)) if error.kind() == ErrorKind::NotFound => {
            bail!("it is a link to {}, which does not exist", target.display())
        }
        (file, _) => Ok(file?),
    }
}

/// Reads at most `limit` bytes of text. The result has no byte-order mark, and is not UTF-16.
pub fn decode(source: impl Read, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take(limit + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= limit, "it is larger than the limit of {} MiB", limit >> 20);
    let text = match encoding_rs::Encoding::for_bom(&bytes) {
        None => bytes,
        Some((encoding, mark)) if encoding == encoding_rs::UTF_8 => bytes.split_off(mark),
        Some((encoding, _)) => encoding.decode(&bytes).0.into_owned().into_bytes(),
    };
    ensure!(
        !text.contains(&0),
        "it has NUL bytes: it is not text, or is UTF-16 with no byte-order mark"
    );
    Ok(text)
}
