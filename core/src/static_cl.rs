//! A `Cl` that lives as long as the program.

#![allow(unsafe_code)]

use crate::Cl;
use crate::lock::Lock;
use core::cell::UnsafeCell;
use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::{Acquire, Release};

/// A place for a [`Cl`] that is filled once. In a `static`, it makes every object `'static`.
///
/// ```no_run
/// use picocl::{Cl, Queue, StaticCl};
///
/// fn queue(open: fn() -> picocl::Result<Cl>) -> picocl::Result<Queue<'static>> {
///     static CL: StaticCl = StaticCl::new();
///     CL.get_or_try_init(open)?.gpu_or_cpu()?.context()?.queue()
/// }
/// ```
#[derive(Debug, Default)]
pub struct StaticCl {
    is_filled: AtomicBool,
    cl: UnsafeCell<Option<Cl>>,
}

// SAFETY: threads must not race on the cell. It is written once, under a lock, and read only after
// `is_filled` says so.
unsafe impl Sync for StaticCl {}

impl StaticCl {
    /// An empty place.
    pub const fn new() -> Self {
        Self { is_filled: AtomicBool::new(false), cl: UnsafeCell::new(None) }
    }

    /// The `Cl`, if the place has been filled.
    pub fn get(&self) -> Option<&Cl> {
        // SAFETY: the cell must not be written any more, and is not once it is filled.
        if self.is_filled.load(Acquire) { unsafe { (*self.cl.get()).as_ref() } } else { None }
    }

    /// The `Cl`, which `open` makes if the place is empty. A failure leaves it empty. Threads that
    /// race may each call `open`, and all get the same `Cl`.
    pub fn get_or_try_init<E>(&self, open: impl FnOnce() -> Result<Cl, E>) -> Result<&Cl, E> {
        static FILLING: Lock = Lock::new();
        if let Some(cl) = self.get() {
            return Ok(cl);
        }
        let opened = open()?;
        let _turn = FILLING.take();
        if let Some(cl) = self.get() {
            return Ok(cl);
        }
        // SAFETY: nothing else may use the cell. Writers hold the lock, and readers await the flag.
        let cl = unsafe {
            self.cl.get().write(Some(opened));
            (*self.cl.get()).as_ref().unwrap_unchecked()
        };
        self.is_filled.store(true, Release);
        Ok(cl)
    }
}
