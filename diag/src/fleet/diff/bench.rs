//! What changed between two reports of `diag bench`.

use super::{Change, findings};
use crate::report::bench;
use picocl_diag_model::text::printable;

/// A measurement has changed if it moved by this share, beyond the spread of both runs.
const NOISE: f64 = 0.15;

pub fn changes(before: &bench::Bench, after: &bench::Bench) -> Vec<Change> {
    let mut changes = Vec::new();
    let mut unpaired: Vec<_> = after.devices.iter().collect();
    for old in &before.devices {
        // An upgrade may rename a device, so a name that is new stands in for one that is gone.
        let is_new = |new: &&bench::Device| before.devices.iter().all(|old| old.name != new.name);
        let same = unpaired.iter().position(|new| new.name == old.name);
        let new = same.or(unpaired.iter().position(is_new)).map(|place| unpaired.remove(place));
        changes.extend(device_change(Some(old), new));
        if let Some(new) = new {
            changes.extend(old.results.keys().filter_map(|key| figure_change(key, old, new)));
        }
    }
    for new in unpaired {
        changes.extend(device_change(None, Some(new)));
    }
    changes.extend(findings(&before.findings, &after.findings));
    changes
}

fn device_change(old: Option<&bench::Device>, new: Option<&bench::Device>) -> Option<Change> {
    let describe = |device: &bench::Device| {
        printable(format!("{}, driver {}", device.name, device.driver_version))
    };
    let (before, after) = (old.map(describe), new.map(describe));
    if before == after {
        return None;
    }
    Some(Change::new("device", before, after, new.is_none()))
}

/// The change in one measurement, if it is more than noise.
fn figure_change(key: &str, old: &bench::Device, new: &bench::Device) -> Option<Change> {
    let spread =
        |device: &bench::Device| device.details.get(key).map_or(0.0, |detail| detail.spread);
    let margin = 1.0 + NOISE + spread(old) + spread(new);
    let is_time = key.ends_with("_us") || key.ends_with("_ms");
    let (was, now) = (*old.results.get(key)?, new.results.get(key));
    let (is_worse, is_better) = match now {
        Some(now) => {
            let gain = if is_time { was / now } else { now / was };
            (gain * margin < 1.0, gain > margin)
        }
        None => (new.failed.contains_key(key), false),
    };
    if !is_worse && !is_better {
        return None;
    }
    let what = format!("{key} on {}", old.name);
    Some(Change::new(
        &what,
        Some(format!("{was:.2}")),
        now.map(|now| format!("{now:.2}")),
        is_worse,
    ))
}
