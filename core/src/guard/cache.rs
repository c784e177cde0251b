//! The program cache: a source is built once, and its binary is loaded afterwards.
//!
//! An entry is a file that holds its whole key, and then what [`Program::export`] wrote. A hash of
//! the key only names the file, so two keys with one hash cost a rebuild and never run each other's
//! code.

#![allow(unsafe_code)]

use super::directory::{Directory, Name, Pages};
use crate::recipe::{self, Hash};
use crate::{Context, Device, Error, Info, Platform, Program, Result};
use core::ffi::CStr;

const ENTRY: &str = "picocl-program-";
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
    directory: Option<Directory>,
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
        let key = self.key(context.device(), source, options)?;
        let name = name_of(&key);
        let entry = directory.load(&name, self.limit)?;
        let stored = entry.strip_prefix(&*key)?;
        // SAFETY: the bytes must be trusted, and no other account could have written them.
        unsafe { context.program_from_binary(stored) }.ok()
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
        let key = self.key(program.device, source, options)?;
        let Err(Error::TooSmall { needed }) = program.export(&mut []) else { return None };
        let size = key.len().checked_add(needed)?;
        if charge(size as u64) > self.limit {
            return None;
        }
        let mut entry = Pages::new(size)?;
        let (front, binary) = entry.split_at_mut_checked(key.len())?;
        front.iter_mut().zip(&*key).for_each(|(place, byte)| *place = *byte);
        program.export(binary).ok()?;
        directory.remove_drafts();
        let is_written = directory.write(&name_of(&key), &entry);
        evict(directory, self.limit);
        is_written.then_some(())
    }

    /// All that a binary depends on, or `None` if that cannot be known. Each part follows its
    /// length, so that no key is the start of another.
    fn key(&self, device: Device<'_>, source: &str, options: &CStr) -> Option<Pages> {
        let (source, options) = (source.as_bytes(), options.to_bytes());
        if recipe::reads_files(source, options) {
            return None;
        }
        let mut storage = [[0; 1024]; 5];
        let [platform, platform_version, name, version, driver_version] = &mut storage;
        let parts: [&[u8]; 8] = [
            &self.driver_file.to_le_bytes(),
            device.platform().list(Platform::NAME.bytes(), platform).ok()?,
            device.platform().list(Platform::VERSION.bytes(), platform_version).ok()?,
            device.list(Device::NAME.bytes(), name).ok()?,
            device.list(Device::VERSION.bytes(), version).ok()?,
            device.list(Device::DRIVER_VERSION.bytes(), driver_version).ok()?,
            options,
            source,
        ];
        let mut key = Pages::new(parts.iter().map(|part| size_of::<u64>() + part.len()).sum())?;
        let mut places = key.iter_mut();
        for part in parts {
            for bytes in [&(part.len() as u64).to_le_bytes(), part] {
                bytes.iter().zip(&mut places).for_each(|(byte, place)| *place = *byte);
            }
        }
        Some(key)
    }
}

fn name_of(key: &[u8]) -> Name {
    Name::new(ENTRY, Hash::START.and(key).0)
}

/// What an entry of this size counts as.
fn charge(size: u64) -> u64 {
    size.max(SMALLEST_ENTRY)
}

/// Removes the entries used longest ago, until the rest are within `limit`.
fn evict(directory: &Directory, limit: u64) {
    loop {
        let (mut total, mut oldest) = (0_u64, (u64::MAX, 0));
        directory.each(ENTRY, &mut |number, facts| {
            total = total.saturating_add(charge(facts.size));
            oldest = oldest.min((facts.used, number));
        });
        if total <= limit || !directory.remove(&Name::new(ENTRY, oldest.1)) {
            return;
        }
    }
}
