//! Describing a platform and its devices, and noting answers that go against the specification.

use super::channel::send;
use super::query::{bytes, list, recorded_version};
use crate::protocol::{Message, Order};
use picocl::{Call, Device, DeviceType, Error, Info, Key, Plain, Platform, Version};
use picocl_diag_model::job::{Route, Task};
use picocl_diag_model::run::{self as record, IcdPart};
use picocl_diag_model::text::printable;
use std::ops::RangeInclusive;

/// Reports the platform and its devices, and returns the devices.
pub fn report<'cl>(
    order: &Order,
    platform: Platform<'cl>,
    mut record: record::Platform,
) -> Vec<(Device<'cl>, record::Device)> {
    let mut answers = Answers { object: platform, oddities: Vec::new() };
    record.name = answers.text("CL_PLATFORM_NAME", Platform::NAME);
    record.vendor = answers.text("CL_PLATFORM_VENDOR", Platform::VENDOR);
    record.version = answers.version("CL_PLATFORM_VERSION", Platform::VERSION);
    record.level = Version::parse(record.version.as_bytes()).map(recorded_version);
    let extensions = answers.text("CL_PLATFORM_EXTENSIONS", Platform::EXTENSIONS);
    record.extensions = picocl::Extensions(&extensions).names().map(String::from).collect();
    // ocl-icd looks for the text, and not for the whole name.
    if !extensions.contains("cl_khr_icd") {
        record.lacks.push(IcdPart::Extension);
    }
    if platform.size(Key::<_, str>::new(opencl_sys::CL_PLATFORM_ICD_SUFFIX_KHR)).is_err() {
        record.lacks.push(IcdPart::Suffix);
    }
    record.oddities = answers.oddities;
    if let Task::Info(filters) = &order.job.task {
        record.answers = super::properties::of_platform(platform, &record, filters);
    }
    // A loader's test driver crashes on the next call. Only a program's view has to show that.
    let is_test = order.test_platforms.iter().any(|start| record.name.starts_with(start));
    let is_view = matches!(order.job.route, Route::Application { .. });
    send(&Message::Platform(record));
    if is_test && !is_view {
        return Vec::new();
    }
    report_devices(platform)
}

fn report_devices(platform: Platform<'_>) -> Vec<(Device<'_>, record::Device)> {
    let listed = list(Call::clGetDeviceIDs, |slots| {
        Ok(platform.devices_in(DeviceType::ALL, slots)?.collect())
    });
    let mut reported = Vec::new();
    match listed {
        Ok(devices) => {
            for device in devices {
                let described = describe(device);
                send(&Message::Device(described.clone()));
                reported.push((device, described));
            }
        }
        Err(error) => send(&Message::DevicesFailed(error)),
    }
    reported
}

fn describe(device: Device<'_>) -> record::Device {
    let mut answers = Answers { object: device, oddities: Vec::new() };
    answers.number("CL_DEVICE_MAX_COMPUTE_UNITS", Device::MAX_COMPUTE_UNITS, 1..=1 << 20);
    answers.number(
        "CL_DEVICE_MAX_WORK_GROUP_SIZE",
        Device::MAX_WORK_GROUP_SIZE,
        1..=i32::MAX as usize,
    );
    answers.number("CL_DEVICE_MAX_MEM_ALLOC_SIZE", Device::MAX_MEM_ALLOC_SIZE, 1..=1 << 50);
    let extensions = answers.text("CL_DEVICE_EXTENSIONS", Device::EXTENSIONS);
    record::Device {
        name: answers.text("CL_DEVICE_NAME", Device::NAME),
        vendor: answers.text("CL_DEVICE_VENDOR", Device::VENDOR),
        vendor_id: answers.number("CL_DEVICE_VENDOR_ID", Device::VENDOR_ID, 0..=u32::MAX),
        version: answers.version("CL_DEVICE_VERSION", Device::VERSION),
        driver_version: answers.text("CL_DRIVER_VERSION", Device::DRIVER_VERSION),
        kinds: answers.number("CL_DEVICE_TYPE", Key::new(opencl_sys::CL_DEVICE_TYPE), 1..=u64::MAX),
        memory_bytes: answers.number(
            "CL_DEVICE_GLOBAL_MEM_SIZE",
            Device::GLOBAL_MEM_SIZE,
            1..=1 << 50,
        ),
        extensions: picocl::Extensions(&extensions).names().map(String::from).collect(),
        oddities: answers.oddities,
        ..Default::default()
    }
}

/// Reads properties that every driver must have, and keeps what was wrong with them.
struct Answers<O> {
    object: O,
    oddities: Vec<String>,
}

impl<O: Info> Answers<O> {
    fn text(&mut self, label: &str, key: Key<O, str>) -> String {
        let bytes = bytes(&self.object, key)
            .map_err(|error| self.unanswered(label, error))
            .unwrap_or(vec![0]);
        let raw = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
        let text = printable(raw);
        if text.as_bytes() != raw {
            self.oddities
                .push(format!("{label} has control characters or invalid UTF-8: {text:.200}"));
        } else if raw.len() == bytes.len() && !raw.is_empty() {
            self.oddities.push(format!("{label} does not end in NUL"));
        }
        text.trim().into()
    }

    fn version(&mut self, label: &str, key: Key<O, str>) -> String {
        let before = self.oddities.len();
        let text = self.text(label, key);
        if Version::parse(text.as_bytes()).is_none() && self.oddities.len() == before {
            self.oddities.push(format!("{label} is not `OpenCL <major>.<minor>`: {text:.200}"));
        }
        text
    }

    fn number<T>(&mut self, label: &str, key: Key<O, T>, sane: RangeInclusive<T>) -> T
    where
        T: Plain + PartialOrd + std::fmt::Display,
    {
        match self.object.get(key) {
            Ok(value) if sane.contains(&value) => return value,
            Ok(value) => self.oddities.push(format!("{label} is {value}")),
            Err(error) => self.unanswered(label, error),
        }
        T::ZERO
    }

    fn unanswered(&mut self, label: &str, error: Error) {
        self.oddities.push(match error {
            Error::TooSmall { needed } => format!("{label} claims a size of {needed} bytes"),
            _ => format!("{label}: {error}"),
        });
    }
}
