//! The files that the process has mapped, in the order in which they came.

use super::elf::Object;
use super::text::file_name;
use crate::record::Owner;

const MOST_OBJECTS: usize = 4096;

/// How the names start of the libraries that make up the C library.
const C_LIBRARY: [&[u8]; 4] = [b"libc.so", b"libc-2.", b"libpthread.so", b"libpthread-2."];

/// The same, for the other libraries that only ever act for their callers.
const SUPPORT: [&[u8]; 8] = [
    b"ld-linux",
    b"ld-2.",
    b"linux-vdso",
    b"libm.so",
    b"libgcc_s",
    b"libstdc++",
    b"libc++",
    b"libunwind",
];

#[derive(Clone, Copy)]
pub struct Entry {
    pub object: Object,
    pub owner: Owner,
    /// Whether a note says that it was opened.
    pub is_noted: bool,
    /// Whether all that it needs was found.
    pub is_settled: bool,
}

pub struct Objects {
    /// They are kept apart from their count so that an empty list takes no room in the file.
    entries: [core::mem::MaybeUninit<Entry>; MOST_OBJECTS],
    count: usize,
}

impl Objects {
    pub const fn new() -> Self {
        Self { entries: [core::mem::MaybeUninit::uninit(); MOST_OBJECTS], count: 0 }
    }

    /// The program comes first.
    pub fn all(&self) -> &[Entry] {
        // SAFETY: that many entries must have been written, which `add` ensures.
        unsafe { core::slice::from_raw_parts(self.entries.as_ptr().cast(), self.count) }
    }

    fn all_mut(&mut self) -> &mut [Entry] {
        // SAFETY: as in `all`.
        unsafe { core::slice::from_raw_parts_mut(self.entries.as_mut_ptr().cast(), self.count) }
    }

    pub fn add(&mut self, entry: Entry) {
        if let Some(free) = self.entries.get_mut(self.count) {
            free.write(entry);
            self.count += 1;
        }
    }

    pub fn remove(&mut self, object: Object) -> Option<Entry> {
        let place = self.all().iter().rposition(|entry| entry.object == object)?;
        let rest = self.all_mut().get_mut(place..)?;
        let removed = *rest.first()?;
        rest.copy_within(1.., 0);
        self.count -= 1;
        Some(removed)
    }

    pub fn settle(&mut self) {
        for entry in self.all_mut().iter_mut().rev().take_while(|entry| !entry.is_settled) {
            entry.is_settled = true;
        }
    }

    pub fn owner_of(&self, object: Object) -> Owner {
        let entry = self.all().iter().rfind(|entry| entry.object == object);
        entry.map_or(Owner::Unknown, |entry| entry.owner)
    }

    pub fn holding(&self, address: usize) -> Option<Entry> {
        let below = self.all().iter().filter(|entry| entry.object.base() <= address);
        let nearest = below.max_by_key(|entry| entry.object.base())?;
        nearest.object.holds(address).then_some(*nearest)
    }

    /// The address of a function or variable of the C library's own, whoever else defines it.
    pub fn in_c_library(&self, name: &[u8]) -> Option<usize> {
        let mut parts = self.all().iter().filter(|entry| is_among(entry.object, &C_LIBRARY));
        parts.find_map(|entry| entry.object.address_of(name))
    }
}

/// Whether it is the C library, or another that only ever acts for its callers.
pub fn is_support(object: Object) -> bool {
    is_among(object, &C_LIBRARY) || is_among(object, &SUPPORT)
}

pub fn is_among(object: Object, starts: &[&[u8]]) -> bool {
    starts.iter().any(|start| file_name(object.path()).starts_with(start))
}
