//! Non-blocking transfers. Each owns its host memory, so forgetting one only leaks.

#![allow(unsafe_code)]

use crate::memory::Memory;
use crate::object::{Handle, Object};
use crate::queue::Functions;
use crate::submit::{Sealed, with_event};
use crate::{Buffer, Error, Event, Plain, Result, Submit};
#[cfg(feature = "alloc")]
use alloc::boxed::Box;
use core::mem::ManuallyDrop;
use core::sync::atomic::{Ordering::Acquire, fence};
use core::{fmt, ops::DerefMut};
use picocl_ffi::{CL_FALSE, Call};

/// Host memory that a [`Transfer`] can own: [`Pinned`](crate::Pinned), a `&'static mut [T]`, or
/// with feature `alloc` a `Vec<T>` or `Box<[T]>`.
///
/// # Safety
/// The elements must stay where they are when the value moves, be reachable only through it, and
/// stay valid for ever if it is forgotten.
#[diagnostic::on_unimplemented(
    message = "a transfer of `{T}` cannot own `{Self}`",
    label = "not a frame of `{T}`",
    note = "pass `queue.pinned(len)?` or a `&'static mut [{T}]` by value, or with feature `alloc` a `Vec` or a boxed slice",
    note = "for borrowed memory, use the blocking `read` or `write`"
)]
pub unsafe trait Frame<T>: DerefMut<Target = [T]> {}

// SAFETY: a unique static reference meets each of the three conditions.
unsafe impl<T> Frame<T> for &'static mut [T] {}

// SAFETY: the elements are on the heap, have one owner, and are freed only by dropping it.
#[cfg(feature = "alloc")]
unsafe impl<T> Frame<T> for alloc::vec::Vec<T> {}

// SAFETY: as for `Vec`.
#[cfg(feature = "alloc")]
unsafe impl<T> Frame<T> for Box<[T]> {}

/// A transfer in flight. Dropping it waits for it.
///
/// ```no_run
/// # fn demo(queue: &picocl::Queue, results: &picocl::Buffer<f32>) -> picocl::Result<()> {
/// let reading = results.start_read(queue, 0, queue.pinned(1024)?)?;
/// queue.flush()?;
/// // ... other work ...
/// let frame = reading.wait()?;
/// # Ok(()) }
/// ```
#[derive(Debug)]
#[must_use = "dropping a transfer waits for it"]
pub struct Transfer<'cl, F> {
    event: ManuallyDrop<Event<'cl>>,
    frame: ManuallyDrop<F>,
    /// A reference of our own to the event of the memory's zeroing, or null once that had succeeded.
    zeroing: Handle,
}

/// A transfer that did not start. `?` drops the frame and gives the [`Error`]: as it is, in a
/// `Box<dyn Error>` with feature `alloc`, or in an `anyhow::Error` with feature `anyhow`.
pub struct Rejected<F> {
    /// Why not.
    pub error: Error,
    /// The frame, unless the driver's answer leaves a doubt that it is using it.
    pub frame: Option<F>,
}

impl<'cl, T: Plain> Buffer<'cl, T> {
    /// Starts to copy `frame` into the buffer from `offset` on.
    pub fn start_write<F: Frame<T>>(
        &self,
        on: impl Submit<'cl>,
        offset: usize,
        frame: F,
    ) -> Result<Transfer<'cl, F>, Rejected<F>> {
        self.start(&on, Call::clEnqueueWriteBuffer, offset, frame)
    }

    /// Starts to fill `frame` from `offset` on.
    pub fn start_read<F: Frame<T>>(
        &self,
        on: impl Submit<'cl>,
        offset: usize,
        frame: F,
    ) -> Result<Transfer<'cl, F>, Rejected<F>> {
        self.start(&on, Call::clEnqueueReadBuffer, offset, frame)
    }

    fn start<F: Frame<T>>(
        &self,
        on: &impl Sealed<'cl>,
        call: Call,
        offset: usize,
        frame: F,
    ) -> Result<Transfer<'cl, F>, Rejected<F>> {
        let (queue, memory) = (on.queue(), self.whole.0);
        Transfer::start(&self.memory, frame, |elements| {
            let (start, size) = self.bytes(queue, offset, elements.len())?;
            let Functions { read, write, .. } = queue.functions;
            let (queue, host) = (queue.raw(), elements.as_mut_ptr().cast());
            // SAFETY: the frame must stay valid and untouched until the event completes. The
            // `Transfer` hides it until then, and `Frame` keeps it in place even if forgotten.
            unsafe {
                with_event(on, call, |e| match call {
                    Call::clEnqueueReadBuffer => {
                        read(queue, memory, CL_FALSE, start, size, host, e.count, e.wait, e.out)
                    }
                    _ => write(queue, memory, CL_FALSE, start, size, host, e.count, e.wait, e.out),
                })
            }
        })
    }
}

