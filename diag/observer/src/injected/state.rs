//! All that the library remembers, and the lock around it. A call that succeeds needs neither.

use super::file::Recorder;
use super::loaders::Loaders;
use super::objects::Objects;
use super::platforms::Described;
use super::searches::Search;
use super::system;
use core::cell::UnsafeCell;
use core::ops::{Deref, DerefMut};
use core::sync::atomic::{AtomicU32, Ordering};

pub struct State {
    pub objects: Objects,
    pub loaders: Loaders,
    pub search: Search,
    pub described: Described,
    pub recorder: Recorder,
    /// The bytes that the first libraries take in each thread.
    pub thread_storage: usize,
    /// Whether the libraries that the program links to are all mapped.
    pub has_started: bool,
    /// Whether a program has been built, so that a driver may load kernels.
    pub has_built: bool,
    pub is_exiting: bool,
}

struct Shared(UnsafeCell<State>);

// SAFETY: only one thread at a time may reach the state, which `Guard` ensures.
unsafe impl Sync for Shared {}

static STATE: Shared = Shared(UnsafeCell::new(State {
    objects: Objects::new(),
    loaders: Loaders::new(),
    search: Search::new(),
    described: Described::new(),
    recorder: Recorder::new(),
    thread_storage: 0,
    has_started: false,
    has_built: false,
    is_exiting: false,
}));

/// The ID of the thread that has the lock, or 0.
static HOLDER: AtomicU32 = AtomicU32::new(0);

/// The lock. No code of a loader, a driver or the C library may be called while it is held.
pub struct Guard(());

/// Waits for the lock. It gives nothing to a signal handler whose own thread has it.
pub fn lock() -> Option<Guard> {
    let thread = system::thread();
    let mut expected = 0;
    loop {
        match HOLDER.compare_exchange(expected, thread, Ordering::Acquire, Ordering::Relaxed) {
            Ok(_) => return Some(Guard(())),
            Err(holder) if holder == thread => return None,
            // A fork leaves the holder behind in the parent.
            Err(holder) if holder == 0 || !system::signal(holder, 0) => expected = holder,
            Err(_) => {
                expected = 0;
                system::pause();
            }
        }
    }
}

impl Deref for Guard {
    type Target = State;

    fn deref(&self) -> &State {
        // SAFETY: no other thread may have the state, and none has while there is a guard.
        unsafe { &*STATE.0.get() }
    }
}

impl DerefMut for Guard {
    fn deref_mut(&mut self) -> &mut State {
        // SAFETY: as in `deref`.
        unsafe { &mut *STATE.0.get() }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        HOLDER.store(0, Ordering::Release);
    }
}
