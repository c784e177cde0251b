//! Stored program binaries. Drivers crash on damaged ones, so each carries a header, whose layout
//! is in `docs/library.md`.

#![allow(unsafe_code)]

use crate::error::{Error, Result, check, ensure};
use crate::info::Ask;
use crate::object::Object;
use crate::program::Facts;
use crate::recipe::{self, Hash};
use crate::{Context, Device, Info, Key, Platform, Program};
use core::{ffi::CStr, fmt, ptr};
use picocl_ffi::*;

const MAGIC: &[u8; 6] = b"PICOCL";
const VERSION: u16 = 2;
const HEADER: usize = 40;

/// Why a stored binary was refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BinaryError {
    /// It does not start with picocl's header.
    NotABinary,
    /// It has this format version, from a newer picocl.
    UnknownVersion(u16),
    /// It is shorter than its header says.
    Truncated,
    /// Its checksum is wrong.
    Corrupt,
    /// It was built for another device, or by another version of the driver.
    OtherDriver,
    /// It was built from another source or with other options, or does not say from which.
    OtherSource,
    /// The source includes files, which may have changed since the binary was built.
    ReadsFiles,
}

impl Program<'_> {
    /// Writes the built program into the front of `storage`, for [`Context::program_from_cache`] or
    /// [`Context::program_from_binary`]. Lend an empty slice to learn the size from [`Error::TooSmall`].
    pub fn export<'s>(&self, storage: &'s mut [u8]) -> Result<&'s [u8]> {
        const INVALID: Error = Error::BadAnswer(Call::clGetProgramInfo);
        // In a context with more devices there are more sizes, and this fails.
        let size: usize = Facts(self).get(Key::new(CL_PROGRAM_BINARY_SIZES))?;
        let needed = size.checked_add(HEADER).filter(|_| size > 0).ok_or(INVALID)?;
        let whole = storage.get_mut(..needed).ok_or(Error::TooSmall { needed })?;
        let (header, payload) = whole.split_first_chunk_mut::<HEADER>().ok_or(INVALID)?;
        let (mut places, mut written) = ([payload.as_mut_ptr()], 0);
        // SAFETY: the driver writes through one pointer for each device, as many bytes as it gave
        // as that device's size. There is one device, and `payload` has that size.
        let status = unsafe {
            Facts(self).ask(
                CL_PROGRAM_BINARIES,
                size_of_val(&places),
                places.as_mut_ptr().cast(),
                &raw mut written,
            )
        };
        check(Call::clGetProgramInfo, status?)?;
        let sum = checksum(Some(self.recipe), payload);
        let words =
            [size as u64, sum.0, identity(self.device)?.0, self.recipe.0].map(u64::to_le_bytes);
        let version = VERSION.to_le_bytes();
        let bytes = MAGIC.iter().chain(&version).chain(words.as_flattened());
        header.iter_mut().zip(bytes).for_each(|(place, byte)| *place = *byte);
        Ok(whole)
    }
}

