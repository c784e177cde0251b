//! Noting where the process crashes, and then letting the signal take its course. A signal for
//! which the program has a handler is left alone.

use super::objects::{Entry, is_among, is_support};
use super::state::{self, State};
use super::text::Field::{Number, Text};
use super::{calls, system};
use crate::record::{Owner, note};
use core::mem::transmute;
use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicBool, AtomicUsize};

const SIGILL: i32 = 4;
const SIGTRAP: i32 = 5;
const SIGABRT: i32 = 6;
const SIGBUS: i32 = 7;
const SIGFPE: i32 = 8;
const SIGSEGV: i32 = 11;
const SA_SIGINFO: u32 = 4;
const SA_ONSTACK: u32 = 0x0800_0000;

/// The places among the words of a `ucontext_t` of the next instruction, and of what leads to the
/// return address: the stack pointer on x86-64, and the link register on Arm.
const REGISTERS: (usize, usize) = if cfg!(target_arch = "x86_64") {
    (21, 20)
} else if cfg!(target_arch = "aarch64") {
    (55, 53)
} else {
    (23, 22)
};

/// glibc's `struct sigaction`. The default one is all zeros.
#[repr(C)]
#[derive(Default)]
struct Action {
    handler: usize,
    mask: [u32; 32],
    flags: u32,
    restorer: usize,
}

/// The start of a `siginfo_t`.
#[repr(C)]
struct Cause {
    signal: i32,
    error: i32,
    /// It is positive for a fault.
    code: i32,
    /// A fault's address, or in the lower half the process that sent the signal.
    source: usize,
}

static SIGACTION: AtomicUsize = AtomicUsize::new(0);
/// The handler and the flags that a driver set for `SIGABRT`, while ours stands before it.
static DRIVERS_HANDLER: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
static HAS_CRASHED: AtomicBool = AtomicBool::new(false);

/// Returns a signal's action, and sets another if one is given.
fn exchange(signal: i32, new: Option<&Action>) -> Option<Action> {
    let mut old = Action::default();
    // SAFETY: the address must be 0 or that of `sigaction`, and each action is valid.
    let status = unsafe {
        let sigaction: Option<unsafe extern "C" fn(i32, Option<&Action>, &mut Action) -> i32> =
            transmute(SIGACTION.load(Relaxed));
        sigaction?(signal, new, &mut old)
    };
    (status == 0).then_some(old)
}

fn own_action(signal: i32) -> Action {
    // A spare stack may be small, so it is used only where the usual one may have run out.
    let stack = if signal == SIGSEGV { SA_ONSTACK } else { 0 };
    Action { handler: handle as *const () as usize, flags: SA_SIGINFO | stack, ..Action::default() }
}

pub fn watch() {
    let Some(address) = state::lock().and_then(|state| state.objects.in_c_library(b"sigaction"))
    else {
        return;
    };
    SIGACTION.store(address, Relaxed);
    for signal in [SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV] {
        if exchange(signal, None).is_some_and(|action| action.handler == 0) {
            exchange(signal, Some(&own_action(signal)));
        }
    }
}

/// Gets ahead of a handler for `SIGABRT` that a driver's compiler has set. Such a handler puts ours
/// back and returns. A fault then comes again, but `abort` goes on to the default action.
pub fn precede_driver() {
    let Some(action) = exchange(SIGABRT, None) else { return };
    let holder = state::lock().and_then(|state| state.objects.holding(action.handler));
    if holder.is_some_and(|entry| entry.owner == Owner::Driver) {
        DRIVERS_HANDLER[0].store(action.handler, Relaxed);
        DRIVERS_HANDLER[1].store(action.flags as usize, Relaxed);
        exchange(SIGABRT, Some(&own_action(SIGABRT)));
    }
}

unsafe extern "C" fn handle(signal: i32, cause: *const Cause, context: *const usize) {
    let mut next = Action::default();
    if signal == SIGABRT {
        next.handler = DRIVERS_HANDLER[0].swap(0, Relaxed);
        next.flags = DRIVERS_HANDLER[1].swap(0, Relaxed) as u32;
    }
    // A program may have put this handler back without its flags, or be calling it from its own.
    let has_particulars = exchange(signal, Some(&next)).is_some_and(|action| {
        action.handler == own_action(signal).handler && action.flags & SA_SIGINFO != 0
    });
    if has_particulars {
        // SAFETY: both must be the kernel's, and are when it calls a handler with that flag.
        let (cause, place) = unsafe { (&*cause, *context.add(REGISTERS.0)) };
        let is_fault = cause.code > 0;
        if (is_fault || cause.source as u32 == system::process())
            && !HAS_CRASHED.swap(true, Relaxed)
        {
            let has_jumped_astray = is_fault && signal == SIGSEGV && cause.source == place;
            // SAFETY: the same.
            let place = if has_jumped_astray { unsafe { return_address(context) } } else { place };
            note_crash(signal, place);
        }
        // These come again when the instruction does, with all that a debugger wants to know.
        if signal != SIGTRAP && (1..=4).contains(&cause.code) {
            return;
        }
    }
    system::signal(system::thread(), signal);
}

