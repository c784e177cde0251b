//! Keeping each thread's call in progress in the record. A call that succeeds takes no lock, makes
//! no system call, and writes only to its own thread's place.

use super::loaders::Loader;
use super::table::{self, Returned, function};
use super::{builds, conditions, crash, failures, platforms, state, system};
use crate::record::{Activity, FUNCTIONS, Record, THREADS, Thread};
use core::mem::transmute;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicUsize};

/// How many places a thread may look at for its own.
const NEIGHBOURS: usize = 32;

/// Stands for the record until the process's first call. No thread has a place in it.
// SAFETY: zeros must be a valid record, and any bytes are.
static NO_RECORD: Record = unsafe { core::mem::zeroed() };
static RECORD: AtomicPtr<Record> = AtomicPtr::new((&raw const NO_RECORD).cast_mut());
/// For each function, whether a call has failed since it last succeeded.
static IS_AWAITED: [AtomicBool; FUNCTIONS] = [const { AtomicBool::new(false) }; FUNCTIONS];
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
    /// Whether there is nothing to note about a success.
    #[inline(always)]
    pub fn is_routine(function: usize) -> bool {
        let is_awaited = IS_AWAITED.get(function).is_some_and(|flag| flag.load(Relaxed));
        !is_awaited && !Self::is_notable(function)
    }

    #[inline(always)]
    fn is_notable(function: usize) -> bool {
        platforms::is_concerned(function) || builds::failure_status(function).is_some()
    }

    /// The argument with this name in the function table, or 0.
    pub fn argument(&self, name: &str) -> usize {
        let place = table::argument_place(self.function, name);
        place.and_then(|place| self.arguments.get(place)).map_or(0, |&value| value as usize)
    }
}

/// A thread's outermost call, in that thread's place.
#[derive(Clone, Copy)]
pub struct Visit(&'static Thread);

impl Visit {
    /// The usual case: the first place that the thread looks at is its own, and has no call in it.
    #[inline(always)]
    pub fn at_home() -> Option<Self> {
        let owner = system::thread_pointer();
        let thread = activity(RECORD.load(Relaxed)).threads.get(home(owner))?;
        (thread.frame.load(Relaxed) == owner).then_some(Self(thread))
    }

    /// Any other case. It gives nothing for a call that is made from within another.
    #[inline(never)]
    pub fn find() -> Option<Self> {
        if !HAVE_BEGUN.load(Acquire) {
            begin_recording();
        }
        let activity = activity(record()?);
        let Some(thread) = own_place(activity).or_else(|| claim_place(activity)) else {
            return Some(Self(&activity.crowd));
        };
        // A call that is above the last in the stack shows that a jump has left that one.
        let here = &raw const thread as usize;
        let is_nested = thread.call_in_progress().is_some() && here < thread.frame.load(Relaxed);
        (!is_nested).then_some(Self(thread))
    }

    #[inline(always)]
    pub fn begin(self, function: usize, frame: usize) {
        self.0.calls.store(self.0.calls.load(Relaxed) + 1, Relaxed);
        self.0.function.store(function, Relaxed);
        self.0.frame.store(frame, Relaxed);
    }

    #[inline(always)]
    pub fn succeed(self, function: usize) {
        use function::{clEnqueueNDRangeKernel, clEnqueueNativeKernel, clEnqueueTask};
        if [clEnqueueNDRangeKernel, clEnqueueTask, clEnqueueNativeKernel].contains(&function) {
            self.0.launches.store(self.0.launches.load(Relaxed) + 1, Relaxed);
        }
        self.end();
    }

    #[inline(always)]
    fn end(self) {
        self.0.frame.store(self.0.owner.load(Relaxed), Relaxed);
    }

    /// Ends a call that is not routine, and hands its result on.
    #[cold]
    #[inline(never)]
    pub fn review<R: Returned>(
        self,
        loader: Loader,
        function: usize,
        arguments: &[u64],
        result: R,
        status: i32,
    ) -> R {
        let call = &Call { loader, function, arguments, result: result.word(), status };
        // The questions that these ask count as part of the call.
        if platforms::is_concerned(function) {
            platforms::review(call);
        }
        let is_noted = builds::review(call);
        if status != 0 && !is_noted {
            failures::note(call);
        }
        if Call::is_notable(function) {
            crash::precede_driver();
        }
        if status == 0 && !is_noted {
            note_success(function);
            self.succeed(function);
        } else {
            self.end();
        }
        // The caller then need not keep the result in a register of its own.
        core::hint::black_box(result)
    }
}

/// Has each function's next success noted, because a call has failed.
pub fn await_successes() {
    for flag in IS_AWAITED.iter().filter(|flag| !flag.load(Relaxed)) {
        flag.store(true, Relaxed);
    }
}

fn note_success(function: usize) {
    let (Some(record), Some(flag)) = (record(), IS_AWAITED.get(function)) else { return };
    flag.swap(false, Acquire);
    // SAFETY: the record must be mapped, and stays so.
    if let Some(last) = unsafe { &(*record).succeeded_at }.get(function) {
        last.store(activity(record).failures.load(Relaxed), Relaxed);
    }
}

fn record() -> Option<*const Record> {
    let record = RECORD.load(Acquire).cast_const();
    (record != &raw const NO_RECORD).then_some(record)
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
    ((owner as u32).wrapping_mul(GOLDEN_RATIO) >> (32 - THREADS.ilog2())) as usize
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
    own_place(activity(record()?))
}

/// The function that this thread is in.
pub fn in_progress() -> Option<usize> {
    this_thread()?.call_in_progress()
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
        if let Some(record) = state.recorder.record() {
            RECORD.store(record, Release);
        }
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
    RECORD.store((&raw const NO_RECORD).cast_mut(), Relaxed);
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
