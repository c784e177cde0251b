//! Where the wakers of sleeping futures wait for a driver's callback.
//!
//! A callback cannot be taken back, so it is never given the address of a future. It gets a ticket
//! for a place in a static table, and a ticket that is out of date does nothing. The table has no
//! lock, because a callback may interrupt the very thread that would hold it.

#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use core::task::Waker;

/// How many futures can sleep at once.
const PLACES: usize = 64;

// A state is the sum of a phase, `PHASES` times the place's index, and `ROUND` times the number of
// wakers that the place has held.
const PHASES: usize = 4;
const ROUND: usize = PHASES * PLACES;

/// The place has no waker.
const FREE: usize = 0;
/// One thread has the place to itself.
const HELD: usize = 1;
/// The waker waits for the callback.
const PARKED: usize = 2;
/// The future is replacing its waker. A callback changes this to `HELD`, which tells the future.
const REPLACING: usize = 3;

struct Place {
    state: AtomicUsize,
    waker: UnsafeCell<Option<Waker>>,
}

// SAFETY: threads must not race on the waker. Only the one that moved the state out of `FREE` or
// `PARKED` touches it, until that thread moves the state back to one of them.
unsafe impl Sync for Place {}

static TABLE: [Place; PLACES] =
    [const { Place { state: AtomicUsize::new(FREE), waker: UnsafeCell::new(None) } }; PLACES];

/// The state of a place while one waker is parked there, less the phase.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ticket(usize);

impl Ticket {
    /// Keeps a clone of `waker` in a free place, if there is one.
    pub(crate) fn park(waker: &Waker) -> Option<Self> {
        for (index, place) in TABLE.iter().enumerate() {
            let state = place.state.load(Relaxed);
            if state % PHASES == FREE
                && place.state.compare_exchange(state, state + HELD, Acquire, Relaxed).is_ok()
            {
                let ticket = Self((state - state % ROUND).wrapping_add(ROUND) + index * PHASES);
                // SAFETY: this thread must have the place to itself, and has just claimed it. A
                // free place has no waker to drop.
                unsafe { place.waker.get().write(Some(waker.clone())) };
                place.state.store(ticket.0 + PARKED, Release);
                return Some(ticket);
            }
        }
        None
    }

    /// The ticket as a callback's argument.
    pub(crate) fn number(self) -> usize {
        self.0
    }

    /// Any number is harmless. One that [`Ticket::number`] did not give at worst wakes a task early.
    pub(crate) fn from_number(number: usize) -> Self {
        Self(number - number % PHASES)
    }

    /// Frees the place and gives its waker, unless that is gone or is being replaced.
    pub(crate) fn unpark(self) -> Option<Waker> {
        let is_ours = |state| state == self.0 + PARKED || state == self.0 + REPLACING;
        let hold = |state| is_ours(state).then_some(self.0 + HELD);
        if self.place().state.fetch_update(Acquire, Relaxed, hold) != Ok(self.0 + PARKED) {
            return None;
        }
        // SAFETY: this thread must have the place to itself, and has just claimed it.
        unsafe { self.free() }
    }

    /// Puts a clone of `waker` in the place. It is false if the callback has come, which ends the
    /// ticket.
    pub(crate) fn replace(self, waker: &Waker) -> bool {
        let (place, parked, replacing) = (self.place(), self.0 + PARKED, self.0 + REPLACING);
        if place.state.compare_exchange(parked, replacing, Acquire, Relaxed).is_err() {
            return false;
        }
        // SAFETY: this thread must have the place to itself, and has just claimed it.
        if let Some(parked) = unsafe { &mut *place.waker.get() } {
            parked.clone_from(waker);
        }
        if place.state.compare_exchange(replacing, parked, AcqRel, Acquire).is_ok() {
            return true;
        }
        // SAFETY: this thread must still have the place to itself. The callback left it alone.
        drop(unsafe { self.free() });
        false
    }

    /// # Safety
    /// This thread must have the place to itself.
    unsafe fn free(self) -> Option<Waker> {
        let place = self.place();
        // SAFETY: the reference must be the only one, which the caller ensures.
        let waker = unsafe { (*place.waker.get()).take() };
        place.state.store(self.0 + FREE, Release);
        waker
    }

    fn place(self) -> &'static Place {
        #[allow(clippy::indexing_slicing, reason = "a remainder is less than the table's length")]
        &TABLE[self.0 / PHASES % PLACES]
    }
}

#[cfg(test)]
#[allow(clippy::unwrap_used, reason = "a test may panic")]
mod tests {
    extern crate std;

    use super::*;
    use core::sync::atomic::AtomicBool;
    use std::{sync::Arc, task::Wake};

    #[derive(Default)]
    struct Flag(AtomicBool);

    impl Wake for Flag {
        fn wake(self: Arc<Self>) {
            self.0.store(true, Relaxed);
        }
    }

    /// Calls back for its ticket when dropped, which happens while the waker is being replaced.
    #[derive(Default)]
    struct CallsBack(AtomicUsize);

    impl Wake for CallsBack {
        fn wake(self: Arc<Self>) {
            unreachable!("it is replaced before the callback");
        }
    }

    impl Drop for CallsBack {
        fn drop(&mut self) {
            assert!(Ticket::from_number(self.0.load(Relaxed)).unpark().is_none());
        }
    }

    #[test]
    fn a_callback_during_a_replacement_is_not_lost() {
        let (first, second) = (Arc::new(CallsBack::default()), Arc::new(Flag::default()));
        let ticket = Ticket::park(&first.clone().into()).unwrap();
        first.0.store(ticket.number(), Relaxed);
        drop(first);
        assert!(!ticket.replace(&second.clone().into()));
        assert_eq!(Arc::strong_count(&second), 1);
    }

    #[test]
    fn an_old_ticket_leaves_the_next_waker_alone() {
        let flag = Arc::new(Flag::default());
        let old = Ticket::park(Waker::noop()).unwrap();
        assert!(old.unpark().is_some());
        let new = Ticket::park(Waker::noop()).unwrap();
        assert!(old.unpark().is_none() && !old.replace(Waker::noop()));
        assert!(new.replace(&flag.clone().into()));
        new.unpark().unwrap().wake();
        assert!(flag.0.load(Relaxed));
    }
}
