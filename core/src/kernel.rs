//! Kernels, and launching them.

#![allow(unsafe_code)]

use crate::argument::{Binder, SetArgument};
use crate::error::{Error, Result, ensure};
use crate::info::answered_by;
use crate::object::{Handle, KernelKind, Object};
use crate::stamp::Stamps;
use crate::submit::enqueue;
use crate::{Device, Info, Key, Program, Queue, Range, Signature, Submit};
use core::{ffi::CStr, marker::PhantomData, ptr};
use picocl_ffi::*;

/// A kernel whose parameters are the tuple `P`. Read its limits through [`Info`](crate::Info).
///
/// Each launch takes every argument, so no binding outlives its buffer. A buffer or image that is
/// the same as in the last launch usually costs no driver call. A kernel can move to another thread
/// but not be shared: OpenCL's arguments are not thread-safe.
#[derive(Debug)]
pub struct Kernel<'cl, P> {
    pub(crate) object: Object<'cl, KernelKind>,
    context: Handle,
    pub(crate) device: Device<'cl>,
    set_argument: SetArgument,
    /// Bytes left for `Local` arguments. Drivers abort on more.
    pub(crate) local_room: usize,
    signature: PhantomData<fn(P)>,
    /// Its cells also keep the kernel from being `Sync`.
    stamps: Stamps,
}

/// A kernel that touches one element per work item, and so is safe to launch.
#[derive(Debug)]
pub struct Elementwise<'cl, P>(Kernel<'cl, P>);

answered_by!(Kernel<'_, P> where P, clGetKernelWorkGroupInfo, |this| this.object.api, this.object.raw(), this.device.raw());

impl<'cl> Program<'cl> {
    /// The built program's kernel of this name.
    ///
    /// A `P` with another number of parameters is [`Error::ParameterCount`]. Where the driver tells
    /// their types, as most do after a build with `-cl-kernel-arg-info`, one that differs is
    /// [`Error::ParameterType`]. The empty `P`, `()`, gives any kernel, to read its limits.
    pub fn kernel<P: Signature>(&self, name: &CStr) -> Result<Kernel<'cl, P>> {
        let kernel = self.unchecked_kernel(name)?;
        if !P::EXPECTED.is_empty() {
            kernel.check_parameters(P::EXPECTED, self.version)?;
        }
        Ok(kernel)
    }

    /// Like [`Program::kernel`], for the crate's own source, whose signature is known to match.
    pub(crate) fn unchecked_kernel<P: Signature>(&self, name: &CStr) -> Result<Kernel<'cl, P>> {
        let (create, set_argument) =
            (self.object.api.clCreateKernel()?, self.object.api.clSetKernelArg()?);
        // SAFETY: the name must end in NUL, as a `CStr` does. The result is a new kernel.
        let object = unsafe {
            Object::create(self.object.api, Call::clCreateKernel, |status| {
                create(self.raw(), name.as_ptr(), status)
            })
        }?;
        let mut kernel = Kernel {
            object,
            context: self.context,
            device: self.device,
            set_argument,
            local_room: 0,
            signature: PhantomData,
            stamps: Stamps::new(),
        };
        if P::HAS_LOCAL {
            // With no argument set yet, the kernel counts only its own arrays.
            let own = kernel.get(Kernel::LOCAL_MEM_SIZE)?;
            let room = self.device.get(Device::LOCAL_MEM_SIZE)?.saturating_sub(own);
            kernel.local_room = usize::try_from(room).unwrap_or(usize::MAX);
        }
        Ok(kernel)
    }
}

impl<P> Kernel<'_, P> {
    /// Most work items in a group of this kernel.
    pub const WORK_GROUP_SIZE: Key<Self, usize> = Key::new(CL_KERNEL_WORK_GROUP_SIZE);
    /// The group size should be a multiple of this.
    pub const PREFERRED_WORK_GROUP_SIZE_MULTIPLE: Key<Self, usize> =
        Key::new(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
    /// Bytes of local memory that a group uses.
    pub const LOCAL_MEM_SIZE: Key<Self, u64> = Key::new(CL_KERNEL_LOCAL_MEM_SIZE);
    /// Bytes of private memory that a work item uses.
    pub const PRIVATE_MEM_SIZE: Key<Self, u64> = Key::new(CL_KERNEL_PRIVATE_MEM_SIZE);

    /// The driver's handle, on loan: it stays ours to release. From now on, each launch sets every
    /// argument anew.
    pub fn raw(&self) -> cl_kernel {
        self.stamps.lend();
        self.object.raw()
    }
}

