//! An in-order command queue.

#![allow(unsafe_code)]

use crate::error::{Error, Result, check, ensure, refusal};
use crate::lock::Lock;
use crate::object::{Handle, Object, QueueKind};
use crate::{Context, Device, Event, serial};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use picocl_ffi::*;

/// A queue whose commands run in the order they were submitted.
///
/// Commands are methods of the object they work on, and take the queue as a
/// [`Submit`](crate::Submit). A clone is the same queue, also to its buffers. Dropping a queue, or
/// any clone of it, waits for its commands.
#[derive(Clone, Debug)]
pub struct Queue<'cl> {
    pub(crate) object: Object<'cl, QueueKind>,
    pub(crate) context: Handle,
    /// Even, not zero, and unique in the process. A handle is not unique: drivers reuse the
    /// addresses of released queues.
    pub(crate) id: usize,
    device: Device<'cl>,
    version: Version,
    pub(crate) functions: Functions,
}

/// The commands of an inner loop, looked up once so that each use need not test for them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Functions {
    pub(crate) read: Transfer<*mut c_void>,
    pub(crate) write: Transfer<*const c_void>,
    pub(crate) launch: Launch,
}

type Sizes = *const usize;
type Transfer<Host> = unsafe extern "system" fn(
    cl_command_queue,
    cl_mem,
    u32,
    usize,
    usize,
    Host,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;
type Launch = unsafe extern "system" fn(
    cl_command_queue,
    cl_kernel,
    u32,
    Sizes,
    Sizes,
    Sizes,
    u32,
    *const cl_event,
    *mut cl_event,
) -> i32;

impl<'cl> Context<'cl> {
    /// Creates a queue.
    pub fn queue(&self) -> Result<Queue<'cl>> {
        self.queue_with_flags(0)
    }

    /// Creates a queue whose events carry [`Times`](crate::Times).
    pub fn profiling_queue(&self) -> Result<Queue<'cl>> {
        self.queue_with_flags(CL_QUEUE_PROFILING_ENABLE)
    }

    /// Creates a queue with up to 8 properties, each a key and its value. It needs OpenCL 2.0.
    ///
    /// # Safety
    /// Each value must be what its extension requires, and the queue must be a host queue that
    /// runs in order.
    pub unsafe fn queue_with(&self, properties: &[[u64; 2]]) -> Result<Queue<'cl>> {
        const CALL: Call = Call::clCreateCommandQueueWithProperties;
        ensure(self.version >= CALL.since(), Error::Missing(CALL))?;
        let create = self.object.api.clCreateCommandQueueWithProperties()?;
        let list = crate::context::terminated(&[], properties)?;
        // SAFETY: the list must end in 0, and does; the caller vouches for the values. The result
        // is a new queue.
        let object = unsafe {
            Object::create(self.object.api, CALL, |status| {
                create(self.raw(), self.device().raw(), list.as_ptr().cast(), status)
            })
        }?;
        Queue::new(self, object)
    }

    fn queue_with_flags(&self, flags: u64) -> Result<Queue<'cl>> {
        Queue::new(self, create(self.object.api, self.object.handle(), self.device(), flags)?)
    }
}

/// Creates a queue of a live context on its device.
fn create<'cl>(
    api: &'cl Api,
    context: Handle,
    device: Device<'_>,
    flags: u64,
) -> Result<Object<'cl, QueueKind>> {
    // Deprecated in 2.0, but the only form that every version has.
    let create = api.clCreateCommandQueue()?;
    // SAFETY: the device must be the context's, as both callers ensure. The result is a new queue.
    unsafe {
        Object::create(api, Call::clCreateCommandQueue, |status| {
            create(context.0, device.raw(), flags, status)
        })
    }
}

impl<'cl> Queue<'cl> {
    fn new(context: &Context<'cl>, object: Object<'cl, QueueKind>) -> Result<Self> {
        static NEXT_ID: AtomicUsize = AtomicUsize::new(2);
        let api = object.api;
        let functions = Functions {
            read: api.clEnqueueReadBuffer()?,
            write: api.clEnqueueWriteBuffer()?,
            launch: api.clEnqueueNDRangeKernel()?,
        };
        let id = NEXT_ID.fetch_update(Relaxed, Relaxed, |id| id.checked_add(2));
        let id = id.map_err(|_| refusal(Call::clCreateCommandQueue, Status::OUT_OF_RESOURCES))?;
        Ok(Self {
            object,
            context: context.object.handle(),
            id,
            device: context.device(),
            version: context.version,
            functions,
        })
    }

