//! Reading the table's properties as bytes. Making sense of them is the parent's work.

use super::query::{self, call_error};
use crate::properties::{self, Group, Property};
use opencl_sys::*;
use picocl::{Device, Error, Kernel, Key, Platform, reference};
use picocl_diag_model::run::{self as record, Answer, CallError};

pub fn of_platform(
    platform: Platform<'_>,
    described: &record::Platform,
    filters: &[String],
) -> Vec<Answer> {
    // Raw output needs the suffix for every line.
    let is_wanted = |property: &Property| {
        property.is_among(filters) || property.key == CL_PLATFORM_ICD_SUFFIX_KHR
    };
    read(
        properties::PLATFORM,
        |property| {
            is_wanted(property) && property.applies(&described.version, &described.extensions)
        },
        |key| query::bytes(&platform, Key::<_, [u8]>::new(key)),
    )
}

pub fn of_device(
    device: Device<'_>,
    described: &record::Device,
    filters: &[String],
) -> Vec<Answer> {
    let is_wanted = |property: &Property| {
        property.is_among(filters) && property.applies(&described.version, &described.extensions)
    };
    read(properties::DEVICE, is_wanted, |key| match key {
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => kernel_multiple(device, described),
        _ => query::bytes(&device, Key::<_, [u8]>::new(key)),
    })
}

fn read(
    groups: &'static [Group],
    is_wanted: impl Fn(&Property) -> bool,
    query: impl Fn(u32) -> picocl::Result<Vec<u8>>,
) -> Vec<Answer> {
    let explain = |error| match error {
        Error::TooSmall { needed } => CallError {
            message: format!("the driver claims a size of {needed} bytes"),
            ..call_error(error)
        },
        _ => call_error(error),
    };
    let wanted = properties::of(groups).filter(|property| is_wanted(property));
    wanted
        .map(|property| Answer {
            name: property.name.into(),
            bytes: query(property.key).map_err(explain),
        })
        .collect()
}

/// Only a device that states no multiple of its own has to build a kernel for this.
fn kernel_multiple(device: Device<'_>, described: &record::Device) -> picocl::Result<Vec<u8>> {
    let own = [
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
        CL_DEVICE_WARP_SIZE_NV,
        CL_DEVICE_WAVEFRONT_WIDTH_AMD,
    ];
    let stated = properties::of(properties::DEVICE).filter(|property| {
        own.contains(&property.key) && property.applies(&described.version, &described.extensions)
    });
    if let Some(bytes) = stated
        .filter_map(|property| query::bytes(&device, Key::<_, [u8]>::new(property.key)).ok())
        .next()
    {
        return Ok(bytes);
    }
    let kernel = device.context()?.build(reference::SOURCE, c"")?.kernel::<()>(c"multiply")?;
    query::bytes(&kernel, Kernel::PREFERRED_WORK_GROUP_SIZE_MULTIPLE)
}
