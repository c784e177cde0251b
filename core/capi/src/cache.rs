//! Building through the program cache.

use crate::error::{picocl_code, picocl_error, put, report};
use crate::library::picocl;
use ::picocl::{Context, Device, guard::Cache};
use core::ffi::{CStr, c_char, c_void};
use core::mem::ManuallyDrop;

/// A string, for which null is empty.
///
/// # Safety
/// `pointer` must be null or a string that outlives the result.
pub(crate) unsafe fn text<'a>(pointer: *const c_char) -> &'a CStr {
    // SAFETY: the caller vouches for the pointer, and null is ruled out first.
    if pointer.is_null() { c"" } else { unsafe { CStr::from_ptr(pointer) } }
}

/// # Safety
/// As for [`picocl_build_cached`].
pub(crate) unsafe fn build(
    cache: &Cache,
    device: Device<'_>,
    context: *mut c_void,
    source: *const c_char,
    options: *const c_char,
    out: *mut *mut c_void,
) -> Result<(), picocl_error> {
    if context.is_null() || source.is_null() || out.is_null() {
        return Err(picocl_error::bad_argument());
    }
    // SAFETY: the caller vouches for the strings and the context.
    let (source, options, context) =
        unsafe { (text(source), text(options), Context::from_raw(device, context)?) };
    let source = source.to_str().map_err(|_| {
        picocl_error::new(picocl_code::PICOCL_BAD_ARGUMENT, &"the source is not UTF-8")
    })?;
    let (program, outcome) = match cache.load(&context, source, options) {
        Some(program) => (program, Ok(())),
        None => {
            let mut program = context.program(source)?;
            let outcome = program.build(options);
            cache.store(&program, source, options);
            (program, outcome)
        }
    };
    // SAFETY: the caller vouches for the pointer, and takes over our reference.
    unsafe { put(out, ManuallyDrop::new(program).raw()) };
    Ok(outcome?)
}

/// As `picocl_build`, for a program that does not use the guard. It keeps up to 256 MiB of programs
/// in `directory`.
///
/// # Safety
/// `cl` must have been opened, `device` be one of its `cl_device_id`s and `context` a live
/// `cl_context` on it. `directory` and `source` must be strings, and `program` be writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_build_cached(
    cl: *const picocl,
    directory: *const c_char,
    device: *mut c_void,
    context: *mut c_void,
    source: *const c_char,
    options: *const c_char,
    program: *mut *mut c_void,
    error: *mut picocl_error,
) -> picocl_code {
    // SAFETY: the caller vouches for the pointers and handles.
    unsafe {
        report(error, || {
            put(program, core::ptr::null_mut());
            if device.is_null() {
                return Err(picocl_error::bad_argument());
            }
            let device = Device::from_raw(picocl::get(cl)?, device)?;
            build(
                &Cache::new(text(directory).to_bytes()),
                device,
                context,
                source,
                options,
                program,
            )
        })
    }
}
