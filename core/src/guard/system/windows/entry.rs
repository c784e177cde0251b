//! Where a process that the guard has started becomes a probe.
//!
//! What makes it one is its start-up information, which only the process that created it can set.
//! A command line would also be open to a link, a shortcut or a request for elevation.

use super::child::{Channel, SHUT_OUT};
use super::library::module_holding;
use crate::guard::probe;
use core::ffi::{CStr, c_void};
use core::ptr::null;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use windows_sys::Win32::System::Diagnostics::Debug::*;
use windows_sys::Win32::System::LibraryLoader::GetModuleHandleW;
use windows_sys::Win32::System::Threading::*;

/// Stands in a probe's unused window position, and is far from any real one.
pub(super) const MARK: u32 = u32::from_be_bytes(*b"pCL1");
/// Tells a person who lists processes what this one is.
pub(super) const FLAG: &str = "--picocl-probe";
/// The name of [`picocl_guard_probe`].
pub(super) const EXPORT: &CStr = c"picocl_guard_probe";

static HAS_CONSTRUCTOR_RUN: AtomicBool = AtomicBool::new(false);

/// The C runtime calls these in the order of their sections' names. This one comes after the
/// runtime's own set-up, and before the constructors of C++.
#[used]
#[unsafe(link_section = ".CRT$XCB")]
static CONSTRUCTOR: extern "C" fn() = constructor;

extern "C" fn constructor() {
    // A DLL's constructors run under the loader's lock, where no driver could start its threads.
    if is_in_executable() {
        HAS_CONSTRUCTOR_RUN.store(true, Relaxed);
        probe_if_asked();
    }
}

/// What `rundll32.exe` calls in a DLL that holds the guard.
#[unsafe(no_mangle)]
extern "system" fn picocl_guard_probe(_: *mut c_void, _: *mut c_void, _: *mut c_void, _: i32) {
    probe_if_asked();
}

pub(super) fn is_in_executable() -> bool {
    // SAFETY: a null name stands for the executable.
    module_holding(constructor as *const c_void) == Some(unsafe { GetModuleHandleW(null()) })
}

pub(super) fn has_constructor_run() -> bool {
    // A linker takes from a static library only what something refers to.
    core::hint::black_box(&CONSTRUCTOR);
    HAS_CONSTRUCTOR_RUN.load(Relaxed)
}

fn probe_if_asked() {
    let mut startup = STARTUPINFOW::default();
    // SAFETY: the result is writable.
    unsafe { GetStartupInfoW(&raw mut startup) };
    if startup.dwX != MARK {
        return;
    }
    // SAFETY: this has no precondition.
    unsafe {
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX)
    };
    let in_host = Channel { orders: startup.dwXSize as _, reports: startup.dwYSize as _ };
    if let Some(channel) = in_host.taken_from(startup.dwY) {
        probe::run(channel);
    }
    // SAFETY: this has no precondition. It runs no DLL's clean-up, which could hang.
    unsafe { TerminateProcess(GetCurrentProcess(), SHUT_OUT) };
}
