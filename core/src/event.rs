//! Events, and the times of finished commands.

#![allow(unsafe_code)]

use crate::error::{Error, Result, check};
use crate::info::answered_by;
use crate::object::{EventKind, Handle, Object};
use crate::{Context, Info, Key};
use picocl_ffi::*;

/// Tracks one command. Its times can be read only after [`Event::wait`] or `.await`.
#[derive(Debug)]
pub struct Event<'cl> {
    pub(crate) object: Object<'cl, EventKind>,
    pub(crate) context: Handle,
    /// The queue that took its command, which may be gone; null for an event made elsewhere.
    pub(crate) queue: Handle,
}

/// An event whose command has finished without error.
#[derive(Debug)]
pub struct Completed<'cl>(pub(crate) Event<'cl>);

/// When a command passed each stage, in nanoseconds of the device's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Times {
    /// The host submitted it.
    pub queued: u64,
    /// The driver sent it to the device.
    pub submit: u64,
    /// It began to run.
    pub start: u64,
    /// It finished.
    pub end: u64,
}

struct State<'a>(&'a Event<'a>);
answered_by!(State<'_>, clGetEventInfo, |this| this.0.object.api, this.0.raw());

struct Profile<'a>(&'a Event<'a>);
answered_by!(Profile<'_>, clGetEventProfilingInfo, |this| this.0.object.api, this.0.raw());

impl<'cl> Event<'cl> {
    /// Shares an event that was made elsewhere, such as by an extension's command. It takes a
    /// reference of its own. Flush its queue yourself before you await it.
    ///
    /// # Safety
    /// `raw` must be a live event of this context.
    pub unsafe fn from_raw(context: &Context<'cl>, raw: cl_event) -> Result<Self> {
        // SAFETY: the caller vouches for the handle.
        let object = unsafe { Object::retain(context.object.api, raw) }?;
        Ok(Self { object, context: context.object.handle(), queue: Handle::NULL })
    }

    /// Waits for the command. One that failed on the device gives [`Error::Aborted`].
    #[inline]
    pub fn wait(self) -> Result<Completed<'cl>> {
        let waited = self.wait_for_end();
        // Some drivers report a failed command only in its event, and none says why elsewhere.
        match (waited, self.is_complete()) {
            (_, Err(aborted @ Error::Aborted(_))) => Err(aborted),
            (Err(error), _) | (_, Err(error)) => Err(error),
            (_, Ok(false)) => Err(Error::BadAnswer(Call::clWaitForEvents)),
            (_, Ok(true)) => Ok(Completed(self)),
        }
    }

    pub(crate) fn wait_for_end(&self) -> Result<()> {
        let wait = self.object.api.clWaitForEvents()?;
        // SAFETY: the list must hold one live event, and we own a reference to it.
        check(Call::clWaitForEvents, unsafe { wait(1, &self.raw()) })
    }

    /// Whether the command has finished, without waiting. One that failed gives [`Error::Aborted`].
    #[inline]
    pub fn is_complete(&self) -> Result<bool> {
        match State(self).get::<i32>(Key::new(CL_EVENT_COMMAND_EXECUTION_STATUS))? {
            failure @ ..0 => Err(Error::Aborted(Status(failure))),
            state => Ok(state == CL_COMPLETE),
        }
    }

    /// The driver's handle, on loan: it stays ours to release.
    #[inline]
    pub fn raw(&self) -> cl_event {
        self.object.raw()
    }
}

impl Completed<'_> {
    /// The command's four time stamps. It must have gone to a
    /// [profiling queue](crate::Context::profiling_queue).
    pub fn times(&self) -> Result<Times> {
        Ok(Times {
            queued: self.stamp(CL_PROFILING_COMMAND_QUEUED)?,
            submit: self.stamp(CL_PROFILING_COMMAND_SUBMIT)?,
            start: self.stamp(CL_PROFILING_COMMAND_START)?,
            end: self.stamp(CL_PROFILING_COMMAND_END)?,
        })
    }

    /// How many nanoseconds the command ran. An end before the start is [`Error::BadAnswer`].
    pub fn nanos(&self) -> Result<u64> {
        let start = self.stamp(CL_PROFILING_COMMAND_START)?;
        let end = self.stamp(CL_PROFILING_COMMAND_END)?;
        end.checked_sub(start).ok_or(Error::BadAnswer(Call::clGetEventProfilingInfo))
    }

    fn stamp(&self, key: u32) -> Result<u64> {
        Profile(&self.0).get(Key::new(key))
    }
}

impl Times {
    /// Nanoseconds from start to end, if all four stamps are in order.
    ///
    /// ```
    /// use picocl::Times;
    /// assert_eq!(Times { queued: 1, submit: 2, start: 3, end: 9 }.nanos(), Some(6));
    /// assert_eq!(Times { queued: 1, submit: 2, start: 3, end: 0 }.nanos(), None);
    /// ```
    pub fn nanos(self) -> Option<u64> {
        let ordered = self.queued <= self.submit && self.submit <= self.start;
        self.end.checked_sub(self.start).filter(|_| ordered)
    }
}
