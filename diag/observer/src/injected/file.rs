//! The process's record: making its file, and adding notes to it.

use super::system::{self, File, Memory};
use super::text::{Field, Writer, copy};
use crate::record::{self, Failure, Log, NOTES_ROOM, Record, SETTINGS_MARK, SETTINGS_ROOM};
use core::ffi::CStr;
use core::sync::atomic::Ordering::{Relaxed, Release};
use core::sync::atomic::{AtomicI32, AtomicPtr};

const RLIMIT_FSIZE: usize = 1;

/// How much the conditions may grow after the file is made.
const SPARE_ROOM: usize = 192 << 10;

/// `diag` overwrites this in its copy of the library.
static SETTINGS: [u8; SETTINGS_ROOM] = {
    let mut settings = [0; SETTINGS_ROOM];
    if let Some(start) = settings.first_chunk_mut() {
        *start = SETTINGS_MARK;
    }
    settings
};

/// The ID of `diag`'s process, and the directory for records.
fn settings() -> (u32, &'static [u8]) {
    // The compiler must not use the value that it knows.
    // SAFETY: the place must hold a reference, and does.
    let [a, b, c, d, directory @ ..] = unsafe { core::ptr::read_volatile(&&SETTINGS) };
    (u32::from_le_bytes([*a, *b, *c, *d]), record::until_nul(directory))
}

/// The path of a file beside the directory for records.
pub fn in_home<'a>(name: &str, room: &'a mut [u8]) -> Option<&'a CStr> {
    let records = settings().1;
    let mut path = Writer::new(room);
    path.push(records.strip_suffix(super::text::file_name(records))?).push(name.as_bytes());
    path.finish_string()
}

/// Whether a program that is started now could make a record.
pub fn may_record() -> bool {
    let mut room = [0; SETTINGS_ROOM];
    let mut path = Writer::new(&mut room);
    path.push(settings().1);
    path.finish_string().is_some_and(system::may_write)
}

/// The count of programs that were started out of sight, which all processes share. Each maps it at
/// its start, because a sandbox or another account later puts the file out of reach.
pub struct Unfollowed;

static UNFOLLOWED: AtomicPtr<AtomicI32> = AtomicPtr::new(core::ptr::null_mut());

impl Unfollowed {
    pub fn open() {
        let mut room = [0; SETTINGS_ROOM];
        if let Some(file) = in_home(record::UNFOLLOWED_NAME, &mut room).and_then(File::for_writing)
            && let Some(mapping) = file.map(size_of::<AtomicI32>())
        {
            UNFOLLOWED.store(mapping as *mut AtomicI32, Relaxed);
        }
    }

    pub fn add(change: i32) {
        // SAFETY: the pointer must be null or to the mapping, which stays for good.
        if let Some(count) = unsafe { UNFOLLOWED.load(Relaxed).as_ref() } {
            count.fetch_add(change, Relaxed);
        }
    }
}

/// Tells `diag` that the library got into the process that it started.
pub fn greet() {
    let (diag, directory) = settings();
    if system::parent() != diag {
        return;
    }
    let mut room = [0; SETTINGS_ROOM + 64];
    let mut path = Writer::new(&mut room);
    path.push(directory).push(b"/").push(record::GREETING.as_bytes());
    path.push_decimal(system::process().into());
    if let Some(path) = path.finish_string() {
        File::create(path);
    }
}

pub struct Recorder {
    /// The address of the mapped file, or 0.
    mapping: usize,
    length: usize,
    /// The process that made the file, or tried to.
    process: u32,
    /// A private copy of the notes, which a forked child starts its own record with.
    notes: [u8; NOTES_ROOM],
    notes_length: usize,
}

impl Recorder {
    pub const fn new() -> Self {
        Self { mapping: 0, length: 0, process: 0, notes: [0; NOTES_ROOM], notes_length: 0 }
    }

