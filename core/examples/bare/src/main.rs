//! The reference check in a Linux executable with no `std`, no allocator and no way to panic.
//! With feature `guard` it takes a state directory, and checks the device that the guard chooses.

#![no_std]
#![no_main]

use core::ffi::c_int;
use core::fmt::{self, Write};
use picocl::reference::{self, Failure};
use picocl::{Device, Info};

fn print(bytes: &[u8]) {
    // SAFETY: the pointer must have that many readable bytes, as a slice does.
    unsafe { libc::write(1, bytes.as_ptr().cast(), bytes.len()) };
}

struct Stdout;

impl Write for Stdout {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        print(text.as_bytes());
        Ok(())
    }
}

#[inline(always)]
fn check(device: Device<'_>) -> Result<(), Failure> {
    let mut storage = [0; 256];
    // The guard has already run it.
    #[cfg(not(feature = "guard"))]
    reference::check(device)?;
    let name = device.list(Device::NAME.bytes(), &mut storage)?;
    print(name.strip_suffix(b"\0").unwrap_or(name));
    print(b": pass\n");
    Ok(())
}

#[inline(always)]
fn report(result: Result<(), Failure>) -> c_int {
    result.inspect_err(|failure| _ = writeln!(Stdout, "{failure}")).is_err().into()
}

#[cfg(feature = "guard")]
#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, arguments: *const *const core::ffi::c_char) -> c_int {
    if count != 2 {
        print(b"usage: bare STATE_DIRECTORY\n");
        return 2;
    }
    // SAFETY: there must be a second argument, and the count says so.
    let directory = unsafe { core::ffi::CStr::from_ptr(*arguments.add(1)) };
    let run = |started: &picocl::guard::Started| {
        started.build(&started.device().context()?, reference::SOURCE, c"")?;
        check(started.device())
    };
    match &picocl::guard::Guard::new(directory.to_bytes()).start() {
        Ok(started) => report(run(started)),
        Err(reason) => {
            _ = writeln!(Stdout, "{reason}");
            1
        }
    }
}

#[cfg(not(feature = "guard"))]
#[unsafe(no_mangle)]
extern "C" fn main() -> c_int {
    use picocl::{Cl, ffi::Api};
    // SAFETY: the library must be OpenCL and stay loaded. It is the system's, and is never closed.
    let cl = unsafe {
        let library = libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_NOW);
        if library.is_null() {
            print(b"libOpenCL.so.1 cannot be opened\n");
            return 1;
        }
        Cl::new(Api::from_lookup(|name| libc::dlsym(library, name.as_ptr())))
    };
    report(cl.gpu_or_cpu().map_err(Failure::from).and_then(check))
}

/// Calls a function that does not exist, so the link fails if any panic can be reached.
#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    unsafe extern "C" {
        safe fn a_panic_path_survived_linking() -> !;
    }
    a_panic_path_survived_linking()
}

#[link(name = "c")]
unsafe extern "C" {}
