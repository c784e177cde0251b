//! How a kernel reads an image.

#![allow(unsafe_code)]

use crate::error::{Error, Result, check, ensure, refusal};
use crate::object::{Handle, log_leak};
use crate::users::Users;
use crate::{Context, Queue, serial};
use picocl_ffi::*;

/// What a coordinate counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coordinates {
    /// Pixels.
    Pixels,
    /// The whole image, from 0 to 1.
    Normalized,
}

/// What a read outside the image gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Addressing {
    /// The nearest pixel of the edge.
    ClampToEdge = CL_ADDRESS_CLAMP_TO_EDGE,
    /// Black.
    Clamp = CL_ADDRESS_CLAMP,
    /// The image again. It needs [`Coordinates::Normalized`].
    Repeat = CL_ADDRESS_REPEAT,
    /// The image again, flipped each time. It needs [`Coordinates::Normalized`] and OpenCL 1.1.
    MirroredRepeat = CL_ADDRESS_MIRRORED_REPEAT,
}

/// What a read between pixels gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Filter {
    /// The nearest one.
    Nearest = CL_FILTER_NEAREST,
    /// A weighted mean of those around. It is not for integer formats.
    Linear = CL_FILTER_LINEAR,
}

/// A sampler. In a signature it is a `sampler_t` parameter, which takes a `&Sampler`.
///
/// Each one defines reads outside the image. On PoCL, dropping it waits for the queues that use it.
#[derive(Debug)]
pub struct Sampler<'cl> {
    api: &'cl Api,
    pub(crate) handle: Handle,
    context: Handle,
    /// On PoCL, whose launches read a sampler without holding a reference, the queues to wait for.
    users: Option<Users<'cl>>,
}

impl<'cl> Context<'cl> {
    /// Creates a sampler.
    pub fn sampler(
        &self,
        coordinates: Coordinates,
        addressing: Addressing,
        filter: Filter,
    ) -> Result<Sampler<'cl>> {
        const CALL: Call = Call::clCreateSampler;
        let is_normalized = coordinates == Coordinates::Normalized;
        let repeats = matches!(addressing, Addressing::Repeat | Addressing::MirroredRepeat);
        ensure(is_normalized || !repeats, refusal(CALL, Status::INVALID_VALUE))?;
        let (api, mut status) = (self.object.api, 0);
        let create = serial::real(api).clCreateSampler()?;
        // Nothing is created that cannot be released.
        serial::real(api).clReleaseSampler()?;
        // SAFETY: the context must be live, and we own a reference.
        let raw = serial::in_turn(api, || unsafe {
            create(self.raw(), is_normalized.into(), addressing as u32, filter as u32, &mut status)
        });
        check(CALL, status)?;
        ensure(!raw.is_null(), Error::BadAnswer(CALL))?;
        let users = self.device().platform().is_pocl().then(|| Users::new(api));
        Ok(Sampler { api, handle: Handle(raw), context: self.object.handle(), users })
    }
}

impl<'cl> Sampler<'cl> {
    /// The driver's handle, on loan: it stays ours to release.
    pub fn raw(&self) -> cl_sampler {
        self.handle.0
    }

    /// Another reference, which keeps the sampler alive for the launches of `queue`.
    pub(crate) fn retain_for(&self, queue: &Queue<'_>) -> Result<Self> {
        let retain = serial::real(self.api).clRetainSampler()?;
        // SAFETY: the sampler must be live, and we own a reference.
        check(Call::clRetainSampler, serial::in_turn(self.api, || unsafe { retain(self.raw()) }))?;
        let other = Self { users: self.users.is_some().then(|| Users::new(self.api)), ..*self };
        other.check(queue)?;
        Ok(other)
    }

    /// Refuses a queue of another context, and notes one that is to use the sampler.
    pub(crate) fn check(&self, queue: &Queue<'_>) -> Result<()> {
        ensure(self.context == queue.context, Error::Foreign)?;
        self.users.as_ref().map_or(Ok(()), |users| users.wait_on_drop(queue))
    }
}

impl Drop for Sampler<'_> {
    fn drop(&mut self) {
        drop(self.users.take());
        let Ok(release) = serial::real(self.api).clReleaseSampler() else { return };
        // SAFETY: we must own a reference and not use it again, and nothing follows `drop`.
        let status = serial::in_turn(self.api, || unsafe { release(self.raw()) });
        if let Err(error) = check(Call::clReleaseSampler, status) {
            log_leak(error);
        }
    }
}
