//! One test of a device in a `--require`.

use crate::fleet::capability::opencl_version;
use picocl::Version;
use picocl_diag_model::report::Device;
use picocl_diag_model::run::DeviceKind;
use picocl_diag_model::text::bytes;

/// Texts that are searched for are in lower case.
#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Kind(DeviceKind),
    Vendor(String),
    Name(String),
    Platform(String),
    Driver(Vec<u64>),
    Version(Version),
    Memory(u64),
    Extension(String),
}

impl Term {
    pub fn new(key: &str, value: &str) -> Option<Self> {
        Some(match key {
            _ if value.is_empty() => return None,
            "type" => {
                let is_named = |kind: &DeviceKind| kind.name().eq_ignore_ascii_case(value);
                Self::Kind(DeviceKind::ALL.into_iter().find(is_named)?)
            }
            "vendor" => Self::Vendor(value.to_lowercase()),
            "name" => Self::Name(value.to_lowercase()),
            "platform" => Self::Platform(value.to_lowercase()),
            "driver" => Self::Driver(driver_release(value)?),
            "version" => Self::Version(Version::parse(format!("OpenCL {value}").as_bytes())?),
            // A bare number would be bytes, which nobody means.
            "memory" if value.ends_with(char::is_alphabetic) => {
                Self::Memory(parse_size::parse_size(value).ok()?)
            }
            "extension" => Self::Extension(value.into()),
            _ => return None,
        })
    }

    pub fn holds(&self, device: &Device) -> bool {
        match self {
            Self::Kind(kind) => device.kind == kind.name(),
            // AMD's drivers spell its name out.
            Self::Vendor(text) => device
                .vendor
                .to_lowercase()
                .replace("advanced micro devices", "amd advanced micro devices")
                .contains(text),
            Self::Name(text) => device.name.to_lowercase().contains(text),
            // PoCL spells its name out too.
            Self::Platform(text) => device
                .platform
                .to_lowercase()
                .replace("portable computing", "pocl portable computing")
                .contains(text),
            Self::Driver(least) => {
                driver_release(&device.driver_version).is_some_and(|release| release >= *least)
            }
            Self::Version(least) => opencl_version(device).is_some_and(|version| version >= *least),
            Self::Memory(least) => fitted_memory(device.memory_bytes) >= *least,
            Self::Extension(name) => device.extensions.contains(name),
        }
    }

    /// What a device that fails this term has instead.
    pub fn actual(&self, device: &Device) -> String {
        match self {
            Self::Kind(_) => format!("its type is {}", device.kind),
            Self::Vendor(_) => format!("its vendor is {}", device.vendor),
            Self::Name(_) => format!("its name is {}", device.name),
            Self::Platform(_) => format!("its platform is {}", device.platform),
            Self::Driver(_) => format!("its driver is {}", device.driver_version),
            Self::Version(_) => match opencl_version(device) {
                Some(version) => format!("it has OpenCL {version}"),
                None => format!("its version is {}", device.version),
            },
            Self::Memory(_) => format!("it has {}", bytes(device.memory_bytes)),
            Self::Extension(_) => "it does not list it".into(),
        }
    }
}

/// The memory that a card is sold with, going by what its driver reports. Firmware and error
/// correction take up to a tenth. A plain margin would pass an 11 GiB card for a 12 GiB one.
fn fitted_memory(reported: u64) -> u64 {
    const SOLD_IN_GIB: [u64; 26] = [
        1, 2, 3, 4, 5, 6, 8, 10, 11, 12, 16, 20, 24, 32, 40, 48, 64, 72, 80, 94, 96, 128, 141, 180,
        192, 256,
    ];
    match SOLD_IN_GIB.iter().map(|gib| gib << 30).find(|&size| size >= reported) {
        Some(size) if reported >= size - size / 10 => size,
        _ => reported,
    }
}

/// The numbers of the release in a `CL_DRIVER_VERSION`, which has no set form. Zeros at the end are
/// dropped, so that 3 and 3.0 compare as equal.
fn driver_release(text: &str) -> Option<Vec<u64>> {
    let mut candidates: Vec<_> = text.split_whitespace().filter_map(leading_numbers).collect();
    // Qualcomm's text starts with the version of OpenCL, which has to do only if no other follows.
    if text.starts_with("OpenCL ") && !candidates.is_empty() {
        candidates.rotate_left(1);
    }
    // A number with no dot may be a date or a part of a name.
    let dotted = candidates.iter().find(|numbers| numbers.len() > 1);
    let mut release = dotted.or(candidates.first())?.clone();
    while release.last() == Some(&0) {
        release.pop();
    }
    Some(release)
}

/// The numbers that a word such as `3.1+debian`, `v1.2` or `2026.21_160000` starts with.
fn leading_numbers(word: &str) -> Option<Vec<u64>> {
    let word = word.strip_prefix(|first: char| first.is_ascii_alphabetic()).unwrap_or(word);
    let start = word.split(|next| !matches!(next, '0'..='9' | '.' | '_')).next()?;
    let numbers: Vec<_> = start.split(['.', '_']).map_while(|part| part.parse().ok()).collect();
    if numbers.is_empty() { None } else { Some(numbers) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drivers_releases_compare_as_numbers() {
        for (text, met, unmet) in [
            ("580.178.04", "580.9", "580.178.5"),
            ("580.9", "580.9.0", "580.178.04"),
            ("3.1+debian", "3.1+debian", "3.1.1"),
            ("3635.0 (HSA1.1,LC)", "3635", "3635.0.1"),
            ("22.43.24595.41", "22.5", "22.43.100000"),
            ("2026.21.1.0.11_160000", "2026.21.1.0.11", "2026.21.1.0.11_160001"),
            ("Oclgrind 21.10", "21.9", "21.11"),
            ("OpenCL 3.0 Adreno(TM) build: 0762.24 Compiler E031.45", "762.9", "763"),
            ("OpenCL 2.0 QUALCOMM build: Date: 12/11/20 Compiler E031.37.12", "31.37", "31.38"),
            ("OpenCL 3.0 Adreno(TM) build: commit #3dad7f8 Date: 12/11/23", "3.0", "4"),
        ] {
            let device = Device { driver_version: text.into(), ..Device::default() };
            let holds = |least| Term::new("driver", least).unwrap().holds(&device);
            assert!(holds(met) && !holds(unmet), "{text}");
        }
        assert!(!Term::new("driver", "0").unwrap().holds(&Device::default()));
        assert_eq!(Term::new("driver", "latest"), None);
    }
}
