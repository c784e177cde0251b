//! The facts together with what the probes saw: all that the rules may read.

use crate::facts::{Entry, Facts, FlawKind, Gpu, Library, Standing};
use crate::known::platforms;
use crate::probe::record::{Device, Platform, Refusal, Run};
use crate::text::shown;
use serde::Serialize;
use std::ffi::OsString;

#[derive(Debug, Serialize)]
pub struct Evidence {
    pub facts: Facts,
    /// `Facts::drivers` in their order, then any that only the loader leads to.
    pub drivers: Vec<Driver>,
    /// What a program sees through the loader.
    pub application: Option<Run>,
    /// Each of `Facts::layers`, loaded alone.
    pub layers: Vec<Run>,
    /// The loader's dispatch test, in a thorough check.
    pub dispatch: Option<Run>,
    /// The reference check through the loader and its layers, where that could differ.
    pub through_loader: Option<Run>,
    pub trials: Vec<Trial>,
    /// The views and trials that a deadline cut short.
    pub unfinished: Vec<Run>,
}

/// A run with one thing changed, to prove a cause.
#[derive(Debug, Serialize)]
pub struct Trial {
    pub change: Change,
    pub run: Run,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Change {
    /// This driver, with one variable set or removed.
    Variable { driver: usize, name: &'static str, value: Option<OsString> },
    /// The second driver, loaded after the first.
    Pair(usize, usize),
    /// The reference check on the second driver, loaded after the first.
    CheckedPair(usize, usize),
    /// The reference check through the loader, with no layer.
    CheckedWithoutLayers,
    /// The application's view with only this layer, or with none.
    Layer(Option<usize>),
    /// The application's view with no driver.
    NoDrivers,
}

#[derive(Debug, Serialize)]
pub struct Driver {
    pub index: usize,
    pub library: Library,
    pub role: Role,
    /// Indices into `Facts::entries`.
    pub entries: Vec<usize>,
    pub run: Option<Run>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Role {
    /// Someone meant it to be loaded, so it has to work.
    Registered,
    /// It is present but not in use, and is tried only when something is missing.
    Spare,
    /// The OpenCL library itself, for platforms that no known registration accounts for.
    BuiltIn,
    /// An ICD loader that an entry names by mistake.
    Loader,
}

impl Evidence {
    /// The evidence before any probe has run.
    pub fn new(facts: Facts) -> Self {
        let spare = |(index, library): (usize, &Library)| Driver {
            index,
            library: library.clone(),
            role: Role::Spare,
            entries: Vec::new(),
            run: None,
        };
        let mut drivers: Vec<_> = facts.drivers.iter().enumerate().map(spare).collect();
        for (index, entry) in facts.entries.iter().enumerate() {
            let Some(driver) = entry.driver.map(|driver| &mut drivers[driver]) else { continue };
            driver.entries.push(index);
            if entry.flaw.as_ref().is_some_and(|flaw| matches!(flaw.kind, FlawKind::NamesLoader)) {
                driver.role = Role::Loader;
            } else if matches!(
                entry.standing,
                Standing::Read | Standing::Ignored(_) | Standing::Blocked
            ) {
                driver.role = Role::Registered;
            }
        }
        Self {
            facts,
            drivers,
            application: None,
            layers: Vec::new(),
            dispatch: None,
            through_loader: None,
            trials: Vec::new(),
            unfinished: Vec::new(),
        }
    }

    /// Whether this is a running machine, and not an image.
    pub fn is_live(&self) -> bool {
        self.facts.host.image.is_none()
    }

    /// The drivers that have to work.
    pub fn in_use(&self) -> impl Iterator<Item = &Driver> {
        self.drivers.iter().filter(|driver| matches!(driver.role, Role::Registered | Role::BuiltIn))
    }

    /// Those of them that were run.
    pub fn runs(&self) -> impl Iterator<Item = (&Driver, &Run)> {
        self.in_use().filter_map(|driver| Some((driver, driver.run.as_ref()?)))
    }

    /// Whether a device of a driver in use passed.
    pub fn any_passed(&self) -> bool {
        self.runs().any(|(_, run)| run.any_passed())
    }

    pub fn entries<'e>(&'e self, driver: &'e Driver) -> impl Iterator<Item = &'e Entry> {
        driver.entries.iter().map(|&index| &self.facts.entries[index])
    }

    /// The entries through which the loader opens this driver.
    pub fn effective<'e>(&'e self, driver: &'e Driver) -> impl Iterator<Item = &'e Entry> {
        self.entries(driver).filter(|entry| entry.is_effective())
    }

    /// The application's view, if it was taken to its end.
    pub fn complete_view(&self) -> Option<&Run> {
        self.application.as_ref().filter(|run| run.opened.is_some() && run.breakdown.is_none())
    }

    /// Whether programs miss some of the devices that this driver has when loaded alone.
    pub fn is_lost(&self, driver: &Driver) -> bool {
        self.complete_view().is_some_and(|view| driver.is_lost_in(view))
    }

    /// The GPUs of vendors for which no driver in use lists a GPU. In an image, that is all.
    pub fn unserved(&self) -> impl Iterator<Item = &Gpu> {
        self.facts
            .hardware
            .gpus
            .iter()
            .filter(|gpu| !self.in_use().any(|driver| driver.serves(gpu)))
    }

    /// The GPUs of vendors for which drivers list some GPUs, and no driver lists all.
    pub fn partly_served(&self) -> impl Iterator<Item = &Gpu> {
        self.facts.hardware.gpus.iter().filter(|gpu| {
            let most = self.runs().map(|(_, run)| run.gpus_like(gpu)).max().unwrap_or(0);
            (1..self.facts.hardware.like(gpu).count()).contains(&most)
        })
    }

    /// Whether there is no device to compute on: none passed or, in an image, none is registered.
    pub fn has_nothing(&self) -> bool {
        if self.is_live() {
            !self.any_passed()
        } else {
            self.in_use().all(|driver| driver.library.defect.is_some())
        }
    }

    pub fn trial(&self, change: &Change) -> Option<&Run> {
        self.trials.iter().find(|trial| trial.change == *change).map(|trial| &trial.run)
    }

    /// The value of `variable` with which this driver was tried again, and how that went.
    pub fn retry(&self, driver: &Driver, variable: &str) -> Option<(&Option<OsString>, &Run)> {
        self.trials.iter().find_map(|trial| match &trial.change {
            Change::Variable { driver: index, name, value }
                if *index == driver.index && *name == variable =>
            {
                Some((value, &trial.run))
            }
            _ => None,
        })
    }

    /// The platform as programs see it, if they do. One driver can give several platforms one name.
    pub fn as_listed(&self, platform: &Platform) -> Option<&Platform> {
        let alike = self.application.as_ref()?.platforms.iter().filter(|it| it.is(platform));
        let names = |platform: &Platform| -> Vec<String> {
            platform.devices.iter().map(|device| device.name.clone()).collect()
        };
        alike.max_by_key(|listed| (names(listed) == names(platform), listed.devices.len()))
    }

    /// Whether a GPU passed. A simulator that claims every type is none.
    pub fn any_gpu_passed(&self) -> bool {
        let mut devices = self.runs().flat_map(|(_, run)| run.devices());
        devices.any(|device| device.passed() && device.kind_name() == "gpu")
    }
}

impl Driver {
    pub fn label(&self) -> String {
        shown(self.library.label())
    }

    pub fn platforms(&self) -> impl Iterator<Item = &Platform> {
        self.run.iter().flat_map(|run| &run.platforms)
    }

    /// Whether its file is the `origin` of a platform.
    pub fn holds(&self, origin: &Option<OsString>) -> bool {
        origin.is_some() && self.library.real.as_deref() == origin.as_deref().map(AsRef::as_ref)
    }

    /// Whether it loads and lists no device.
    pub fn is_idle(&self) -> bool {
        let is_idle = |run: &Run| {
            run.breakdown.is_none()
                && run.devices().next().is_none()
                && !matches!(run.refusal, Some(Refusal::NotIcd { .. }))
        };
        self.loaded() && self.run.as_ref().is_some_and(is_idle)
    }

    /// Whether it does not load, breaks down, or has a device that fails.
    pub fn is_broken(&self) -> bool {
        let is_broken = |run: &Run| {
            !self.is_idle()
                && (run.opened.is_none()
                    || run.refusal.is_some()
                    || run.breakdown.is_some()
                    || run.devices().any(Device::failed))
        };
        self.run.as_ref().map_or(self.library.defect.is_some(), is_broken)
    }

    pub fn is_platform(&self, name: &str) -> bool {
        self.platforms().any(|platform| platform.name == name)
    }

    pub fn is_pocl(&self) -> bool {
        self.is_platform(platforms::POCL)
            || self.library.vendor().is_some_and(|vendor| vendor.name == "PoCL")
    }

    pub fn serves(&self, gpu: &Gpu) -> bool {
        self.run.as_ref().is_some_and(|run| run.serves(gpu))
    }

    /// Whether it serves this GPU or, if it was not run, is the driver of that GPU's vendor.
    pub fn could_serve(&self, gpu: &Gpu) -> bool {
        self.run.as_ref().map_or(self.library.vendor() == Some(gpu.vendor), |run| run.serves(gpu))
    }

    /// Whether `view` lacks some of the devices that this driver has when loaded alone.
    pub fn is_lost_in(&self, view: &Run) -> bool {
        let devices_on = |platforms: &[Platform], like: &Platform| -> usize {
            platforms.iter().filter(|it| it.is(like)).map(|it| it.devices.len()).sum()
        };
        let Some(own) = &self.run else { return false };
        own.platforms
            .iter()
            .any(|like| devices_on(&view.platforms, like) < devices_on(&own.platforms, like))
    }

    pub fn passed(&self) -> bool {
        self.run.as_ref().is_some_and(Run::any_passed)
    }

    pub fn broke_down(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.breakdown.is_some())
    }

    pub fn loaded(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.opened.is_some())
    }
}

impl Run {
    /// Whether it lists a GPU of this one's vendor.
    pub fn serves(&self, gpu: &Gpu) -> bool {
        self.gpus_like(gpu) > 0
    }

    /// How many GPUs of this one's vendor it lists. Only PCI vendors have a number to compare.
    pub fn gpus_like(&self, gpu: &Gpu) -> usize {
        let is_theirs =
            |device: &&Device| gpu.vendor.pci_id.is_none_or(|id| id == device.vendor_id);
        self.devices().filter(|device| device.is_gpu()).filter(is_theirs).count()
    }
}
