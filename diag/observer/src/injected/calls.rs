//! Keeping each thread's call in progress in the record. A call that succeeds takes no lock, makes
//! no system call, and writes only to its own thread's place.

use super::loaders::Loader;
use super::table::{self, function};
use super::{builds, conditions, crash, failures, platforms, state, system};
use crate::record::{Activity, Record, THREADS, Thread};
use core::mem::transmute;
use core::ptr::null_mut;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};

/// How many places a thread may look at for its own.
const NEIGHBOURS: usize = 32;

/// The record, from the process's first call on.
static RECORD: AtomicPtr<Record> = AtomicPtr::new(null_mut());
static HAVE_BEGUN: AtomicBool = AtomicBool::new(false);
/// Whether the C library has been asked to tell of forks and of threads that end. A child inherits that.
static IS_SUBSCRIBED: AtomicBool = AtomicBool::new(false);
/// The C library's `pthread_setspecific`, once there is a key for it.
static SET_SPECIFIC: AtomicUsize = AtomicUsize::new(0);
static KEY: AtomicU32 = AtomicU32::new(0);

/// A call that has returned.
pub struct Call<'a> {
    pub loader: Loader,
    pub function: usize,
    pub arguments: &'a [u64],
    /// The handle that it made, or 0.
    pub result: usize,
    pub status: i32,
}

impl Call<'_> {
    /// Whether there is more to note about a success than that it was one.
    #[inline(always)]
    pub fn is_notable(function: usize) -> bool {
        platforms::is_concerned(function) || builds::failure_status(function).is_some()
    }

    /// The argument with this name in the function table, or 0.
    pub fn argument(&self, name: &str) -> usize {
        let place = table::argument_place(self.function, name);
        place.and_then(|place| self.arguments.get(place)).map_or(0, |&value| value as usize)
    }
}

/// A thread's outermost call, while it is in progress.
#[derive(Clone, Copy)]
pub struct Visit {
    record: *const Record,
    thread: &'static Thread,
}

impl Visit {
    /// Begins a call whose frame is at this address, unless it is made from within another.
    #[inline(always)]
    pub fn begin(function: usize, frame: usize) -> Option<Self> {
        let record = RECORD.load(Acquire);
        if !record.is_null() {
            let owner = system::thread_pointer();
            let thread = activity(record).threads.get(home(owner))?;
            if thread.owner.load(Relaxed) == owner && thread.frame.load(Relaxed) == 0 {
                return Some(Self::enter(record, thread, function, frame));
            }
        }
        Self::begin_slowly(function, frame)
    }

    #[cold]
    #[inline(never)]
    fn begin_slowly(function: usize, frame: usize) -> Option<Self> {
        if !HAVE_BEGUN.load(Acquire) {
            begin_recording();
        }
        let record = RECORD.load(Acquire);
        if record.is_null() {
            return None;
        }
        let activity = activity(record);
        let Some(thread) = own_place(activity).or_else(|| claim_place(activity)) else {
            activity.crowd.calls.fetch_add(1, Relaxed);
            return Some(Self { record, thread: &activity.crowd });
        };
        // A call that is no deeper in the stack than the last shows that a jump has left that one.
        let is_nested = frame < thread.frame.load(Relaxed);
        (!is_nested).then(|| Self::enter(record, thread, function, frame))
    }

    #[inline(always)]
    fn enter(
        record: *const Record,
        thread: &'static Thread,
        function: usize,
        frame: usize,
    ) -> Self {
        thread.calls.store(thread.calls.load(Relaxed) + 1, Relaxed);
        thread.function.store(function, Relaxed);
        thread.frame.store(frame, Relaxed);
        Self { record, thread }
    }

    #[inline(always)]
    pub fn succeed(self, function: usize) {
        if matches!(
            function,
            function::clEnqueueNDRangeKernel
                | function::clEnqueueTask
                | function::clEnqueueNativeKernel
        ) {
            self.thread.launches.fetch_add(1, Relaxed);
        }
        let now = activity(self.record).failures.load(Relaxed);
        // SAFETY: the record must be mapped, and stays so.
        if let Some(last) = unsafe { &(*self.record).succeeded_at }.get(function)
            && last.load(Relaxed) != now
        {
            last.store(now, Relaxed);
        }
        self.thread.frame.store(0, Relaxed);
    }

