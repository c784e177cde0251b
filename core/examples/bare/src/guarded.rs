//! A start through the guard, in the state directory that the argument names. The guard makes the
//! reference check itself.

use crate::print;
use core::ffi::{CStr, c_char, c_int};
use core::fmt::{Display, Write};
use picocl::guard::{Guard, Started};
use picocl::reference::SOURCE;

#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    if count != 2 {
        print(b"usage: bare STATE_DIRECTORY\n");
        return 2;
    }
    // SAFETY: there must be a second argument, and the count says so.
    let directory = unsafe { CStr::from_ptr(*arguments.add(1)) };
    match &Guard::new(directory.to_bytes()).start() {
        Ok(started) => work(started).map_or_else(|error| fail(&error), |()| 0),
        Err(unavailable) => fail(unavailable),
    }
}

fn work(started: &Started) -> picocl::Result<()> {
    if cfg!(feature = "cache") {
        started.build(&started.device().context()?, SOURCE, c"")?;
    }
    print(started.name().as_bytes());
    print(b": pass\n");
    Ok(())
}

fn fail(reason: &impl Display) -> c_int {
    if cfg!(feature = "reasons") {
        _ = writeln!(crate::Stdout, "{reason}");
    } else {
        print(b"no OpenCL device works\n");
    }
    1
}
