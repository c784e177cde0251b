//! Where the Khronos loader finds drivers on Windows, and in what order. All text is UTF-16.

mod adapters;
mod package;
pub(crate) mod process;
mod registry;

pub use package::PACKAGE_FAMILY;
pub use registry::{VENDORS_KEY, Value, values};

/// Where a driver is named.
#[derive(Clone, Copy, Debug)]
pub enum Origin<'a> {
    /// In `OCL_ICD_FILENAMES`.
    Variable,
    /// In a value of a display adapter that is present, or of one of its software components.
    Adapter {
        /// The value's name.
        value: &'static str,
        /// The adapter's instance ID, which is empty if the list of adapters did not fit.
        id: &'a [u16],
    },
    /// By Microsoft's compatibility pack, the app package [`PACKAGE_FAMILY`].
    Package,
    /// By the name of a value of [`VENDORS_KEY`], which the loader may not [take](Value::is_taken).
    Vendors(Value),
}

/// A DLL's name did not fit in the room that was given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLong;

/// A DLL's name, without a NUL.
pub type Name<'a> = Result<&'a [u16], TooLong>;

/// Visits each registration for programs of this word size, in the loader's order.
///
/// `filenames` is the value of `OCL_ICD_FILENAMES`, and `is_wow` says that this is a 32-bit
/// process on 64-bit Windows. A name, and the list of adapters, may each take half of `room`.
pub fn search(
    filenames: &[u16],
    is_wow: bool,
    room: &mut [u16],
    visit: &mut dyn FnMut(Origin<'_>, Name<'_>),
) {
    items(filenames).for_each(|name| visit(Origin::Variable, Ok(name)));
    let Some((list_room, room)) = room.split_at_mut_checked(room.len() / 2) else { return };
    adapters::drivers(is_wow, list_room, room, visit);
    if let Some(name) = package::driver(list_room, room) {
        visit(Origin::Package, name);
    }
    values(VENDORS_KEY, 0, room, &mut |value, name| visit(Origin::Vendors(value), name));
}

/// The DLLs that a variable lists.
pub fn items(list: &[u16]) -> impl Iterator<Item = &[u16]> {
    list.split(|&unit| unit == u16::from(b';')).filter(|name| !name.is_empty())
}

/// A short ASCII text as Windows takes it, with a NUL. A longer one is a mistake of this crate's.
pub(crate) const fn wide<const ROOM: usize>(text: &str) -> [u16; ROOM] {
    let mut units = [0; ROOM];
    let (mut slots, mut bytes) = (units.as_mut_slice(), text.as_bytes());
    while let ([slot, later @ ..], [byte, rest @ ..]) = (slots, bytes)
        && !later.is_empty()
    {
        *slot = *byte as u16;
        (slots, bytes) = (later, rest);
    }
    units
}

/// The text before the first NUL.
pub(crate) fn until_nul(text: &[u16]) -> &[u16] {
    text.split(|&unit| unit == 0).next().unwrap_or_default()
}

/// How many units Windows may be told that `room` has.
fn length_of(room: &[u16]) -> u32 {
    room.len().min(1 << 30) as u32
}
