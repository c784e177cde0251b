//! What the host and a probe say to each other. Both are the same build of picocl.
//!
//! Each message is plain numbers, so that nothing a broken driver does to one can harm its reader.

#![allow(unsafe_code)]

use super::Wish;
use super::reason::{Code, List};
use super::text::Text;
use crate::Plain;
use crate::registrations::NAME_ROOM;
use core::{ffi::CStr, slice};

/// A library's name or path, and a NUL.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Path(pub(super) [u8; NAME_ROOM]);

impl Path {
    pub(super) fn as_c_str(&self) -> &CStr {
        until_nul(&self.0)
    }
}

/// How a library is entered.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(super) struct Route(u64);

impl Route {
    /// As a loader enters a registered driver.
    pub(super) const DRIVER: Self = Self(0);
    /// As an application enters its OpenCL library, unless that is an ICD loader.
    pub(super) const LIBRARY: Self = Self(1);
    /// The same, even if it is a loader.
    pub(super) const ANY_LIBRARY: Self = Self(2);
}

/// A [`Wish`] that borrows nothing.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Demand {
    pub(super) kind: u64,
    pub(super) memory: u64,
    /// The major number, then the minor one, in a byte each.
    pub(super) version: u64,
    /// Zeros follow the names.
    pub(super) extensions: [u8; 1024],
}

impl Demand {
    /// Takes a wish over, and says whether it fits.
    pub(super) fn set(&mut self, wish: &Wish<'_>) -> bool {
        (self.kind, self.memory) = (wish.kind.0, wish.memory);
        self.version = u64::from(wish.version.major) << 8 | u64::from(wish.version.minor);
        copy(&mut self.extensions, wish.extensions);
        wish.extensions.len() <= self.extensions.len()
    }
}

/// What the application asks of a device.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Demands {
    pub(super) needs: Demand,
    pub(super) prefers: Demand,
}

/// The host's first message. Its second is the [`Place`] of the device to check.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Order {
    pub(super) demands: Demands,
    pub(super) route: Route,
    /// Empty for the system's OpenCL library.
    pub(super) library: Path,
}

/// Where a driver lists a device.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Place {
    pub(super) platform: u32,
    pub(super) device: u32,
}

/// A device that meets the needs.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Description {
    pub(super) place: Place,
    /// A hash of its names and versions.
    pub(super) identity: u64,
    /// A higher one is better.
    pub(super) rank: u32,
    /// A GPU's maker, and 0 for another device. Two drivers may offer one GPU that only one process
    /// can use at a time.
    pub(super) gpu_maker: u32,
    pub(super) name: Text,
}

/// What a [`Report`] says.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(super) struct News(u64);

impl News {
    /// The library is loaded from `file`.
    pub(super) const LOADED: Self = Self(1);
    /// The system has no OpenCL library, or it is a loader.
    pub(super) const NO_OWN_DEVICES: Self = Self(2);
    /// `device` meets the needs.
    pub(super) const DEVICE: Self = Self(3);
    /// The driver, a platform or the device named in `device` is out, for `reason`.
    pub(super) const REFUSED: Self = Self(4);
    /// Every device has been named.
    pub(super) const LISTED: Self = Self(5);
    /// The device passed its check.
    pub(super) const PASSED: Self = Self(6);
    /// The device failed its check, for `reason`.
    pub(super) const FAILED: Self = Self(7);
    /// The driver's exit handlers have run.
    pub(super) const FINISHED: Self = Self(8);
}

/// Each message of a probe.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Report {
    pub(super) news: News,
    pub(super) reason: Code,
    pub(super) device: Description,
    pub(super) file: Path,
}

macro_rules! plain {
    ($($name:ty),*) => {$(
        // SAFETY: each is `repr(C)` and holds only numbers, in groups of 8 bytes with no gap.
        unsafe impl Plain for $name {}
    )*};
}
plain!(Code, Demands, Description, List, Order, Place, Report, Text, super::verdict::Verdict);

pub(super) fn bytes_of<T: Plain>(value: &T) -> &[u8] {
    // SAFETY: every byte must be initialised, and a `Plain` type has no padding.
    unsafe { slice::from_raw_parts((&raw const *value).cast(), size_of::<T>()) }
}

pub(super) fn bytes_of_mut<T: Plain>(value: &mut T) -> &mut [u8] {
    // SAFETY: any bytes must be a valid value, as they are for a `Plain` type.
    unsafe { slice::from_raw_parts_mut((&raw mut *value).cast(), size_of::<T>()) }
}

/// Copies as much of `bytes` as fits into the front of `place`.
#[inline(never)]
pub(super) fn copy(place: &mut [u8], bytes: &[u8]) {
    place.iter_mut().zip(bytes).for_each(|(place, byte)| *place = *byte);
}

/// The text before the first NUL, which is empty if there is none. It takes far less code than
/// [`CStr::from_bytes_until_nul`].
#[inline(never)]
pub(super) fn until_nul(bytes: &[u8]) -> &CStr {
    if bytes.iter().all(|&byte| byte != 0) {
        return c"";
    }
    // SAFETY: the text must end in NUL, and one was just seen.
    unsafe { CStr::from_ptr(bytes.as_ptr().cast()) }
}

/// A `T` of zeros. Unlike the constant, it takes no room in the executable.
#[inline(always)]
pub(super) fn zeroed<T: Plain>() -> T {
    // SAFETY: all zeros must be a valid value, as any bytes are for a `Plain` type.
    unsafe { core::mem::zeroed() }
}
