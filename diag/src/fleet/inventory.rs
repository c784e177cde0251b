//! Counting working devices. A report lists a device once for each driver that offers it; here each
//! such listing is an *offer*.

use super::capability::opencl_version;
use picocl_diag_model::report::Device;
use std::cmp::Reverse;
use std::collections::BTreeMap;

/// The offers of one device: at least one, and no two from the same platform.
pub type Offers<'r> = Vec<&'r Device>;

/// The working devices that programs see, in an order that does not depend on the report's.
///
/// Reports have no serial numbers. So the first device of some name in one driver is taken to be
/// the first of that name in another, and so on.
pub fn inventory<'r>(listed: impl IntoIterator<Item = &'r Device>) -> Vec<Offers<'r>> {
    let mut usable: Vec<_> = listed.into_iter().filter(|device| device.is_usable()).collect();
    usable.sort_by_key(|it| {
        (Reverse((opencl_version(it), it.extensions.len(), it.memory_bytes)), &it.driver)
    });
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    let mut devices: BTreeMap<_, Offers> = BTreeMap::new();
    for offer in usable {
        let count = counts.entry((&offer.kind, &offer.name, &offer.driver)).or_default();
        let offers = devices.entry((&offer.kind, &offer.name, *count)).or_default();
        *count += 1;
        // Of a driver that is installed twice, the more capable copy counts.
        if offers.iter().all(|other| other.platform != offer.platform) {
            offers.push(offer);
        }
    }
    devices.into_values().collect()
}
