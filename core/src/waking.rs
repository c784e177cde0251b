//! Telling an event loop that a command has ended.

#![allow(unsafe_code)]

use crate::error::{Result, check};
use crate::info::answered_by;
use crate::parking::Ticket;
use crate::queue::Progress;
use crate::{Completed, Event, Info, Key, Transfer, queue, serial};
use core::task::{Context, Poll, Waker, ready};
use core::{pin::Pin, ptr};
use picocl_ffi::*;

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
    /// whose calls take turns, this waits for the command. NVIDIA's driver signals up to 20 ms late.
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

    /// NVIDIA's driver looks for ended commands only every 20 ms, which is longer than most frames.
    /// Its own blocking wait spins.
    fn calls_back_late(&self) -> bool {
        const NVIDIA: u32 = 0x10de;
        let mut storage = [0usize; 16];
        let Ok(&[device, ..]) = ContextOf(self).list(Key::new(CL_CONTEXT_DEVICES), &mut storage)
        else {
            return false;
        };
        DeviceOf(self, device as cl_device_id).get(Key::new(CL_DEVICE_VENDOR_ID)) == Ok(NVIDIA)
    }

    /// # Safety
    /// Calling `callback` with `data` must be sound on any thread, at any time from now on.
    unsafe fn on_end(&self, callback: EventNotify, data: *mut c_void) -> Result<()> {
        let set = self.object.api.clSetEventCallback()?;
        // SAFETY: the event must be live, and we own a reference. The caller vouches for the rest.
        check(Call::clSetEventCallback, unsafe { set(self.raw(), CL_COMPLETE, callback, data) })
    }
}

/// An event's context, to ask about its device.
struct ContextOf<'a>(&'a Event<'a>);
answered_by!(ContextOf<'_>, clGetContextInfo, |this| this.0.object.api, this.0.context.0);

/// A device of an event's context.
struct DeviceOf<'a>(&'a Event<'a>, cl_device_id);
answered_by!(DeviceOf<'_>, clGetDeviceInfo, |this| this.0.object.api, this.1);

/// How often a future asks after its command before it relies on a callback that comes late. With
/// nothing else to do, an executor takes some tens of milliseconds for these.
const EAGER_POLLS: u32 = 1 << 18;

/// One future's claim on a callback.
#[derive(Debug, Default)]
struct Watch {
    ticket: Option<Ticket>,
    /// How many polls remain before it asks for the callback. It is `None` until the first.
    eager_polls: Option<u32>,
}

impl Watch {
    /// Ready when it is time to wait for the event, which gives the result.
    fn poll(&mut self, event: &Event<'_>, waker: &Waker) -> Poll<()> {
        // A driver may call back just before the event shows its end.
        if self.ticket.take_if(|ticket| !ticket.replace(waker)).is_some() {
            return Poll::Ready(());
        }
        let is_first = self.eager_polls.is_none();
        let at_first = || if event.calls_back_late() { EAGER_POLLS } else { 0 };
        match self.eager_polls.get_or_insert_with(at_first) {
            0 if self.ticket.is_none() => self.ticket = Self::subscribe(event, waker),
            left => *left = left.saturating_sub(1),
        }
        // This comes last, so that an end just before the callback was set is not missed. Without
        // a flush the command may never start. If either call fails, waiting says why.
        let is_running = if is_first {
            queue::flush_for(event) == Ok(Progress::Running)
        } else {
            event.is_complete() == Ok(false)
        };
        if !is_running {
            self.ticket.take().and_then(Ticket::unpark);
            return Poll::Ready(());
        }
        if self.ticket.is_none() {
            // No callback will come, so the executor is to poll again after its other tasks.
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
/// On an NVIDIA GPU, whose callbacks are slow, it keeps asking to be polled for some tens of
/// milliseconds before it sleeps. The executor's other tasks run in between.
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
