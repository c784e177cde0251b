//! Every platform and device property, as one table, and how to read the bytes of each.

mod constants;
mod decode;
mod names;
mod table;

pub use decode::Value;
pub use table::{DEVICE, LOADER, PLATFORM};

use picocl::Version;

/// One thing that a platform or a device can be asked.
pub struct Property {
    /// The number that asks for it.
    pub key: u32,
    /// Its name in the OpenCL headers.
    pub name: &'static str,
    /// What a report calls it.
    pub label: &'static str,
    /// How to read its bytes.
    pub kind: Kind,
    /// What it counts.
    pub unit: Unit,
    /// Versions and extensions, separated by spaces, any of which brings it. Empty if all have it.
    pub needs: &'static str,
}

/// Properties that are shown together.
pub struct Group {
    /// Their heading.
    pub title: &'static str,
    /// The properties, in their order.
    pub properties: &'static [Property],
}

/// Values and their names in the headers.
pub type Names = &'static [(u64, &'static str)];

/// The C type of a property, and what it means.
#[derive(Clone, Copy)]
pub enum Kind {
    /// Text.
    Text,
    /// Text that lists names between these separators.
    Words(char),
    /// A `cl_bool`.
    Bool,
    /// A `cl_uint`.
    Uint,
    /// A `cl_ulong`.
    Ulong,
    /// A `size_t`.
    Size,
    /// A `cl_uint` that is read in hexadecimal.
    Id,
    /// A `cl_version`.
    PackedVersion,
    /// A list of `cl_uint`.
    Uints,
    /// A list of `size_t`.
    Sizes,
    /// A list of OpenCL objects.
    Handles,
    /// A list of `cl_name_version`.
    NamedVersions,
    /// A set of named bits.
    Flags(Names),
    /// One `cl_uint` with a name.
    Choice(Names),
    /// A list of named values, each of this many bytes.
    Choices(usize, Names),
    /// Lists of named `cl_uint`s, each ending in 0.
    Sets(Names),
    /// Bytes, in groups of these lengths.
    Identifier(&'static [usize]),
    /// A `cl_device_pci_bus_info_khr`.
    PciAddress,
    /// A `cl_device_topology_amd`.
    AmdTopology,
    /// A list of `cl_queue_family_properties_intel`.
    IntelQueueFamilies,
}

/// What a number counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    /// Nothing that needs a word.
    Plain,
    /// Bytes.
    Bytes,
    /// A word to put after the number.
    Of(&'static str),
}

impl Property {
    /// Whether an object of this version, with these extensions, should have it.
    pub fn applies(&self, version: &str, extensions: &[String]) -> bool {
        let version = Version::parse(version.as_bytes()).unwrap_or(Version::V1_0);
        let is_met = |need: &str| match Version::parse(format!("OpenCL {need}").as_bytes()) {
            Some(least) => version >= least,
            None => extensions.iter().any(|extension| extension == need),
        };
        self.needs.is_empty() || self.needs.split(' ').any(is_met)
    }

    /// Whether `--prop` asks for it: with no filter, or if its name holds one of them.
    pub fn is_among(&self, filters: &[String]) -> bool {
        filters.is_empty()
            || filters.iter().any(|filter| {
                self.name.to_uppercase().contains(&filter.to_uppercase().replace('-', "_"))
            })
    }
}

/// The properties of some groups, in order.
pub fn of(groups: &'static [Group]) -> impl Iterator<Item = &'static Property> {
    groups.iter().flat_map(|group| group.properties)
}
