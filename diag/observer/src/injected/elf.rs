//! Reading a program or library that the dynamic linker has mapped.

use super::{start, system};
use core::ffi::{CStr, c_char};

const DT_NEEDED: usize = 1;
const DT_HASH: usize = 4;
const DT_STRTAB: usize = 5;
const DT_SYMTAB: usize = 6;
const DT_SONAME: usize = 14;
const DT_GNU_HASH: usize = 0x6fff_fef5;
const PT_LOAD: u32 = 1;
const PT_TLS: u32 = 7;
const STT_FUNC: u8 = 2;

/// The public start of the linker's `link_map`.
#[repr(C)]
struct LinkMap {
    base: usize,
    path: *const c_char,
    dynamic: *const [usize; 2],
}

/// A mapped file. Only the linker makes one, and it is forgotten when the linker closes the file.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Object(core::ptr::NonNull<LinkMap>);

#[repr(C)]
pub struct Symbol {
    name: u32,
    #[cfg(target_pointer_width = "32")]
    pub value: usize,
    #[cfg(target_pointer_width = "32")]
    size: usize,
    info: u8,
    other: u8,
    section: u16,
    #[cfg(target_pointer_width = "64")]
    pub value: usize,
    #[cfg(target_pointer_width = "64")]
    size: usize,
}

#[repr(C)]
pub struct Segment {
    kind: u32,
    #[cfg(target_pointer_width = "64")]
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    size: usize,
    #[cfg(target_pointer_width = "32")]
    flags: u32,
    alignment: usize,
}

#[repr(C)]
struct Header {
    magic: [u8; 4],
    identity: [u8; 20],
    entry: usize,
    segments_offset: usize,
    sections_offset: usize,
    flags: u32,
    size: u16,
    segment_size: u16,
    segment_count: u16,
}

impl Symbol {
    pub fn is_function(&self) -> bool {
        self.info & 0xf == STT_FUNC
    }
}

impl Segment {
    /// What may be done with its pages.
    pub fn access(&self) -> usize {
        let bits = [(4, system::READABLE), (2, system::WRITABLE), (1, system::EXECUTABLE)];
        bits.iter().filter(|(flag, _)| self.flags & flag != 0).map(|(_, access)| access).sum()
    }
}

impl Object {
    fn map(&self) -> &LinkMap {
        // SAFETY: the linker must still have the object, and has until it says that it closes it.
        unsafe { self.0.as_ref() }
    }

    /// What is added to the file's addresses.
    pub fn base(&self) -> usize {
        self.map().base
    }

    /// The path by which it was opened. The program's is empty.
    pub fn path(&self) -> &[u8] {
        if self.map().path.is_null() {
            return &[];
        }
        // SAFETY: the path must be a string that lasts as long as the object, and is.
        unsafe { CStr::from_ptr(self.map().path) }.to_bytes()
    }

    /// The values that the dynamic section has for a tag.
    fn values(&self, wanted: usize) -> impl Iterator<Item = usize> {
        let mut next = self.map().dynamic;
        core::iter::from_fn(move || {
            loop {
                // SAFETY: the entry must be in the section, which ends with the tag 0.
                let [tag, value] = unsafe { *next.as_ref()? };
                if tag == 0 {
                    return None;
                }
                next = next.wrapping_add(1);
                if tag == wanted {
                    return Some(value);
                }
            }
        })
    }

    /// Where a table is. The linker has added the base already unless the section is read-only.
    fn table(&self, tag: usize) -> Option<usize> {
        let value = self.values(tag).next()?;
        Some(if value < self.base() { value + self.base() } else { value })
    }

    fn string(&self, offset: usize) -> Option<&[u8]> {
        let address = self.table(DT_STRTAB)? + offset;
        // SAFETY: the offset must be that of a string, which the linker relies on too.
        Some(unsafe { CStr::from_ptr(address as *const c_char) }.to_bytes())
    }

    pub fn has_soname(&self) -> bool {
        self.values(DT_SONAME).next().is_some()
    }

    pub fn links_to(&self, name: &[u8]) -> bool {
        self.values(DT_NEEDED).any(|offset| self.string(offset) == Some(name))
    }

    /// The address of something that it defines.
    pub fn address_of(&self, name: &[u8]) -> Option<usize> {
        let mut address = None;
        self.each_definition(name, &mut |symbol| {
            // SAFETY: the symbol must be mapped, and is in this object's table.
            address = Some(self.base().wrapping_add(unsafe { (*symbol).value }));
        });
        address
    }

