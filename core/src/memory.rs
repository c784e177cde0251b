//! What buffers and images share: a memory object, and the queues that may use it.

#![allow(unsafe_code)]

use crate::error::{Error, Result, ensure};
use crate::info::answered_by;
use crate::object::{EventKind, Handle, MemoryKind, Object};
use crate::stamp::Stamp;
use crate::users::Users;
use crate::{Event, Queue};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use picocl_ffi::*;

/// What kernels may do with a memory object. The host may always read and write it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Kernels may read and write it.
    ReadWrite,
    /// Kernels may only read it.
    ReadOnly,
    /// Kernels may only write it.
    WriteOnly,
}

impl Access {
    pub(crate) fn flags(self) -> u64 {
        match self {
            Self::ReadWrite => CL_MEM_READ_WRITE,
            Self::ReadOnly => CL_MEM_READ_ONLY,
            Self::WriteOnly => CL_MEM_WRITE_ONLY,
        }
    }

    pub(crate) fn from_flags(flags: u64) -> Self {
        if flags & CL_MEM_READ_ONLY != 0 {
            Self::ReadOnly
        } else if flags & CL_MEM_WRITE_ONLY != 0 {
            Self::WriteOnly
        } else {
            Self::ReadWrite
        }
    }
}

/// The tie of memory that every queue of its context may use. No queue has this id.
const SHARED: usize = 0;
/// The tie of memory that no queue may use. No queue has this id.
const MAPPED: usize = 1;
/// Added to a queue's id, which is even, until the memory's zeroing is known to have succeeded.
const UNPROVEN: usize = 1;

/// A memory object. It starts tied to one queue: that queue runs in order, so a blocking map on it
/// proves that no command is still writing.
#[derive(Debug)]
pub(crate) struct Memory<'cl> {
    // Fields drop in this order, and the object must outlast the wait for its users.
    pub(crate) users: Users<'cl>,
    pub(crate) object: Object<'cl, MemoryKind>,
    /// A reference to the parent, for a view that may be used after that is dropped.
    pub(crate) parent: Option<Object<'cl, MemoryKind>>,
    pub(crate) access: Access,
    pub(crate) stamp: Stamp,
    context: Handle,
    /// The id of its queue, or one of the values above. The usual check is one comparison.
    tie: AtomicUsize,
    zeroing: Option<Zeroing<'cl>>,
    /// The `Users` of the buffer that this is a borrowing view of, or null.
    root_users: Handle,
}

/// The command that zeroes new memory.
#[derive(Debug)]
struct Zeroing<'cl> {
    event: Event<'cl>,
    /// Always `has_succeeded`. A program that zeroes nothing thus links none of it.
    has_succeeded: fn(&Zeroing<'_>, bool) -> Result<bool>,
}

impl Clone for Zeroing<'_> {
    fn clone(&self) -> Self {
        Self { event: Event { object: self.event.object.clone(), ..self.event }, ..*self }
    }
}

fn has_succeeded(zeroing: &Zeroing<'_>, waits: bool) -> Result<bool> {
    if zeroing.event.is_complete()? {
        return Ok(true);
    }
    if waits { zeroing.clone().event.wait().map(|_| true) } else { Ok(false) }
}

