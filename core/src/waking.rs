//! Telling an event loop that a command has ended.
//!
//! A driver's callback cannot be taken back, so it is never given the address of a future. It gets
//! a ticket for a place in a static table, and a ticket that is out of date does nothing.

#![allow(unsafe_code)]

use crate::error::{Result, check};
use crate::lock::Lock;
use crate::{Completed, Event, Transfer, queue, serial};
use core::task::{Context, Poll, Waker, ready};
use core::{cell::UnsafeCell, pin::Pin, ptr};
use picocl_ffi::{CL_COMPLETE, Call, EventNotify, c_void, cl_event};

/// How many futures can sleep at once. Any more ask to be polled again, until there is room.
const PLACES: usize = 64;

/// Each place has its latest ticket, whose remainder is the place's index, and a waker if in use.
type Places = [(usize, Option<Waker>); PLACES];

struct Table(UnsafeCell<Places>);

// SAFETY: threads must not race on it, and `with_places` lets in one at a time.
unsafe impl Sync for Table {}

/// A waker is someone else's code, so `work` must not clone, wake or drop one.
fn with_places<T>(work: impl FnOnce(&mut Places) -> T) -> T {
    static LOCK: Lock = Lock::new();
    static TABLE: Table = Table(UnsafeCell::new([const { (0, None) }; PLACES]));
    let _turn = LOCK.take();
    // SAFETY: the reference must be the only one, which the lock ensures.
    work(unsafe { &mut *TABLE.0.get() })
}

/// Moves the waker to a free place, if there is one, and gives its ticket.
fn park(waker: &mut Option<Waker>) -> Option<usize> {
    with_places(|places| {
        let (index, (ticket, place)) =
            places.iter_mut().enumerate().find(|(_, (_, place))| place.is_none())?;
        *ticket = (*ticket / PLACES).wrapping_add(1).wrapping_mul(PLACES) + index;
        *place = waker.take();
        Some(*ticket)
    })
}

/// Swaps `waker` with the ticket's, unless that is gone. Swapping in `None` frees the place.
fn swap(ticket: usize, waker: &mut Option<Waker>) -> bool {
    with_places(|places| match places.get_mut(ticket % PLACES) {
        Some((latest, place @ Some(_))) if *latest == ticket => {
            core::mem::swap(place, waker);
            true
        }
        _ => false,
    })
}

fn unpark(ticket: usize) -> Option<Waker> {
    let mut waker = None;
    swap(ticket, &mut waker);
    waker
}

extern "system" fn wake(_: cl_event, _: i32, ticket: *mut c_void) {
    if let Some(waker) = unpark(ticket.addr()) {
        waker.wake();
    }
}

impl Event<'_> {
    /// Flushes the command's queue, and has `signal` called once when the command ends, well or
    /// badly. That suits a loop that sleeps on a descriptor; [`Event::wait`] then gives the result.
    ///
    /// `signal` may run at once or on a driver's thread, and must not call OpenCL. On a platform
    /// whose calls take turns, this waits for the command.
    pub fn notify<F: Fn() + Sync>(&self, signal: &'static F) -> Result<()> {
        unsafe extern "system" fn call<F: Fn()>(_: cl_event, _: i32, signal: *mut c_void) {
            // SAFETY: it must point to a live `F` that any thread may use, as `notify`'s does.
            unsafe { (*signal.cast::<F>())() }
        }
        queue::flush_for(self)?;
        if self.can_call_back() {
            // SAFETY: the callback must be sound with this pointer for ever, and it is static.
            return unsafe {
                self.on_end(Some(call::<F>), ptr::from_ref(signal).cast_mut().cast())
            };
        }
        let waited = self.wait_for_end();
        // A failed command has ended too.
        if self.is_complete() == Ok(false) {
            waited?;
        }
        signal();
        Ok(())
    }

    /// Where calls take turns, a callback would run during one, and must not run others' code.
    fn can_call_back(&self) -> bool {
        !serial::is_locking(self.object.api) && self.object.api.has(Call::clSetEventCallback)
    }

    /// # Safety
    /// Calling `callback` with `data` must be sound on any thread, at any time from now on.
    unsafe fn on_end(&self, callback: EventNotify, data: *mut c_void) -> Result<()> {
        let set = self.object.api.clSetEventCallback()?;
        // SAFETY: the event must be live, and we own a reference. The caller vouches for the rest.
        check(Call::clSetEventCallback, unsafe { set(self.raw(), CL_COMPLETE, callback, data) })
    }
}

