//! What Unix adds to writing a user's file: names for descriptors, owners, attributes and a size limit.

#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::{BorrowedFd, RawFd};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;
use tempfile::NamedTempFile;
use xattr::FileExt;

/// The stream behind a name such as `/dev/fd/1`, or `None` for any other kind of name.
pub fn descriptor(name: &Path) -> Option<io::Result<File>> {
    let number: RawFd = name.file_name()?.to_str()?.parse().ok()?;
    let directory = name.parent()?.canonicalize().ok()?;
    let is_own = ["/dev/fd", "/proc/self/fd"]
        .iter()
        .any(|own| Path::new(own).canonicalize().is_ok_and(|own| own == directory));
    if is_own {
        // A duplicate shares the caller's position in the file, and works for a socket too.
        Some(name.symlink_metadata().and_then(|_| {
            // SAFETY: the descriptor must be open while it is borrowed. The system has just listed
            // it, and one that the caller handed down is never closed.
            unsafe { BorrowedFd::borrow_raw(number) }.try_clone_to_owned().map(File::from)
        }))
    } else if directory.starts_with("/proc") && directory.ends_with("fd") {
        Some(File::options().append(true).open(name))
    } else {
        None
    }
}

/// An empty file beside `name` that could take the place of `original` with nothing lost. There is
/// none if the original has other names, or if this account cannot make one like it.
pub fn twin(original: &File, name: &Path) -> Option<NamedTempFile> {
    let metadata = original.metadata().ok()?;
    if metadata.nlink() != 1 {
        return None;
    }
    let twin = super::atomic::temporary_beside(name, 0o600).ok()?;
    let file = twin.as_file();
    fchown(file, Some(metadata.uid()), Some(metadata.gid())).ok()?;
    let (wanted, inherited) = (attributes(original).ok()?, attributes(file).ok()?);
    for name in inherited.keys().filter(|name| !wanted.contains_key(*name)) {
        file.remove_xattr(name).ok()?;
    }
    for (name, value) in wanted.iter().filter(|(name, value)| inherited.get(*name) != Some(value)) {
        file.set_xattr(name, value).ok()?;
    }
    file.set_permissions(metadata.permissions()).ok()?;
    Some(twin)
}

/// A file's extended attributes, which hold its access list and its security label too.
fn attributes(file: &File) -> io::Result<BTreeMap<OsString, Vec<u8>>> {
    let names = match file.list_xattr() {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => return Ok(BTreeMap::new()),
        names => names?,
    };
    let mut attributes = BTreeMap::new();
    for name in names {
        let value = file.get_xattr(&name)?.unwrap_or_default();
        attributes.insert(name, value);
    }
    Ok(attributes)
}

/// Makes a write that brings this signal, as to a closed pipe, an ordinary error. A program that
/// `diag` starts still gets the signal as `diag` did: it inherits an ignored one, and no handler.
pub fn survive(signal: libc::c_int) {
    extern "C" fn carry_on(_: libc::c_int) {}
    // SAFETY: a handler must be async-signal-safe, and this one does nothing.
    unsafe {
        if libc::signal(signal, carry_on as extern "C" fn(_) as libc::sighandler_t) == libc::SIG_IGN
        {
            libc::signal(signal, libc::SIG_IGN);
        }
    }
}
