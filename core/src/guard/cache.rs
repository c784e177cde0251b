//! The program cache: a source is built once, and its binary is loaded afterwards.
//!
//! An entry is a file that holds its whole key, and then what [`Program::export`] wrote. A hash of
//! the key only names the file, so two keys with one hash cost a rebuild and never run each other's
//! code.

#![allow(unsafe_code)]

use super::directory::{Directory, Lock, Name, Pages};
use super::program_key::ProgramKey;
use crate::recipe::Hash;
use crate::{Context, Error, Program, Result};
use core::ffi::CStr;

const ENTRY: &str = "picocl-program-";
/// A marked lock while the driver reads the entry of the same number.
const LOADING: &str = "picocl-loading-";
/// An entry counts as at least this many bytes, which bounds their number too.
const SMALLEST_ENTRY: u64 = 64 << 10;

/// Keeps built programs in a directory, which any number of applications may share.
///
/// A program is loaded only for exactly the same source, options, device and driver. Whatever goes
/// wrong with the directory or an entry, the source is built instead. A source that may include
/// files is always built, since only the driver knows which files it read.
///
/// ```no_run
/// # fn example(context: &picocl::Context) -> picocl::Result<()> {
/// let cache = picocl::guard::Cache::new("/var/cache/example");
/// let program = cache.build(context, "kernel void nothing() {}", c"")?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Cache {
    pub(super) directory: Option<Directory>,
    driver_file: u64,
    limit: u64,
}

impl Cache {
    /// How many bytes the programs take at most, unless [`Cache::limit`] says otherwise.
    pub const DEFAULT_LIMIT: u64 = 256 << 20;

    /// Uses this directory, and creates it if it is missing. The path is any bytes on Unix, and
    /// UTF-8 on Windows.
    pub fn new(directory: impl AsRef<[u8]>) -> Self {
        Self::in_directory(Directory::open(directory.as_ref()), 0)
    }

    /// `driver_file` must change when the driver's file does, because its version may not. It
    /// should not change with the boot. It is 0 where the file is not known.
    pub(crate) fn in_directory(directory: Option<Directory>, driver_file: u64) -> Self {
        Self { directory, driver_file, limit: Self::DEFAULT_LIMIT }
    }

    /// Keeps at most this many bytes of programs, by removing those used longest ago. A program
    /// counts as at least 64 KiB.
    #[must_use]
    pub fn limit(self, bytes: u64) -> Self {
        Self { limit: bytes, ..self }
    }

    /// As [`Context::build`], but through the cache. To read the log of a failed build, use
    /// [`Cache::load`] and [`Cache::store`] around a build of your own.
    pub fn build<'cl>(
        &self,
        context: &Context<'cl>,
        source: &str,
        options: &CStr,
    ) -> Result<Program<'cl>> {
        if let Some(program) = self.load(context, source, options) {
            return Ok(program);
        }
        let program = context.build(source, options)?;
        self.store(&program, source, options);
        Ok(program)
    }

    /// The program that was stored for this source and these options, ready for its kernels to be
    /// used.
    pub fn load<'cl>(
        &self,
        context: &Context<'cl>,
        source: &str,
        options: &CStr,
    ) -> Option<Program<'cl>> {
        let directory = self.directory.as_ref()?;
        let key = ProgramKey::new(context.device(), self.driver_file, source, options)?;
        let (name, loading) = (Name::new(ENTRY, key.number()), Name::new(LOADING, key.number()));
        let entry = directory.load(&name, self.limit)?;
        let stored = entry.strip_prefix(key.bytes())?;
        let lock = directory.try_lock(&loading);
        let mut program = None;
        if lock.as_ref().is_ok_and(Lock::is_marked) {
            // The last application to load this binary died of it, or at least while doing so.
            directory.remove(&name);
        } else {
            if let Ok(lock) = &lock {
                lock.set_marked(true);
            }
            // SAFETY: the bytes must be trusted, and no other account could have written them.
            program = unsafe { context.program_from_cache(stored, source, options) }.ok();
        }
        if lock.is_ok() {
            directory.remove(&loading);
        }
        program
    }

    /// Stores a program that was built from this source with these options, and says whether it
    /// did. Any other program is refused.
    pub fn store(&self, program: &Program<'_>, source: &str, options: &CStr) -> bool {
        self.try_store(program, source, options).is_some()
    }

    fn try_store(&self, program: &Program<'_>, source: &str, options: &CStr) -> Option<()> {
        let directory = self.directory.as_ref()?;
        if program.recipe != Hash::of_source(source.as_bytes()).and(options.to_bytes()) {
            return None;
        }
        let key = ProgramKey::new(program.device, self.driver_file, source, options)?;
        let Err(Error::TooSmall { needed }) = program.export(&mut []) else { return None };
        let size = key.bytes().len().checked_add(needed)?;
        if charge(size as u64) > self.limit {
            return None;
        }
        let mut entry = Pages::new(size)?;
        let (front, binary) = entry.split_at_mut_checked(key.bytes().len())?;
        front.iter_mut().zip(key.bytes()).for_each(|(place, byte)| *place = *byte);
        program.export(binary).ok()?;
        directory.remove_drafts();
        let is_written = directory.write(&Name::new(ENTRY, key.number()), &entry);
        evict(directory, self.limit);
        is_written.then_some(())
    }
}

/// What an entry of this size counts as.
fn charge(size: u64) -> u64 {
    size.max(SMALLEST_ENTRY)
}

/// Removes the entries used longest ago, until the rest are within `limit`.
fn evict(directory: &Directory, limit: u64) {
    loop {
        // One listing finds many of the oldest, in order, each as its last use, number and charge.
        const NONE: (u64, u64, u64) = (u64::MAX, 0, 0);
        let (mut total, mut oldest) = (0_u64, [NONE; 64]);
        directory.each(ENTRY, &mut |number, facts| {
            let mut entry = (facts.used, number, charge(facts.size));
            total = total.saturating_add(entry.2);
            for place in &mut oldest {
                if entry.0 < place.0 {
                    core::mem::swap(place, &mut entry);
                }
            }
        });
        let mut has_removed = false;
        for &(_, number, charge) in &oldest {
            if total <= limit {
                return;
            }
            has_removed |= directory.remove(&Name::new(ENTRY, number));
            directory.remove(&Name::new(LOADING, number));
            // If it could not be removed, another application has most likely just done so.
            total = total.saturating_sub(charge);
        }
        if !has_removed {
            return;
        }
    }
}
