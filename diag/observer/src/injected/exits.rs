//! Noting a driver that calls `exit` within an OpenCL call. A callback or a signal handler of the
//! program's may do so too, so what counts is whose code the caller is.

use super::elf::Object;
use super::text::Field::Number;
use super::{calls, loaders, state};
use crate::record::{Owner, note};
use core::arch::naked_asm;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

static REAL: AtomicUsize = AtomicUsize::new(0);

/// Redirects the `exit` of a C library that nothing is bound to yet.
pub fn adopt(library: Object) {
    loaders::redirect(library, b"exit", &mut |address| {
        REAL.compare_exchange(0, address, Relaxed, Relaxed).ok()?;
        Some(thunk as *const () as usize)
    });
}

/// Passes its return address on as a second argument.
#[unsafe(naked)]
unsafe extern "C" fn thunk(status: i32) -> ! {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("mov rsi, [rsp]", "jmp {}", sym exit);
    #[cfg(target_arch = "aarch64")]
    naked_asm!("mov x1, x30", "b {}", sym exit);
    #[cfg(target_arch = "arm")]
    naked_asm!("mov r1, lr", "b {}", sym exit);
}

unsafe extern "C" fn exit(status: i32, return_address: usize) -> ! {
    if let Some(function) = calls::in_progress()
        && let Some(mut state) = state::lock()
        && state.recorder.record().is_some()
        && let Some(caller) = state.objects.holding(return_address.wrapping_sub(1))
        && matches!(caller.owner, Owner::Driver | Owner::Loader)
    {
        state.recorder.note(note::EXITED_IN, &[Number(function as u64)]);
    }
    // SAFETY: the address must be that of `exit`. No symbol leads here until it is.
    unsafe {
        let real: unsafe extern "C" fn(i32) -> ! = core::mem::transmute(REAL.load(Relaxed));
        real(status)
    }
}
