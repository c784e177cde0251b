//! What buffers and images share: a memory object, and the queues that may use it.

#![allow(unsafe_code)]

use crate::Queue;
use crate::error::{Error, Result, ensure};
use crate::info::answered_by;
use crate::object::{Handle, MemoryKind, Object};
use crate::users::Users;
use core::{marker::PhantomData, ops::Deref};

/// A memory object. It starts tied to one queue: that queue runs in order, so a blocking map on it
/// proves that no command is still writing.
#[derive(Debug)]
pub(crate) struct Memory<'cl> {
    // Fields drop in this order, and the object must outlast the wait for its users.
    pub(crate) users: Users<'cl>,
    pub(crate) object: Object<'cl, MemoryKind>,
    /// The id of the queue that it is tied to, or 0, which no queue has, if shared or mapped.
    queue: usize,
    /// The context whose queues may all use it, or null.
    shared_in: Handle,
}

answered_by!(Memory<'_>, clGetMemObjectInfo, |this| this.object.api, this.object.raw());

impl<'cl> Memory<'cl> {
    #[inline(always)]
    pub(crate) fn new(queue: &Queue<'cl>, object: Object<'cl, MemoryKind>) -> Self {
        Self { users: Users::new(object.api), object, queue: queue.id, shared_in: Handle::NULL }
    }

    /// Another object over the same bytes, for the same queues.
    pub(crate) fn alias(&self, object: Object<'cl, MemoryKind>) -> Self {
        Self { users: Users::new(object.api), object, ..*self }
    }

    /// Lets every queue of the context use it, once its own has caught up.
    pub(crate) fn share(&mut self, queue: &Queue<'_>) -> Result<()> {
        self.check(queue)?;
        queue.finish()?;
        (self.queue, self.shared_in) = (0, queue.context);
        Ok(())
    }

    /// Makes it refuse every queue until the result is restored.
    #[inline(always)]
    pub(crate) fn untie(&mut self) -> Untied<'_> {
        Untied { id: core::mem::take(&mut self.queue), place: &mut self.queue }
    }

    /// Refuses any queue but the one that this memory is tied to.
    #[inline(always)]
    pub(crate) fn check_tied(&self, queue: &Queue<'_>) -> Result<()> {
        ensure(self.queue == queue.id, Error::Foreign)
    }

    /// Refuses a queue that may not use this memory. A driver handed another's object crashes.
    #[inline(always)]
    pub(crate) fn check(&self, queue: &Queue<'_>) -> Result<()> {
        if self.queue == queue.id {
            return Ok(());
        }
        ensure(self.shared_in == queue.context, Error::Foreign)?;
        if self.users.is_empty() { Ok(()) } else { self.users.add(queue) }
    }
}

/// The tie of a mapped memory object. Forgetting this leaves the object unusable.
#[derive(Debug)]
pub(crate) struct Untied<'a> {
    id: usize,
    place: &'a mut usize,
}

impl Untied<'_> {
    #[inline(always)]
    pub(crate) fn restore(&mut self) {
        *self.place = self.id;
    }
}

/// A buffer or image over part of another buffer, which it borrows. It dereferences to the `M`,
/// which can then be neither mapped nor shared apart from its parent.
#[derive(Debug)]
pub struct View<'parent, M>(M, PhantomData<&'parent ()>);

impl<M> View<'_, M> {
    pub(crate) fn new(memory: M) -> Self {
        Self(memory, PhantomData)
    }
}

impl<M> Deref for View<'_, M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.0
    }
}
