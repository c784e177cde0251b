//! Making calls take turns on a platform that is not thread-safe, such as one of OpenCL 1.0.
//!
//! A context on such a platform gets another function table, whose entries hold one lock while
//! they call the real ones. So other platforms pay nothing for each call.

#![allow(unsafe_code)]

use crate::error::{Error, Result, ensure};
use crate::lock::Lock;
use core::cell::UnsafeCell;
use picocl_ffi::*;

/// Held during each call to a platform that is not thread-safe.
pub(crate) static CALLS: Lock = Lock::new();

/// A C function has no state of its own, so the real table is kept here. It is written once.
static TABLES: Place = Place(UnsafeCell::new(None));

struct Place(UnsafeCell<Option<Tables>>);

// SAFETY: threads must not race on it. It is written under `CALLS`, before any reference exists.
unsafe impl Sync for Place {}

struct Tables {
    real: Api,
    locking: Api,
}

/// A table that calls the functions of `real` under [`CALLS`].
pub(crate) fn table(real: &Api) -> Result<&'static Api> {
    let _turn = CALLS.take();
    // SAFETY: the write must not overlap another use. The lock is held, and no reference is handed
    // out while the place is empty. Each entry must behave as its function, and forwards to it.
    let tables = unsafe {
        if (*TABLES.0.get()).is_none() {
            let locking = Api::from_calls(|call| match real.has(call) {
                true => locking_function(call),
                false => core::ptr::null(),
            });
            TABLES.0.get().write(Some(Tables { real: real.clone(), locking }));
        }
        (*TABLES.0.get()).as_ref().ok_or(Error::NotThreadSafe)?
    };
    let is_same = Call::ALL.iter().all(|&call| tables.real.address(call) == real.address(call));
    ensure(is_same, Error::NotThreadSafe)?;
    Ok(&tables.locking)
}

/// Whether this is the table that [`table`] gives.
pub(crate) fn is_locking(api: &Api) -> bool {
    let start = TABLES.0.get();
    (start..start.wrapping_add(1)).contains(&core::ptr::from_ref(api).cast_mut().cast())
}

/// The table for a function that few programs use. It is left out of the locking table, which
/// every program carries, and must be called [`in_turn`].
pub(crate) fn real(api: &Api) -> &Api {
    if !is_locking(api) {
        return api;
    }
    // SAFETY: the place must not be written meanwhile, and never is once a table is handed out.
    unsafe { &*TABLES.0.get() }.as_ref().map_or(api, |tables| &tables.real)
}

/// Makes a call to a function of [`real`], under [`CALLS`] if the calls of `api` take turns.
pub(crate) fn in_turn<T>(api: &Api, call: impl FnOnce() -> T) -> T {
    let _turn = is_locking(api).then(|| CALLS.take());
    call()
}

macro_rules! define_locking_functions {
    ($($slot:literal $since:ident $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        fn locking_function(call: Call) -> *const c_void {
            $(
                #[allow(non_snake_case, clippy::unused_unit)]
                unsafe extern "system" fn $name($($arg: $ty),*) -> $ret {
                    let _turn = CALLS.take();
                    // SAFETY: the real function must be stored, and `table` hands this one out
                    // only if it is. The arguments are the caller's own, meant for it.
                    unsafe {
                        let tables = (*TABLES.0.get()).as_ref().unwrap_unchecked();
                        tables.real.$name().unwrap_unchecked()($($arg),*)
                    }
                }
            )*
            match call {
                $(Call::$name if const { is_needed(Call::$name) } => $name as *const c_void,)*
                _ => core::ptr::null(),
            }
        }
    };
}
picocl_ffi::for_each_function!(define_locking_functions);

/// Whether this crate may call the function. Leaving the others out keeps programs small.
#[rustfmt::skip]
const fn is_needed(call: Call) -> bool {
    use Call::*;
    match call {
        clCreateCommandQueueWithProperties | clCreateProgramWithIL => true,
        clCreateContextFromType | clGetContextInfo | clGetCommandQueueInfo
        | clSetCommandQueueProperty | clCreateImage3D | clGetSupportedImageFormats
        | clGetImageInfo | clCreateSampler | clRetainSampler | clReleaseSampler | clGetSamplerInfo
        | clUnloadCompiler | clCreateKernelsInProgram | clEnqueueCopyImage
        | clEnqueueCopyImageToBuffer | clEnqueueMapImage | clEnqueueTask | clEnqueueNativeKernel
        | clEnqueueMarker | clEnqueueWaitForEvents | clEnqueueBarrier | clSetEventCallback
        | clSetMemObjectDestructorCallback | clCreateUserEvent | clSetUserEventStatus
        | clCreateSubDevices | clRetainDevice | clReleaseDevice
        | clCreateProgramWithBuiltInKernels | clCompileProgram | clLinkProgram
        | clUnloadPlatformCompiler | clEnqueueFillImage | clEnqueueMigrateMemObjects
        | clEnqueueMarkerWithWaitList | clEnqueueBarrierWithWaitList => false,
        _ => call.since().major == 1,
    }
}

#[test]
#[allow(clippy::unwrap_used, reason = "a test may panic")]
fn every_function_that_the_crate_names_is_in_the_table() {
    extern crate std;
    let mut paths = std::vec![std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src")];
    while let Some(path) = paths.pop() {
        if let Ok(entries) = path.read_dir() {
            paths.extend(entries.map(|entry| entry.unwrap().path()));
        } else if !path.ends_with("serial.rs") {
            let source = std::fs::read_to_string(&path).unwrap();
            let avoids_the_table =
                source.contains("serial::real(") || source.contains("!serial::is_locking(");
            for word in source.split(|letter: char| !letter.is_ascii_alphanumeric()) {
                let call =
                    Call::ALL.iter().find(|call| word.starts_with("cl") && call.name() == word);
                let is_served = call.is_none_or(|&call| is_needed(call)) || avoids_the_table;
                assert!(is_served, "{word} in {}", path.display());
            }
        }
    }
}
