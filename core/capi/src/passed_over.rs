//! What the guard passed over, as C sees it.

use core::ffi::c_char;
use core::fmt::{Display, Write};
use picocl::guard::{MOST_PASSED_OVER, PassedOver, Reason};
use picocl::heapless;

/// The most entries in a list of what was passed over.
pub const PICOCL_MOST_PASSED_OVER: usize = 16;

const _: () = assert!(PICOCL_MOST_PASSED_OVER == MOST_PASSED_OVER);

/// Why a driver or a device was not chosen.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum picocl_reason {
    /// For a reason that only the entry's `text` gives.
    PICOCL_REASON_OTHER = 0,
    /// The library cannot be loaded.
    PICOCL_REASON_NOT_LOADABLE,
    /// The library is not an OpenCL driver.
    PICOCL_REASON_NOT_A_DRIVER,
    /// The driver lists no device.
    PICOCL_REASON_NO_DEVICES,
    /// The driver crashed. `number` is the signal or the Windows exception code.
    PICOCL_REASON_CRASHED,
    /// The driver ended the process. `number` is the status.
    PICOCL_REASON_EXITED,
    /// The driver did not finish in time.
    PICOCL_REASON_TIMED_OUT,
    /// A call failed. `number` is its status, or 0 for an answer that cannot be used.
    PICOCL_REASON_FAILED,
    /// The device computed wrong results.
    PICOCL_REASON_WRONG_RESULTS,
    /// The device cannot build from source, so it cannot be proven to work.
    PICOCL_REASON_NO_COMPILER,
    /// The device does not meet the needs.
    PICOCL_REASON_UNSUITABLE,
    /// A device that ranks at least as high passed first.
    PICOCL_REASON_OUTRANKED,
    /// The device passed in a child process, but the application finds another in its place.
    PICOCL_REASON_CHANGED,
    /// No child process could be started. `number` is the system's error.
    PICOCL_REASON_NO_CHILD,
}

/// A driver, or one device of it, that was not chosen. Its texts are UTF-8 and safe to print.
#[repr(C)]
pub struct picocl_passed_over {
    /// Why.
    pub reason: picocl_reason,
    /// What the reason says, or 0.
    pub number: i32,
    /// The driver's library, as it is registered. One that does not fit ends in `...`.
    pub library: [c_char; 128],
    /// The device's name, or the system's message for a library that cannot be loaded, or empty.
    pub detail: [c_char; 128],
    /// All of the above as one line.
    pub text: [c_char; 384],
}

impl picocl_passed_over {
    pub(crate) fn new(entry: &PassedOver) -> Self {
        use picocl_reason::*;
        let (reason, number) = match entry.reason() {
            Reason::NotLoadable => (PICOCL_REASON_NOT_LOADABLE, 0),
            Reason::NotADriver => (PICOCL_REASON_NOT_A_DRIVER, 0),
            Reason::NoDevices => (PICOCL_REASON_NO_DEVICES, 0),
            Reason::Crashed(signal) => (PICOCL_REASON_CRASHED, signal),
            Reason::Exited(status) => (PICOCL_REASON_EXITED, status),
            Reason::TimedOut => (PICOCL_REASON_TIMED_OUT, 0),
            Reason::Failed(_, status) => (PICOCL_REASON_FAILED, status.0),
            Reason::WrongResults => (PICOCL_REASON_WRONG_RESULTS, 0),
            Reason::NoCompiler => (PICOCL_REASON_NO_COMPILER, 0),
            Reason::Unsuitable => (PICOCL_REASON_UNSUITABLE, 0),
            Reason::Outranked => (PICOCL_REASON_OUTRANKED, 0),
            Reason::Changed => (PICOCL_REASON_CHANGED, 0),
            Reason::NoChild(error) => (PICOCL_REASON_NO_CHILD, error),
            _ => (PICOCL_REASON_OTHER, 0),
        };
        let (library, detail) = (c_text(&entry.library()), c_text(&entry.detail()));
        Self { reason, number, library, detail, text: c_text(entry) }
    }
}

/// A text with a NUL after it. Each array that it fills has room for the longest.
pub(crate) fn c_text<const N: usize>(value: &dyn Display) -> [c_char; N] {
    let (mut written, mut text) = (heapless::String::<383>::new(), [0; N]);
    let _ = write!(written, "{value}");
    let places = text.iter_mut().take(N - 1);
    places.zip(written.bytes()).for_each(|(place, byte)| *place = byte as c_char);
    text
}
