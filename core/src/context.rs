//! A context on one device.

#![allow(unsafe_code)]

use crate::error::{Error, ensure};
use crate::object::{ContextKind, Object};
use crate::{Device, Plain, Result, serial};
use core::ptr;
use picocl_ffi::*;

/// An OpenCL context on one device. The driver keeps it alive for the objects made from it, so it
/// may be dropped before them. A clone is the same context.
#[derive(Clone, Debug)]
pub struct Context<'cl> {
    pub(crate) object: Object<'cl, ContextKind>,
    device: Device<'cl>,
    /// The platform's. A loader exports newer functions than a driver has, and crashes in them.
    pub(crate) version: Version,
}

impl<'cl> Device<'cl> {
    /// Creates a context on this device.
    pub fn context(self) -> Result<Context<'cl>> {
        // SAFETY: there are no properties to vouch for.
        unsafe { self.context_with(&[]) }
    }

    /// Creates a context with up to 7 more properties, each a key and its value.
    ///
    /// # Safety
    /// Each value must be what its extension requires. Some are pointers that the driver follows.
    pub unsafe fn context_with(self, properties: &[[isize; 2]]) -> Result<Context<'cl>> {
        let (api, version) = self.functions()?;
        // SAFETY: the table must be this device's, and is. The caller vouches for the values.
        unsafe { Context::create(self, api, version, properties) }
    }

    /// The table that any thread may use for this device's objects, and the platform's version.
    fn functions(self) -> Result<(&'cl Api, Version)> {
        let level = self.platform().level();
        let api = if level.is_thread_safe { self.api() } else { serial::table(self.api())? };
        Ok((api, level.version))
    }
}

/// A property list: both sets of pairs, then zeros.
pub(crate) fn terminated<T: Plain>(ours: &[[T; 2]], theirs: &[[T; 2]]) -> Result<[[T; 2]; 9]> {
    let mut list = [[T::ZERO; 2]; 9];
    ensure(ours.len() + theirs.len() < list.len(), Error::TooSmall { needed: theirs.len() })?;
    list.iter_mut().zip(ours.iter().chain(theirs)).for_each(|(place, pair)| *place = *pair);
    Ok(list)
}

impl<'cl> Context<'cl> {
    /// # Safety
    /// As for [`Device::context_with`], and `api` must reach the device's own functions. If the
    /// platform is not thread-safe, either `api` or the caller must hold [`serial::CALLS`].
    pub(crate) unsafe fn create(
        device: Device<'cl>,
        api: &'cl Api,
        version: Version,
        properties: &[[isize; 2]],
    ) -> Result<Self> {
        let create = api.clCreateContext()?;
        let platform = [CL_CONTEXT_PLATFORM as isize, device.platform().raw() as isize];
        let list = terminated(&[platform], properties)?;
        // SAFETY: the list must end in 0 and the one device be of that platform; both hold, and the
        // caller vouches for the values. The result is a new context.
        let object = unsafe {
            Object::create(api, Call::clCreateContext, |status| {
                create(list.as_ptr().cast(), 1, &device.raw(), None, ptr::null_mut(), status)
            })
        }?;
        Ok(Self { object, device, version })
    }

    /// Shares a context that was made elsewhere. It takes a reference of its own.
    ///
    /// # Safety
    /// `raw` must be a live context that includes `device`.
    pub unsafe fn from_raw(device: Device<'cl>, raw: cl_context) -> Result<Self> {
        let (api, version) = device.functions()?;
        // SAFETY: the caller vouches for the handle.
        Ok(Self { object: unsafe { Object::retain(api, raw) }?, device, version })
    }

    /// The context's device.
    pub fn device(&self) -> Device<'cl> {
        self.device
    }

    /// The driver's handle, on loan: it stays ours to release.
    pub fn raw(&self) -> cl_context {
        self.object.raw()
    }
}