    /// Shares a queue that was made elsewhere. It takes a reference of its own.
    ///
    /// # Safety
    /// `raw` must be a live, in-order queue of this context and its device.
    pub unsafe fn from_raw(context: &Context<'cl>, raw: cl_command_queue) -> Result<Self> {
        // SAFETY: the caller vouches for the handle.
        Self::new(context, unsafe { Object::retain(context.object.api, raw) }?)
    }

    /// An empty queue that may use this one's memory, for a blocking command on new memory that
    /// must not wait behind this one's.
    pub(crate) fn aside(&self) -> Result<Self> {
        let object = create(self.object.api, self.context, self.device, 0)?;
        Ok(Self { object, ..*self })
    }

    /// Refuses a function that is newer than the platform.
    #[inline(always)]
    pub(crate) fn require(&self, call: Call) -> Result<()> {
        ensure(call.since() == Version::V1_0 || self.version >= call.since(), Error::Missing(call))
    }

    /// The queue's device.
    pub fn device(&self) -> Device<'cl> {
        self.device
    }

    /// The driver's handle, on loan: it stays ours to release.
    #[inline]
    pub fn raw(&self) -> cl_command_queue {
        self.object.raw()
    }

    /// Sends the submitted commands to the device without waiting for them.
    pub fn flush(&self) -> Result<()> {
        let flush = self.object.api.clFlush()?;
        // SAFETY: the queue must be live, and we own a reference.
        check(Call::clFlush, unsafe { flush(self.raw()) })
    }

    /// Waits until every submitted command has ended.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: the queue must be live, and we own a reference.
        unsafe { finish(self.object.api, self.raw()) }
    }

    /// Flushes the queue of an event that this one is to wait for. Otherwise the wait may be
    /// endless, and so may dropping this queue.
    pub(crate) fn start(&self, event: &Event<'_>) -> Result<()> {
        if event.queue == self.object.handle() { Ok(()) } else { flush_for(event).map(drop) }
    }
}

/// What [`flush_for`] saw of a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Progress {
    Running,
    /// It has ended, well or badly, or the driver does not say.
    Ended,
}

/// Flushes the queue of an unfinished event, unless the event was made elsewhere.
pub(crate) fn flush_for(event: &Event<'_>) -> Result<Progress> {
    let _turn = borrowing(event.object.api).take();
    if event.is_complete() != Ok(false) {
        return Ok(Progress::Ended);
    }
    if event.queue != Handle::NULL {
        // SAFETY: the queue must be live. It is released only after `drain`, which has yet to
        // see this command end and then to get the lock.
        check(Call::clFlush, unsafe { event.object.api.clFlush()?(event.queue.0) })?;
    }
    Ok(Progress::Running)
}

/// The lock that is held while a queue is used through an unfinished event, with no reference.
fn borrowing(api: &Api) -> &'static Lock {
    static PLAIN: Lock = Lock::new();
    // The holder of this one goes on to take `serial::CALLS`, which the reference check holds while
    // it drops a queue of the plain table. With a single lock, the two could wait for each other.
    static LOCKING: Lock = Lock::new();
    if serial::is_locking(api) { &LOCKING } else { &PLAIN }
}

/// Makes a queue ready to be released. A command that outlived it could still be running in the
/// driver's threads when the process exits and tears the driver down.
///
/// # Safety
/// `queue` must be a live queue of `api`.
pub(crate) unsafe fn drain(api: &Api, queue: cl_command_queue) -> Result<()> {
    // SAFETY: the two contracts are the same.
    unsafe { finish(api, queue) }?;
    drop(borrowing(api).take());
    Ok(())
}

/// # Safety
/// `queue` must be a live queue of `api`.
pub(crate) unsafe fn finish(api: &Api, queue: cl_command_queue) -> Result<()> {
    // SAFETY: the caller vouches for the queue.
    check(Call::clFinish, unsafe { api.clFinish()?(queue) })
}
