//! Errors as C sees them.

use core::ffi::c_char;
use core::fmt::{Display, Write};
use picocl::reference::Failure;
use picocl::{Error, heapless};

/// The kind of failure.
#[cfg_attr(feature = "guard-object", allow(dead_code))]
#[repr(C)]
#[derive(Clone, Copy)]
pub enum picocl_code {
    /// Success.
    PICOCL_OK = 0,
    /// No OpenCL library could be opened, or the guard found no driver.
    PICOCL_NO_LIBRARY,
    /// No platform has a device, or the guard passed over every one.
    PICOCL_NO_DEVICE,
    /// The storage is too small; see `needed`.
    PICOCL_TOO_SMALL,
    /// An OpenCL call is absent, failed or gave an invalid answer; see `status`.
    PICOCL_CALL_FAILED,
    /// The device cannot build from source, so it was not checked.
    PICOCL_NO_COMPILER,
    /// The device computed a wrong result.
    PICOCL_WRONG_RESULT,
    /// A required pointer is null, or the `picocl` is not open.
    PICOCL_BAD_ARGUMENT,
    /// A device's text is longer than `PICOCL_TEXT_SIZE`, or a list than picocl's own room for it.
    PICOCL_TOO_LONG,
}

/// What went wrong. Each function that takes one fills it in, and accepts null instead.
#[repr(C)]
pub struct picocl_error {
    /// The value that the function returned.
    pub code: picocl_code,
    /// The driver's own status, or 0.
    pub status: i32,
    /// With `PICOCL_TOO_SMALL`, how many elements are needed.
    pub needed: usize,
    /// For `picocl_error_text`.
    text: [c_char; 128],
}

impl picocl_error {
    pub(crate) fn new(code: picocl_code, message: &dyn Display) -> Self {
        let (mut written, mut text) = (heapless::String::<127>::new(), [0; 128]);
        // The longest call and status names together take about 100 bytes.
        let _ = write!(written, "{message}");
        text.iter_mut().zip(written.bytes()).for_each(|(place, byte)| *place = byte as c_char);
        Self { code, status: 0, needed: 0, text }
    }

    pub(crate) fn bad_argument() -> Self {
        Self::new(picocl_code::PICOCL_BAD_ARGUMENT, &"a pointer is null, or OpenCL is not open")
    }
}

/// For an error from storage of picocl's own, where a retry with more room would not help.
#[cfg(not(feature = "guard-object"))]
pub(crate) fn in_fixed_room(error: Error, too_long: &str) -> picocl_error {
    match error {
        Error::TooSmall { .. } => picocl_error::new(picocl_code::PICOCL_TOO_LONG, &too_long),
        error => error.into(),
    }
}

impl From<Error> for picocl_error {
    fn from(error: Error) -> Self {
        let (code, needed) = match error {
            Error::NoDevice => (picocl_code::PICOCL_NO_DEVICE, 0),
            Error::TooSmall { needed } => (picocl_code::PICOCL_TOO_SMALL, needed),
            _ => (picocl_code::PICOCL_CALL_FAILED, 0),
        };
        Self {
            status: error.status().map_or(0, |status| status.0),
            needed,
            ..Self::new(code, &error)
        }
    }
}

impl From<Failure> for picocl_error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Error(error) => error.into(),
            Failure::NoCompiler => Self::new(picocl_code::PICOCL_NO_COMPILER, &failure),
            Failure::Wrong(_) => Self::new(picocl_code::PICOCL_WRONG_RESULT, &failure),
        }
    }
}

/// Runs one C function's body and reports its result.
///
/// # Safety
/// `out` must be null or writable.
pub(crate) unsafe fn report(
    out: *mut picocl_error,
    body: impl FnOnce() -> Result<(), picocl_error>,
) -> picocl_code {
    let error =
        body().err().unwrap_or_else(|| picocl_error::new(picocl_code::PICOCL_OK, &"no error"));
    let code = error.code;
    // SAFETY: the caller vouches for the pointer.
    unsafe { put(out, error) };
    code
}

/// Writes an optional result, which may be uninitialised memory.
///
/// # Safety
/// `out` must be null or writable.
pub(crate) unsafe fn put<T>(out: *mut T, value: T) {
    if !out.is_null() {
        // SAFETY: the caller vouches for the pointer.
        unsafe { out.write(value) };
    }
}

/// One line that names the call and its status. It lives as long as `error`.
///
/// # Safety
/// `error` must be null, or have been filled in by a picocl function.
#[cfg(not(feature = "guard-object"))]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_error_text(error: *const picocl_error) -> *const c_char {
    // SAFETY: the caller vouches for the pointer.
    unsafe { error.as_ref() }.map_or(c"".as_ptr(), |error| error.text.as_ptr())
}
