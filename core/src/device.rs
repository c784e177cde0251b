//! A device and its properties.

#![allow(unsafe_code)]

use crate::info::answered_by;
use crate::object::Handle;
use crate::{Cl, Extensions, Info, Key, Plain, Platform, Result};
use picocl_ffi::*;

/// A set of kinds of device.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceType(pub u64);

// SAFETY: it is a `u64`, which has no padding and no invalid bit pattern.
unsafe impl Plain for DeviceType {}

impl DeviceType {
    /// The host's processor.
    pub const CPU: Self = Self(CL_DEVICE_TYPE_CPU);
    /// A graphics processor.
    pub const GPU: Self = Self(CL_DEVICE_TYPE_GPU);
    /// An FPGA, DSP or the like.
    pub const ACCELERATOR: Self = Self(CL_DEVICE_TYPE_ACCELERATOR);
    /// A device that runs only built-in kernels.
    pub const CUSTOM: Self = Self(CL_DEVICE_TYPE_CUSTOM);
    /// Every kind but [`CUSTOM`](Self::CUSTOM), which drivers from OpenCL 1.2 on may leave out.
    pub const ALL: Self = Self(CL_DEVICE_TYPE_ALL);

    /// Whether all of `other` is in this set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

/// An OpenCL device. Read its properties through [`Info`].
#[derive(Clone, Copy, Debug)]
pub struct Device<'cl> {
    platform: Platform<'cl>,
    handle: Handle,
}

answered_by!(Device<'_>, clGetDeviceInfo, |this| this.api(), this.raw());

impl<'cl> Device<'cl> {
    /// The device's name.
    pub const NAME: Key<Self, str> = Key::new(CL_DEVICE_NAME);
    /// Who made it.
    pub const VENDOR: Key<Self, str> = Key::new(CL_DEVICE_VENDOR);
    /// `OpenCL <major>.<minor>`, then the vendor's own text.
    pub const VERSION: Key<Self, str> = Key::new(CL_DEVICE_VERSION);
    /// The driver's own version.
    pub const DRIVER_VERSION: Key<Self, str> = Key::new(CL_DRIVER_VERSION);
    /// `FULL_PROFILE` or `EMBEDDED_PROFILE`.
    pub const PROFILE: Key<Self, str> = Key::new(CL_DEVICE_PROFILE);
    /// Extension names, separated by spaces.
    pub const EXTENSIONS: Key<Self, str> = Key::new(CL_DEVICE_EXTENSIONS);
    /// What kind of device it is.
    pub const TYPE: Key<Self, DeviceType> = Key::new(CL_DEVICE_TYPE);
    /// The vendor's PCI or Khronos number.
    pub const VENDOR_ID: Key<Self, u32> = Key::new(CL_DEVICE_VENDOR_ID);
    /// Whether it can take work now.
    pub const AVAILABLE: Key<Self, bool> = Key::new(CL_DEVICE_AVAILABLE);
    /// Whether it can build from source.
    pub const COMPILER_AVAILABLE: Key<Self, bool> = Key::new(CL_DEVICE_COMPILER_AVAILABLE);
    /// Whether it has images.
    pub const IMAGE_SUPPORT: Key<Self, bool> = Key::new(CL_DEVICE_IMAGE_SUPPORT);
    /// How many work-groups can run at once, at least.
    pub const MAX_COMPUTE_UNITS: Key<Self, u32> = Key::new(CL_DEVICE_MAX_COMPUTE_UNITS);
    /// Most work items in a group.
    pub const MAX_WORK_GROUP_SIZE: Key<Self, usize> = Key::new(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    /// Most work items in a group, along each dimension.
    pub const MAX_WORK_ITEM_SIZES: Key<Self, [usize]> = Key::new(CL_DEVICE_MAX_WORK_ITEM_SIZES);
    /// Bytes of global memory.
    pub const GLOBAL_MEM_SIZE: Key<Self, u64> = Key::new(CL_DEVICE_GLOBAL_MEM_SIZE);
    /// Bytes of local memory for a work-group.
    pub const LOCAL_MEM_SIZE: Key<Self, u64> = Key::new(CL_DEVICE_LOCAL_MEM_SIZE);
    /// Most bytes in one buffer.
    pub const MAX_MEM_ALLOC_SIZE: Key<Self, u64> = Key::new(CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    /// The alignment of a sub-buffer, in bits.
    pub const MEM_BASE_ADDR_ALIGN: Key<Self, u32> = Key::new(CL_DEVICE_MEM_BASE_ADDR_ALIGN);
    /// The `CL_QUEUE_*` flags that its queues can have.
    pub const QUEUE_PROPERTIES: Key<Self, u64> = Key::new(CL_DEVICE_QUEUE_PROPERTIES);
    /// Nanoseconds between ticks of the profiling clock.
    pub const PROFILING_TIMER_RESOLUTION: Key<Self, usize> =
        Key::new(CL_DEVICE_PROFILING_TIMER_RESOLUTION);

    pub(crate) fn new(platform: Platform<'cl>, handle: Handle) -> Self {
        Self { platform, handle }
    }

    /// Wraps a handle that came from elsewhere.
    ///
    /// # Safety
    /// `raw` must be a device that `cl`'s functions accept. A sub-device must outlive this value
    /// and all that is made from it.
    pub unsafe fn from_raw(cl: &'cl Cl, raw: cl_device_id) -> Result<Self> {
        let on = |platform| Self::new(Platform::new(cl.api(), Handle(platform)), Handle(raw));
        let platform: usize = on(core::ptr::null_mut()).get(Key::new(CL_DEVICE_PLATFORM))?;
        Ok(on(platform as cl_platform_id))
    }

    /// The driver's handle.
    #[inline]
    pub fn raw(self) -> cl_device_id {
        self.handle.0
    }

    /// The platform that the device belongs to.
    pub fn platform(self) -> Platform<'cl> {
        self.platform
    }

    /// The device's extensions, read into `storage`.
    pub fn extensions(self, storage: &mut [u8]) -> Result<Extensions<'_>> {
        self.text(Self::EXTENSIONS, storage).map(Extensions)
    }

    #[inline]
    pub(crate) fn api(self) -> &'cl Api {
        self.platform.api
    }
}
