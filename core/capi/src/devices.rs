//! Listing, picking and checking devices.

use crate::error::{in_fixed_room, picocl_code, picocl_error, put, report};
use crate::library::picocl;
use ::picocl::{Cl, Device, DeviceType, Error, Info, Key, Platform, Slot, reference};
use core::ffi::{c_char, c_void};

/// The room for each text of a device, with its NUL. Longer text is `PICOCL_TOO_LONG`, never cut.
pub const PICOCL_TEXT_SIZE: usize = 256;

/// A device and its main properties.
#[repr(C)]
pub struct picocl_device {
    /// Its `cl_device_id`.
    pub id: *mut c_void,
    /// Its `cl_platform_id`.
    pub platform: *mut c_void,
    /// `CL_DEVICE_TYPE_*` bits.
    pub kind: u64,
    /// Bytes of global memory.
    pub memory_size: u64,
    /// Its number of compute units.
    pub compute_units: u32,
    /// The device's name.
    pub name: [c_char; PICOCL_TEXT_SIZE],
    /// Who made it.
    pub vendor: [c_char; PICOCL_TEXT_SIZE],
    /// `OpenCL <major>.<minor>`, then the vendor's own text.
    pub version: [c_char; PICOCL_TEXT_SIZE],
    /// The driver's own version.
    pub driver_version: [c_char; PICOCL_TEXT_SIZE],
    /// The platform's name.
    pub platform_name: [c_char; PICOCL_TEXT_SIZE],
}

fn describe(device: Device<'_>) -> Result<picocl_device, picocl_error> {
    Ok(picocl_device {
        id: device.raw(),
        platform: device.platform().raw(),
        kind: device.get(Device::TYPE)?.0,
        memory_size: device.get(Device::GLOBAL_MEM_SIZE)?,
        compute_units: device.get(Device::MAX_COMPUTE_UNITS)?,
        name: text(&device, Device::NAME)?,
        vendor: text(&device, Device::VENDOR)?,
        version: text(&device, Device::VERSION)?,
        driver_version: text(&device, Device::DRIVER_VERSION)?,
        platform_name: text(&device.platform(), Platform::NAME)?,
    })
}

fn text<O: Info>(object: &O, key: Key<O, str>) -> Result<[c_char; PICOCL_TEXT_SIZE], picocl_error> {
    let failure = |error| in_fixed_room(error, "a device's name or version is too long");
    let mut bytes = [0; PICOCL_TEXT_SIZE];
    object.list(key.bytes(), &mut bytes).map_err(failure)?;
    // A driver that leaves the NUL out must not make C read past the end.
    if bytes.last() != Some(&0) {
        return Err(failure(Error::TooSmall { needed: PICOCL_TEXT_SIZE + 1 }));
    }
    Ok(bytes.map(|byte| byte as c_char))
}

/// Visits each device that can be described, and then returns the first failure.
fn each_device(cl: &Cl, mut visit: impl FnMut(picocl_device)) -> Result<(), picocl_error> {
    let failure = |error| in_fixed_room(error, "there are too many platforms or devices");
    let mut outcome = Ok(());
    for platform in cl.platforms().map_err(failure)? {
        match platform.devices_in(DeviceType::ALL, &mut [Slot::EMPTY; 256]) {
            Ok(devices) => {
                for device in devices {
                    outcome = outcome.and(describe(device).map(&mut visit));
                }
            }
            Err(error) => outcome = outcome.and(Err(failure(error))),
        }
    }
    outcome
}

/// Lists the devices of all platforms, and sets `count` to how many there are. With less `room`
/// than that, it fills what fits and gives `PICOCL_TOO_SMALL`. A platform may have 256 devices.
///
/// A platform or device that fails is left out, and hides no other: the result is then the first
/// such failure, and the first `count` devices are still valid.
///
/// # Safety
/// `cl` must have been opened, and `devices` have room for `room` elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_devices(
    cl: *const picocl,
    devices: *mut picocl_device,
    room: usize,
    count: *mut usize,
    error: *mut picocl_error,
) -> picocl_code {
    let (mut found, room) = (0, if devices.is_null() { 0 } else { room });
    // SAFETY: the caller vouches for the pointers, and only the first `room` devices are written.
    unsafe {
        let code = report(error, || {
            let outcome = each_device(picocl::get(cl)?, |device| {
                if found < room {
                    devices.add(found).write(device);
                }
                found += 1;
            });
            if found > room { Err(Error::TooSmall { needed: found }.into()) } else { outcome }
        });
        put(count, found);
        code
    }
}

/// Picks the first GPU of any platform, else the first CPU.
///
/// # Safety
/// `cl` must have been opened, and `device` be writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_pick(
    cl: *const picocl,
    device: *mut picocl_device,
    error: *mut picocl_error,
) -> picocl_code {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        report(error, || {
            put(device, describe(picocl::get(cl)?.gpu_or_cpu()?)?);
            Ok(())
        })
    }
}

/// Builds and runs the reference kernel on a device, and compares every result. Unless null,
/// `kernel_ns` gets the kernel's time, or 0 if the device gives none.
///
/// # Safety
/// `cl` must have been opened, and `device` have come from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_check(
    cl: *const picocl,
    device: *const picocl_device,
    kernel_ns: *mut u64,
    error: *mut picocl_error,
) -> picocl_code {
    // SAFETY: the caller vouches for the pointers, and for the handle being of this library.
    unsafe {
        report(error, || {
            let id = device.as_ref().ok_or_else(picocl_error::bad_argument)?.id;
            let passed = reference::check(Device::from_raw(picocl::get(cl)?, id)?)?;
            put(kernel_ns, passed.times.ok().and_then(|times| times.nanos()).unwrap_or(0));
            Ok(())
        })
    }
}
