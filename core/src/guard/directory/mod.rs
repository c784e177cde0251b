//! The state directory, where verdicts and programs are kept between starts.
//!
//! Nothing here is an error to report: whatever cannot be read, trusted or written costs only time.
//! A file is *trusted* when it is a plain file that no other account can write, in a directory of
//! which the same is true. The administrator does not count as another account.

#[cfg(windows)]
mod access;
mod pages;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

#[cfg(windows)]
pub(crate) use access::Account;
use core::ffi::CStr;
pub(crate) use pages::Pages;
use system::{File, Folder};

/// How many files can be written at once, and so how many a killed writer can leave behind.
const DRAFTS: u64 = 4;
const DRAFT: &str = "picocl-draft-";

/// An open directory that no other account can write.
#[derive(Debug)]
pub(crate) struct Directory(Folder);

/// What the system records about a file.
#[derive(Clone, Copy)]
pub(crate) struct Facts {
    pub(crate) size: u64,
    /// When it was last written or [loaded](Directory::load), in the system's own unit.
    pub(crate) used: u64,
    /// Tells it from every other file of the directory.
    identity: u64,
}

/// Why a lock was not taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NoLock {
    /// A living process has it, which may be this one.
    Held,
    /// The directory is read-only or full, or its file system has no locks.
    Impossible,
}

/// An advisory lock, which ends when it is dropped or its process dies. Its file stays.
///
/// A forked child shares the lock, and keeps it past the parent's death until it closes its
/// descriptors or runs another program.
#[derive(Debug)]
pub(crate) struct Lock(File);

/// The name of one of a numbered family of files.
pub(crate) struct Name([u8; 48]);

impl Name {
    /// `prefix`, which has at most 31 bytes, and then 16 hexadecimal digits.
    pub(crate) fn new(prefix: &str, mut number: u64) -> Self {
        let (mut name, mut prefix, mut digits) = ([0; 48], prefix.bytes(), 0..16);
        for place in &mut name {
            if let Some(byte) = prefix.next() {
                *place = byte;
            } else if digits.next().is_some() {
                number = number.rotate_left(4);
                let digit = (number & 15) as u8;
                *place = if digit < 10 { b'0' + digit } else { b'a' - 10 + digit };
            }
        }
        Self(name)
    }

    /// The number from which [`Name::new`] would make `name`, if there is one.
    fn number_in(name: &[u8], prefix: &str) -> Option<u64> {
        let digits: &[u8; 16] = name.strip_prefix(prefix.as_bytes())?.try_into().ok()?;
        digits.iter().try_fold(0, |number: u64, &digit| match digit {
            b'0'..=b'9' => Some(number << 4 | u64::from(digit - b'0')),
            b'a'..=b'f' => Some(number << 4 | u64::from(digit - b'a' + 10)),
            _ => None,
        })
    }
}

impl core::ops::Deref for Name {
    type Target = CStr;

    fn deref(&self) -> &CStr {
        super::wire::until_nul(&self.0)
    }
}

/// File names are ASCII and start with `picocl-`, since the directory may hold an application's
/// own files too.
impl Directory {
    /// Opens the directory at `path`, first creating it and its parents privately. The path is any
    /// bytes but NUL on Unix, and UTF-8 on Windows.
    ///
    /// Where other accounts can write, as in `/tmp`, it opens a private directory inside.
    pub(crate) fn open(path: &[u8]) -> Option<Self> {
        Folder::open(path).map(Self)
    }

    /// All of a trusted file, in the front of `storage`. A file that does not fit is `None`.
    pub(crate) fn read<'s>(&self, name: &CStr, storage: &'s mut [u8]) -> Option<&'s [u8]> {
        let (file, facts) = self.0.open_to_read(name)?;
        let contents = storage.get_mut(..usize::try_from(facts.size).ok()?)?;
        fill(&file, contents)?;
        Some(contents)
    }

    /// A copy of a trusted file of at most `limit` bytes. It counts as a use of the file.
    pub(crate) fn load(&self, name: &CStr, limit: u64) -> Option<Pages> {
        let (file, facts) = self.0.open_to_read(name)?;
        if facts.size > limit {
            return None;
        }
        let mut contents = Pages::new(usize::try_from(facts.size).ok()?)?;
        fill(&file, &mut contents)?;
        file.touch();
        Some(contents)
    }

    /// Replaces a file, and says whether it did. A reader gets the old contents or the new, whenever
    /// the writer is killed. It does not wait for the disk, so after a power cut the contents may
    /// be damaged: they need a checksum.
    pub(crate) fn write(&self, name: &CStr, contents: &[u8]) -> bool {
        if !system::may_write(contents.len()) {
            return false;
        }
        for number in 0..DRAFTS {
            let draft_name = Name::new(DRAFT, number);
            let Ok(draft) = self.try_lock(&draft_name) else { continue };
            let is_written = draft.0.resize(0)
                && drain(&draft.0, contents).is_some()
                && self.0.rename(&draft_name, name);
            if !is_written {
                self.remove(&draft_name);
            }
            return is_written;
        }
        false
    }

    /// Removes what killed writers left.
    pub(crate) fn remove_drafts(&self) {
        self.each(DRAFT, &mut |number, _| {
            let name = Name::new(DRAFT, number);
            if let Ok(_abandoned) = self.try_lock(&name) {
                self.remove(&name);
            }
        });
    }

    /// Removes a file, and says whether it did.
    pub(crate) fn remove(&self, name: &CStr) -> bool {
        self.0.remove(name)
    }

    /// Visits each file whose [`Name`] has this prefix, with its number.
    pub(crate) fn each(&self, prefix: &str, visit: &mut dyn FnMut(u64, Facts)) {
        self.0.list(&mut |name| {
            if let Some(number) = Name::number_in(name, prefix)
                && let Some(facts) = self.0.facts(&Name::new(prefix, number))
            {
                visit(number, facts);
            }
        });
    }

    /// Takes the lock of this name without waiting, and creates its file if need be. The holder
    /// may [remove](Directory::remove) the file.
    pub(crate) fn try_lock(&self, name: &CStr) -> Result<Lock, NoLock> {
        let (file, opened) = self.0.open_to_write(name).ok_or(NoLock::Impossible)?;
        file.try_lock()?;
        let lock = Lock(file);
        // The last holder may have renamed or removed the file after it was opened here.
        match self.0.facts(name) {
            Some(named) if named.identity == opened.identity => Ok(lock),
            _ => Err(NoLock::Held),
        }
    }
}

impl Lock {
    /// Sets or clears a mark that outlasts the lock, and says whether it did. A holder that marks
    /// the lock before a risky step and clears it afterwards tells the next holder whether it
    /// died there. [`Directory::each`] shows a marked lock as a file that is not empty.
    pub(crate) fn set_marked(&self, is_marked: bool) -> bool {
        system::may_write(is_marked.into()) && self.0.resize(is_marked.into())
    }

    /// Whether this or an earlier holder left it marked.
    pub(crate) fn is_marked(&self) -> bool {
        self.0.facts().is_none_or(|facts| facts.size > 0)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing the file is not enough while a forked child has a copy of it.
        self.0.unlock();
    }
}

fn fill(file: &File, mut rest: &mut [u8]) -> Option<()> {
    while !rest.is_empty() {
        let count = file.read(rest)?;
        rest = rest.get_mut(count.get()..)?;
    }
    Some(())
}

fn drain(file: &File, mut rest: &[u8]) -> Option<()> {
    while !rest.is_empty() {
        let count = file.write(rest)?;
        rest = rest.get(count.get()..)?;
    }
    Some(())
}
