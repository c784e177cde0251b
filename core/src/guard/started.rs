//! The device that a start chose.

use super::reason::List;
use super::text::Text;
use super::verdict::{self, Mark};
use super::{Cache, PassedOver};
use crate::object::Handle;
use crate::{Cl, Context, Device, Platform, Program, Result};
use core::ffi::CStr;

/// A device that is proven to work, and its driver, which stays loaded for good.
///
/// If the process dies before the first [`Started::build`] has returned or this is dropped, the next
/// start probes again.
pub struct Started {
    pub(super) chosen: Chosen,
    pub(super) name: Text,
    pub(super) cache: Cache,
    /// Which of the directory's verdicts this start used.
    pub(super) shelf: u64,
    pub(super) mark: Option<Mark>,
    pub(super) passed_over: List,
}

/// A device in the host.
pub(super) struct Chosen {
    pub(super) cl: Cl,
    pub(super) platform: Handle,
    pub(super) device: Handle,
}

/// If the process dies while it has this, the next start probes again. See [`Started::watch`].
#[derive(Debug)]
#[must_use = "the watch ends when this is dropped"]
pub struct Watch {
    _mark: Option<Mark>,
}

impl Started {
    /// The chosen device.
    pub fn device(&self) -> Device<'_> {
        let Chosen { cl, platform, device } = &self.chosen;
        Device::new(Platform::new(cl.api(), *platform), *device)
    }

    /// The device's name, safe to print. It is cut at 127 bytes, and then ends in `...`.
    pub fn name(&self) -> &str {
        self.name.as_str()
    }

    /// The chosen driver, with the device's platform as its only one.
    pub fn cl(&self) -> &Cl {
        &self.chosen.cl
    }

    /// As [`Context::build`], but through the program cache.
    pub fn build<'cl>(
        &self,
        context: &Context<'cl>,
        source: &str,
        options: &CStr,
    ) -> Result<Program<'cl>> {
        let built = self.cache.build(context, source, options);
        self.settle();
        built
    }

    /// Declares the start over, as the first [`Started::build`] does. It is for an application that
    /// builds in another way, and may end without dropping this.
    pub fn settle(&self) {
        if let Some(mark) = &self.mark {
            mark.clear();
        }
    }

    /// Counts more work as part of the start, such as the first launch.
    pub fn watch(&self) -> Watch {
        Watch { _mark: self.cache.directory.as_ref().and_then(|it| Mark::set(it, self.shelf)) }
    }

    /// Makes the next start probe again. Call it when the device gives an error or a wrong result
    /// that is not the application's fault, since a driver can go bad with no change to its files.
    pub fn distrust(&self) {
        if let Some(directory) = &self.cache.directory {
            verdict::discard(directory, self.shelf);
        }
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