    /// Ends a call that failed or is notable. The questions that this asks count as part of it.
    #[inline(never)]
    pub fn review(self, call: &Call) {
        if platforms::is_concerned(call.function) {
            platforms::review(call);
        }
        let is_noted = builds::review(call);
        if call.status != 0 && !is_noted {
            failures::note(call);
        }
        if Call::is_notable(call.function) {
            crash::precede_driver();
        }
        if call.status == 0 && !is_noted {
            self.succeed(call.function);
        } else {
            self.thread.frame.store(0, Relaxed);
        }
    }
}

#[inline(always)]
fn activity(record: *const Record) -> &'static Activity {
    // SAFETY: the record must be mapped, and stays so for good once it is published.
    unsafe { &(*record).activity }
}

/// The first place that a thread looks at.
#[inline(always)]
fn home(owner: usize) -> usize {
    const GOLDEN_RATIO: u32 = 0x9e37_79b9;
    (((owner >> 12) as u32).wrapping_mul(GOLDEN_RATIO) >> (32 - THREADS.ilog2())) as usize
}

fn places(activity: &Activity, owner: usize) -> impl Iterator<Item = &Thread> {
    (0..NEIGHBOURS).filter_map(move |step| activity.threads.get((home(owner) + step) % THREADS))
}

fn own_place(activity: &Activity) -> Option<&Thread> {
    let owner = system::thread_pointer();
    places(activity, owner).find(|thread| thread.owner.load(Relaxed) == owner)
}

fn claim_place(activity: &Activity) -> Option<&Thread> {
    let owner = system::thread_pointer();
    let thread = places(activity, owner).find(|thread| {
        thread.owner.load(Relaxed) == 0
            && thread.owner.compare_exchange(0, owner, Acquire, Relaxed).is_ok()
    })?;
    // SAFETY: the address must be 0 or that of `pthread_setspecific`, with a key that exists.
    unsafe {
        let set: Option<unsafe extern "C" fn(u32, usize) -> i32> =
            transmute(SET_SPECIFIC.load(Acquire));
        if let Some(set) = set {
            set(KEY.load(Relaxed), owner);
        }
    }
    Some(thread)
}

/// This thread's place, if it has made calls.
pub fn this_thread() -> Option<&'static Thread> {
    let record = RECORD.load(Acquire);
    if record.is_null() { None } else { own_place(activity(record)) }
}

/// The function that this thread is in.
pub fn in_progress() -> Option<usize> {
    let thread = this_thread()?;
    (thread.frame.load(Relaxed) != 0).then(|| thread.function.load(Relaxed))
}

pub fn have_begun() -> bool {
    HAVE_BEGUN.load(Relaxed)
}

fn begin_recording() {
    {
        let Some(mut state) = state::lock() else { return };
        if have_begun() {
            return;
        }
        conditions::record(&mut state);
        RECORD.store(state.recorder.record().unwrap_or_default(), Release);
        HAVE_BEGUN.store(true, Release);
    }
    if !IS_SUBSCRIBED.swap(true, Relaxed) {
        subscribe();
        crash::watch();
    }
}

fn subscribe() {
    let Some(state) = state::lock() else { return };
    let names: [&[u8]; 3] = [b"__register_atfork", b"pthread_key_create", b"pthread_setspecific"];
    let [at_fork, create_key, set] =
        names.map(|name| state.objects.in_c_library(name).unwrap_or(0));
    drop(state);
    // SAFETY: each address must be 0 or a function with that signature, as glibc declares them.
    unsafe {
        let at_fork: Option<unsafe extern "C" fn(usize, usize, extern "C" fn(), usize) -> i32> =
            transmute(at_fork);
        let create_key: Option<unsafe extern "C" fn(*mut u32, extern "C" fn(usize)) -> i32> =
            transmute(create_key);
        if let Some(at_fork) = at_fork {
            at_fork(0, 0, after_fork, 0);
        }
        if create_key.is_some_and(|create| create(KEY.as_ptr(), after_thread) == 0) {
            SET_SPECIFIC.store(set, Release);
        }
    }
}

/// A child gets a record of its own if it goes on to make calls.
extern "C" fn after_fork() {
    RECORD.store(null_mut(), Relaxed);
    HAVE_BEGUN.store(false, Relaxed);
    if let Some(mut state) = state::lock() {
        state.recorder.disown();
    }
}

extern "C" fn after_thread(_owner: usize) {
    if let Some(thread) = this_thread() {
        thread.frame.store(0, Relaxed);
        thread.owner.store(0, Release);
    }
}