/// Where the function that has just been entered would return to.
unsafe fn return_address(context: *const usize) -> usize {
    // SAFETY: the caller vouches for the context.
    let register = unsafe { *context.add(REGISTERS.1) };
    if !cfg!(target_arch = "x86_64") {
        register
    } else if system::is_mapped(register & !(super::start::page_size() - 1)) {
        // SAFETY: the stack must be mapped, as was just checked.
        unsafe { (register as *const usize).read_unaligned() }
    } else {
        0
    }
}

fn note_crash(signal: i32, place: usize) {
    let Some(mut state) = state::lock() else { return };
    let holder = state.objects.holding(place);
    write_note(&mut state, signal, holder);
    if holder.is_some_and(|entry| is_support(entry.object)) {
        drop(state);
        if let Some(caller) = first_caller(place)
            && let Some(mut state) = state::lock()
        {
            write_note(&mut state, signal, Some(caller));
        }
    }
}

fn write_note(state: &mut State, signal: i32, holder: Option<Entry>) {
    let function = calls::in_progress();
    let is_programs_thread =
        calls::this_thread().is_some() || system::thread() == system::process();
    let owner = match holder {
        Some(entry) if !is_support(entry.object) => entry.owner,
        // The caller of the C library is not known, but whose thread this is may be.
        Some(_) if function.is_some() => Owner::Driver,
        Some(_) if is_programs_thread && !state.is_exiting => Owner::Program,
        // Code that is in no file was compiled just now.
        None if state.has_built && !is_programs_thread => Owner::Kernel,
        _ => Owner::Unknown,
    };
    let path = match &holder {
        Some(entry) if entry.object.path().is_empty() => b"/proc/self/exe",
        Some(entry) => entry.object.path(),
        None => &[],
    };
    let function = Number(function.map_or(0, |function| function as u64 + 1));
    let fields =
        [Number(signal as u64), Text(path), Number(owner as u64), function, Number(system::now())];
    state.recorder.note(note::CRASH, &fields);
}

/// A walk up the stack, from this handler through the place of the crash.
struct Walk {
    instruction_of: unsafe extern "C" fn(usize) -> usize,
    place: usize,
    has_reached_place: bool,
    caller: Option<Entry>,
}

/// The nearest caller that is not the C library or its like. It takes GCC's unwinder, which is used
/// only if the process has it already: to load it now could hang on a lock that the crash holds.
fn first_caller(place: usize) -> Option<Entry> {
    type Step = extern "C" fn(usize, &mut Walk) -> i32;
    let state = state::lock()?;
    let entry = *state.objects.all().iter().find(|entry| is_among(entry.object, &[b"libgcc_s"]))?;
    drop(state);
    let backtrace = entry.object.address_of(b"_Unwind_Backtrace")?;
    let instruction_of = entry.object.address_of(b"_Unwind_GetIP")?;
    // SAFETY: both must have these signatures, which the C++ ABI gives them.
    unsafe {
        let backtrace: unsafe extern "C" fn(Step, &mut Walk) -> i32 = transmute(backtrace);
        let instruction_of: unsafe extern "C" fn(usize) -> usize = transmute(instruction_of);
        let mut walk = Walk { instruction_of, place, has_reached_place: false, caller: None };
        backtrace(step, &mut walk);
        walk.caller
    }
}

extern "C" fn step(frame: usize, walk: &mut Walk) -> i32 {
    const GO_ON: i32 = 0;
    const STOP: i32 = 4;
    // SAFETY: the frame must be the unwinder's, and is.
    let address = unsafe { (walk.instruction_of)(frame) };
    if !walk.has_reached_place {
        walk.has_reached_place = address == walk.place;
        return GO_ON;
    }
    match state::lock().and_then(|state| state.objects.holding(address.wrapping_sub(1))) {
        Some(entry) if is_support(entry.object) => GO_ON,
        caller => {
            walk.caller = caller;
            STOP
        }
    }
}
