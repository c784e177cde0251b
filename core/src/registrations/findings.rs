//! What a search of this machine gives its caller.

use crate::recipe::Hash;
use core::ffi::CStr;
use core::fmt;

/// How many different drivers [`discover`] gives. Each further one is [`Skip::TooMany`].
pub const MOST_DRIVERS: usize = 64;
/// The bytes that a path may take, with its NUL. A longer one is [`Skip::TooLong`].
pub const NAME_ROOM: usize = 4096;

/// One registration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found<'a> {
    /// A driver's library, as a path or a bare name, which may not exist. On Windows it is UTF-8.
    Driver(&'a CStr),
    /// A file, directory, variable or library that gives no driver, and why.
    Skipped(&'a [u8], Skip),
}

/// Why a registration gives no driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Skip {
    /// It cannot be opened or read, or is no regular file.
    Unreadable,
    /// It names no library.
    Empty,
    /// It is saved as UTF-16.
    Utf16,
    /// Its registry value is no `REG_DWORD`.
    WrongType,
    /// It names an ICD loader.
    Loader,
    /// The variable's value leads to nothing.
    Misdirected,
    /// It does not fit in [`NAME_ROOM`].
    TooLong,
    /// It comes after [`MOST_DRIVERS`] others.
    TooMany,
}

impl fmt::Display for Skip {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Unreadable => "cannot be read",
            Self::Empty => "names no library",
            Self::Utf16 => "is saved as UTF-16",
            Self::WrongType => "is not registered as a REG_DWORD",
            Self::Loader => "is a loader, not a driver",
            Self::Misdirected => "names no directory, .icd file or library",
            Self::TooLong => "is longer than 4095 bytes",
            Self::TooMany => "comes after 64 other drivers",
        })
    }
}

/// Gives `each` the drivers that are registered for this process, once each and in the loader's
/// order, and the registrations that give none.
///
/// It loads no library and opens only directories and regular files. It obeys the variables of
/// every kind of loader, unless the process is privileged. It forgives a byte order mark, CRLF,
/// blanks, quotes and comments in an `.icd` file, although loaders do not.
///
/// `fingerprint` is fed bytes that differ whenever the result does, and whenever a driver's file
/// is replaced. For a driver with a bare name, they cover what decides the search for it instead.
pub fn discover(fingerprint: &mut dyn FnMut(&[u8]), each: &mut dyn FnMut(Found<'_>)) {
    let mut findings = Findings { fingerprint, each, seen: heapless::Vec::new() };
    #[cfg(unix)]
    super::unix::discover(&mut findings);
    #[cfg(windows)]
    super::windows::process::discover(&mut findings);
}

/// Passes findings on to the caller, and leaves out repeats.
pub(super) struct Findings<'a> {
    fingerprint: &'a mut dyn FnMut(&[u8]),
    each: &'a mut dyn FnMut(Found<'_>),
    seen: heapless::Vec<Hash, MOST_DRIVERS>,
}

impl Findings<'_> {
    /// Adds to the fingerprint. The length keeps bytes from moving between two parts unnoticed.
    pub(super) fn depends_on(&mut self, part: &[u8]) {
        (self.fingerprint)(&part.len().to_ne_bytes());
        (self.fingerprint)(part);
    }

    /// Takes a driver, with the identity of its file if that is known.
    pub(super) fn driver(&mut self, name: &CStr, file: Option<Hash>) {
        let identity = file.unwrap_or(Hash::START.and(name.to_bytes()));
        if self.seen.contains(&identity) {
            return;
        }
        if self.seen.push(identity).is_err() {
            return self.skip(name.to_bytes(), Skip::TooMany);
        }
        self.depends_on(name.to_bytes());
        self.depends_on(&identity.0.to_ne_bytes());
        (self.each)(Found::Driver(name));
    }

    pub(super) fn skip(&mut self, place: &[u8], why: Skip) {
        self.depends_on(place);
        self.depends_on(&[why as u8]);
        (self.each)(Found::Skipped(place, why));
    }
}
