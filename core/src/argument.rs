//! Kernel parameters as types, and the arguments that each takes.

#![allow(unsafe_code)]

use crate::error::{Error, Result, check};
use crate::expected::Expected;
use crate::memory::Memory;
use crate::stamp::{Stamp, Stamps};
use crate::{Buffer, Image, Plain, Queue};
use core::{marker::PhantomData, ptr};
use picocl_ffi::*;

/// A `__global const T*` or `__constant T*` parameter. It takes a `&Buffer<T>`. A pointer that
/// the driver reports as writable is refused.
#[derive(Debug)]
pub struct In<T>(PhantomData<T>);

/// A `__global T*` parameter, which the kernel may write. It takes a `&Buffer<T>`.
#[derive(Debug)]
pub struct Out<T>(PhantomData<T>);

/// A `__local T*` parameter. It takes the number of elements. With the kernel's own local arrays,
/// a launch's must fit the device's local memory, or it is [`Error::LocalMemory`].
#[derive(Debug)]
pub struct Local<T>(PhantomData<T>);

/// A scalar or vector parameter that no size depends on, such as a gain. It takes a `T`. The rule
/// of a [declared](crate::Kernel::declare) kernel is not given it, so [setting](crate::Bound::set)
/// it is only the driver's call.
#[derive(Debug)]
pub struct Setting<T>(PhantomData<T>);

/// An `image2d_t` parameter. It takes a `&Image<P>`.
#[derive(Debug)]
pub struct Image2d<P>(PhantomData<P>);

/// Sets the arguments of one launch.
#[derive(Clone, Copy)]
pub struct Binder<'k> {
    pub(crate) set: SetArgument,
    pub(crate) kernel: cl_kernel,
    pub(crate) stamps: &'k Stamps,
}

pub(crate) type SetArgument =
    unsafe extern "system" fn(cl_kernel, u32, usize, *const c_void) -> i32;

impl Binder<'_> {
    #[inline(always)]
    pub(crate) fn bind<T>(self, index: u32, size: usize, value: *const T) -> Result<()> {
        // SAFETY: `value` must be null or have `size` readable bytes, as every caller's has. No
        // other thread may be setting arguments; a `Binder` exists only during a `&mut` launch.
        check(Call::clSetKernelArg, unsafe { (self.set)(self.kernel, index, size, value.cast()) })
    }

    #[inline(always)]
    pub(crate) fn memory(self, index: u32, memory: &Memory<'_>) -> Result<()> {
        if self.stamps.has(index, memory.stamp) {
            return Ok(());
        }
        let outcome = self.bind(index, size_of::<cl_mem>(), memory.object.handle_ref());
        // After a refusal, what the kernel holds is unknown.
        self.stamps.note(index, if outcome.is_ok() { memory.stamp } else { Stamp::NONE });
        outcome
    }
}

/// Keeps other crates from skipping a parameter's checks.
pub trait Sealed {}

/// One kernel parameter: [`In`], [`Out`], [`Local`], [`Image2d`], or a [`Plain`] scalar or vector.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a kernel parameter",
    note = "a buffer is `In<T>` or `Out<T>`, local memory is `Local<T>`, and an image is `Image2d<P>`",
    note = "a scalar, vector or struct is passed as itself, and must be `Plain`"
)]
pub trait Parameter: Sealed {
    /// What a launch passes for it.
    type Argument<'a>;

    /// How the source must declare it.
    #[doc(hidden)]
    const EXPECTED: Expected = Expected::Object;

    #[doc(hidden)]
    const IS_LOCAL: bool = false;

    /// What is left of `room` bytes of local memory after this argument.
    #[doc(hidden)]
    #[inline]
    fn reserve(_argument: &Self::Argument<'_>, room: usize) -> Result<usize> {
        Ok(room)
    }

    /// Refuses an argument that `queue` may not use, or a buffer shorter than `least_len`.
    #[doc(hidden)]
    #[inline]
    fn check(_argument: &Self::Argument<'_>, _queue: &Queue<'_>, _least_len: usize) -> Result<()> {
        Ok(())
    }

    #[doc(hidden)]
    fn bind(argument: &Self::Argument<'_>, binder: Binder, index: u32) -> Result<()>;
}

#[diagnostic::do_not_recommend]
impl<T: Plain> Sealed for T {}
#[diagnostic::do_not_recommend]
impl<T: Plain> Parameter for T {
    type Argument<'a> = T;

    const EXPECTED: Expected = Expected::Value(T::NUMBER, size_of::<T>());

    #[inline(always)]
    fn bind(&value: &T, binder: Binder, index: u32) -> Result<()> {
        binder.bind(index, size_of::<T>(), &value)
    }
}

impl<T: Plain> Sealed for Setting<T> {}
impl<T: Plain> Parameter for Setting<T> {
    type Argument<'a> = T;

    const EXPECTED: Expected = T::EXPECTED;

    #[inline(always)]
    fn bind(value: &T, binder: Binder, index: u32) -> Result<()> {
        T::bind(value, binder, index)
    }
}

macro_rules! buffer_parameters {
    ($($parameter:ident writes $is_written:literal),*) => {$(
        impl<T: Plain> Sealed for $parameter<T> {}
        impl<T: Plain> Parameter for $parameter<T> {
            type Argument<'a> = &'a Buffer<'a, T>;

            const EXPECTED: Expected = Expected::$parameter(T::NUMBER, size_of::<T>());

            #[inline(always)]
            fn check(buffer: &&Buffer<'_, T>, queue: &Queue<'_>, least_len: usize) -> Result<()> {
                buffer.memory.check(queue)?;
                buffer.check_argument(least_len, $is_written)
            }

            #[inline(always)]
            fn bind(buffer: &&Buffer<'_, T>, binder: Binder, index: u32) -> Result<()> {
                binder.memory(index, &buffer.memory)
            }
        }
    )*};
}
buffer_parameters!(In writes false, Out writes true);

impl<P: Plain> Sealed for Image2d<P> {}
impl<P: Plain> Parameter for Image2d<P> {
    type Argument<'a> = &'a Image<'a, P>;

    #[inline]
    fn check(image: &&Image<'_, P>, queue: &Queue<'_>, _: usize) -> Result<()> {
        image.memory.check(queue)
    }

    #[inline]
    fn bind(image: &&Image<'_, P>, binder: Binder, index: u32) -> Result<()> {
        binder.memory(index, &image.memory)
    }
}

impl<T: Plain> Sealed for Local<T> {}
impl<T: Plain> Parameter for Local<T> {
    type Argument<'a> = usize;

    const EXPECTED: Expected = Expected::Local(T::NUMBER, size_of::<T>());
    const IS_LOCAL: bool = true;

    #[inline]
    fn reserve(len: &usize, room: usize) -> Result<usize> {
        let size = len.checked_mul(size_of::<T>());
        size.and_then(|size| room.checked_sub(size)).ok_or(Error::LocalMemory)
    }

    #[inline]
    fn bind(len: &usize, binder: Binder, index: u32) -> Result<()> {
        let size = len.checked_mul(size_of::<T>()).ok_or(Error::LocalMemory)?;
        binder.bind(index, size, ptr::null::<T>())
    }
}
