//! What changed in the drivers and the devices between two reports of `diag check`.

use super::{Change, Table, compare_texts};
use crate::fleet::capability::{Difference, differences, is_cpu};
use crate::fleet::pairing::{Count, Pairing};
use crate::fleet::tally;
use picocl_diag_model::report::{Device, Driver};
use picocl_diag_model::text::{bytes, counted, duration, printable};
use std::collections::{BTreeMap, BTreeSet};

/// The reference kernel runs once, so only a change by this factor is worth a mention.
const KERNEL_NOISE: u64 = 5;

/// Something in the earlier report, and its counterpart in the later.
type Both<'r, T> = [&'r T; 2];

pub fn changes(drivers: Both<[Driver]>, devices: Both<[Device]>) -> Vec<Change> {
    let pairing = Pairing::of(devices[0], devices[1]);
    let mut by_driver: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for &pair in &pairing.pairs {
        by_driver.entry(pair.map(|it| (&it.platform, &it.driver_version))).or_default().push(pair);
    }
    let mut changes = Vec::new();
    for pairs in by_driver.values() {
        changes.extend(driver_changes(drivers, pairs));
    }
    let paired: BTreeSet<_> = pairing.pairs.iter().flatten().map(|it| &*it.platform).collect();
    let others = [0, 1].map(|side| other_drivers(drivers[side], devices[side], &paired));
    changes.extend(compare_texts(others));
    for Count { device, before, after } in pairing.lost.iter().chain(&pairing.gained) {
        let what = format!("working {} devices like {}", device.kind, device.name);
        let is_worse = after < before;
        changes.push(Change::new(
            &what,
            Some(before.to_string()),
            Some(after.to_string()),
            is_worse,
        ));
    }
    changes
}

/// The changes in devices that share a driver in each report. If that driver has changed, all that
/// is harmless becomes a detail of that one change.
fn driver_changes(drivers: Both<[Driver]>, pairs: &[Both<Device>]) -> Vec<Change> {
    let [old, new] = pairs[0];
    let mut changes =
        compare_texts([driver_facts(drivers[0], old, new), driver_facts(drivers[1], new, new)]);
    for (mut change, count) in tally(pairs.iter().flat_map(|&pair| device_changes(pair))) {
        if count > 1 {
            change.what += &format!(" ({count} devices)");
        }
        changes.push(change);
    }
    let (what, [before, after]) = if old.platform != new.platform {
        let describe = |it: &Device| format!("{} {}", it.platform, it.driver_version);
        (format!("driver of {}", new.name), [old, new].map(describe))
    } else if old.driver_version != new.driver_version {
        (format!("driver {}", new.platform), [old, new].map(|it| it.driver_version.clone()))
    } else {
        return changes;
    };
    let (regressions, details): (Vec<_>, _) = changes.into_iter().partition(|it| it.regression);
    let upgrade = Change::new(&what, Some(before), Some(after), false);
    [vec![Change { note: gist(pairs), details, ..upgrade }], regressions].concat()
}

/// The file and the platform's version of a device's driver, under the platform of `label`.
fn driver_facts(drivers: &[Driver], device: &Device, label: &Device) -> Table<String> {
    let mut table =
        Table::from([(format!("library of {}", label.platform), device.driver.clone())]);
    let own = drivers.iter().filter(|driver| driver.library == device.driver);
    if let Some(platform) = own.flat_map(|it| &it.platforms).find(|it| it.name == device.platform) {
        table.insert(format!("platform {}", label.platform), platform.version.clone());
    }
    table
}

fn device_changes([old, new]: Both<Device>) -> Vec<Change> {
    let mut changes = Vec::new();
    if old.name != new.name {
        changes.push(Change::new("device", Some(old.name.clone()), Some(new.name.clone()), false));
    }
    let listed = || Some("listed".into());
    for difference in differences(old, new) {
        let is_loss = difference.is_loss();
        let (what, before, after) = match difference {
            Difference::Version { before, after } => {
                ("OpenCL version", before.map(|it| it.to_string()), after.map(|it| it.to_string()))
            }
            Difference::Memory { before, after } => {
                ("memory", Some(bytes(before)), Some(bytes(after)))
            }
            Difference::Lost(extension) => (extension, listed(), None),
            Difference::Gained(extension) => (extension, None, listed()),
        };
        changes.push(Change::new(&format!("{what} on {}", new.name), before, after, is_loss));
    }
    if let (Some(before), Some(after)) = (old.kernel_ns, new.kernel_ns)
        && before.max(after) / KERNEL_NOISE > before.min(after)
    {
        let [before, after] = [before, after].map(|nanos| Some(duration(nanos as f64)));
        changes.push(Change::new(&format!("kernel time on {}", new.name), before, after, false));
    }
    changes
}

/// What a reader would want to know of the harmless changes that came with a driver.
fn gist(pairs: &[Both<Device>]) -> Option<String> {
    let (mut remarks, mut gained) = (BTreeSet::new(), BTreeSet::new());
    for &[old, new] in pairs {
        // A CPU's name is its driver's invention, and Mesa adds versions to a GPU's in brackets.
        // Any other new name may mean another card.
        if !is_cpu(new) && old.name.split(" (").next() != new.name.split(" (").next() {
            remarks.insert(format!("now {}", new.name));
        }
        for difference in differences(old, new).into_iter().filter(|it| !it.is_loss()) {
            match difference {
                Difference::Version { after: Some(to), .. } => {
                    remarks.insert(format!("OpenCL {to}"))
                }
                Difference::Memory { .. } => remarks.insert("more memory".into()),
                Difference::Gained(extension) => gained.insert(extension),
                _ => continue,
            };
        }
    }
    let mut remarks = Vec::from_iter(remarks);
    if !gained.is_empty() {
        remarks.push(counted(gained.len(), "new extension"));
    }
    if remarks.is_empty() { None } else { Some(printable(remarks.join(", "))) }
}

/// The versions of the drivers whose platforms have no device that works in both reports.
fn other_drivers(drivers: &[Driver], devices: &[Device], paired: &BTreeSet<&str>) -> Table<String> {
    let mut table = Table::new();
    for driver in drivers {
        if driver.platforms.is_empty() {
            table.insert(format!("driver {}", driver.library), "registered".into());
        }
        for platform in driver.platforms.iter().filter(|it| !paired.contains(&*it.name)) {
            table.insert(format!("platform {}", platform.name), platform.version.clone());
        }
    }
    // Only a device has the driver's own version.
    for device in devices.iter().filter(|device| !paired.contains(&*device.platform)) {
        table.insert(format!("driver {}", device.platform), device.driver_version.clone());
    }
    table
}
