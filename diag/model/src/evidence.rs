//! The facts together with what the children saw: all that the rules may read.

use crate::experiment::{Experiment, Target, Trial, Work};
use crate::facts::{Entry, Facts, FlawKind, Library, Standing};
use crate::observation::Observation;
use crate::report::EnvironmentKind;
use crate::run::{Platform, Refusal, Run};
use crate::visit::Visit;
use crate::{Obstacle, OsText, Subject};
use serde::{Deserialize, Serialize};
use std::time::Duration;

/// The version of saved evidence. Fields and kinds of value may be added within a version.
pub const VERSION: u32 = 1;

/// One inspection of one subject. The same evidence gives the same findings on any machine.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// The version of this format, under a name that tells the file from a report.
    #[serde(rename = "evidence")]
    pub version: u32,
    /// The version of the program that gathered it.
    pub diag_version: String,
    /// When that was, in seconds since 1970.
    pub created: u64,
    /// How long it took.
    pub elapsed: Duration,
    /// Whether the deeper tests were asked for.
    pub thorough: bool,
    /// Whose OpenCL this is. Of its variables, only those that bear on OpenCL have their values.
    pub subject: Subject,
    /// What the files say.
    pub facts: Facts,
    /// One for each of `Facts::libraries`, in their order; then one for the OpenCL library itself,
    /// if it has platforms that no registration accounts for.
    pub drivers: Vec<Driver>,
    /// The view: what a program sees through the loader.
    pub view: Option<Run>,
    /// Each of `Facts::layers`, loaded alone.
    pub layers: Vec<Run>,
    /// The loader's dispatch test, in a thorough check.
    pub dispatch: Option<Run>,
    /// The experiments that the rules asked for.
    pub trials: Vec<Trial>,
    /// What kept children from starting. The rest of the evidence is then unfinished.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub obstacle: Option<Obstacle>,
    /// What the subject's program did, if `diag` ran it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observation: Option<Observation>,
    /// How the rest was gathered, if the subject is a process, a unit or an account.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub visit: Option<Visit>,
    /// One more inspection for each loader that an active environment has of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub environments: Vec<ActiveEnvironment>,
    /// In such an inspection, the indices of the drivers whose runs are taken from the system's.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub borrowed: Vec<usize>,
}

/// A conda environment or a virtual environment, inspected with a loader of its own.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ActiveEnvironment {
    /// Which of the two it is.
    pub kind: EnvironmentKind,
    /// Its directory.
    pub prefix: OsText,
    /// What its programs meet. This has no environments itself.
    pub evidence: Evidence,
}

/// A library that offers platforms, or was meant to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Driver {
    /// Its place in `Evidence::drivers`.
    pub index: usize,
    /// Its file.
    pub library: Library,
    /// Why it is here.
    pub role: Role,
    /// The entries that name it, as indices into `Facts::entries`.
    pub entries: Vec<usize>,
    /// What it did when loaded alone, under the subject's conditions.
    pub run: Option<Run>,
}

/// Why a driver is in the evidence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// Someone meant it to be loaded, so it has to work.
    Registered,
    /// It is present but not in use, and is tried only when something is missing.
    Spare,
    /// It is the OpenCL library itself, standing for platforms that no entry accounts for.
    BuiltIn,
    /// It is an ICD loader that an entry names by mistake.
    Loader,
}

impl Evidence {
    /// The evidence before any child has run.
    pub fn new(subject: Subject, facts: Facts) -> Self {
        let mut drivers = Vec::new();
        for (index, library) in facts.libraries.iter().cloned().enumerate() {
            drivers.push(Driver { index, library, role: Role::Spare, entries: vec![], run: None });
        }
        for (index, entry) in facts.entries.iter().enumerate() {
            let Some(driver) = entry.driver.map(|driver| &mut drivers[driver]) else { continue };
            driver.entries.push(index);
            if entry.flaw.as_ref().is_some_and(|flaw| matches!(flaw.kind, FlawKind::NamesLoader)) {
                driver.role = Role::Loader;
            } else if let Standing::Read | Standing::Ignored(_) | Standing::Blocked = entry.standing
            {
                driver.role = Role::Registered;
            }
        }
        let diag_version = env!("CARGO_PKG_VERSION").into();
        Self { version: VERSION, diag_version, subject, facts, drivers, ..Self::default() }
    }

    /// Whether this is a running machine, and not an image.
    pub fn is_live(&self) -> bool {
        self.facts.host.image.is_none()
    }

    /// Whether it is of a program's run that gave no reason to run any driver.
    pub fn is_only_observed(&self) -> bool {
        self.observation.as_ref().is_some_and(|observation| !observation.is_diagnosed)
    }

    /// The drivers that have to work.
    pub fn in_use(&self) -> impl Iterator<Item = &Driver> {
        self.drivers.iter().filter(|driver| matches!(driver.role, Role::Registered | Role::BuiltIn))
    }

    /// Those of them that were run.
    pub fn runs(&self) -> impl Iterator<Item = (&Driver, &Run)> {
        self.in_use().filter_map(|driver| Some((driver, driver.run.as_ref()?)))
    }

    /// The entries that name a driver.
    pub fn entries<'e>(&'e self, driver: &'e Driver) -> impl Iterator<Item = &'e Entry> {
        driver.entries.iter().map(|&index| &self.facts.entries[index])
    }

