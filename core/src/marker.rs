//! Commands that do nothing but end.

#![allow(unsafe_code)]

use crate::submit::{Sealed, with_event};
use crate::{After, Event, Queue, Result, serial};
use picocl_ffi::Call;

impl<'cl> Queue<'cl> {
    /// An event that completes when every command submitted so far has.
    pub fn marker(&self) -> Result<Event<'cl>> {
        marker(&self)
    }
}

impl<'cl> After<'_, 'cl> {
    /// Like [`Queue::marker`]. It waits for these events too, and so do the queue's later commands.
    pub fn marker(&self) -> Result<Event<'cl>> {
        marker(self)
    }
}

fn marker<'cl>(on: &impl Sealed<'cl>) -> Result<Event<'cl>> {
    let (api, queue) = (on.queue().object.api, on.queue().raw());
    if on.queue().require(Call::clEnqueueMarkerWithWaitList).is_ok() {
        let mark = serial::real(api).clEnqueueMarkerWithWaitList()?;
        // SAFETY: the events must be live and of the queue's context, which `after` checked.
        return unsafe {
            with_event(on, Call::clEnqueueMarkerWithWaitList, |events| {
                serial::in_turn(api, || mark(queue, events.count, events.wait, events.out))
            })
        };
    }
    let mark = serial::real(api).clEnqueueMarker()?;
    let list = on.wait_list();
    if !list.is_empty() {
        let wait = serial::real(api).clEnqueueWaitForEvents()?;
        // SAFETY: the events must be live and of the queue's context, which `after` checked.
        let status = serial::in_turn(api, || unsafe {
            wait(queue, list.len() as u32, list.as_ptr().cast())
        });
        crate::error::check(Call::clEnqueueWaitForEvents, status)?;
    }
    // SAFETY: the call must leave a new event, and does.
    unsafe {
        with_event(on, Call::clEnqueueMarker, |events| {
            serial::in_turn(api, || mark(queue, events.out))
        })
    }
}
