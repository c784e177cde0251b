//! Applying the rules to this process's own variables and files.

#![allow(unsafe_code)]

use super::findings::{Findings, NAME_ROOM, Skip};
use super::search::{Dialect, FileKind, Machine, Place, Rules, SYSTEM_VENDORS, VENDORS};
use super::{is_loader_name, text};
use crate::recipe::Hash;
use core::ffi::CStr;
use core::mem::MaybeUninit;
#[cfg(not(target_os = "linux"))]
use libc::{open, readdir, stat};
// The plain functions of a 32-bit glibc fail on large inode numbers and offsets.
#[cfg(target_os = "linux")]
use libc::{open64 as open, readdir64 as readdir, stat64 as stat};

/// The most forgiving family, whose reading of each variable includes the others'.
const DIALECT: Dialect = Dialect::OclIcd;

/// Loaders have a few hundred kilobytes. A larger `libOpenCL` is not worth reading at every start.
const LARGEST_LOADER: u64 = 1 << 20;

pub(super) fn discover(findings: &mut Findings<'_>) {
    let is_trusted = !picocl_ffi::is_privileged();
    let rules =
        Rules { dialect: DIALECT, default_directory: SYSTEM_VENDORS.as_bytes(), obeys: &|_| true };
    let process = Process { is_trusted };
    let search = rules.search(&process, &mut |place, named_in_vain_by| match place {
        _ if named_in_vain_by.is_some() => {}
        Place::Directory(path) => directory(findings, path),
        Place::File(start, path) => file(findings, start, path),
        Place::Library(variable, []) => findings.skip(variable.as_bytes(), Skip::Empty),
        Place::Library(_, name) => library(findings, name),
    });
    let names_nothing = |value: &[u8]| {
        let is_found = |start| process.kind(start, value) != FileKind::Missing;
        let usual = process.variable(super::VENDOR_PATH).filter(|path| !path.is_empty());
        DIALECT.reads(value)
            && !is_found(None)
            && !is_found(usual.or(Some(rules.default_directory)))
    };
    if search.mistake.is_some() || process.variable(VENDORS).is_some_and(names_nothing) {
        findings.skip(VENDORS.as_bytes(), Skip::Misdirected);
    }
    // These decide which file a bare name leads to, in a registration or in a driver's own needs.
    findings.depends_on(process.variable("LD_LIBRARY_PATH").unwrap_or_default());
    if let Some(cache) = Status::of(c"/etc/ld.so.cache") {
        findings.depends_on(&cache.identity.0.to_ne_bytes());
    }
}

fn directory(findings: &mut Findings<'_>, path: &[u8]) {
    let mut room = [0; NAME_ROOM];
    let Some(terminated) = join(&mut room, None, path) else {
        return findings.skip(path, Skip::TooLong);
    };
    // SAFETY: the path must end in NUL, as a `CStr` does.
    let listing = unsafe { libc::opendir(terminated.as_ptr()) };
    if listing.is_null() {
        if Status::of(terminated).is_some() {
            findings.skip(path, Skip::Unreadable);
        }
        return;
    }
    loop {
        // SAFETY: the listing must be open, and is until the loop ends.
        let entry = unsafe { readdir(listing) };
        if entry.is_null() {
            break;
        }
        // SAFETY: an entry's name ends in NUL, and lasts until the next entry is read.
        let name = unsafe { CStr::from_ptr((&raw const (*entry).d_name).cast()) }.to_bytes();
        if DIALECT.reads(name) {
            file(findings, Some(path), name);
        }
    }
    // SAFETY: the listing must be open, and is closed only here.
    unsafe { libc::closedir(listing) };
}

fn file(findings: &mut Findings<'_>, start: Option<&[u8]>, name: &[u8]) {
    let (mut room, mut content) = ([0; NAME_ROOM], [0; NAME_ROOM]);
    let Some(path) = join(&mut room, start, name) else {
        return findings.skip(name, Skip::TooLong);
    };
    let why = match Status::of(path) {
        // A link to `/dev/null` is the usual way to switch off a packaged file.
        Some(status) if status.format == libc::S_IFCHR => return,
        _ => match File::open(path).and_then(|file| file.fill(&mut content)) {
            None => Skip::Unreadable,
            Some(content) => match library_in(content) {
                Ok(name) => return library(findings, name),
                Err(why) => why,
            },
        },
    };
    findings.skip(path.to_bytes(), why);
}

/// The library that the first [`NAME_ROOM`] bytes of a file name.
fn library_in(content: &[u8]) -> Result<&[u8], Skip> {
    if text::is_utf16(content) {
        return Err(Skip::Utf16);
    }
    // An odd path that exists is meant as it is written.
    let read = text::as_read(content, DIALECT);
    if read.starts_with(b"/") && kind_of(None, read) == FileKind::Other {
        return Ok(read);
    }
    let mut whole_lines = content;
    if content.len() == NAME_ROOM {
        while let [rest @ .., last] = whole_lines
            && !matches!(last, b'\n' | 0)
        {
            whole_lines = rest;
        }
    }
    match text::as_meant(whole_lines) {
        [] if content.len() == NAME_ROOM => Err(Skip::TooLong),
        [] => Err(Skip::Empty),
        name => Ok(name),
    }
}

