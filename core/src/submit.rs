//! Where a command goes, what it waits for, and whether it yields an event.

#![allow(unsafe_code)]

use crate::error::{Error, Result, check, ensure};
use crate::object::{Handle, Object};
use crate::{Event, Queue};
use core::{marker::PhantomData, ptr};
use picocl_ffi::*;

/// The three arguments that end every `clEnqueue*` call.
pub struct Events {
    pub(crate) count: u32,
    pub(crate) wait: *const cl_event,
    pub(crate) out: *mut cl_event,
}

/// The workings of [`Submit`].
pub trait Sealed<'cl> {
    /// The queue that takes the command.
    fn queue(&self) -> &Queue<'cl>;

    /// The events to wait for.
    #[inline]
    fn wait_list(&self) -> &[Handle] {
        &[]
    }
}

/// Where to submit a command.
///
/// | Pass | The command yields |
/// |---|---|
/// | `&queue` | `()`; no event is made |
/// | [`queue.tracked()`](Queue::tracked) | its [`Event`] |
/// | [`queue.after(events)?`](Queue::after) | its [`Event`], and first waits for `events` |
pub trait Submit<'cl>: Sealed<'cl> {
    /// What a command yields.
    type Output;

    /// Runs `enqueue`, which makes `call`.
    ///
    /// # Safety
    /// On success `enqueue` must leave a new event of this queue in a non-null `Events::out`.
    #[doc(hidden)]
    unsafe fn submit(
        &self,
        call: Call,
        enqueue: impl FnOnce(Events) -> i32,
    ) -> Result<Self::Output>;
}

/// A queue that gives an event for each command. See [`Submit`].
#[derive(Clone, Copy, Debug)]
pub struct Tracked<'q, 'cl>(&'q Queue<'cl>);

/// A queue whose commands first wait for some events. See [`Submit`].
#[derive(Clone, Debug)]
pub struct After<'q, 'cl> {
    queue: &'q Queue<'cl>,
    events: heapless::Vec<Handle, 16>,
    borrowed: PhantomData<&'q Event<'cl>>,
}

impl<'cl> Queue<'cl> {
    /// Submits a command so that it yields its event.
    #[inline]
    pub fn tracked(&self) -> Tracked<'_, 'cl> {
        Tracked(self)
    }

    /// Submits a command so that it waits for up to 16 events of this context, and yields its own.
    /// The queue of each unfinished event is [flushed](Queue::flush), if it is another one.
    pub fn after<'q>(
        &'q self,
        events: impl IntoIterator<Item = &'q Event<'cl>>,
    ) -> Result<After<'q, 'cl>> {
        let (mut handles, mut needed) = (heapless::Vec::new(), 0usize);
        for event in events {
            ensure(event.context == self.context, Error::Foreign)?;
            self.start(event)?;
            needed = needed.saturating_add(1);
            handles.push(event.object.handle()).ok();
        }
        ensure(needed == handles.len(), Error::TooSmall { needed })?;
        Ok(After { queue: self, events: handles, borrowed: PhantomData })
    }
}

/// Submits a command that yields its event, whatever `on` would yield.
///
/// # Safety
/// As for [`Submit::submit`].
#[inline(always)]
pub(crate) unsafe fn with_event<'cl>(
    on: &impl Sealed<'cl>,
    call: Call,
    enqueue: impl FnOnce(Events) -> i32,
) -> Result<Event<'cl>> {
    let (queue, list) = (on.queue(), on.wait_list());
    let wait = if list.is_empty() { ptr::null() } else { list.as_ptr().cast() };
    // SAFETY: the status pointer is `create`'s own local, and the caller vouches for the event.
    let object = unsafe {
        Object::create(
            queue.object.api,
            call,
            #[inline(always)]
            |status| {
                let mut event = ptr::null_mut();
                *status = enqueue(Events { count: list.len() as u32, wait, out: &raw mut event });
                event
            },
        )
    }?;
    Ok(Event { object, context: queue.context, queue: queue.object.handle() })
}

impl<'cl> Sealed<'cl> for &Queue<'cl> {
    #[inline]
    fn queue(&self) -> &Queue<'cl> {
        self
    }
}

impl<'cl> Submit<'cl> for &Queue<'cl> {
    type Output = ();

    #[inline(always)]
    unsafe fn submit(&self, call: Call, enqueue: impl FnOnce(Events) -> i32) -> Result<()> {
        check(call, enqueue(Events { count: 0, wait: ptr::null(), out: ptr::null_mut() }))
    }
}

impl<'cl> Sealed<'cl> for Tracked<'_, 'cl> {
    #[inline]
    fn queue(&self) -> &Queue<'cl> {
        self.0
    }
}

impl<'cl> Sealed<'cl> for After<'_, 'cl> {
    fn queue(&self) -> &Queue<'cl> {
        self.queue
    }

    fn wait_list(&self) -> &[Handle] {
        &self.events
    }
}

macro_rules! yields_event {
    ($($on:ident),*) => {$(
        impl<'cl> Submit<'cl> for $on<'_, 'cl> {
            type Output = Event<'cl>;

            #[inline(always)]
            unsafe fn submit(&self, call: Call, enqueue: impl FnOnce(Events) -> i32) -> Result<Event<'cl>> {
                // SAFETY: the two contracts are the same.
                unsafe { with_event(self, call, enqueue) }
            }
        }
    )*};
}
yields_event!(Tracked, After);

/// Submits `$call` with the given arguments between the queue and the events. Use it inside an
/// `unsafe` block that justifies those arguments.
macro_rules! enqueue {
    ($on:expr, $call:ident($($argument:expr),* $(,)?)) => {{
        let queue = $crate::submit::Sealed::queue(&$on);
        queue.require(picocl_ffi::Call::$call)?;
        enqueue!($on, queue.object.api.$call()? => $call($($argument),*))
    }};
    ($on:expr, $function:expr => $call:ident($($argument:expr),*)) => {{
        let (queue, function) = ($crate::submit::Sealed::queue(&$on).raw(), $function);
        $crate::Submit::submit(&$on, picocl_ffi::Call::$call, #[inline(always)] |events| {
            function(queue, $($argument,)* events.count, events.wait, events.out)
        })
    }};
}
pub(crate) use enqueue;
