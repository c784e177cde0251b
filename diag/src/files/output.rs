//! Writing to a path that the user chose. Only the contents change: links, owner, mode and access
//! lists stay, and a stream is added to.

use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

/// The most links that Linux follows in a row.
const MOST_LINKS: usize = 40;

/// Refuses an output that is one of the inputs, under any name.
pub fn ensure_not_an_input(
    output: &Path,
    inputs: impl IntoIterator<Item = impl AsRef<Path>>,
) -> Result<()> {
    // Files are opened to be compared, and opening a pipe would block.
    if !output.is_file() {
        return Ok(());
    }
    for input in inputs {
        let input = input.as_ref();
        let is_same = input.is_file() && same_file::is_same_file(input, output).unwrap_or(false);
        ensure!(
            !is_same,
            "writing {} would destroy {}, which is an input; choose another output file",
            output.display(),
            input.display()
        );
    }
    Ok(())
}

/// Gives the file these contents, in one step wherever a new file can be made just like the old.
pub fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    let context = || format!("cannot write {}", path.display());
    let names = link_chain(path).with_context(context)?;
    #[cfg(unix)]
    if let Some(stream) = names.iter().find_map(|name| super::unix::descriptor(name)) {
        return stream.and_then(|stream| send(stream, bytes)).with_context(context);
    }
    let target = names.last().expect("the chain starts with the path");
    // Opening the user's own path lets the system refuse a protected file or an unsafe link.
    match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            super::atomic::write_atomically(target, bytes)
        }
        opened => opened.and_then(|file| rewrite(file, target, bytes)).with_context(context),
    }
}

/// The path, and then each name that it leads to by links. The last need not exist.
fn link_chain(path: &Path) -> io::Result<Vec<PathBuf>> {
    let mut name = std::path::absolute(path)?;
    let mut names = vec![name.clone()];
    while names.len() <= MOST_LINKS
        && let Ok(target) = name.read_link()
    {
        name.pop();
        name.push(target);
        names.push(name.clone());
    }
    Ok(names)
}

#[cfg_attr(windows, expect(unused_variables))]
fn rewrite(file: File, name: &Path, bytes: &[u8]) -> io::Result<()> {
    if !file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        return send(file, bytes);
    }
    #[cfg(unix)]
    if let Some(mut twin) = super::unix::twin(&file, name) {
        twin.write_all(bytes)?;
        twin.as_file().sync_all()?;
        // Nothing can be renamed over a file that is a mount point.
        if twin.persist(name).is_ok() {
            return Ok(());
        }
    }
    overwrite(file, bytes)
}

/// Writes to a pipe, device or descriptor. A reader that left early is not a failure.
fn send(mut stream: File, bytes: &[u8]) -> io::Result<()> {
    match stream.write_all(bytes) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}

/// Writes in place. The file grows first, so that a full disk leaves the old contents whole.
fn overwrite(mut file: File, bytes: &[u8]) -> io::Result<()> {
    let old_length = file.seek(SeekFrom::End(0))?;
    let (head, growth) = bytes.split_at(old_length.min(bytes.len() as u64) as usize);
    if let Err(error) = file.write_all(growth) {
        file.set_len(old_length)?;
        return Err(error);
    }
    file.rewind()?;
    file.write_all(head)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}
