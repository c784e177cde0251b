//! The case: the evidence, and the plain conclusions from it that many rules start from.

use crate::gpu::Gpu;
use crate::knowledge::KNOWLEDGE;
use picocl_diag_model::Evidence;
use picocl_diag_model::evidence::{Driver, Role};
use picocl_diag_model::facts::{Access, Binding, VendorState};
use picocl_diag_model::knowledge::Vendor;
use picocl_diag_model::run::{Device, DeviceKind};
use picocl_diag_model::subject::Environment;
use std::collections::HashMap;

/// What a rule reads. It has all of the evidence's fields and methods too.
pub struct Case<'e> {
    evidence: &'e Evidence,
    /// The GPUs of known vendors.
    pub gpus: Vec<Gpu<'e>>,
    /// Whether a device of a driver in use passed, or is at work for another process.
    pub any_passed: bool,
    /// Whether one of those is a GPU.
    pub any_gpu_passed: bool,
    /// For each vendor with a GPU here, the most of its GPUs that one driver in use lists.
    listed: HashMap<&'static str, usize>,
}

/// A driver's vendor, going by its file's name or else by its platform's.
pub fn vendor_of(driver: &Driver) -> Option<&'static Vendor> {
    let has_its_platform = |vendor: &&Vendor| {
        driver.platforms().any(|platform| vendor.runtime.platform == Some(&platform.name))
    };
    let by_file = driver.library.paths().find_map(|path| KNOWLEDGE.vendor_of(path));
    by_file.or_else(|| KNOWLEDGE.vendors.iter().find(has_its_platform))
}

impl<'e> Case<'e> {
    pub fn new(evidence: &'e Evidence) -> Self {
        let gpus: Vec<_> = evidence.facts.hardware.gpus.iter().filter_map(Gpu::new).collect();
        let mut listed = HashMap::new();
        for gpu in &gpus {
            let most = || evidence.runs().map(|(_, run)| gpu.count_in(run)).max().unwrap_or(0);
            listed.entry(gpu.vendor.name).or_insert_with(most);
        }
        let devices = || evidence.runs().flat_map(|(_, run)| run.devices());
        let passed = || devices().filter(|it| it.passed() || it.is_busy());
        let is_gpu = |device: &Device| device.kind() == Some(DeviceKind::Gpu);
        let (any_passed, any_gpu_passed) = (passed().next().is_some(), passed().any(is_gpu));
        Self { evidence, gpus, any_passed, any_gpu_passed, listed }
    }

    /// The subject's variables.
    pub fn environment(&self) -> &'e Environment {
        &self.evidence.subject.environment
    }

    /// Whether there is no device to compute on: none passed or, in an image, none is registered.
    pub fn has_nothing(&self) -> bool {
        if self.is_live() {
            !self.any_passed
        } else {
            self.in_use().all(|driver| driver.library.defect.is_some())
        }
    }

    /// The drivers with this role.
    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &'e Driver> {
        self.evidence.drivers.iter().filter(move |driver| driver.role == role)
    }

    /// Whether the subject runs in a container.
    pub fn is_in_container(&self) -> bool {
        self.facts.surroundings.container.is_some()
    }

    /// What the machine shows of a vendor's kernel driver.
    pub fn state_of(&self, vendor: &Vendor) -> Option<&'e VendorState> {
        self.evidence.facts.hardware.vendors.get(vendor.name)
    }

    /// The drivers in use that are a GPU's vendor's own.
    pub fn runtimes(&self, gpu: Gpu<'_>) -> impl Iterator<Item = &'e Driver> {
        let vendor = gpu.vendor;
        self.evidence.in_use().filter(move |driver| vendor_of(driver) == Some(vendor))
    }

    /// The GPUs of one GPU's vendor, itself included.
    pub fn gpus_like(&self, gpu: Gpu<'_>) -> impl Iterator<Item = Gpu<'e>> {
        let vendor = gpu.vendor;
        self.gpus.iter().copied().filter(move |other| other.vendor == vendor)
    }

    /// Whether a driver in use lists some GPU of this one's vendor. Which one cannot be told.
    pub fn is_served(&self, gpu: Gpu<'_>) -> bool {
        self.listed[gpu.vendor.name] > 0
    }

    /// The GPUs of the vendors of which no GPU is listed. In an image, that is all of them.
    pub fn unserved(&self) -> impl Iterator<Item = Gpu<'e>> {
        self.gpus.iter().copied().filter(|&gpu| !self.is_served(gpu))
    }

    /// The GPUs of the vendors of which some GPUs are listed, and by no driver all.
    pub fn partly_served(&self) -> impl Iterator<Item = Gpu<'e>> {
        self.gpus.iter().copied().filter(|&gpu| {
            self.is_served(gpu) && self.listed[gpu.vendor.name] < self.gpus_like(gpu).count()
        })
    }

    /// Whether a GPU seems to be kept from the subject on purpose.
    pub fn is_unused(&self, gpu: Gpu<'_>) -> bool {
        let lacks_node = |gpu: Gpu<'_>| gpu.facts.has_node(&Access::Missing);
        if self.is_served(gpu) {
            // Containers and batch systems hand out some GPUs by hiding or forbidding the rest.
            let is_hidden = lacks_node(gpu) || gpu.facts.has_node(&Access::Forbidden);
            let is_bound = gpu.facts.binding != Binding::Unbound;
            return self.is_in_container()
                || gpu.is_integrated()
                || (is_bound && (is_hidden || !gpu.has_own_driver()));
        }
        let got_no_node = gpu.facts.nodes.iter().all(|node| node.access == Access::Missing);
        let got_another = self.gpus_like(gpu).any(|it| it.has_own_driver() && !lacks_node(it));
        let is_left_out = self.is_in_container() && lacks_node(gpu) && (got_no_node || got_another);
        gpu.is_reserved() || is_left_out
    }
}

impl std::ops::Deref for Case<'_> {
    type Target = Evidence;

    fn deref(&self) -> &Evidence {
        self.evidence
    }
}
