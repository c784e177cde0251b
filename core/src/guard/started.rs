//! The device that a start chose.

use super::reason::List;
use super::text::Text;
use super::{Cache, PassedOver};
use crate::object::Handle;
use crate::{Cl, Context, Device, Platform, Program, Result};
use core::ffi::CStr;

/// A device that is proven to work, and its driver, which stays loaded for good.
pub struct Started {
    cl: Cl,
    platform: Handle,
    device: Handle,
    name: Text,
    cache: Cache,
    passed_over: List,
}

impl Started {
    /// The chosen device.
    pub fn device(&self) -> Device<'_> {
        Device::new(Platform::new(self.cl.api(), self.platform), self.device)
    }

    /// The device's name, safe to print. It is cut at 127 bytes, and then ends in `...`.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// The chosen driver, with the device's platform as its only one.
    pub fn cl(&self) -> &Cl {
        &self.cl
    }

    /// As [`Context::build`], but through the program cache.
    pub fn build<'cl>(
        &self,
        context: &Context<'cl>,
        source: &str,
        options: &CStr,
    ) -> Result<Program<'cl>> {
        self.cache.build(context, source, options)
    }

    /// The program cache.
    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// The first [`MOST_PASSED_OVER`](super::MOST_PASSED_OVER) drivers and devices that were passed
    /// over when the verdict was reached.
    pub fn passed_over(&self) -> &[PassedOver] {
        self.passed_over.entries()
    }

    /// How many more were passed over.
    pub fn left_out(&self) -> usize {
        self.passed_over.left_out()
    }
}
