//! What the library and `diag` agree on. Both come from one build, so nothing here is versioned.
//!
//! Each process that turns to OpenCL maps a file of its own: a [`Record`], and after that the notes
//! on its conditions. It holds a lock on the file for as long as it has the mapping.

use core::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

/// Marks the place in the library's file where `diag` writes its process ID, as four bytes, and
/// then the directory for records, ended by a NUL.
pub const SETTINGS_MARK: [u8; 16] = *b"picocl settings?";
/// The room for those settings.
pub const SETTINGS_ROOM: usize = 512;
/// Starts the name of the empty file that each child of `diag` leaves. Its process ID follows.
pub const GREETING: &str = "seen-";
/// The name of the library's file, beside the directory for records.
pub const LIBRARY_NAME: &str = "observer.so";
/// The name of a file there whose four bytes count the programs that were started out of sight.
pub const UNFOLLOWED_NAME: &str = "unfollowed";
/// Starts what the library may add to the end of `GLIBC_TUNABLES`.
pub const TUNABLES_MARK: &str = "picocl.room=";
/// Starts a record that is ready.
pub const MAGIC: u32 = u32::from_le_bytes(*b"pclo");

/// The most threads whose calls in progress are known.
pub const THREADS: usize = 1024;
/// The most kinds of failure. A further one replaces that which came longest ago.
pub const FAILURES: usize = 64;
/// There are no more OpenCL functions than this. Each goes by its place in the function table.
pub const FUNCTIONS: usize = 160;
/// No function has more arguments than this.
pub const ARGUMENTS: usize = 14;
/// The room for notes on libraries, platforms and a crash.
pub const NOTES_ROOM: usize = 96 << 10;
/// The room for one build log.
pub const LOG_ROOM: usize = 16 << 10;
/// The room for a name.
pub const NAME_ROOM: usize = 128;

/// The part of the file that has a fixed size. Any bytes are a valid one.
#[repr(C)]
pub struct Record {
    /// What changes with each call.
    pub activity: Activity,
    /// For each function, the value of [`Activity::failures`] when it last succeeded.
    pub succeeded_at: [AtomicU64; FUNCTIONS],
    /// The kinds of failure.
    pub failures: [Failure; FAILURES],
    /// The logs of the latest builds that failed.
    pub logs: [Log; 3],
    /// How many bytes of notes there are.
    pub notes_length: AtomicUsize,
    /// How many bytes of notes on conditions follow the record.
    pub conditions_length: AtomicUsize,
    /// The notes.
    pub notes: [u8; NOTES_ROOM],
}

/// The start of a record, which is all that is read while its process runs. Times are nanoseconds
/// since 1970.
#[repr(C)]
pub struct Activity {
    /// [`MAGIC`].
    pub magic: AtomicU32,
    /// The process's ID.
    pub process: u32,
    /// Its parent's.
    pub parent: u32,
    /// When it turned to OpenCL.
    pub began: u64,
    /// When it called `exit`, or 0.
    pub exited: AtomicU64,
    /// How many calls have failed. It serves as a clock.
    pub failures: AtomicU64,
    /// Serves all the threads that found no place. Its counts may fall short.
    pub crowd: Thread,
    /// The places, each of which serves one thread at a time.
    pub threads: [Thread; THREADS],
}

/// A thread's place. It fills a cache line, so that threads do not slow one another.
#[repr(C, align(64))]
pub struct Thread {
    /// The thread pointer of its owner, or 0.
    pub owner: AtomicUsize,
    /// Where the call in progress is on the stack. Between calls it is the owner, so that one
    /// comparison tells a thread that the place is its own and that its call is outermost.
    pub frame: AtomicUsize,
    /// That call's function.
    pub function: AtomicUsize,
    /// How many calls its owners have begun.
    pub calls: AtomicU64,
    /// How many kernels they have launched.
    pub launches: AtomicU64,
}

