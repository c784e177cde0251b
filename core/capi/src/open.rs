//! Opening OpenCL into the caller's storage.

use crate::error::{picocl_code, picocl_error, put, report};
use crate::library::picocl;
use ::picocl::{Call, Cl, ffi::Api};
use core::ffi::{CStr, c_char, c_void};

/// Gives the address of the OpenCL function with this name, or null.
pub type picocl_lookup =
    Option<unsafe extern "C" fn(name: *const c_char, user: *mut c_void) -> *mut c_void>;

/// Opens `api` into `cl`, or marks it as not open.
///
/// # Safety
/// `cl` must be null or writable.
unsafe fn set(cl: *mut picocl, api: Option<Api>) -> Result<(), picocl_error> {
    let api = api.filter(|api| api.has(Call::clGetPlatformIDs));
    let is_open = api.is_some();
    // SAFETY: the caller vouches for the pointer.
    unsafe { put(cl, picocl::new(api.map(Cl::new))) };
    match is_open {
        _ if cl.is_null() => Err(picocl_error::bad_argument()),
        false => Err(picocl_error::new(
            picocl_code::PICOCL_NO_LIBRARY,
            &"no OpenCL library could be opened",
        )),
        true => Ok(()),
    }
}

/// Opens the system's OpenCL library, or the one that `PICOCL_LIBRARY` names. A setuid or otherwise
/// privileged program ignores that variable. Where there is no `dlopen`, it gives
/// `PICOCL_NO_LIBRARY`: use `picocl_open_with`.
///
/// # Safety
/// `cl` must be writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_open(cl: *mut picocl, error: *mut picocl_error) -> picocl_code {
    // SAFETY: the caller vouches for both pointers.
    unsafe { report(error, || set(cl, system_library())) }
}

/// Opens OpenCL through a lookup function, which is passed `user`.
///
/// # Safety
/// `cl` must be writable, and each address from `lookup` must stay callable from then on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_open_with(
    cl: *mut picocl,
    lookup: picocl_lookup,
    user: *mut c_void,
    error: *mut picocl_error,
) -> picocl_code {
    // SAFETY: the caller vouches for the pointers and for the lookup's answers.
    unsafe {
        let api = lookup.map(|lookup| Api::from_lookup(|name| lookup(name.as_ptr(), user)));
        report(error, || set(cl, api))
    }
}

/// The address of a core OpenCL function such as `"clCreateContext"`, or null.
///
/// # Safety
/// `cl` must have been opened, and `name` be a string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn picocl_function(cl: *const picocl, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller vouches for both pointers, and null is ruled out first.
    let (Ok(cl), Some(name)) =
        (unsafe { (picocl::get(cl), (!name.is_null()).then(|| CStr::from_ptr(name))) })
    else {
        return core::ptr::null_mut();
    };
    let call = Call::ALL.iter().find(|call| call.name().as_bytes() == name.to_bytes());
    call.map_or(core::ptr::null(), |&call| cl.api().address(call)).cast_mut()
}

#[cfg(unix)]
fn system_library() -> Option<Api> {
    use ::picocl::ffi::{LIBRARY_NAMES, LIBRARY_VARIABLE, is_privileged};
    let terminated = |text: &str| {
        let mut bytes = [0 as c_char; 80];
        bytes
            .iter_mut()
            .zip(text.bytes().take(79))
            .for_each(|(place, byte)| *place = byte as c_char);
        bytes
    };
    // SAFETY: each name must end in NUL, and does. The library must be OpenCL and stay loaded; it
    // is the one installed as such, and is never closed.
    unsafe {
        let open = |name: *const c_char| {
            let library = libc::dlopen(name, libc::RTLD_LAZY);
            let api = (!library.is_null())
                .then(|| Api::from_lookup(|symbol| libc::dlsym(library, symbol.as_ptr())));
            api.filter(|api| api.has(Call::clGetPlatformIDs))
        };
        match libc::getenv(terminated(LIBRARY_VARIABLE).as_ptr()) {
            chosen if !chosen.is_null() && *chosen != 0 && !is_privileged() => open(chosen),
            _ => LIBRARY_NAMES.iter().find_map(|name| open(terminated(name).as_ptr())),
        }
    }
}

#[cfg(not(unix))]
fn system_library() -> Option<Api> {
    None
}
