//! Putting a whole new file in place in one step.

use anyhow::{Context, Result};
use std::io::Write;
use std::path::Path;
use tempfile::NamedTempFile;

/// Puts a new file at `path`, so that readers see all of it or none. Whatever had that name is
/// replaced, so a path that the user chose goes to `write_output` instead.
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
pub fn temporary_beside(path: &Path, mode: u32) -> std::io::Result<NamedTempFile> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    builder.prefix(".diag-").suffix(".tmp").tempfile_in(path.parent().unwrap_or(Path::new(".")))
}
