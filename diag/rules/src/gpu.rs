//! A GPU in the evidence, together with what is known about its vendor.

use crate::knowledge::KNOWLEDGE;
use picocl_diag_model::facts::{self, Binding};
use picocl_diag_model::knowledge::{Generation, Gpus, Integrated, Vendor};
use picocl_diag_model::run::{Device, DeviceKind, Run};

/// A GPU of a known vendor.
#[derive(Clone, Copy)]
pub struct Gpu<'e> {
    pub facts: &'e facts::Gpu,
    pub vendor: &'static Vendor,
    /// What is known about this vendor's GPUs.
    pub known: &'static Gpus,
}

impl<'e> Gpu<'e> {
    /// Gives nothing for a vendor that only a newer `diag` knows.
    pub fn new(facts: &'e facts::Gpu) -> Option<Self> {
        let vendor = KNOWLEDGE.vendor(&facts.vendor)?;
        Some(Self { facts, vendor, known: vendor.gpus.as_ref()? })
    }

    /// Whether it is kept for a virtual machine.
    pub fn is_reserved(self) -> bool {
        matches!(self.facts.binding, Binding::Reserved(_))
    }

    /// Whether it is bound to a kernel driver that its vendor's runtime works with.
    pub fn has_own_driver(self) -> bool {
        let Binding::Bound(name) = &self.facts.binding else { return false };
        self.known.kernel_drivers.contains(&name.as_str())
    }

    /// What enables it in Rusticl, if Mesa can use it under its present kernel driver.
    pub fn mesa_driver(self) -> Option<&'static str> {
        let Binding::Bound(bound) = &self.facts.binding else { return None };
        let (_, name) = self.known.mesa_drivers.iter().find(|(kernel, _)| kernel == bound)?;
        Some(name)
    }

    /// Whether it is part of the processor, and so here whether or not anyone wants to compute on it.
    pub fn is_integrated(self) -> bool {
        match (&self.known.integrated, self.facts.device_id) {
            (Integrated::All, _) => true,
            (Integrated::At(address), _) => self.facts.address.ends_with(address),
            (Integrated::WithDeviceIds(ids), Some(id)) => ids.iter().any(|ids| ids.contains(&id)),
            (Integrated::None | Integrated::WithDeviceIds(_), _) => false,
        }
    }

    /// Its generation, if the vendor's current runtime does not serve that.
    pub fn old_generation(self) -> Option<&'static Generation> {
        let family = self.facts.device_id? >> 8;
        self.known.old_generations.iter().find(|old| old.families.contains(&family))
    }

    /// How many GPUs of its vendor a run lists. Only PCI vendors have a number to compare.
    pub fn count_in(self, run: &Run) -> usize {
        let is_alike = |device: &&Device| {
            device.claims(DeviceKind::Gpu)
                && self.known.pci_id.is_none_or(|id| id == device.vendor_id)
        };
        run.devices().filter(is_alike).count()
    }

    /// Whether a run lists a GPU of its vendor.
    pub fn is_in(self, run: &Run) -> bool {
        self.count_in(run) > 0
    }
}

impl std::fmt::Display for Gpu<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.facts.fmt(f)
    }
}