    /// Visits the symbol of each version in which it defines a name.
    pub fn each_definition(&self, name: &[u8], visit: &mut dyn FnMut(*mut Symbol)) {
        let Some(symbols) = self.table(DT_SYMTAB) else { return };
        let mut consider = |index: u32| {
            let symbol = (symbols as *mut Symbol).wrapping_add(index as usize);
            // SAFETY: the index must be in the table, and comes from the object's hash table.
            let (section, offset) = unsafe { ((*symbol).section, (*symbol).name) };
            if section != 0 && self.string(offset as usize) == Some(name) {
                visit(symbol);
            }
        };
        // SAFETY: each must be a hash table of that kind, which the linker relies on too.
        unsafe {
            if let Some(table) = self.table(DT_GNU_HASH) {
                walk_gnu_chain(table as *const u32, name, &mut consider);
            } else if let Some(table) = self.table(DT_HASH) {
                walk_classic_chain(table as *const u32, name, &mut consider);
            }
        }
    }

    /// Its segments, or none for a library that was linked to lie at a fixed address.
    fn segments(&self) -> &[Segment] {
        let (first, count) = if self.path().is_empty() {
            let first = start::auxiliary(start::PROGRAM_HEADERS);
            (first.unwrap_or(0), start::auxiliary(start::PROGRAM_HEADER_COUNT).unwrap_or(0))
        } else if self.base() != 0 && system::is_mapped(self.base()) {
            // SAFETY: the page must be readable, as the first one of a library is.
            let header = unsafe { &*(self.base() as *const Header) };
            let count = usize::from(header.segment_count);
            let end = header.segments_offset.saturating_add(count * size_of::<Segment>());
            // A tool that edits libraries may have moved the list off the page that is known.
            if header.magic != *b"\x7fELF" || end > start::page_size() {
                return &[];
            }
            (self.base() + header.segments_offset, count)
        } else {
            return &[];
        };
        if first == 0 {
            return &[];
        }
        // SAFETY: there must be that many segments, which the kernel or the header says.
        unsafe { core::slice::from_raw_parts(first as *const Segment, count) }
    }

    /// Whether an address lies in it. Where the segments are unknown, that is told only for those
    /// before the dynamic section, which the code is among.
    pub fn holds(&self, address: usize) -> bool {
        if self.segments().is_empty() {
            return (self.base()..self.map().dynamic as usize).contains(&address);
        }
        self.segment_at(address).is_some()
    }

    pub fn segment_at(&self, address: usize) -> Option<&Segment> {
        let offset = address.wrapping_sub(self.base());
        let holds = |segment: &Segment| offset.wrapping_sub(segment.address) < segment.size;
        self.segments().iter().find(|segment| segment.kind == PT_LOAD && holds(segment))
    }

    /// The most bytes that its variables take in each thread.
    pub fn thread_storage(&self) -> usize {
        let segment = self.segments().iter().find(|segment| segment.kind == PT_TLS);
        segment.map_or(0, |segment| segment.size + segment.alignment)
    }
}

/// Visits the index of each symbol that may have this name.
unsafe fn walk_gnu_chain(table: *const u32, name: &[u8], visit: &mut dyn FnMut(u32)) {
    let hash = name.iter().fold(5381_u32, |hash, &c| hash.wrapping_mul(33).wrapping_add(c.into()));
    // SAFETY: the caller vouches for the table, and this follows its layout.
    unsafe {
        let [bucket_count, first_hashed, filter_words, _] = *table.cast::<[u32; 4]>();
        let Some(bucket) = hash.checked_rem(bucket_count) else { return };
        let buckets = table.add(4).cast::<usize>().add(filter_words as usize).cast::<u32>();
        let mut index = *buckets.add(bucket as usize);
        while index != 0 {
            let link = *buckets.add(bucket_count as usize).add((index - first_hashed) as usize);
            if link | 1 == hash | 1 {
                visit(index);
            }
            index = if link & 1 == 0 { index + 1 } else { 0 };
        }
    }
}

/// The same, for the older kind of table.
unsafe fn walk_classic_chain(table: *const u32, name: &[u8], visit: &mut dyn FnMut(u32)) {
    let mut hash = 0_u32;
    for &c in name {
        hash = (hash << 4).wrapping_add(c.into());
        hash = (hash ^ ((hash & 0xf000_0000) >> 24)) & 0x0fff_ffff;
    }
    // SAFETY: the caller vouches for the table, and this follows its layout.
    unsafe {
        let Some(bucket) = hash.checked_rem(*table) else { return };
        let chains = table.add(2 + *table as usize);
        let mut index = *table.add(2 + bucket as usize);
        while index != 0 {
            visit(index);
            index = *chains.add(index as usize);
        }
    }
}
