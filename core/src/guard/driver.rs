//! Entering a driver and judging its devices. The host does it with the same calls as a probe.

#![allow(unsafe_code)]

use super::Reason;
use super::system::Library;
use super::wire::{Demand, Demands, Description, Place, Route};
use crate::list::{CAPACITY, Slot};
use crate::object::Handle;
use crate::{Cl, Device, DeviceType, Error, Info, Key, Platform, Status, Version, binary};
use picocl_ffi::{Api, Call, IcdError, Vendor};

/// `CL_DEVICE_HOST_UNIFIED_MEMORY`, which tells a built-in GPU from a card.
const SHARES_MEMORY: Key<Device<'_>, bool> = Key::new(0x1035);

// A device's rank is that of its kind, and `PREFERRED` more if it meets the preferences.
const SIMULATOR: u32 = 1;
const CPU: u32 = 2;
const ACCELERATOR: u32 = 3;
const BUILT_IN_GPU: u32 = 4;
const GPU: u32 = 5;
const PREFERRED: u32 = 8;

/// The platforms of a loaded library.
pub(super) struct Driver {
    library: Library,
    /// `None` for a library that is entered as an application would.
    vendor: Option<Vendor>,
    platforms: [Slot; CAPACITY],
    pub(super) platform_count: usize,
}

impl Driver {
    /// # Safety
    /// The library must be what its symbols claim, and no loader in this process may hold it.
    pub(super) unsafe fn enter(library: Library, route: Route) -> Result<Self, Reason> {
        let platforms = [Slot::EMPTY; CAPACITY];
        let mut driver = Self { library, vendor: None, platforms, platform_count: 0 };
        if route != Route::DRIVER && !library.symbol(c"clGetPlatformIDs").is_null() {
            driver.platform_count = Cl::new(driver.exports()).list(&mut driver.platforms)?;
        } else {
            // SAFETY: the caller vouches for the library.
            let vendor = unsafe { Vendor::new(|name| library.symbol(name)) }?;
            let mut handles = [core::ptr::null_mut(); CAPACITY];
            driver.platform_count = vendor.platform_count()?;
            vendor.platforms(handles.get_mut(..driver.platform_count).unwrap_or_default())?;
            for (slot, &handle) in driver.platforms.iter_mut().zip(&handles) {
                *slot = Slot(Handle(handle));
            }
            driver.vendor = Some(vendor);
        }
        if driver.platform_count > CAPACITY {
            return Err(Reason::Failed(Call::clGetPlatformIDs, Status::SUCCESS));
        }
        Ok(driver)
    }

    #[inline(never)]
    fn exports(&self) -> Api {
        // SAFETY: the symbols must be OpenCL's, for which the caller of `enter` vouched.
        unsafe { Api::from_lookup(|name| self.library.symbol(name)) }
    }

    /// One platform, as the only one of a [`Cl`].
    #[inline(never)]
    pub(super) fn platform(&self, index: u32) -> Result<Cl, Reason> {
        let listed = self.platforms.get(index as usize).filter(|slot| slot.0 != Handle::NULL);
        let handle = listed.ok_or(Reason::Failed(Call::clGetPlatformIDs, Status::SUCCESS))?.0;
        let api = match &self.vendor {
            // SAFETY: the platform must come from this vendor, and does.
            Some(vendor) => unsafe { vendor.api(handle.0) }?.0,
            None => self.exports(),
        };
        Ok(Cl { api, only_platform: Some(handle) })
    }
}

/// The device at this place of the only platform, if it has so many.
#[inline(never)]
pub(super) fn device_at(cl: &Cl, place: Place) -> Result<Option<Device<'_>>, Reason> {
    let platform = Platform::new(cl.api(), cl.only_platform.unwrap_or(Handle::NULL));
    let mut slots = [Slot::EMPTY; CAPACITY];
    let count = platform.list_devices(DeviceType::ALL, &mut slots)?;
    let slot = slots.get(place.device as usize).filter(|_| (place.device as usize) < count);
    Ok(slot.map(|slot| Device::new(platform, slot.0)))
}

/// Fills in all of a description but its place. The name comes first, so that a refusal has it.
#[inline(never)]
pub(super) fn describe(
    device: Device<'_>,
    demands: &Demands,
    description: &mut Description,
) -> Result<(), Reason> {
    description.name.set(text(device, Device::NAME, &mut [0; 1024])?);
    description.identity = binary::identity(device)?.0;
    let kind = device.get(Device::TYPE)?;
    if !meets(device, kind, &demands.needs)? {
        return Err(Reason::Unsuitable);
    }
    // Oclgrind claims to be of every kind.
    let is_simulator = kind.contains(DeviceType(DeviceType::CPU.0 | DeviceType::GPU.0));
    description.rank = if is_simulator { SIMULATOR } else { best_rank_among(kind) };
    description.gpu_maker = 0;
    if description.rank == GPU {
        description.gpu_maker = device.get(Device::VENDOR_ID)?.max(1);
        if device.flag(SHARES_MEMORY) == Ok(true) {
            description.rank = BUILT_IN_GPU;
        }
    }
    if meets(device, kind, &demands.prefers)? {
        description.rank += PREFERRED;
    }
    Ok(())
}

/// The rank that no device can beat.
pub(super) fn highest_rank(demands: &Demands) -> u32 {
    PREFERRED + best_rank_among(DeviceType(demands.needs.kind & demands.prefers.kind))
}

fn best_rank_among(kinds: DeviceType) -> u32 {
    if kinds.contains(DeviceType::GPU) {
        GPU
    } else if kinds.contains(DeviceType::ACCELERATOR) {
        ACCELERATOR
    } else {
        CPU
    }
}

#[inline(never)] // Keeps the storage off the caller's frame.
fn meets(device: Device<'_>, kind: DeviceType, demand: &Demand) -> Result<bool, Reason> {
    let mut storage = [0; 16 << 10];
    let mut is_met = kind.0 & demand.kind != 0;
    if demand.memory > 0 {
        is_met &= device.get(Device::GLOBAL_MEM_SIZE)? >= demand.memory;
    }
    if demand.version > 0 {
        let version = Version::parse(text(device, Device::VERSION, &mut storage)?);
        let [.., major, minor] = demand.version.to_be_bytes();
        is_met &= version >= Some(Version::new(major, minor));
    }
    if demand.extensions[0] != 0 {
        let listed = text(device, Device::EXTENSIONS, &mut storage)?;
        is_met &= words(&demand.extensions).all(|name| words(listed).any(|word| word == name));
    }
    Ok(is_met)
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|&byte| byte <= b' ').filter(|word| !word.is_empty())
}

#[inline(never)]
fn text<'s, 'cl>(
    device: Device<'cl>,
    key: Key<Device<'cl>, str>,
    storage: &'s mut [u8],
) -> Result<&'s [u8], Reason> {
    Ok(device.list(key.bytes(), storage)?)
}

impl From<Error> for Reason {
    #[inline(never)]
    fn from(error: Error) -> Self {
        let call = match error {
            Error::Aborted(_) => Call::clEnqueueNDRangeKernel,
            // What is left is an answer that has no room, or that rules the work out.
            _ => error.call().unwrap_or(Call::clGetDeviceInfo),
        };
        Self::Failed(call, error.status().unwrap_or(Status::SUCCESS))
    }
}

impl From<IcdError> for Reason {
    fn from(error: IcdError) -> Self {
        match error {
            IcdError::PlatformList(status) => Self::Failed(Call::clGetPlatformIDs, status),
            _ => Self::NotADriver,
        }
    }
}