impl<'cl> Context<'cl> {
    /// Loads what [`Program::export`] wrote, if it was built from exactly this source (or SPIR-V
    /// module) and these options. On [`Error::Binary`], build the source and store it again.
    ///
    /// # Safety
    /// As for [`Context::program_from_binary`].
    pub unsafe fn program_from_cache(
        &self,
        stored: &[u8],
        source: impl AsRef<[u8]>,
        options: &CStr,
    ) -> Result<Program<'cl>> {
        let (source, text) = (source.as_ref(), options.to_bytes());
        let stored = unwrap(stored).map_err(Error::Binary)?;
        let is_current = stored.recipe == Hash::of_source(source).and(text);
        ensure(is_current, Error::Binary(BinaryError::OtherSource))?;
        ensure(!recipe::reads_files(source, text), Error::Binary(BinaryError::ReadsFiles))?;
        // SAFETY: the two contracts are the same.
        unsafe { self.load(stored, options) }
    }

    /// Loads what [`Program::export`] or `diag build -o` wrote, whatever it was built from, ready
    /// for its kernels to be used. It needs no compiler. Bytes after the binary, such as a flash
    /// partition's padding, are ignored. Where the source is at hand, use
    /// [`Context::program_from_cache`].
    ///
    /// # Safety
    /// The bytes must come from a source that you trust. The header catches damage and a change of
    /// driver, not forgery, and a binary can hold native code.
    pub unsafe fn program_from_binary(&self, stored: &[u8]) -> Result<Program<'cl>> {
        // SAFETY: the two contracts are the same.
        unsafe { self.load(unwrap(stored).map_err(Error::Binary)?, c"") }
    }

    /// # Safety
    /// As for [`Context::program_from_binary`].
    unsafe fn load(&self, stored: Stored<'_>, options: &CStr) -> Result<Program<'cl>> {
        let Stored { identity: built_for, recipe, payload } = stored;
        ensure(built_for == identity(self.device())?, Error::Binary(BinaryError::OtherDriver))?;
        let create = self.object.api.clCreateProgramWithBinary()?;
        let device = self.device().raw();
        // SAFETY: each list must have one entry, and does; the driver copies the binary, for which
        // the caller vouches. The result is a new program.
        let object = unsafe {
            Object::create(self.object.api, Call::clCreateProgramWithBinary, |status| {
                create(
                    self.raw(),
                    1,
                    &device,
                    &payload.len(),
                    &payload.as_ptr(),
                    ptr::null_mut(),
                    status,
                )
            })
        }?;
        let mut program = Program::new(self, object, None);
        // Some drivers finish compiling only now, and then heed the options.
        program.build(options)?;
        program.recipe = recipe;
        Ok(program)
    }
}

/// A stored binary whose checksum is right.
struct Stored<'a> {
    identity: Hash,
    recipe: Hash,
    payload: &'a [u8],
}

fn unwrap(stored: &[u8]) -> Result<Stored<'_>, BinaryError> {
    use BinaryError::*;
    let foreign = stored.iter().zip(MAGIC).any(|(found, magic)| found != magic);
    let rest = stored.strip_prefix(MAGIC).ok_or(if foreign { NotABinary } else { Truncated })?;
    let (version, mut rest) = rest.split_first_chunk().ok_or(Truncated)?;
    let version = u16::from_le_bytes(*version);
    if !(1..=VERSION).contains(&version) {
        return Err(UnknownVersion(version));
    }
    let mut word = || {
        let (word, tail) = rest.split_first_chunk().ok_or(Truncated)?;
        rest = tail;
        Ok(u64::from_le_bytes(*word))
    };
    let (length, expected, identity) = (word()?, Hash(word()?), Hash(word()?));
    let recipe = if version == 1 { None } else { Some(Hash(word()?)) };
    let payload =
        usize::try_from(length).ok().and_then(|length| rest.get(..length)).ok_or(Truncated)?;
    if checksum(recipe, payload) != expected {
        return Err(Corrupt);
    }
    Ok(Stored { identity, recipe: recipe.unwrap_or(recipe::UNKNOWN), payload })
}

fn checksum(recipe: Option<Hash>, payload: &[u8]) -> Hash {
    match recipe {
        Some(recipe) => Hash::START.and(&recipe.0.to_le_bytes()).and(payload),
        None => Hash::START.and(payload),
    }
}

#[inline(never)] // Keeps the storage off the callers' frames.
pub(crate) fn identity(device: Device<'_>) -> Result<Hash> {
    let mut storage = [0; 1024];
    let mut state = Hash::START.and(device.platform().list(Platform::NAME.bytes(), &mut storage)?);
    for key in [Device::NAME, Device::VERSION, Device::DRIVER_VERSION] {
        state = state.and(device.list(key.bytes(), &mut storage)?);
    }
    Ok(state)
}

impl fmt::Display for BinaryError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotABinary => "this is not a picocl program binary",
            Self::UnknownVersion(_) => "the program binary is from a newer picocl",
            Self::Truncated => "the program binary is truncated",
            Self::Corrupt => "the program binary is corrupt",
            Self::OtherDriver => "the program binary is for another device or driver version",
            Self::OtherSource => "the program binary is not known to be of this source and options",
            Self::ReadsFiles => "the source includes files that may be newer than the binary",
        })
    }
}

impl core::error::Error for BinaryError {}
