//! What an application needs or prefers in a device.

use crate::{DeviceType, Version};

/// A description of a device. A device meets it if it meets every part.
///
/// ```
/// use picocl::{DeviceType, Version, guard::Wish};
/// const LARGE_GPU: Wish = Wish::ANY.kind(DeviceType::GPU).memory(4 << 30).version(Version::V1_2);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Wish<'a> {
    pub(super) kind: DeviceType,
    pub(super) extensions: &'a [u8],
    pub(super) memory: u64,
    pub(super) version: Version,
}

impl<'a> Wish<'a> {
    /// What every device meets.
    pub const ANY: Self =
        Self { kind: DeviceType::ALL, extensions: b"", memory: 0, version: Version::new(0, 0) };

    /// The device is of one of these kinds.
    pub const fn kind(self, kind: DeviceType) -> Self {
        Self { kind, ..self }
    }

    /// The device has all of these extensions. Spaces separate the names, in up to 1,024 bytes.
    pub const fn extensions(self, names: &'a str) -> Self {
        Self { extensions: names.as_bytes(), ..self }
    }

    /// The device has at least this many bytes of global memory.
    pub const fn memory(self, bytes: u64) -> Self {
        Self { memory: bytes, ..self }
    }

    /// The device has at least this version of OpenCL.
    pub const fn version(self, version: Version) -> Self {
        Self { version, ..self }
    }
}
