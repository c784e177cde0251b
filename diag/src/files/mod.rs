//! Reading users' files as text, and writing files without harm to what is there.

mod output;
#[cfg(unix)]
mod unix;

pub use output::{ensure_not_an_input, write_output};

use anyhow::{Context, Result, bail, ensure};
use std::io::{ErrorKind, Read, Write};
use std::path::Path;
use tempfile::NamedTempFile;

/// A text file of at most `limit` bytes, in UTF-8 or in UTF-16 with its byte-order mark.
pub fn read_text(path: &Path, limit: u64) -> Result<String> {
    Ok(String::from_utf8_lossy(&read_text_bytes(path, limit)?).into_owned())
}

/// Like [`read_text`], but bytes that are not UTF-8 stay as they are.
pub fn read_text_bytes(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let read = || {
        let file = match (std::fs::File::open(path), path.read_link()) {
            (Err(error), Ok(target)) if error.kind() == ErrorKind::NotFound => {
                bail!("it is a link to {}, which does not exist", target.display())
            }
            (file, _) => file?,
        };
        let mut bytes = Vec::new();
        file.take(limit + 1).read_to_end(&mut bytes)?;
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
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Puts a new file at `path`, so that readers see all of it or none. Whatever had that name is
/// replaced, so a path that the user chose goes to [`write_output`] instead.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || -> Result<()> {
        let mut file = temporary_beside(path, 0o666)?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// A new file in the same directory, under a name that no loader or metrics collector reads.
#[cfg_attr(windows, expect(unused_variables))]
fn temporary_beside(path: &Path, mode: u32) -> std::io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    builder.prefix(".diag-").suffix(".tmp").tempfile_in(path.parent().unwrap_or(Path::new(".")))
}
