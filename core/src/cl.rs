//! The way into OpenCL.

#![allow(unsafe_code)]

use crate::error::{Error, Result};
use crate::list::{self, CAPACITY, Slot};
use crate::object::Handle;
use crate::{Device, DeviceType, Platform};
use picocl_ffi::{Api, Call, Vendor};

/// An OpenCL library or driver. Every other object borrows it.
///
/// # Threads
/// Any thread may use it. Listings take turns, and so do all calls in contexts of a platform
/// that is not thread-safe: OpenCL 1.0, and Oclgrind.
#[derive(Debug)]
pub struct Cl {
    pub(crate) api: Api,
    /// Set when there is no loader to list platforms.
    pub(crate) only_platform: Option<Handle>,
}

impl Cl {
    /// Uses a table of functions, such as one from [`Api::from_lookup`].
    pub const fn new(api: Api) -> Self {
        Self { api, only_platform: None }
    }

    /// Opens the system's OpenCL library, or the one that `PICOCL_LIBRARY` names. A setuid or
    /// otherwise privileged program ignores that variable.
    #[cfg(feature = "libloading")]
    pub fn load() -> Result<Self, picocl_ffi::LoadError> {
        Api::load().map(Self::new)
    }

    /// Uses the OpenCL library that the program is linked to.
    #[cfg(feature = "cl-sys")]
    pub fn linked() -> Self {
        Self::new(Api::linked())
    }

    /// Uses a vendor library's first platform, with no loader.
    pub fn from_vendor(vendor: &Vendor) -> Result<Self> {
        if vendor.platform_count()? == 0 {
            return Err(Error::NoDevice);
        }
        let mut platform = core::ptr::null_mut();
        vendor.platforms(core::slice::from_mut(&mut platform))?;
        // SAFETY: the platform must come from this vendor, and just did.
        let (api, _) = unsafe { vendor.api(platform) }?;
        Ok(Self { api, only_platform: Some(Handle(platform)) })
    }

    /// The raw functions, for what this crate does not wrap.
    pub fn api(&self) -> &Api {
        &self.api
    }

    /// Up to 32 platforms. Having none is not an error.
    pub fn platforms(&self) -> Result<impl ExactSizeIterator<Item = Platform<'_>>> {
        let mut slots = [Slot::EMPTY; CAPACITY];
        let count = self.list(&mut slots)?;
        Ok(list::handles(slots, count)?.map(|handle| Platform::new(&self.api, handle)))
    }

    /// Every platform. Too few `slots` is [`Error::TooSmall`].
    pub fn platforms_in(
        &self,
        slots: &mut [Slot],
    ) -> Result<impl ExactSizeIterator<Item = Platform<'_>>> {
        let count = self.list(slots)?;
        let handles = list::handles(slots.iter().copied(), count)?;
        Ok(handles.map(|handle| Platform::new(&self.api, handle)))
    }

    /// The first GPU of any platform, else the first CPU.
    ///
    /// A platform that fails to answer does not hide the others. Its error is returned only when
    /// none of them has a device.
    pub fn gpu_or_cpu(&self) -> Result<Device<'_>> {
        let (mut cpu, mut failure) = (None, Error::NoDevice);
        for platform in self.platforms()? {
            let mut first =
                |kind| platform.first_device(kind).map_err(|error| failure = error).ok()?;
            if let Some(gpu) = first(DeviceType::GPU) {
                return Ok(gpu);
            }
            cpu = cpu.or_else(|| first(DeviceType::CPU));
        }
        cpu.ok_or(failure)
    }

    pub(crate) fn list(&self, slots: &mut [Slot]) -> Result<usize> {
        if let Some(platform) = self.only_platform {
            slots.iter_mut().take(1).for_each(|slot| *slot = Slot(platform));
            return Ok(1);
        }
        let list = self.api.clGetPlatformIDs()?;
        // SAFETY: `out` must have room for `room` handles, which `fill` provides.
        list::fill(Call::clGetPlatformIDs, slots, |room, out, count| unsafe {
            list(room, out, count)
        })
    }
}
