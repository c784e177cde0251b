//! Remembers which memory a kernel already has, so that a launch need not set it again.

use core::cell::Cell;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Names one memory object for the life of the process. Its handle cannot, because drivers reuse
/// the addresses of released objects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp(usize);

impl Stamp {
    /// No memory has this one.
    pub(crate) const NONE: Self = Self(0);
    /// All memory has this one once the others have run out, so it is never remembered.
    const LAST: Self = Self(usize::MAX);

    pub(crate) fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        NEXT.fetch_update(Relaxed, Relaxed, |next| next.checked_add(1)).map_or(Self::LAST, Self)
    }
}

/// The memory that each of a kernel's first parameters is set to. Later ones are always set.
#[derive(Debug)]
pub(crate) struct Stamps {
    stamps: [Cell<Stamp>; 12],
    is_lent: Cell<bool>,
}

impl Stamps {
    pub(crate) fn new() -> Self {
        Self { stamps: [const { Cell::new(Stamp::NONE) }; _], is_lent: Cell::new(false) }
    }

    /// Stops remembering, because whoever has the kernel's handle may set its arguments.
    pub(crate) fn lend(&self) {
        self.is_lent.set(true);
        for stamp in &self.stamps {
            stamp.set(Stamp::NONE);
        }
    }

    /// Whether the parameter is known to have this memory.
    #[inline(always)]
    pub(crate) fn has(&self, index: u32, stamp: Stamp) -> bool {
        matches!(self.stamps.get(index as usize), Some(known) if known.get() == stamp)
    }

    /// Notes what a parameter now has.
    #[inline]
    pub(crate) fn note(&self, index: u32, stamp: Stamp) {
        if let Some(known) = self.stamps.get(index as usize) {
            let is_reliable = stamp != Stamp::LAST && !self.is_lent.get();
            known.set(if is_reliable { stamp } else { Stamp::NONE });
        }
    }
}
