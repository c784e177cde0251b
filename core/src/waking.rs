//! Telling an event loop that a command has ended.

#![allow(unsafe_code)]

use crate::error::{Result, check};
use crate::parking::Ticket;
use crate::queue::Progress;
use crate::{Completed, Event, Transfer, queue, serial};
use core::task::{Context, Poll, Waker, ready};
use core::{pin::Pin, ptr};
use picocl_ffi::{CL_COMPLETE, Call, EventNotify, c_void, cl_event};

extern "system" fn wake(_: cl_event, _: i32, ticket: *mut c_void) {
    if let Some(waker) = Ticket::from_number(ticket.addr()).unpark() {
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
    ticket: Option<Ticket>,
}

impl Watch {
    /// Ready when it is time to wait for the event, which gives the result.
    fn poll(&mut self, event: &Event<'_>, waker: &Waker) -> Poll<()> {
        let is_running = match self.ticket {
            // A driver may call back just before the event shows its end.
            Some(ticket) if !ticket.replace(waker) => {
                self.ticket = None;
                return Poll::Ready(());
            }
            Some(_) => event.is_complete() == Ok(false),
            None => {
                self.ticket = Self::subscribe(event, waker);
                // Without a flush the command may never start. This comes last, so that an end
                // just before the callback was set is not missed. If it fails, waiting says why.
                queue::flush_for(event) == Ok(Progress::Running)
            }
        };
        if !is_running {
            self.ticket.take().and_then(Ticket::unpark);
            return Poll::Ready(());
        }
        if self.ticket.is_none() {
            // With no callback, or no room in the table, the only way is to ask again.
            waker.wake_by_ref();
        }
        Poll::Pending
    }

    fn subscribe(event: &Event<'_>, waker: &Waker) -> Option<Ticket> {
        if !event.can_call_back() {
            return None;
        }
        let ticket = Ticket::park(waker)?;
        let number = ptr::without_provenance_mut(ticket.number());
        // SAFETY: the callback must be sound at any time, and `wake` is, with any number.
        if unsafe { event.on_end(Some(wake), number) }.is_err() {
            ticket.unpark();
            return None;
        }
        Some(ticket)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.ticket.and_then(Ticket::unpark);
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
