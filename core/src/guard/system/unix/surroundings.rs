//! The facts about this process and machine that a verdict depends on.

use super::{file_identity, read_start, relaunch, text_at};
use crate::guard::wire::bytes_of;
use core::ffi::c_char;
use core::ptr;

/// Milliseconds since the boot.
pub(in crate::guard) fn now() -> u64 {
    let mut time = core::mem::MaybeUninit::<libc::timespec>::zeroed();
    // SAFETY: the call may write one `timespec`, for which zero is valid too.
    let time = unsafe {
        libc::clock_gettime(libc::CLOCK_MONOTONIC, time.as_mut_ptr());
        time.assume_init()
    };
    time.tv_sec as u64 * 1000 + time.tv_nsec as u64 / 1_000_000
}

/// What tells this application from others that share the directory.
pub(in crate::guard) fn describe_application(feed: &mut dyn FnMut(&[u8])) {
    feed(relaunch::executable().0.to_bytes());
    // SAFETY: this has no precondition.
    feed(bytes_of(&unsafe { libc::geteuid() }));
}

/// What can change under an application, apart from drivers and variables.
pub(in crate::guard) fn describe_surroundings(feed: &mut dyn FnMut(&[u8])) {
    let (mut boot, mut groups) = ([0; 40], [0; 256]);
    read_start(c"/proc/sys/kernel/random/boot_id", &mut boot);
    // SAFETY: each call may write as much as it is told, which is the size of its storage.
    unsafe {
        #[cfg(any(target_vendor = "apple", target_os = "freebsd"))]
        {
            let (place, mut size) = (boot.as_mut_ptr().cast(), boot.len());
            libc::sysctlbyname(c"kern.boottime".as_ptr(), place, &mut size, ptr::null_mut(), 0);
        }
        libc::getgroups(groups.len() as _, groups.as_mut_ptr());
        feed(bytes_of(&[libc::getuid(), libc::getegid()]));
    }
    feed(&boot);
    feed(bytes_of(&groups));
    // A GPU that comes or goes changes the device nodes.
    for path in [c"/proc/self/exe", relaunch::executable().0, c"/dev/dri", c"/dev/kfd"] {
        feed(bytes_of(&file_identity(path)));
    }
}

/// Visits each `NAME=value` of the environment. A NUL follows each in memory.
pub(in crate::guard) fn each_variable(visit: &mut dyn FnMut(&[u8])) {
    // SAFETY: the environment is null or a list of texts that ends in null. No program may change
    // it while another thread reads it.
    unsafe {
        #[cfg(target_vendor = "apple")]
        let mut next: *const *const c_char = (*libc::_NSGetEnviron()).cast();
        #[cfg(not(target_vendor = "apple"))]
        let mut next = {
            unsafe extern "C" {
                static mut environ: *const *const c_char;
            }
            environ
        };
        while !next.is_null() && !ptr::read(next).is_null() {
            visit(text_at(*next).to_bytes());
            next = next.add(1);
        }
    }
}
