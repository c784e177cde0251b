//! One process's record, while the process runs and after. The process can write anything to the
//! file, so it is only ever copied from, and nothing in it is trusted.

use picocl::Call;
use picocl_diag_model::observation::UnfinishedCall;
use picocl_diag_observer::record::{Activity, MAGIC, Record};
use rustix::fs::{FlockOperation, OFlags, flock};
use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

/// More than the kernel lets a process's variables take.
const LARGEST_CONDITIONS: usize = 8 << 20;

/// The most calls in progress that are reported.
const MOST_UNFINISHED: usize = 64;

/// Tells a call from all others: its thread's place, and how many calls have begun there.
type CallId = (usize, u64);

pub struct RecordFile {
    path: PathBuf,
    is_held: bool,
    /// When each call in progress was first seen, and how long it has been seen to last.
    seen: BTreeMap<CallId, (Instant, UnfinishedCall)>,
    at_interruption: Vec<UnfinishedCall>,
}

impl RecordFile {
    pub fn new(path: PathBuf) -> Self {
        Self { path, is_held: false, seen: BTreeMap::new(), at_interruption: Vec::new() }
    }

    fn open(&self) -> Option<File> {
        let flags = (OFlags::NONBLOCK | OFlags::NOFOLLOW).bits().cast_signed();
        let file = File::options().read(true).custom_flags(flags).open(&self.path).ok()?;
        file.metadata().ok()?.is_file().then_some(file)
    }

    /// Notes the calls in progress, and returns whether more may yet be written.
    pub fn look(&mut self) -> bool {
        let Some(mut file) = self.open() else { return false };
        let Some(activity) = read_plain::<Activity>(&mut file) else { return true };
        if activity.magic.load(Relaxed) != MAGIC {
            return true;
        }
        self.is_held = flock(&file, FlockOperation::NonBlockingLockExclusive) == Err(Errno::AGAIN);
        self.note_calls(&activity);
        // Some file systems and sandboxes let go of a lock when its descriptor is closed.
        let process = i32::try_from(activity.process).ok().and_then(Pid::from_raw);
        self.is_held || process.is_some_and(|id| test_kill_process(id) != Err(Errno::SRCH))
    }

    fn note_calls(&mut self, activity: &Activity) {
        let now = Instant::now();
        let mut before = std::mem::take(&mut self.seen);
        for (id, function) in calls_in_progress(activity) {
            let new = UnfinishedCall { function: function.name().into(), lasted: Duration::ZERO };
            let (since, mut call) = before.remove(&id).unwrap_or((now, new));
            if self.is_held {
                call.lasted = now - since;
            }
            self.seen.insert(id, (since, call));
        }
    }

    pub fn note_interruption(&mut self) {
        if !self.seen.is_empty() {
            self.at_interruption = self.seen.values().map(|(_, call)| call.clone()).collect();
        }
    }

    /// Whether the process still had the record when it was last looked at.
    pub fn is_held(&self) -> bool {
        self.is_held
    }

    /// The calls that were in progress at an interruption, or else in this copy. The longest is first.
    pub fn unfinished(&self, activity: &Activity) -> Vec<UnfinishedCall> {
        let mut calls = self.at_interruption.clone();
        if calls.is_empty() {
            for (id, function) in calls_in_progress(activity) {
                let lasted = self.seen.get(&id).map_or(Duration::ZERO, |(_, call)| call.lasted);
                calls.push(UnfinishedCall { function: function.name().into(), lasted });
            }
        }
        calls.sort_by_key(|call| std::cmp::Reverse(call.lasted));
        calls.truncate(MOST_UNFINISHED);
        calls
    }

    /// The record, and the notes on conditions that follow it.
    pub fn read(&self) -> Option<(Box<Record>, Vec<u8>)> {
        let mut file = self.open()?;
        let record = read_plain::<Record>(&mut file)?;
        let length = record.conditions_length.load(Relaxed).min(LARGEST_CONDITIONS);
        let mut conditions = Vec::new();
        file.take(length as u64).read_to_end(&mut conditions).ok()?;
        (record.activity.magic.load(Relaxed) == MAGIC).then_some((record, conditions))
    }

    pub fn remove(self) {
        let _ = std::fs::remove_file(self.path);
    }
}

fn calls_in_progress(activity: &Activity) -> impl Iterator<Item = (CallId, Call)> {
    activity.threads.iter().enumerate().filter_map(|(place, thread)| {
        let function = *Call::ALL.get(thread.call_in_progress()?)?;
        Some(((place, thread.calls.load(Relaxed)), function))
    })
}

/// The parts of a record, which are made of integers alone.
trait Plain {}
impl Plain for Activity {}
impl Plain for Record {}

#[allow(unsafe_code)]
fn read_plain<T: Plain>(file: &mut File) -> Option<Box<T>> {
    let mut room = Box::<T>::new_uninit();
    // SAFETY: the slice must cover initialised bytes of the box, which the zeros make them. Any
    // bytes are then a valid value, because it is made of integers alone.
    unsafe {
        let start = room.as_mut_ptr().cast::<u8>();
        start.write_bytes(0, size_of::<T>());
        file.read_exact(std::slice::from_raw_parts_mut(start, size_of::<T>())).ok()?;
        Some(room.assume_init())
    }
}
