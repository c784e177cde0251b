//! Turning a driver's bytes into a typed value.

use super::{Kind, Names, names};
use picocl_diag_model::text::printable;

/// A property's value. All text in it is printable.
pub enum Value {
    /// One line of text.
    Text(String),
    /// A list as one line, and its items.
    Words(String, Vec<String>),
    /// Yes or no.
    Bool(bool),
    /// A number.
    Number(u64),
    /// A number that is read in hexadecimal.
    Hex(u64),
    /// A packed version.
    Version(u32),
    /// A list of numbers.
    Numbers(Vec<u64>),
    /// Names, each with a packed version.
    NamedVersions(Vec<(String, u32)>),
    /// Flags or choices, and all the names of their set.
    Names(Vec<String>, Names),
    /// Each family's name, number of queues, properties and capabilities.
    QueueFamilies(Vec<(String, u64, Vec<String>, Vec<String>)>),
}

const WORD: usize = size_of::<usize>();

impl Kind {
    /// `None` if no value of this kind has that size.
    pub fn decode(self, bytes: &[u8]) -> Option<Value> {
        let one = |width| numbers(bytes, width).filter(|all| all.len() == 1).map(|all| all[0]);
        // Vendors disagree with the headers on the width of some numbers.
        let number = || one(4).or_else(|| one(8));
        Some(match self {
            Self::Text => Value::Text(text(bytes)),
            Self::Words(separator) => {
                let text = text(bytes);
                let words = text
                    .split(separator)
                    .map(str::trim)
                    .filter(|word| !word.is_empty())
                    .map(String::from)
                    .collect();
                Value::Words(text, words)
            }
            Self::Bool => Value::Bool(number()? != 0),
            Self::Uint | Self::Ulong | Self::Size => Value::Number(number()?),
            Self::Id => Value::Hex(number()?),
            Self::PackedVersion => Value::Version(one(4)? as u32),
            Self::Uints => Value::Numbers(numbers(bytes, 4)?),
            Self::Sizes => Value::Numbers(numbers(bytes, WORD)?),
            Self::Handles => {
                let handles: Vec<_> =
                    numbers(bytes, WORD)?.iter().map(|handle| format!("{handle:#x}")).collect();
                Value::Words(format!("[ {} ]", handles.join(" | ")), handles)
            }
            Self::Sets(names) => {
                let in_words = |set: &[u64]| {
                    set.iter().map(|&value| name(value, names)).collect::<Vec<_>>().join(" ")
                };
                let sets: Vec<_> = numbers(bytes, 4)?
                    .split(|&value| value == 0)
                    .filter(|set| !set.is_empty())
                    .map(in_words)
                    .collect();
                Value::Words(sets.join(" | "), sets)
            }
            Self::NamedVersions => Value::NamedVersions(records(bytes, 68, |entry| {
                Some((text(&entry[4..]), numbers(&entry[..4], 4)?[0] as u32))
            })?),
            Self::Flags(names) => Value::Names(flags(number()?, names), names),
            Self::Choice(names) => Value::Names(vec![name(one(4)?, names)], names),
            Self::Choices(width, names) => Value::Names(
                numbers(bytes, width)?.into_iter().map(|value| name(value, names)).collect(),
                names,
            ),
            Self::Identifier(groups) => {
                let mut digits = Some(bytes)
                    .filter(|bytes| bytes.len() == groups.iter().sum::<usize>())?
                    .iter()
                    .map(|byte| format!("{byte:02x}"));
                Value::Text(
                    groups
                        .iter()
                        .map(|&length| digits.by_ref().take(length).collect())
                        .collect::<Vec<String>>()
                        .join("-"),
                )
            }
            Self::PciAddress => pci_address(numbers(bytes, 4)?.try_into().ok()?),
            Self::AmdTopology => {
                let [.., bus, device, function] = <[u8; 24]>::try_from(bytes).ok()?.map(u64::from);
                pci_address([0, bus, device, function])
            }
            Self::IntelQueueFamilies => Value::QueueFamilies(records(bytes, 88, |family| {
                let (sets, count) = (numbers(&family[..16], 8)?, numbers(&family[16..20], 4)?[0]);
                Some((
                    text(&family[20..84]),
                    count,
                    flags(sets[0], names::QUEUES),
                    flags(sets[1], names::INTEL_QUEUES),
                ))
            })?),
        })
    }
}

fn text(bytes: &[u8]) -> String {
    printable(bytes.split(|&byte| byte == 0).next().unwrap_or_default())
}

fn records<T>(bytes: &[u8], size: usize, read: impl Fn(&[u8]) -> Option<T>) -> Option<Vec<T>> {
    bytes.len().is_multiple_of(size).then(|| bytes.chunks(size).map(read).collect())?
}

fn numbers(bytes: &[u8], width: usize) -> Option<Vec<u64>> {
    records(bytes, width, |number| {
        number
            .try_into()
            .map(u64::from_ne_bytes)
            .or(number.try_into().map(|narrow| u32::from_ne_bytes(narrow).into()))
            .ok()
    })
}

fn name(value: u64, names: Names) -> String {
    names
        .iter()
        .find(|(named, _)| *named == value)
        .map_or_else(|| format!("{value:#x}"), |(_, name)| (*name).into())
}

/// In the order of `names`. Bits with no name come last, as one number.
fn flags(set: u64, names: Names) -> Vec<String> {
    let unnamed = names.iter().fold(set, |rest, (bit, _)| rest & !bit);
    let bits = names.iter().map(|(bit, _)| *bit).chain([unnamed]);
    bits.filter(|bit| set & bit != 0).map(|bit| name(bit, names)).collect()
}

fn pci_address([domain, bus, device, function]: [u64; 4]) -> Value {
    Value::Text(format!("PCI-E, {domain:04x}:{bus:02x}:{device:02x}.{function}"))
}