/// One future's claim on a callback.
#[derive(Debug, Default)]
struct Watch {
    ticket: Option<usize>,
    is_flushed: bool,
}

impl Watch {
    /// Ready when it is time to wait for the event, which gives the result.
    fn poll(&mut self, event: &Event<'_>, waker: &Waker) -> Poll<()> {
        if let Some(ticket) = self.ticket {
            // A driver may call back just before the event shows its end.
            if !swap(ticket, &mut Some(waker.clone())) {
                self.ticket = None;
                return Poll::Ready(());
            }
        } else {
            // Without a flush the command may never start. Waiting flushes too, or says why not.
            if !self.is_flushed && queue::flush_for(event).is_err() {
                return Poll::Ready(());
            }
            self.is_flushed = true;
            self.ticket = Self::subscribe(event, waker);
        }
        // This comes last, so that an end just before the callback was set is not missed.
        if event.is_complete() != Ok(false) {
            self.ticket.take().and_then(unpark);
            return Poll::Ready(());
        }
        if self.ticket.is_none() {
            waker.wake_by_ref();
        }
        Poll::Pending
    }

    fn subscribe(event: &Event<'_>, waker: &Waker) -> Option<usize> {
        if !event.can_call_back() {
            return None;
        }
        let ticket = park(&mut Some(waker.clone()))?;
        // SAFETY: the callback must be sound at any time, and `wake` is, with any number.
        if unsafe { event.on_end(Some(wake), ptr::without_provenance_mut(ticket)) }.is_err() {
            unpark(ticket);
            return None;
        }
        Some(ticket)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.ticket.and_then(unpark);
    }
}

/// The future of an [`Event`] or a [`Transfer`], for any executor. It flushes the command's queue,
/// and gives what `wait` gives. Dropping it is like dropping the event or transfer.
///
/// ```no_run
/// # async fn demo(queue: &picocl::Queue<'_>, results: &picocl::Buffer<'_, f32>) -> picocl::Result<()> {
/// let frame = results.start_read(queue, 0, queue.pinned(1024)?)?.await?;
/// queue.marker()?.await?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "a future does nothing unless it is polled"]
pub struct Waiting<T> {
    watch: Watch,
    /// `None` once the result has been given.
    command: Option<T>,
}

// Nothing points into it, and a frame's elements stay in place when the frame moves.
impl<T> Unpin for Waiting<T> {}

impl<'cl> IntoFuture for Event<'cl> {
    type Output = Result<Completed<'cl>>;
    type IntoFuture = Waiting<Self>;

    fn into_future(self) -> Waiting<Self> {
        Waiting { watch: Watch::default(), command: Some(self) }
    }
}

impl<'cl> Future for Waiting<Event<'cl>> {
    type Output = Result<Completed<'cl>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self { watch, command } = self.get_mut();
        if let Some(event) = command {
            ready!(watch.poll(event, context.waker()));
        }
        command.take().map_or(Poll::Pending, |event| Poll::Ready(event.wait()))
    }
}

impl<F> IntoFuture for Transfer<'_, F> {
    type Output = Result<F>;
    type IntoFuture = Waiting<Self>;

    fn into_future(self) -> Waiting<Self> {
        Waiting { watch: Watch::default(), command: Some(self) }
    }
}

impl<F> Future for Waiting<Transfer<'_, F>> {
    type Output = Result<F>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Self { watch, command } = self.get_mut();
        if let Some(transfer) = command {
            ready!(watch.poll(transfer.event(), context.waker()));
        }
        command.take().map_or(Poll::Pending, |transfer| Poll::Ready(transfer.wait()))
    }
}
