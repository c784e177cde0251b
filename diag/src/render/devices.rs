//! A report's drivers and devices, for people.

use super::style::{FAINT, STRONG, hidden_mark, mark, paint};
use picocl_diag_model::OsText;
use picocl_diag_model::report::{Device, Driver, Status, Test};
use picocl_diag_model::text::{duration, numbers};
use std::collections::HashMap;

/// The devices of the drivers that are well, in the order that programs see them. Then one line for
/// all the idle drivers, and each other driver in full.
pub fn brief(drivers: &[Driver], devices: &[Device]) -> String {
    let (mut working, mut idle, mut troubled) = (Vec::new(), Vec::new(), String::new());
    for (driver, devices) in grouped(drivers, devices) {
        let is_well = driver.reason.is_none() && devices.iter().all(|device| device.is_usable());
        if driver.idle {
            idle.push(short_name(driver));
        } else if is_well && !devices.is_empty() {
            working.extend(devices);
        } else {
            troubled += &driver_lines(driver, &devices);
        }
    }
    working.sort_by_cached_key(|device| device.index.as_deref().map(numbers));
    let mut text: String = working.into_iter().map(device_lines).collect();
    if !idle.is_empty() {
        let label = if idle.len() == 1 { "idle driver" } else { "idle drivers" };
        let line = paint(FAINT, format_args!("{label}, with no device: {}", idle.join(", ")));
        text += &format!("  {} {line}\n", mark(Status::Skipped));
    }
    text + &troubled
}

/// Each driver, with its devices below it.
pub fn by_driver(drivers: &[Driver], devices: &[Device]) -> String {
    let groups = grouped(drivers, devices).into_iter();
    groups.map(|(driver, devices)| driver_lines(driver, &devices)).collect()
}

fn grouped<'r>(drivers: &'r [Driver], devices: &'r [Device]) -> Vec<(&'r Driver, Vec<&'r Device>)> {
    let mut by_library: HashMap<&str, Vec<&Device>> = HashMap::new();
    for device in devices {
        by_library.entry(&device.driver).or_default().push(device);
    }
    let group =
        |driver: &'r Driver| (driver, by_library.remove(&*driver.library).unwrap_or_default());
    drivers.iter().map(group).collect()
}

fn short_name(driver: &Driver) -> String {
    match driver.platforms.first() {
        Some(platform) if !platform.name.is_empty() => platform.name.clone(),
        _ => OsText::from(&*driver.library).file_name().into(),
    }
}

fn driver_lines(driver: &Driver, devices: &[&Device]) -> String {
    let mut text = paint(STRONG, "Driver") + " ";
    // A device's line names its platform.
    if devices.is_empty() {
        text.extend(driver.platforms.iter().map(|platform| format!("{}  ", platform.name)));
    }
    text += &format!("{}\n", paint(FAINT, &driver.library));
    text.extend(devices.iter().copied().map(device_lines));
    if let Some(reason) = &driver.reason {
        text += &format!("  {} {reason}\n", mark(driver.status));
    }
    text
}

fn device_lines(device: &Device) -> String {
    let Device { name, kind, status, index, .. } = device;
    let mark = if is_hidden(device) { hidden_mark() } else { mark(*status) };
    let index = index.as_ref().map_or(String::new(), |index| format!("{index} "));
    let (origin, result) = (paint(FAINT, origin(device)), result(device));
    format!("  {mark} {index}{name} ({kind})  {origin}  {result}\n{}", test_lines(&device.tests))
}

/// Whether a device would be of use if programs saw it.
pub fn is_hidden(device: &Device) -> bool {
    device.status == Status::Pass && !device.visible
}

/// A device's platform, and its driver's version.
pub fn origin(device: &Device) -> String {
    platform_and_driver(&device.platform, &device.driver_version)
}

pub fn platform_and_driver(platform: &str, version: &str) -> String {
    if version.is_empty() { platform.into() } else { format!("{platform}, driver {version}") }
}

/// What came of a device's check, in words.
pub fn result(device: &Device) -> String {
    match (&device.reason, device.kernel_ns) {
        (Some(reason), _) if device.status == Status::Skipped => format!("not checked: {reason}"),
        (Some(reason), _) => reason.clone(),
        _ if is_hidden(device) => "hidden from programs; it works when loaded directly".into(),
        (None, Some(nanos)) => format!("kernel {}", duration(nanos as f64)),
        (None, None) => "kernel ran, time unknown".into(),
    }
}

/// One line for all the tests that passed, and one for each of the others.
fn test_lines(tests: &[Test]) -> String {
    let mut text = String::new();
    let passed = tests.iter().filter(|test| test.status == Status::Pass);
    let names: Vec<_> = passed.map(|test| test.name.as_str()).collect();
    if !names.is_empty() {
        text += &format!("       {} {}\n", mark(Status::Pass), names.join(", "));
    }
    for Test { name, status, reason } in tests {
        let Some(reason) = reason else { continue };
        // The reason for a failure names the test itself.
        text += &match status {
            Status::Skipped => format!("       {} {name}: {reason}\n", mark(*status)),
            _ => format!("       {} {reason}\n", mark(*status)),
        };
    }
    text
}
