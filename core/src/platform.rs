//! A platform: one driver's view of its devices.

#![allow(unsafe_code)]

use crate::info::answered_by;
use crate::list::{self, CAPACITY, Slot};
use crate::object::Handle;
use crate::{Cl, Device, DeviceType, Error, Extensions, Info, Key, Result};
use core::{ffi::CStr, fmt, ptr::NonNull};
use picocl_ffi::*;

/// An OpenCL platform. Read its properties through [`Info`].
#[derive(Clone, Copy)]
pub struct Platform<'cl> {
    pub(crate) api: &'cl Api,
    handle: Handle,
}

/// What a platform can be asked to do.
pub(crate) struct Level {
    pub(crate) version: Version,
    pub(crate) is_thread_safe: bool,
}

answered_by!(Platform<'_>, clGetPlatformInfo, |this| this.api, this.raw());

impl<'cl> Platform<'cl> {
    /// The platform's name.
    pub const NAME: Key<Self, str> = Key::new(CL_PLATFORM_NAME);
    /// Who made it.
    pub const VENDOR: Key<Self, str> = Key::new(CL_PLATFORM_VENDOR);
    /// `OpenCL <major>.<minor>`, then the vendor's own text.
    pub const VERSION: Key<Self, str> = Key::new(CL_PLATFORM_VERSION);
    /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
    pub const PROFILE: Key<Self, str> = Key::new(CL_PLATFORM_PROFILE);
    /// Extension names, separated by spaces.
    pub const EXTENSIONS: Key<Self, str> = Key::new(CL_PLATFORM_EXTENSIONS);

    pub(crate) fn new(api: &'cl Api, handle: Handle) -> Self {
        Self { api, handle }
    }

    /// Wraps a handle that came from elsewhere.
    ///
    /// # Safety
    /// `raw` must be a platform that `cl`'s functions accept.
    pub unsafe fn from_raw(cl: &'cl Cl, raw: cl_platform_id) -> Self {
        Self::new(cl.api(), Handle(raw))
    }

    /// The driver's handle.
    pub fn raw(self) -> cl_platform_id {
        self.handle.0
    }

    /// The OpenCL version that the platform implements.
    #[inline(never)] // Keeps the storage off the callers' frames.
    pub fn version(self) -> Result<Version> {
        let mut storage = [0; 1024];
        let text = self.list(Self::VERSION.bytes(), &mut storage)?;
        Version::parse(text).ok_or(Error::BadAnswer(Call::clGetPlatformInfo))
    }

    #[inline(never)] // Keeps the storage off the callers' frames.
    pub(crate) fn level(self) -> Level {
        let mut storage = [0; 1024];
        let text = self.list(Self::VERSION.bytes(), &mut storage).unwrap_or_default();
        let version = Version::parse(text);
        // Oclgrind reports a newer version, and has no locks either.
        let is_oclgrind =
            text.split(|&byte| byte == b'(').any(|part| part.first_chunk() == Some(b"Oclgrind"));
        Level {
            // A platform that garbles its version still works, with the functions that all have.
            version: version.unwrap_or(Version::V1_0),
            is_thread_safe: version != Some(Version::V1_0) && !is_oclgrind,
        }
    }

    pub(crate) fn is_pocl(self) -> bool {
        self.list(Self::NAME.bytes(), &mut [0; 32]) == Ok(b"Portable Computing Language\0")
    }

    /// The platform's extensions, read into `storage`.
    pub fn extensions(self, storage: &mut [u8]) -> Result<Extensions<'_>> {
        self.text(Self::EXTENSIONS, storage).map(Extensions)
    }

    /// The address of one of this platform's extension functions. Drivers also answer for
    /// functions that they do not support, so test for the extension first.
    pub fn extension_function(self, name: &CStr) -> Result<Option<NonNull<c_void>>> {
        // SAFETY: the name must end in NUL, and the platform must have the function that is used.
        // A `CStr` does, and the version says which.
        let address = unsafe {
            if self.version()? >= Version::V1_2 {
                self.api.clGetExtensionFunctionAddressForPlatform()?(self.raw(), name.as_ptr())
            } else {
                self.api.clGetExtensionFunctionAddress()?(name.as_ptr())
            }
        };
        Ok(NonNull::new(address))
    }

    /// Up to 32 devices of a kind. Having none is not an error.
    pub fn devices(self, kind: DeviceType) -> Result<impl ExactSizeIterator<Item = Device<'cl>>> {
        let mut slots = [Slot::EMPTY; CAPACITY];
        let count = self.list_devices(kind, &mut slots)?;
        Ok(list::handles(slots, count)?.map(move |handle| Device::new(self, handle)))
    }

    /// Every device of a kind. Too few `slots` is [`Error::TooSmall`].
    pub fn devices_in(
        self,
        kind: DeviceType,
        slots: &mut [Slot],
    ) -> Result<impl ExactSizeIterator<Item = Device<'cl>>> {
        let count = self.list_devices(kind, slots)?;
        let handles = list::handles(slots.iter().copied(), count)?;
        Ok(handles.map(move |handle| Device::new(self, handle)))
    }

    /// The first device of a kind, if there is one.
    pub fn first_device(self, kind: DeviceType) -> Result<Option<Device<'cl>>> {
        let mut slot = Slot::EMPTY;
        let count = self.list_devices(kind, core::slice::from_mut(&mut slot))?;
        Ok((count > 0).then_some(Device::new(self, slot.0)))
    }

    pub(crate) fn list_devices(self, kind: DeviceType, slots: &mut [Slot]) -> Result<usize> {
        let list = self.api.clGetDeviceIDs()?;
        // SAFETY: `out` must have room for `room` handles, which `fill` provides.
        list::fill(Call::clGetDeviceIDs, slots, |room, out, count| unsafe {
            list(self.raw(), kind.0, room, out, count)
        })
    }
}

impl fmt::Debug for Platform<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Platform").field(&self.raw()).finish()
    }
}
