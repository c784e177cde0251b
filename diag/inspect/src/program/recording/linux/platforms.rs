//! The platforms and devices that a process was given.

use super::notes::Note;
use picocl_diag_model::OsText;
use picocl_diag_model::run::{Device, Platform, Version};
use picocl_diag_observer::record::note;
use std::collections::BTreeMap;

/// The platforms, and the places among them of those that were never asked for their devices.
pub fn read(notes: &[Note], directory: &OsText) -> (Vec<Platform>, Vec<usize>) {
    let mut listing = Listing::default();
    for note in notes {
        let handle = note.number(0);
        match note.kind {
            note::USED => listing.generation_start = listing.platforms.len(),
            note::PLATFORM => listing.add_platform(handle, platform(note, directory)),
            note::ASKED => listing.asked.extend(listing.platform_places.get(&handle)),
            note::DEVICE => listing.add_device(handle, note.number(1), device(note)),
            note::CHOSEN => {
                if let Some(&(platform, device)) = listing.device_places.get(&handle) {
                    listing.platforms[platform].devices[device].chosen = true;
                }
            }
            _ => {}
        }
    }
    let places = 0..listing.platforms.len();
    let unasked = places.filter(|place| !listing.asked.contains(place)).collect();
    (listing.platforms, unasked)
}

/// A loader that is opened again, or a second one, describes the same platforms once more.
#[derive(Default)]
struct Listing {
    platforms: Vec<Platform>,
    /// How many platforms were known before the latest loader was used.
    generation_start: usize,
    platform_places: BTreeMap<u64, usize>,
    device_places: BTreeMap<u64, (usize, usize)>,
    /// How many devices each platform has been given since it was last described.
    device_counts: BTreeMap<usize, usize>,
    asked: Vec<usize>,
}

impl Listing {
    fn add_platform(&mut self, handle: u64, platform: Platform) {
        let earlier = &self.platforms[..self.generation_start];
        let place =
            earlier.iter().position(|known| known.is_like(&platform)).unwrap_or_else(|| {
                self.platforms.push(platform);
                self.platforms.len() - 1
            });
        self.platform_places.insert(handle, place);
        self.device_counts.insert(place, 0);
    }

    fn add_device(&mut self, handle: u64, platform: u64, device: Device) {
        let Some(&platform) = self.platform_places.get(&platform) else { return };
        let count = self.device_counts.entry(platform).or_default();
        let devices = &mut self.platforms[platform].devices;
        if *count == devices.len() {
            devices.push(device);
        }
        self.device_places.insert(handle, (platform, *count));
        *count += 1;
        self.asked.push(platform);
    }
}

fn platform(note: &Note, directory: &OsText) -> Platform {
    let level = picocl::Version::parse(note.bytes(3));
    Platform {
        name: note.text(1),
        vendor: note.text(2),
        version: note.text(3),
        level: level.map(|level| Version(level.major.into(), level.minor.into())),
        origin: (!note.bytes(4).is_empty()).then(|| note.real_path(4, directory)),
        ..Platform::default()
    }
}

fn device(note: &Note) -> Device {
    Device {
        name: note.text(2),
        vendor: note.text(3),
        version: note.text(4),
        driver_version: note.text(5),
        vendor_id: note.number(6) as u32,
        kinds: note.number(7),
        memory_bytes: note.number(8),
        ..Device::default()
    }
}