impl Thread {
    /// The function that the owner is in.
    pub fn call_in_progress(&self) -> Option<usize> {
        let is_idle = [0, self.owner.load(Relaxed)].contains(&self.frame.load(Relaxed));
        (!is_idle).then(|| self.function.load(Relaxed))
    }
}

/// A function that returned one status, with the particulars of the last time.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Failure {
    /// How often; 0 if this place is free.
    pub count: u64,
    /// The value that it gave [`Activity::failures`].
    pub order: u64,
    /// When.
    pub time: u64,
    /// The function.
    pub function: u32,
    /// The status.
    pub status: i32,
    /// The arguments themselves, and nothing that they point to.
    pub arguments: [u64; ARGUMENTS],
    /// A launch's work-group size, with 0 for each dimension that it lacks.
    pub group: [u64; 3],
    /// The kernel's name, ended by a NUL.
    pub kernel: [u8; NAME_ROOM],
}

/// A compiler's messages.
#[repr(C)]
pub struct Log {
    /// The [`Failure::order`] of the call that it belongs to.
    pub order: u64,
    /// The device's name, ended by a NUL.
    pub device: [u8; NAME_ROOM],
    /// The text. It ends in a NUL unless it was cut short.
    pub text: [u8; LOG_ROOM],
}

/// The kinds of note, each with its fields.
///
/// A note is a byte for its kind, a byte for the number of fields, and the fields. A field is four
/// bytes of length and then its bytes. A number is a field of eight bytes. All are little-endian.
pub mod note {
    /// A search began: the name, the asker, whether it links to it, and whether it wants a driver.
    pub const SEARCH: u8 = 1;
    /// The search came upon a file: its path, and its [`place`](super::place).
    pub const CANDIDATE: u8 = 2;
    /// The search's file was mapped: its path, its place, and whether it is a loader.
    pub const OPENED: u8 = 3;
    /// A file was given up before it was of use: its path.
    pub const DROPPED: u8 = 4;
    /// Calls went through a loader: its path.
    pub const USED: u8 = 5;
    /// A platform: its handle, name, vendor, version and file.
    pub const PLATFORM: u8 = 6;
    /// A platform was asked for its devices: its handle.
    pub const ASKED: u8 = 7;
    /// A device: its handle, its platform's, its name, vendor, version, driver's version, vendor's
    /// ID, type and memory.
    pub const DEVICE: u8 = 8;
    /// A context was made on a device: its handle.
    pub const CHOSEN: u8 = 9;
    /// A crash: the signal, the file, its [`Owner`](super::Owner), the function's place plus one or
    /// else 0, and the time. A later note on the same crash knows better.
    pub const CRASH: u8 = 10;
    /// Among the conditions: the executable, and the working directory.
    pub const PROGRAM: u8 = 11;
    /// Among the conditions: `NAME=value`.
    pub const VARIABLE: u8 = 12;
    /// Among the conditions: a loaded library's path.
    pub const LIBRARY: u8 = 13;
    /// Among the conditions: the kernel's number for a resource, its soft limit and its hard one.
    pub const LIMIT: u8 = 14;
    /// Among the conditions: the user, the group, and the further groups at four bytes each.
    pub const ACCOUNT: u8 = 15;
    /// A driver called `exit` within a call: the function's place.
    pub const EXITED_IN: u8 = 16;
}

/// The parts of the dynamic linker's search. All but the first are its own `LA_SER_*` numbers.
pub mod place {
    /// `LD_PRELOAD`.
    pub const PRELOAD: u32 = 0;
    /// The name as it was given.
    pub const GIVEN: u32 = 1;
    /// `LD_LIBRARY_PATH`.
    pub const VARIABLE: u32 = 2;
    /// An `RPATH` or `RUNPATH`.
    pub const RUN_PATH: u32 = 4;
}

/// Whose code a file holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// That cannot be told.
    Unknown,
    /// The program's, or that of a library which it loaded.
    Program,
    /// A loader's.
    Loader,
    /// A driver's, or that of a library which it loaded.
    Driver,
    /// A kernel's.
    Kernel,
}

/// The bytes before the first NUL.
pub fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