answered_by!(Memory<'_>, clGetMemObjectInfo, |this| this.object.api, this.object.raw());

impl<'cl> Memory<'cl> {
    pub(crate) fn new(queue: &Queue<'cl>, object: Object<'cl, MemoryKind>) -> Self {
        Self {
            users: Users::new(object.api),
            object,
            parent: None,
            access: Access::ReadWrite,
            stamp: Stamp::new(),
            context: queue.context,
            tie: AtomicUsize::new(queue.id),
            zeroing: None,
            root_users: Handle::NULL,
        }
    }

    /// Notes the command, on its queue, that zeroes this new memory. Once that has failed every
    /// use is refused, and [`Memory::check_contents`] waits to know.
    pub(crate) fn zeroed_by(&mut self, event: Event<'cl>) {
        self.zeroing = Some(Zeroing { event, has_succeeded });
        *self.tie.get_mut() |= UNPROVEN;
    }

    /// Another object over the same bytes, for the same queues.
    ///
    /// # Safety
    /// The result must go into a [`View`](crate::View) that borrows `self`.
    pub(crate) unsafe fn alias(&self, object: Object<'cl, MemoryKind>) -> Self {
        Self {
            users: Users::new(object.api),
            object,
            parent: None,
            stamp: Stamp::new(),
            tie: AtomicUsize::new(self.tie.load(Relaxed)),
            zeroing: self.unproven().cloned(),
            root_users: Handle(core::ptr::from_ref(self.root_users()).cast_mut().cast()),
            ..*self
        }
    }

    /// Makes an alias of `parent` borrow only what `parent` itself does.
    pub(crate) fn detach_from(&mut self, parent: &Self) {
        self.root_users = parent.root_users;
    }

    /// The queues that a mapping of these bytes has to wait for.
    fn root_users(&self) -> &Users<'cl> {
        // SAFETY: the pointer must be null or to live `Users`, and `alias` demands their borrow.
        unsafe { self.root_users.0.cast::<Users<'cl>>().as_ref() }.unwrap_or(&self.users)
    }

    /// Lets every queue of the context use it, once its own has caught up.
    pub(crate) fn share(&mut self, queue: &Queue<'_>) -> Result<()> {
        self.check(queue)?;
        queue.finish()?;
        self.check_contents(queue)?;
        *self.tie.get_mut() = SHARED;
        Ok(())
    }

    /// Makes it refuse every queue until the result is restored. It must have just been mapped.
    pub(crate) fn untie(&mut self) -> Untied<'_> {
        let place = self.tie.get_mut();
        let tie = core::mem::replace(place, MAPPED);
        if tie == SHARED {
            self.users.clear();
        }
        Untied { tie, place }
    }

    /// Checks a queue that is to map this memory, and waits for each other that has used it. The
    /// caller must hold the memory alone, so that no command can follow.
    pub(crate) fn prepare_mapping(&self, queue: &Queue<'_>) -> Result<()> {
        if self.tie.load(Relaxed) == SHARED {
            ensure(self.context == queue.context, Error::Foreign)?;
            return self.users.finish();
        }
        self.check_contents(queue)
    }

    /// Refuses a queue that may not use this memory. A driver handed another's object crashes.
    #[inline(always)]
    pub(crate) fn check(&self, queue: &Queue<'_>) -> Result<()> {
        self.check_for(queue, false)
    }

    /// Like `check`, before a blocking command that shows the contents to the host.
    #[inline(always)]
    pub(crate) fn check_contents(&self, queue: &Queue<'_>) -> Result<()> {
        self.check_for(queue, true)
    }

    /// A new reference to the event that must succeed before the host sees the result of a
    /// non-blocking read, if there is one.
    #[inline]
    pub(crate) fn retain_zeroing(&self) -> Result<Option<Object<'cl, EventKind>>> {
        let Some(Zeroing { event, .. }) = self.unproven() else { return Ok(None) };
        // SAFETY: the event must be live, and we own a reference.
        unsafe { Object::retain(event.object.api, event.raw()) }.map(Some)
    }

    #[inline]
    fn unproven(&self) -> Option<&Zeroing<'cl>> {
        if self.tie.load(Relaxed) & UNPROVEN != 0 { self.zeroing.as_ref() } else { None }
    }

    #[inline(always)]
    fn check_for(&self, queue: &Queue<'_>, waits: bool) -> Result<()> {
        if self.tie.load(Relaxed) == queue.id {
            return Ok(());
        }
        // Passing the whole queue on would keep its fields out of registers.
        // SAFETY: the three values must be of one live queue, and are.
        unsafe { self.check_slowly(queue.id, queue.context, queue.raw(), waits) }
    }

    /// # Safety
    /// `id`, `context` and `queue` must be of one live queue.
    #[cold]
    unsafe fn check_slowly(
        &self,
        id: usize,
        context: Handle,
        queue: cl_command_queue,
        waits: bool,
    ) -> Result<()> {
        ensure(self.context == context, Error::Foreign)?;
        match self.tie.load(Relaxed) {
            MAPPED => Err(Error::Mapped),
            // SAFETY: the queue must be live and of this table, as one of this context is.
            SHARED => unsafe {
                self.root_users().record(queue)?;
                self.users.record(queue)
            },
            tie => {
                ensure(tie & !UNPROVEN == id, Error::NotShared)?;
                if let Some(zeroing) = &self.zeroing
                    && (zeroing.has_succeeded)(zeroing, waits)?
                {
                    self.tie.store(id, Relaxed);
                }
                Ok(())
            }
        }
    }
}

/// The tie of a mapped memory object. Forgetting this leaves the object unusable.
#[derive(Debug)]
pub(crate) struct Untied<'a> {
    tie: usize,
    place: &'a mut usize,
}

impl Untied<'_> {
    /// Lets commands use the memory again, after its unmapping was submitted to `queue`.
    ///
    /// # Safety
    /// `queue` must be a live queue of `api`.
    pub(crate) unsafe fn restore(&mut self, api: &Api, queue: Handle) -> Result<()> {
        if self.tie == SHARED {
            // Another queue's command would not wait for the unmapping.
            // SAFETY: the two contracts are the same.
            unsafe { crate::queue::finish(api, queue.0) }?;
        }
        *self.place = self.tie;
        Ok(())
    }
}
