//! Working under a limit on the stack that is too low for `diag` itself. Children keep the limit,
//! as the subject's programs do.

#![allow(unsafe_code)]

use corosensei::stack::DefaultStack;

/// Several times what `diag` needs.
const ENOUGH: usize = 1 << 20;

/// Does the work, on a stack of its own if this process's is small. A thread may not be allowed.
pub fn with_enough<T>(work: impl FnOnce() -> T) -> T {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: the pointer must be to a limit that may be written, and is.
    unsafe { libc::getrlimit(libc::RLIMIT_STACK, &raw mut limit) };
    if limit.rlim_cur < ENOUGH as libc::rlim_t
        && let Ok(stack) = DefaultStack::new(ENOUGH)
    {
        return corosensei::on_stack(stack, work);
    }
    work()
}