impl<'cl, F> Transfer<'cl, F> {
    /// Lends the frame's elements to `enqueue`, and hides them until its event completes.
    pub(crate) fn start<T>(
        memory: &Memory<'cl>,
        mut frame: F,
        enqueue: impl FnOnce(&mut [T]) -> Result<Event<'cl>>,
    ) -> Result<Self, Rejected<F>>
    where
        F: Frame<T>,
    {
        let zeroing = match memory.retain_zeroing() {
            Ok(zeroing) => zeroing,
            Err(error) => return Err(Rejected { error, frame: Some(frame) }),
        };
        match enqueue(&mut frame) {
            Ok(event) => Ok(Transfer {
                event: ManuallyDrop::new(event),
                frame: ManuallyDrop::new(frame),
                zeroing: zeroing.map_or(Handle::NULL, Object::into_handle),
            }),
            // Accepted, with no event to wait for.
            Err(error @ Error::BadAnswer(_)) => {
                core::mem::forget(frame);
                Err(Rejected { error, frame: None })
            }
            Err(error) => Err(Rejected { error, frame: Some(frame) }),
        }
    }

    /// The transfer's event, for [`Queue::after`](crate::Queue::after) or to poll.
    pub fn event(&self) -> &Event<'cl> {
        &self.event
    }

    /// Waits, and gives the frame back. After a failure the driver may still hold the frame, so
    /// it is leaked.
    pub fn wait(self) -> Result<F> {
        // SAFETY: this must be the transfer's last use; `ManuallyDrop` keeps `drop` from another.
        unsafe { ManuallyDrop::new(self).finish() }
    }

    /// # Safety
    /// The transfer must not be used afterwards.
    unsafe fn finish(&mut self) -> Result<F> {
        // SAFETY: each field must be taken at most once, which the caller ensures.
        unsafe {
            let event = ManuallyDrop::take(&mut self.event);
            if self.zeroing == Handle::NULL {
                await_copy(event)?;
            } else {
                let zeroing =
                    Event { object: Object::adopt(event.object.api, self.zeroing), ..event };
                await_copy(event)?;
                zeroing.wait()?;
            }
            Ok(ManuallyDrop::take(&mut self.frame))
        }
    }
}

/// Waits for a read or write. OpenCL lets the host use its memory once the event shows the end, and
/// NVIDIA's driver takes microseconds to wait even for a command that has ended.
fn await_copy(event: Event<'_>) -> Result<()> {
    if event.is_complete() == Ok(true) {
        fence(Acquire);
        return Ok(());
    }
    event.wait().map(drop)
}

impl<F> Drop for Transfer<'_, F> {
    fn drop(&mut self) {
        // SAFETY: this must be the transfer's last use, and nothing follows `drop`.
        if let Err(error) = unsafe { self.finish() } {
            crate::object::log_leak(error);
        }
    }
}

impl<F> From<Rejected<F>> for Error {
    fn from(rejected: Rejected<F>) -> Self {
        rejected.error
    }
}

// `Rejected` is no `core::error::Error` itself, since `?` would then demand a `'static` frame.
#[cfg(feature = "alloc")]
impl<F> From<Rejected<F>> for Box<dyn core::error::Error + '_> {
    fn from(rejected: Rejected<F>) -> Self {
        Box::new(rejected.error)
    }
}

#[cfg(feature = "alloc")]
impl<F> From<Rejected<F>> for Box<dyn core::error::Error + Send + Sync + '_> {
    fn from(rejected: Rejected<F>) -> Self {
        Box::new(rejected.error)
    }
}

#[cfg(feature = "anyhow")]
impl<F> From<Rejected<F>> for anyhow::Error {
    fn from(rejected: Rejected<F>) -> Self {
        Self::new(rejected.error)
    }
}

impl<F> fmt::Display for Rejected<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.error)
    }
}

impl<F> fmt::Debug for Rejected<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rejected").field("error", &self.error).finish_non_exhaustive()
    }
}