impl<'cl, P: Signature> Kernel<'cl, P> {
    /// Sets the arguments and submits the kernel over `range`, without waiting for it.
    ///
    /// # Safety
    /// `P` must match the kernel's parameters, and over this range the kernel must stay inside
    /// every buffer, image and local array. No host library can check that, and on a CPU device
    /// or a shared-memory GPU a stray write lands in this process.
    #[inline(always)]
    pub unsafe fn launch<S: Submit<'cl>, const D: usize>(
        &mut self,
        on: S,
        range: impl Into<Range<D>>,
        arguments: P::Arguments<'_>,
    ) -> Result<S::Output> {
        // SAFETY: the two contracts are the same.
        unsafe { self.submit(on, range.into(), None, arguments, 0) }
    }

    /// Declares the kernel element-wise, after which launching it is safe.
    ///
    /// # Safety
    /// `P` must match the kernel's parameters. Whatever the other arguments, work item `i` must
    /// touch only element `i` of each buffer, and stay inside every image and local array.
    pub unsafe fn elementwise(self) -> Elementwise<'cl, P> {
        Elementwise(self)
    }

    /// # Safety
    /// As for [`Kernel::launch`], given that no buffer is shorter than `least_len`.
    #[inline(always)]
    pub(crate) unsafe fn submit<S: Submit<'cl>, const D: usize>(
        &mut self,
        on: S,
        range: Range<D>,
        offset: Option<&[usize; D]>,
        arguments: P::Arguments<'_>,
        least_len: usize,
    ) -> Result<S::Output> {
        self.check_queue(on.queue())?;
        ensure(!range.has_zero(), Error::Empty)?;
        P::bind(&arguments, on.queue(), least_len, self.local_room, self.binder())?;
        // SAFETY: the arguments were just set, and are still borrowed. The caller vouches for the
        // kernel.
        unsafe { self.enqueue(on, &range, offset) }
    }

    #[inline(always)]
    pub(crate) fn check_queue(&self, queue: &Queue<'_>) -> Result<()> {
        ensure(self.context == queue.context, Error::Foreign)
    }

    #[inline]
    pub(crate) fn binder(&mut self) -> Binder<'_> {
        Binder { set: self.set_argument, kernel: self.object.raw(), stamps: &self.stamps }
    }

    /// # Safety
    /// As for [`Kernel::launch`]. The queue must be of this context, and each argument that is set
    /// must be live and free for it to use.
    #[inline(always)]
    pub(crate) unsafe fn enqueue<S: Submit<'cl>, const D: usize>(
        &self,
        on: S,
        range: &Range<D>,
        offset: Option<&[usize; D]>,
    ) -> Result<S::Output> {
        let (kernel, global) = (self.object.raw(), range.global.as_ptr());
        let group = range.group.as_ref().map_or(ptr::null(), |group| group.as_ptr());
        let offset = offset.map_or(ptr::null(), |offset| offset.as_ptr());
        // SAFETY: each array must have `D` entries, and does. The caller vouches for the rest.
        unsafe {
            enqueue!(on, on.queue().functions.launch => clEnqueueNDRangeKernel(kernel, D as u32, offset, global, group))
        }
    }
}

impl<'cl, P: Signature> Elementwise<'cl, P> {
    /// Sets the arguments and submits the kernel over the first `items` elements, without waiting
    /// for it. A buffer shorter than that is [`Error::OutOfRange`].
    #[inline(always)]
    pub fn run<S: Submit<'cl>>(
        &mut self,
        on: S,
        items: impl Into<Range<1>>,
        arguments: P::Arguments<'_>,
    ) -> Result<S::Output> {
        let range = items.into();
        let [items] = range.global;
        // SAFETY: the kernel must stay inside each buffer. It touches only elements below `items`,
        // by the contract of `elementwise`, and `submit` refuses shorter buffers.
        unsafe { self.0.submit(on, range, None, arguments, items) }
    }

    /// The kernel itself, to read its limits.
    pub fn kernel(&self) -> &Kernel<'cl, P> {
        &self.0
    }
}
