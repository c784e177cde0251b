//! Ownership of one reference to a driver's object.

#![allow(unsafe_code)]

use crate::error::{Error, Result, check, ensure};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use core::{fmt, marker::PhantomData, mem::ManuallyDrop};
use picocl_ffi::{Api, Call, c_void};

/// A driver's handle.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(pub(crate) *mut c_void);

// SAFETY: the object must be usable from any thread. Since OpenCL 1.1 every call is thread-safe
// except setting a kernel's arguments, and `Kernel` does that only through `&mut self`. Calls
// to a platform that does not promise this go through the lock in `serial`.
unsafe impl Send for Handle {}
// SAFETY: as for `Send`.
unsafe impl Sync for Handle {}

impl Handle {
    pub(crate) const NULL: Self = Self(core::ptr::null_mut());
}

/// How one kind of object is reference-counted. Both functions take just the handle.
pub(crate) trait Kind {
    const RETAIN: Call;
    const RELEASE: Call;
}

macro_rules! kinds {
    ($($kind:ident: $retain:ident, $release:ident;)*) => {$(
        pub(crate) enum $kind {}

        impl Kind for $kind {
            const RETAIN: Call = Call::$retain;
            const RELEASE: Call = Call::$release;
        }
    )*};
}

kinds! {
    ContextKind: clRetainContext, clReleaseContext;
    QueueKind: clRetainCommandQueue, clReleaseCommandQueue;
    MemoryKind: clRetainMemObject, clReleaseMemObject;
    ProgramKind: clRetainProgram, clReleaseProgram;
    KernelKind: clRetainKernel, clReleaseKernel;
    EventKind: clRetainEvent, clReleaseEvent;
}

/// One counted reference, given up on drop.
pub(crate) struct Object<'cl, K: Kind> {
    pub(crate) api: &'cl Api,
    handle: Handle,
    /// Set once a clone relies on this reference, which must then never be given up.
    is_kept: AtomicBool,
    kind: PhantomData<K>,
}

impl<'cl, K: Kind> Object<'cl, K> {
    /// Runs `create`, which is given the place for its status, and owns the result.
    ///
    /// # Safety
    /// On success `create` must return null or a new reference to a `K` of `api`.
    #[inline(always)]
    pub(crate) unsafe fn create(
        api: &'cl Api,
        call: Call,
        create: impl FnOnce(*mut i32) -> *mut c_void,
    ) -> Result<Self> {
        // Nothing is created that cannot be released.
        ensure(api.has(K::RELEASE), Error::Missing(K::RELEASE))?;
        let mut status = 0;
        let raw = create(&raw mut status);
        check(call, status)?;
        ensure(!raw.is_null(), Error::BadAnswer(call))?;
        // SAFETY: it must be a reference of our own, which the caller ensures.
        Ok(unsafe { Self::adopt(api, Handle(raw)) })
    }

    /// # Safety
    /// `handle` must be a reference to a `K` of `api` that the caller gives up.
    #[inline]
    pub(crate) unsafe fn adopt(api: &'cl Api, handle: Handle) -> Self {
        Self { api, handle, is_kept: AtomicBool::new(false), kind: PhantomData }
    }

    /// Leaves the reference to the caller, who may [adopt](Object::adopt) it again unless this
    /// object is or has a clone.
    pub(crate) fn into_handle(self) -> Handle {
        ManuallyDrop::new(self).handle
    }

    /// Takes a reference of our own.
    ///
    /// # Safety
    /// `raw` must be a live `K` of `api`.
    pub(crate) unsafe fn retain(api: &'cl Api, raw: *mut c_void) -> Result<Self> {
        // SAFETY: the call must be a `Kind`'s, and is; the status pointer is `create`'s own local.
        // The caller vouches for the handle, which then has a new reference.
        unsafe {
            let retain = counter(api, K::RETAIN)?;
            Self::create(api, K::RETAIN, |status| {
                *status = retain(raw);
                raw
            })
        }
    }

    #[inline]
    pub(crate) fn handle(&self) -> Handle {
        self.handle
    }

    #[inline]
    pub(crate) fn handle_ref(&self) -> &Handle {
        &self.handle
    }

    #[inline]
    pub(crate) fn raw(&self) -> *mut c_void {
        self.handle.0
    }

    /// Gives the reference up and reports a failure, which `drop` can only log. Unlike `drop`, it
    /// does not wait for a queue.
    pub(crate) fn release(self) -> Result<()> {
        // SAFETY: this must be the last use, and `ManuallyDrop` keeps `drop` from another.
        unsafe { ManuallyDrop::new(self).give_up() }
    }

    /// # Safety
    /// The object must not be used afterwards.
    unsafe fn give_up(&mut self) -> Result<()> {
        if *self.is_kept.get_mut() {
            return Ok(());
        }
        // SAFETY: the call must be a `Kind`'s, and is. We must own a reference and not use it
        // again, which the caller ensures.
        check(K::RELEASE, unsafe { counter(self.api, K::RELEASE)?(self.raw()) })
    }
}

/// If the driver refuses another reference, both values share this one, and it is leaked.
impl<K: Kind> Clone for Object<'_, K> {
    fn clone(&self) -> Self {
        // SAFETY: the object must be live, and we own a reference.
        unsafe { Self::retain(self.api, self.raw()) }.unwrap_or_else(|error| {
            log_leak(error);
            self.is_kept.store(true, Relaxed);
            Self { is_kept: AtomicBool::new(true), ..*self }
        })
    }
}

type Counter = unsafe extern "system" fn(*mut c_void) -> i32;

/// # Safety
/// `call` must be one of a `Kind`'s.
#[inline]
unsafe fn counter(api: &Api, call: Call) -> Result<Counter> {
    // SAFETY: the function must have this signature, as those of every `Kind` do.
    let function =
        unsafe { core::mem::transmute::<*const c_void, Option<Counter>>(api.address(call)) };
    function.ok_or(Error::Missing(call))
}

impl<K: Kind> Drop for Object<'_, K> {
    fn drop(&mut self) {
        if matches!(K::RELEASE, Call::clReleaseCommandQueue) {
            // SAFETY: the queue must be live, and we own a reference.
            if let Err(error) = unsafe { crate::queue::drain(self.api, self.raw()) } {
                return log_leak(error);
            }
        }
        // SAFETY: this must be the last use, and nothing follows `drop`.
        if let Err(error) = unsafe { self.give_up() } {
            log_leak(error);
        }
    }
}

/// Reports a failure that has no caller to return to.
#[cold]
pub(crate) fn log_leak(error: Error) {
    log::warn!("an OpenCL object may have leaked: {error}");
}

impl<K: Kind> fmt::Debug for Object<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw().fmt(f)
    }
}
