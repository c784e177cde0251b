//! Telling which working device of one report stands for which of another. Their order means
//! nothing, and an upgrade may change a device's name, its library and even its platform.

use super::capability::{is_cpu, losses};
use super::inventory::{Offers, inventory};
use super::matching::Matching;
use picocl_diag_model::report::Device;
use std::collections::BTreeMap;

/// What became of the working devices of an earlier report.
pub struct Pairing<'r> {
    /// Each earlier offer of a device that is still there, and the offer that stands for it.
    pub pairs: Vec<[&'r Device; 2]>,
    /// The kinds of device of which there are fewer.
    pub lost: Vec<Count<'r>>,
    /// The kinds of device of which there are more.
    pub gained: Vec<Count<'r>>,
}

/// How many working devices like this one each report has.
pub struct Count<'r> {
    pub device: &'r Device,
    pub before: usize,
    pub after: usize,
}

/// The grounds for taking one device to stand for another, the strongest first.
const LIKENESSES: [fn(&Device, &Device) -> bool; 2] = [has_same_name, has_same_maker];

impl<'r> Pairing<'r> {
    pub fn of(before: &'r [Device], after: &'r [Device]) -> Self {
        let (before, after) = (inventory(before), inventory(after));
        let (old_offers, new_offers) = (all_offers(&before), all_offers(&after));

        // Programs choose a platform, so an offer is held against one of the same platform if it can be.
        let mut offers = Matching::new(old_offers.len(), new_offers.len());
        for is_like in LIKENESSES {
            offers.round(|old, new| {
                let (old, new) = (old_offers[old].1, new_offers[new].1);
                (old.platform == new.platform && is_like(old, new)).then(|| losses(old, new))
            });
        }

        // Those pairs tell which device is which. A device with none may have another driver now.
        let mut devices = Matching::new(before.len(), after.len());
        for (&(old, _), partner) in old_offers.iter().zip(&offers.partners) {
            if let Some(partner) = *partner {
                devices.join(old, new_offers[partner].0);
            }
        }
        for is_like in LIKENESSES {
            devices.round(|old, new| {
                let (old, new) = (&before[old], &after[new]);
                let cost = || old.iter().map(|offer| losses(offer, closest(offer, new))).sum();
                is_like(old[0], new[0]).then(cost)
            });
        }

        let mut pairs = Vec::new();
        let (mut is_lost, mut is_gained) = (vec![false; before.len()], vec![true; after.len()]);
        for (&(device, old), partner) in old_offers.iter().zip(&offers.partners) {
            let (successor, new) = match (*partner, devices.partners[device]) {
                (Some(partner), _) => new_offers[partner],
                (None, Some(successor)) => (successor, closest(old, &after[successor])),
                (None, None) => {
                    is_lost[device] = true;
                    continue;
                }
            };
            is_gained[successor] = false;
            pairs.push([old, new]);
        }
        let fewer = |(device, all, lost)| Count { device, before: all, after: all - lost };
        let more = |(device, all, gained)| Count { device, before: all - gained, after: all };
        Self {
            pairs,
            lost: marked_kinds(&before, &is_lost).map(fewer).collect(),
            gained: marked_kinds(&after, &is_gained).map(more).collect(),
        }
    }
}

/// Each offer, after the place of its device.
fn all_offers<'r>(devices: &[Offers<'r>]) -> Vec<(usize, &'r Device)> {
    let mut all = Vec::new();
    for (place, offers) in devices.iter().enumerate() {
        all.extend(offers.iter().map(|&offer| (place, offer)));
    }
    all
}

/// The offer that falls least short of an earlier one.
fn closest<'r>(old: &Device, offers: &Offers<'r>) -> &'r Device {
    offers.iter().min_by_key(|new| losses(old, new)).expect("a device has an offer")
}

/// For each name that a marked device has: one such device, how many there are, and how many of
/// them are marked.
fn marked_kinds<'r>(
    devices: &[Offers<'r>],
    is_marked: &[bool],
) -> impl Iterator<Item = (&'r Device, usize, usize)> {
    let mut kinds = BTreeMap::new();
    for (offers, &is_marked) in devices.iter().zip(is_marked) {
        let device = offers[0];
        let (_, all, marked) = kinds.entry((&device.kind, &device.name)).or_insert((device, 0, 0));
        *all += 1;
        *marked += usize::from(is_marked);
    }
    kinds.into_values().filter(|&(_, _, marked)| marked > 0)
}

fn has_same_name(old: &Device, new: &Device) -> bool {
    old.kind == new.kind && old.name == new.name
}

/// Any CPU may stand for another: some drivers give their own maker as its vendor.
fn has_same_maker(old: &Device, new: &Device) -> bool {
    old.kind == new.kind && (is_cpu(old) || maker(old) == maker(new))
}

/// The vendor in one word, because drivers write "Intel" or "Intel(R) Corporation" as they please.
fn maker(device: &Device) -> String {
    let vendor = device.vendor.to_lowercase().replace("advanced micro devices", "amd");
    vendor.trim_start().chars().take_while(|next| next.is_alphanumeric()).collect()
}
