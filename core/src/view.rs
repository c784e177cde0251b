//! Buffers and images over part of another buffer.

use crate::memory::Memory;
use crate::object::{Handle, Object};
use crate::{Buffer, Format, Image, Plain, Queue, Result};
use core::marker::PhantomData;
use core::ops::{Deref, Range};

/// A buffer or image that shares its bytes with others. It dereferences to the `M`, which can then
/// be neither mapped nor shared.
///
/// A view of a [`Buffer`] borrows it. A view of a view does not borrow that one, so after
/// [`Buffer::into_view`] a buffer and its parts can be stored together, and dropped in any order.
///
/// ```no_run
/// use picocl::{Buffer, Queue, View};
///
/// struct Planes<'cl> {
///     frame: View<'cl, Buffer<'cl, u8>>,
///     luma: View<'cl, Buffer<'cl, u8>>,
/// }
///
/// fn planes<'cl>(queue: &Queue<'cl>) -> picocl::Result<Planes<'cl>> {
///     let frame = queue.buffer(640 * 720)?.into_view();
///     Ok(Planes { luma: frame.sub_buffer(queue, 0..640 * 480)?, frame })
/// }
/// ```
#[derive(Debug)]
pub struct View<'parent, M> {
    part: M,
    borrowed: PhantomData<&'parent ()>,
}

impl<M> View<'_, M> {
    pub(crate) fn new(part: M) -> Self {
        Self { part, borrowed: PhantomData }
    }
}

impl<M> Deref for View<'_, M> {
    type Target = M;

    fn deref(&self) -> &M {
        &self.part
    }
}

impl<'cl, T: Plain> Buffer<'cl, T> {
    /// Gives up mapping this buffer, so that its sub-buffers and images need not borrow it and a
    /// kernel can be [bound](crate::Bound) to it.
    pub fn into_view(self) -> View<'cl, Self> {
        View::new(self)
    }
}

impl<'cl, P: Plain, const N: usize> Image<'cl, P, N> {
    /// Gives up mapping this image, so that a kernel can be [bound](crate::Bound) to it.
    pub fn into_view(self) -> View<'cl, Self> {
        View::new(self)
    }
}

impl<'parent, 'cl: 'parent, T: Plain> View<'parent, Buffer<'cl, T>> {
    /// As [`Buffer::sub_buffer`], without borrowing this view.
    pub fn sub_buffer(&self, queue: &Queue<'cl>, range: Range<usize>) -> Result<Self> {
        let mut part = self.part.sub_buffer(queue, range)?.part;
        self.detach(queue, &mut part.memory, self.whole)?;
        Ok(View::new(part))
    }

    /// As [`Buffer::image`], without borrowing this view.
    pub fn image<P: Plain>(
        &self,
        queue: &Queue<'cl>,
        format: Format<P>,
        size: [usize; 2],
        pitch: usize,
    ) -> Result<View<'parent, Image<'cl, P>>> {
        let mut part = self.part.image(queue, format, size, pitch)?.part;
        self.detach(queue, &mut part.memory, self.memory.object.handle())?;
        Ok(View::new(part))
    }

    /// As [`Buffer::image_1d`], without borrowing this view.
    pub fn image_1d<P: Plain>(
        &self,
        queue: &Queue<'cl>,
        format: Format<P>,
    ) -> Result<View<'parent, Image<'cl, P, 1>>> {
        let mut part = self.part.image_1d(queue, format)?.part;
        self.detach(queue, &mut part.memory, self.memory.object.handle())?;
        Ok(View::new(part))
    }

    /// Lets `part`, an alias of this view, outlive it. It gets a reference to `parent`, which is this
    /// buffer or the whole one.
    #[allow(unsafe_code)]
    fn detach(&self, queue: &Queue<'cl>, part: &mut Memory<'cl>, parent: Handle) -> Result<()> {
        part.detach_from(&self.memory);
        if queue.device().platform().is_pocl() {
            part.users.wait_on_drop(queue)?;
        }
        // SAFETY: the parent must be live, and this view keeps it so.
        part.parent = Some(unsafe { Object::retain(queue.object.api, parent.0) }?);
        Ok(())
    }
}