    /// This process's record, if it has one.
    pub fn record(&self) -> Option<*mut Record> {
        let is_ours = self.mapping != 0 && self.process == system::process();
        is_ours.then_some(self.mapping as *mut Record)
    }

    pub fn has_tried(&self) -> bool {
        self.process == system::process()
    }

    /// Lets go of a parent's record. A call that was in progress at the fork still writes there.
    pub fn disown(&mut self) {
        if self.mapping != 0 {
            // SAFETY: the mapping must be ours and valid as zeros, and any bytes are a record.
            unsafe { system::blank(self.mapping, self.length) };
            self.mapping = 0;
        }
    }

    /// Makes the record, with room for conditions that now take this many bytes.
    pub fn begin(&mut self, conditions_length: usize) {
        self.disown();
        self.process = system::process();
        self.length = size_of::<Record>() + conditions_length + SPARE_ROOM;
        let began = system::now();
        let Some(mapping) = self.make_file(began) else { return };
        self.mapping = mapping;
        self.publish_notes(0);
        // SAFETY: the mapping must hold a record that no other thread has yet, and does.
        let activity = unsafe { &mut (*(mapping as *mut Record)).activity };
        activity.process = self.process;
        activity.parent = system::parent();
        activity.began = began;
        activity.magic.store(record::MAGIC, Release);
    }

    fn make_file(&self, began: u64) -> Option<usize> {
        // To write past this limit is fatal.
        let [largest, _] = system::limit(RLIMIT_FSIZE)?;
        if largest < self.length as u64 {
            return None;
        }
        let mut room = [0; SETTINGS_ROOM + 64];
        let mut path = Writer::new(&mut room);
        path.push(settings().1).push(b"/").push_decimal(self.process.into());
        path.push(b"-").push_decimal(began);
        let path = path.finish_string()?;
        let mut zeros = Memory::new(self.length)?;
        let file = File::create(path)?;
        file.lock();
        // So is a write to a mapped hole on a full disk, so the file has none.
        let mapping = if file.write_at(0, zeros.bytes()) { file.map(self.length) } else { None };
        if mapping.is_none() {
            system::remove(path);
        }
        mapping
    }

    /// Whether so many notes have been made that only those on platforms and a crash should follow.
    pub fn is_crowded(&self) -> bool {
        self.notes_length > NOTES_ROOM / 2
    }

    pub fn note(&mut self, kind: u8, fields: &[Field]) {
        let start = self.notes_length;
        let mut writer = Writer::new(self.notes.get_mut(start..).unwrap_or_default());
        writer.push_note(kind, fields);
        if let Some(written) = writer.finish() {
            self.notes_length += written.len();
            self.publish_notes(start);
        }
    }

    fn publish_notes(&mut self, start: usize) {
        let Some(record) = self.record() else { return };
        // SAFETY: no other thread may use these fields, and none does without the lock.
        let (notes, length) = unsafe { (&mut (*record).notes, &(*record).notes_length) };
        let new = self.notes.get(start..self.notes_length).unwrap_or_default();
        copy(notes.get_mut(start..).unwrap_or_default(), new);
        length.store(self.notes_length, Release);
    }

    /// Replaces the conditions, unless the new ones are too large.
    pub fn set_conditions(&mut self, conditions: &[u8]) {
        let Some(record) = self.record() else { return };
        if conditions.len() > self.length - size_of::<Record>() {
            return;
        }
        // SAFETY: that many bytes must follow the record, as was just checked, and no other thread
        // uses them without the lock.
        unsafe {
            (*record).conditions_length.store(0, Release);
            record.add(1).cast::<u8>().copy_from(conditions.as_ptr(), conditions.len());
            (*record).conditions_length.store(conditions.len(), Release);
        }
    }

    pub fn failures(&mut self) -> Option<(&mut [Failure], &mut [Log])> {
        let record = self.record()?;
        // SAFETY: no other thread may use these fields, and none does without the lock.
        Some(unsafe { (&mut (*record).failures, &mut (*record).logs) })
    }
}
