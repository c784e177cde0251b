//! A lock that needs no `std`: the operating system's own, or a spin where there is none.

#![allow(unsafe_code)]

/// A lock for a `static`. It guards calls into a driver, not data.
pub(crate) struct Lock(system::Lock);

/// Holds a [`Lock`] until dropped, which must be on the same thread.
pub(crate) struct Turn(&'static Lock, core::marker::PhantomData<*const ()>);

// SAFETY: the lock must be usable from any thread, which is what each system's is for.
unsafe impl Sync for Lock {}

impl Lock {
    /// Whether a waiting thread sleeps. One that spins can starve the holder of lower priority.
    pub(crate) const SLEEPS: bool = cfg!(any(unix, windows));

    pub(crate) const fn new() -> Self {
        Self(system::Lock::new())
    }

    pub(crate) fn take(&'static self) -> Turn {
        self.0.acquire();
        Turn(self, core::marker::PhantomData)
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        // SAFETY: this thread must hold the lock. It took it, as a `Turn` cannot be sent.
        unsafe { self.0.0.release() }
    }
}

#[cfg(unix)]
mod system {
    pub struct Lock(core::cell::UnsafeCell<libc::pthread_mutex_t>);

    impl Lock {
        pub const fn new() -> Self {
            Self(core::cell::UnsafeCell::new(libc::PTHREAD_MUTEX_INITIALIZER))
        }

        pub fn acquire(&'static self) {
            // SAFETY: the mutex must be initialised and never move, and is static.
            unsafe { libc::pthread_mutex_lock(self.0.get()) };
        }

        pub unsafe fn release(&self) {
            // SAFETY: this thread must hold the mutex, which the caller ensures.
            unsafe { libc::pthread_mutex_unlock(self.0.get()) };
        }
    }
}

#[cfg(windows)]
mod system {
    /// An `SRWLOCK`, which is one word that starts as zero.
    pub struct Lock(core::cell::UnsafeCell<usize>);

    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn AcquireSRWLockExclusive(lock: *mut usize);
        fn ReleaseSRWLockExclusive(lock: *mut usize);
    }

    impl Lock {
        pub const fn new() -> Self {
            Self(core::cell::UnsafeCell::new(0))
        }

        pub fn acquire(&'static self) {
            // SAFETY: the lock must be initialised and never move, and is static.
            unsafe { AcquireSRWLockExclusive(self.0.get()) }
        }

        pub unsafe fn release(&self) {
            // SAFETY: this thread must hold the lock, which the caller ensures.
            unsafe { ReleaseSRWLockExclusive(self.0.get()) }
        }
    }
}

#[cfg(not(any(unix, windows)))]
mod system {
    use core::sync::atomic::{AtomicBool, Ordering};

    pub struct Lock(AtomicBool);

    impl Lock {
        pub const fn new() -> Self {
            Self(AtomicBool::new(false))
        }

        pub fn acquire(&'static self) {
            while self.0.swap(true, Ordering::Acquire) {
                core::hint::spin_loop();
            }
        }

        pub unsafe fn release(&self) {
            self.0.store(false, Ordering::Release);
        }
    }
}