    /// The entries through which the loader opens a driver.
    pub fn effective<'e>(&'e self, driver: &'e Driver) -> impl Iterator<Item = &'e Entry> {
        self.entries(driver).filter(|entry| entry.is_effective())
    }

    /// The driver that an entry names.
    pub fn driver_of(&self, entry: &Entry) -> Option<&Driver> {
        self.drivers.get(entry.driver?)
    }

    /// The view, unless a deadline cut it short so that it shows nothing for certain.
    pub fn view(&self) -> Option<&Run> {
        self.view.as_ref().filter(|run| !run.is_cut_short())
    }

    /// The view, if it was taken to its end.
    pub fn complete_view(&self) -> Option<&Run> {
        self.view().filter(|run| run.opened.is_some() && run.breakdown.is_none())
    }

    /// Whether programs miss some of the devices that a driver has when loaded alone.
    pub fn is_lost(&self, driver: &Driver) -> bool {
        self.complete_view().is_some_and(|view| driver.is_lost_in(view))
    }

    /// A driver's platform as programs see it, if they do.
    pub fn as_listed(&self, platform: &Platform) -> Option<&Platform> {
        let has_same_devices = |listed: &Platform| {
            let [ours, theirs] = [platform, listed].map(|it| it.devices.iter().map(|it| &it.name));
            ours.eq(theirs)
        };
        let alike = self.view()?.platforms.iter().filter(|listed| listed.is_like(platform));
        alike.max_by_key(|listed| (has_same_devices(listed), listed.devices.len()))
    }

    /// What came of an experiment, even if a deadline cut it short.
    pub fn attempt(&self, experiment: &Experiment) -> Option<&Run> {
        match plain_check_of(experiment) {
            Some(index) => self.drivers.get(index)?.run.as_ref(),
            None => Some(&self.trials.iter().find(|it| it.experiment == *experiment)?.run),
        }
    }

    /// What came of an experiment, if it was run to its end.
    pub fn trial(&self, experiment: &Experiment) -> Option<&Run> {
        self.attempt(experiment).filter(|run| !run.is_cut_short())
    }

    /// Keeps what came of an experiment.
    pub fn record(&mut self, experiment: Experiment, run: Run) {
        match plain_check_of(&experiment) {
            Some(index) => self.drivers[index].run = Some(run),
            None => self.trials.push(Trial { experiment, run }),
        }
    }
}

/// The index of the driver that an experiment checks with nothing changed. That is its own run.
fn plain_check_of(experiment: &Experiment) -> Option<usize> {
    match (&experiment.target, experiment.work, &experiment.changes[..]) {
        (Target::Driver(index), Work::Check, []) => Some(*index),
        _ => None,
    }
}

impl Driver {
    /// What a report calls it.
    pub fn label(&self) -> &OsText {
        self.library.label()
    }

    /// Its platforms when loaded alone.
    pub fn platforms(&self) -> impl Iterator<Item = &Platform> {
        self.run.iter().flat_map(|run| &run.platforms)
    }

    /// Whether its file is the `origin` of a platform.
    pub fn holds(&self, origin: &Option<OsText>) -> bool {
        origin.is_some() && self.library.real == *origin
    }

    /// Whether the dynamic linker loaded it.
    pub fn loaded(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.opened.is_some())
    }

    /// Whether some device of it passed.
    pub fn passed(&self) -> bool {
        self.run.as_ref().is_some_and(Run::any_passed)
    }

    /// Whether some device of it passed, and nothing went wrong.
    pub fn is_healthy(&self) -> bool {
        self.run.as_ref().is_some_and(Run::is_healthy)
    }

    /// Whether it crashed or hung.
    pub fn broke_down(&self) -> bool {
        self.run.as_ref().is_some_and(|run| run.breakdown.is_some())
    }

    /// Whether it loads and lists no device.
    pub fn is_idle(&self) -> bool {
        let Some(run) = &self.run else { return false };
        let is_driver = !matches!(run.refusal, Some(Refusal::NotIcd { .. }));
        self.loaded() && is_driver && run.breakdown.is_none() && !run.has_devices()
    }

    /// Whether it does not load, breaks down, or has a device that fails.
    pub fn is_broken(&self) -> bool {
        let Some(run) = &self.run else { return self.library.defect.is_some() };
        let has_failed =
            !self.loaded() || run.refusal.is_some() || run.breakdown.is_some() || run.any_failed();
        has_failed && !self.is_idle()
    }

    /// Whether all that is wrong with it is that other processes hold some of its devices.
    pub fn is_only_busy(&self) -> bool {
        let Some(run) = self.run.as_ref().filter(|run| run.breakdown.is_none()) else {
            return false;
        };
        run.any_failed() && run.devices().all(|device| device.is_busy() || !device.failed())
    }

    /// Whether `view` lacks some of the devices that it has when loaded alone.
    pub fn is_lost_in(&self, view: &Run) -> bool {
        let devices_on = |run: &Run, like: &Platform| -> usize {
            run.platforms.iter().filter(|it| it.is_like(like)).map(|it| it.devices.len()).sum()
        };
        let Some(own) = &self.run else { return false };
        own.platforms.iter().any(|like| devices_on(view, like) < devices_on(own, like))
    }
}
