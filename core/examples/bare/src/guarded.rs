//! A start through the guard and its cache, in the state directory that the argument names.

use crate::{Stdout, print};
use core::ffi::{CStr, c_char, c_int};
use core::fmt::Write;
use picocl::guard::{Guard, Started};
use picocl::reference::SOURCE;

fn build(started: &Started) -> picocl::Result<()> {
    started.build(&started.device().context()?, SOURCE, c"")?;
    print(started.name().as_bytes());
    print(b": pass\n");
    Ok(())
}

#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, arguments: *const *const c_char) -> c_int {
    if count != 2 {
        print(b"usage: bare STATE_DIRECTORY\n");
        return 2;
    }
    // SAFETY: there must be a second argument, and the count says so.
    let directory = unsafe { CStr::from_ptr(*arguments.add(1)) };
    match &Guard::new(directory.to_bytes()).start() {
        Ok(started) => match build(started) {
            Ok(()) => return 0,
            Err(error) => _ = writeln!(Stdout, "{error}"),
        },
        Err(reason) => _ = writeln!(Stdout, "{reason}"),
    }
    1
}
