//! The reference check in a Linux executable with no `std`, no allocator and no way to panic.
//! Feature `guard` gives it the `main` of `guarded.rs` instead.

#![no_std]
#![no_main]

#[cfg(feature = "guard")]
mod guarded;

use core::fmt::{self, Write};
#[cfg(not(feature = "guard"))]
use picocl::{Cl, Device, Info, ffi::Api, reference, reference::Failure};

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

#[cfg(not(feature = "guard"))]
fn check(cl: &Cl) -> Result<(), Failure> {
    let (device, mut storage) = (cl.gpu_or_cpu()?, [0; 256]);
    reference::check(device)?;
    let name = device.list(Device::NAME.bytes(), &mut storage)?;
    print(name.strip_suffix(b"\0").unwrap_or(name));
    print(b": pass\n");
    Ok(())
}

#[cfg(not(feature = "guard"))]
#[unsafe(no_mangle)]
extern "C" fn main() -> core::ffi::c_int {
    // SAFETY: the library must be OpenCL and stay loaded. It is the system's, and is never closed.
    let cl = unsafe {
        let library = libc::dlopen(c"libOpenCL.so.1".as_ptr(), libc::RTLD_NOW);
        if library.is_null() {
            print(b"libOpenCL.so.1 cannot be opened\n");
            return 1;
        }
        Cl::new(Api::from_lookup(|name| libc::dlsym(library, name.as_ptr())))
    };
    check(&cl).inspect_err(|failure| _ = writeln!(Stdout, "{failure}")).is_err().into()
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
