//! The ways in: the dispatch table and the ICD entry points.

use crate::script::{Act, SCRIPT};
use crate::{calls, faults};
use picocl_ffi::*;
use std::ffi::CStr;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static DISPATCH_DATA: AtomicUsize = AtomicUsize::new(0);
static TABLE: [AtomicUsize; 150] = [const { AtomicUsize::new(0) }; 150];
pub static PLATFORM: LazyLock<u64> = LazyLock::new(crate::objects::header);

macro_rules! define_entries {
    ($($slot:literal $since:ident $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        fn entry(call: Call) -> usize {
            $(
                #[allow(non_snake_case)]
                unsafe extern "system" fn $name($($arg: $ty),*) -> $ret {
                    let returns_status = stringify!($ret) == "i32";
                    // SAFETY: the arguments must suit the function, which is the caller's duty
                    // under the specification. No result is a callback.
                    unsafe { Word::from_word(enter(Call::$name, &[$($arg.to_word()),*], returns_status)) }
                }
            )*
            [$($name as *const () as usize),*][call as usize]
        }
    };
}
picocl_ffi::for_each_function!(define_entries);

/// # Safety
/// `arguments` must be valid for `call`.
unsafe fn enter(call: Call, arguments: &[u64], returns_status: bool) -> u64 {
    let step = if call == Call::clGetPlatformIDs { "clIcdGetPlatformIDsKHR" } else { call.name() };
    let fault = faults::at(step);
    // SAFETY: the caller vouches for the arguments, the last of which is the place for the size
    // in a query, and for the status in a function that returns a handle.
    unsafe {
        let arguments = &mut arguments.to_vec()[..];
        match fault {
            Some(Act::Zero(places)) => places.iter().for_each(|&place| arguments[place] = 0),
            Some(Act::ZeroBehind(place)) => calls::put(arguments[*place], 0usize),
            Some(Act::Wrap(place, limit)) => arguments[*place] %= limit,
            _ => {}
        }
        let result = match fault {
            Some(Act::Fail(status)) => Err(*status),
            Some(Act::Null) => Ok(0),
            _ if SCRIPT.forward.is_some() => return crate::forward::pass_on(call, arguments),
            _ => calls::run(call, arguments),
        };
        if let (Some(Act::Miscompute(index)), Call::clEnqueueNDRangeKernel) = (fault, call) {
            calls::spoil(arguments[1], *index);
        }
        let last = arguments.last().copied().unwrap_or(0);
        if let (Some(Act::Size(size)), true) = (fault, step.ends_with("Info")) {
            calls::put(last, *size);
            return 0;
        }
        let status = result.err().unwrap_or(0);
        if returns_status {
            return status.to_word();
        } else if !step.starts_with("clGetExtension") && !step.starts_with("clSVM") {
            calls::put(last, status);
        }
        result.unwrap_or(0)
    }
}

fn offered(call: Call) -> usize {
    if SCRIPT.lacks.iter().any(|name| name == call.name()) { 0 } else { entry(call) }
}

/// The dispatch table's address.
pub fn address() -> usize {
    static FILLED: LazyLock<usize> = LazyLock::new(|| {
        for &call in Call::ALL {
            let is_tagged = matches!(call, Call::clGetPlatformIDs | Call::clUnloadCompiler);
            let icd2 = if is_tagged { ICD2_TAG } else { 0 };
            TABLE[call.slot()].store(if SCRIPT.icd2 { icd2 } else { offered(call) }, Relaxed);
        }
        TABLE.as_ptr() as usize
    });
    *FILLED
}

pub fn dispatch_data() -> usize {
    DISPATCH_DATA.load(Relaxed)
}

unsafe extern "system" fn function_for_platform(_: cl_platform_id, name: *const c_char) -> usize {
    // SAFETY: the specification has the caller pass a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    Call::ALL.iter().find(|call| call.name() == name).map_or(0, |&call| offered(call))
}

unsafe extern "system" fn set_dispatch_data(platform: *mut [usize; 2], data: usize) -> i32 {
    DISPATCH_DATA.store(data, Relaxed);
    // SAFETY: the platform must be ours, whose header has two words.
    unsafe { (*platform)[1] = data };
    0
}

/// The one symbol that `cl_khr_icd` needs.
///
/// # Safety
/// `name` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> usize {
    faults::at("clGetExtensionFunctionAddress");
    // SAFETY: the caller passes a C string.
    match &*unsafe { CStr::from_ptr(name) }.to_string_lossy() {
        name if SCRIPT
            .lacks
            .iter()
            .any(|lacking| lacking.strip_prefix("lookup:").unwrap_or(lacking) == name) =>
        {
            0
        }
        "clIcdGetPlatformIDsKHR" => entry(Call::clGetPlatformIDs),
        "clGetPlatformInfo" => entry(Call::clGetPlatformInfo),
        "clIcdGetFunctionAddressForPlatformKHR" if SCRIPT.icd2 => {
            function_for_platform as *const () as usize
        }
        "clIcdSetPlatformDispatchDataKHR" if SCRIPT.icd2 => set_dispatch_data as *const () as usize,
        _ => 0,
    }
}