fn library(findings: &mut Findings<'_>, name: &[u8]) {
    let mut room = [0; NAME_ROOM];
    let Some(path) = join(&mut room, None, name) else {
        return findings.skip(name, Skip::TooLong);
    };
    let file_name = name.rsplit(|&byte| byte == b'/').next().unwrap_or(name);
    let is_bare = file_name.len() == name.len();
    let status = if is_bare { None } else { Status::of(path) };
    // Some boards call their driver `libOpenCL` too, so the name alone does not settle it.
    let is_loader = is_loader_name(file_name)
        && (is_bare || status.is_some_and(|it| it.size <= LARGEST_LOADER) && reads_variables(path));
    if is_loader {
        findings.skip(name, Skip::Loader);
    } else if status.is_some_and(|status| status.format != libc::S_IFREG) {
        findings.skip(name, Skip::Unreadable);
    } else {
        findings.driver(path, status.map(|status| status.identity));
    }
}

/// Whether a library holds the name of the variable that every loader reads.
pub(crate) fn reads_variables(path: &CStr) -> bool {
    let Some(file) = File::open(path) else { return false };
    let (mut room, mut matched) = ([0; NAME_ROOM], 0);
    let name = VENDORS.as_bytes();
    while let Some(part @ [_, ..]) = file.fill(&mut room) {
        for byte in part {
            matched = if name.get(matched) == Some(byte) { matched + 1 } else { 0 };
            if matched == name.len() {
                return true;
            }
        }
    }
    false
}

/// A number that changes when the file does, or 0 if there is none.
#[cfg(feature = "guard")]
pub(crate) fn file_identity(path: &CStr) -> u64 {
    Status::of(path).map_or(0, |status| status.identity.0)
}

struct Process {
    /// Whether its variables were chosen by an account that has all its rights.
    is_trusted: bool,
}

impl Machine for Process {
    fn variable(&self, name: &str) -> Option<&[u8]> {
        if !self.is_trusted {
            return None;
        }
        let mut room = [0; 32];
        // SAFETY: the name must end in NUL, as a `CStr` does. The value ends in NUL and lasts until
        // the environment changes, which no program may do while another thread reads it.
        unsafe {
            let value = libc::getenv(join(&mut room, None, name.as_bytes())?.as_ptr());
            if value.is_null() { None } else { Some(CStr::from_ptr(value).to_bytes()) }
        }
    }

    fn kind(&self, directory: Option<&[u8]>, path: &[u8]) -> FileKind {
        kind_of(directory, path)
    }
}

fn kind_of(directory: Option<&[u8]>, path: &[u8]) -> FileKind {
    match join(&mut [0; NAME_ROOM], directory, path).and_then(Status::of) {
        None => FileKind::Missing,
        Some(status) if status.format == libc::S_IFDIR => FileKind::Directory,
        Some(_) => FileKind::Other,
    }
}

/// Writes a path into zeroed `room`, if it fits with its NUL.
fn join<'r>(room: &'r mut [u8], directory: Option<&[u8]>, path: &[u8]) -> Option<&'r CStr> {
    let separator = directory.filter(|start| !start.ends_with(b"/")).map(|_| &b'/');
    let mut slots = room.iter_mut();
    for byte in directory.unwrap_or_default().iter().chain(separator).chain(path) {
        *slots.next()? = *byte;
    }
    slots.next()?;
    // SAFETY: the text must end in NUL, and the slot after it is still zero.
    Some(unsafe { CStr::from_ptr(room.as_ptr().cast()) })
}

#[derive(Clone, Copy)]
struct Status {
    format: libc::mode_t,
    size: u64,
    /// The same for every path to one file, until the file is changed or replaced.
    identity: Hash,
}

impl Status {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn of(path: &CStr) -> Option<Self> {
        let mut found = MaybeUninit::uninit();
        // SAFETY: the path must end in NUL, as a `CStr` does, and success fills in `found`.
        let found = unsafe {
            if stat(path.as_ptr(), found.as_mut_ptr()) != 0 {
                return None;
            }
            found.assume_init()
        };
        let size = found.st_size as u64;
        let (seconds, nanoseconds) = (found.st_ctime as u64, found.st_ctime_nsec as u64);
        let parts = [found.st_dev as u64, found.st_ino as u64, size, seconds, nanoseconds];
        let identity = parts.iter().fold(Hash::START, |hash, part| hash.and(&part.to_ne_bytes()));
        Some(Self { format: found.st_mode as libc::mode_t & libc::S_IFMT, size, identity })
    }
}

struct File(libc::c_int);

impl File {
    /// Opens a regular file. Opening anything else could block, or wake a device.
    fn open(path: &CStr) -> Option<Self> {
        Status::of(path).filter(|status| status.format == libc::S_IFREG)?;
        let flags = libc::O_RDONLY | libc::O_NONBLOCK | libc::O_CLOEXEC | libc::O_NOCTTY;
        // SAFETY: the path must end in NUL, as a `CStr` does.
        let descriptor = unsafe { open(path.as_ptr(), flags) };
        if descriptor < 0 { None } else { Some(Self(descriptor)) }
    }

    /// Reads until `room` is full or the file ends.
    fn fill<'r>(&self, room: &'r mut [u8]) -> Option<&'r [u8]> {
        let mut length = 0;
        while let Some(rest @ [_, ..]) = room.get_mut(length..) {
            // SAFETY: the pointer must have that many writable bytes, as a slice does.
            let count = unsafe { libc::read(self.0, rest.as_mut_ptr().cast(), rest.len()) };
            match usize::try_from(count).ok()? {
                0 => break,
                count => length += count,
            }
        }
        room.get(..length)
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor must be ours to close, and only this value has it.
        unsafe { libc::close(self.0) };
    }
}
