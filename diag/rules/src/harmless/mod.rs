//! The last word on every fix: it may not cost any account a working device.
//!
//! A rule proposes actions for its own fault. This looks at all of them together, as if each were
//! pasted in turn, and takes back those that would do harm.

mod waking;

pub use waking::experiments;

use crate::rules::registration::leftovers::test_driver;
use picocl_diag_model::action::Action;
use picocl_diag_model::evidence::Driver;
use picocl_diag_model::facts::{Defect, Elsewhere, Entry, Family, FlawKind, Source, Standing};
use picocl_diag_model::finding::Repair;
use picocl_diag_model::variables::{LIBRARY_PATH, PATH};
use picocl_diag_model::{Evidence, Finding, OsText};
use std::cell::Cell;
use std::collections::{HashMap, HashSet};

/// Why an action is not simply safe, in words that follow a colon.
enum Objection {
    /// It does harm, so no command is printed.
    Harms(String),
    /// Only the owner can tell. It is shown in a form that can be taken back, and is never made.
    Doubtful(String),
}

/// The entries, less those that the fixes so far take away.
struct Remaining<'e> {
    evidence: &'e Evidence,
    by_source: HashMap<&'e Source, &'e Entry>,
    /// The entries that pass through each name.
    resting_on: HashMap<&'e OsText, Vec<&'e Entry>>,
    gone: HashSet<Source>,
    /// The entry that last stood in for another. Trying it first keeps many duplicates cheap.
    last_stand_in: Cell<Option<&'e Entry>>,
}

pub fn review(evidence: &Evidence, findings: &mut [Finding]) {
    let mut remaining = Remaining::new(evidence);
    for finding in findings {
        remaining.review(finding);
    }
}

/// Whether every account that gets devices through `entry` gets them through `other` too, as far
/// as the entries go. Their drivers must be compared as well.
fn reaches_as_far(evidence: &Evidence, other: &Entry, entry: &Entry) -> bool {
    let is_beside = match (&other.source, &entry.source) {
        (Source::Variable(..), _) => false,
        // Few loaders read subdirectories.
        (Source::File(other), Source::File(file)) => file.is_within(&other.parent()),
        _ => true,
    };
    is_beside
        && other.is_effective()
        && (other.flaw.is_none() || entry.flaw.is_some())
        && other.footing.gates.iter().all(|gate| entry.footing.gates.contains(gate))
        && (!needs_variable(evidence, other) || needs_variable(evidence, entry))
}

/// Whether only this environment's search path leads to the entry's library or to one it needs.
pub fn needs_variable(evidence: &Evidence, entry: &Entry) -> bool {
    let Some((driver, named)) = entry.driver.zip(entry.named.as_ref()) else { return false };
    let library = &evidence.drivers[driver].library;
    // The library's record tells of the name by which it was first reached.
    let is_for_dependency = named.name == library.name || library.name.is_absolute();
    named.by_variable || (library.relies_on.is_some() && is_for_dependency)
}

/// A driver's working devices, each as the names of its platform and of itself, and its type.
pub fn offer(driver: &Driver) -> Vec<(&str, &str, u64)> {
    let mut offer = Vec::new();
    for platform in driver.platforms() {
        for device in platform.devices.iter().filter(|device| device.works()) {
            offer.push((&*platform.name, &*device.name, device.kinds));
        }
    }
    offer
}

fn versions(driver: &Driver) -> Vec<&str> {
    let devices = driver.platforms().flat_map(|platform| &platform.devices);
    devices.map(|device| &*device.driver_version).collect()
}

/// The names of a driver's working devices, if it has any.
pub fn working_devices(driver: &Driver) -> Option<String> {
    let names: Vec<_> = offer(driver).into_iter().map(|(_, name, _)| name).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

impl<'e> Remaining<'e> {
    fn new(evidence: &'e Evidence) -> Self {
        let entries = &evidence.facts.entries;
        let mut resting_on: HashMap<_, Vec<_>> = HashMap::new();
        for entry in entries.iter().filter(|entry| entry.standing != Standing::Misnamed) {
            for name in &entry.footing.passes_through {
                resting_on.entry(name).or_default().push(entry);
            }
        }
        let by_source = entries.iter().map(|entry| (&entry.source, entry)).collect();
        Self {
            evidence,
            by_source,
            resting_on,
            gone: HashSet::new(),
            last_stand_in: Cell::new(None),
        }
    }

    fn review(&mut self, finding: &mut Finding) {
        let leaving: HashSet<_> =
            finding.actions.iter().filter_map(Action::takes_away).cloned().collect();
        let leaving: HashSet<_> = leaving.difference(&self.gone).cloned().collect();
        self.gone.extend(leaving.iter().cloned());
        let mut objections = Vec::new();
        for action in &finding.actions {
            objections.extend(waking::objection(self.evidence, action));
            objections.extend(self.objection(action));
        }
        let harm = objections.iter().find(|objection| matches!(objection, Objection::Harms(_)));
        match harm.or(objections.first()) {
            None => {}
            Some(Objection::Harms(reason)) => {
                for source in &leaving {
                    self.gone.remove(source);
                }
                finding.actions.clear();
                finding.advice += &format!(" No command is given, because {reason}.");
                finding.repair.withhold(reason);
            }
            Some(Objection::Doubtful(reason)) => {
                for action in &mut finding.actions {
                    if let Action::Delete(source @ Source::File(_)) = action {
                        *action = Action::Disable(source.clone());
                    }
                }
                finding.advice += &format!(" Check first, because {reason}.");
                finding.repair.withhold(reason);
            }
        }
        if finding.repair == Repair::Manual {
            self.name_the_cost(finding);
        }
    }

    /// A rule may switch off a driver that is at fault, but the reader has to know what goes.
    fn name_the_cost(&self, finding: &mut Finding) {
        let mut drivers = Vec::new();
        for action in &finding.actions {
            if let Action::Disable(source) = action {
                drivers.extend(self.by_source.get(source).and_then(|entry| entry.driver));
            }
        }
        drivers.dedup();
        for driver in drivers {
            if let Some(devices) = working_devices(&self.evidence.drivers[driver]) {
                finding.advice += &format!(" Switching it off takes away {devices}.");
            }
        }
    }

    fn objection(&self, action: &Action) -> Option<Objection> {
        let entry = |source: &Source| self.by_source.get(source).copied();
        match action {
            Action::Delete(source) if source.is_stored() => {
                let entry = entry(source)?;
                self.strands_another(source)
                    .or_else(|| self.loses_devices(entry))
                    .or_else(|| loses_lines(entry))
            }
            // Switching a driver off is meant to reach every link to its entry.
            Action::Disable(source) if entry(source)?.driver.is_none() => {
                self.strands_another(source)
            }
            Action::Rename { from, .. } => self.strands_another(&Source::File(from.clone())),
            Action::Write { file, .. } => loses_lines(entry(&Source::File(file.clone()))?),
            _ => None,
        }
    }

    /// Objects if an entry that stays is a link to this one, or names a library by way of it.
    fn strands_another(&self, source: &Source) -> Option<Objection> {
        let place = self.evidence.facts.places.get(source.file()?)?;
        let resting = self.resting_on.get(place.name.as_ref()?)?;
        let is_of_use = |entry: &Entry| {
            let driver = entry.driver.map(|driver| &self.evidence.drivers[driver]);
            driver.is_some_and(|driver| {
                working_devices(driver).is_some() || may_work_elsewhere(driver)
            })
        };
        let stranded =
            resting.iter().find(|entry| !self.gone.contains(&entry.source) && is_of_use(entry))?;
        Some(Objection::Harms(format!("{} leads through {source}", stranded.source)))
    }

    fn loses_devices(&self, entry: &Entry) -> Option<Objection> {
        let driver = entry.driver.map(|driver| &self.evidence.drivers[driver]);
        let devices = driver.and_then(working_devices);
        let is_test_driver = devices.is_none() && driver.and_then(test_driver).is_some();
        let is_never_loaded = entry.flaw.as_ref().is_some_and(|flaw| match flaw.kind {
            FlawKind::Malformed { .. } => !entry.named.iter().any(|named| named.is_as_written),
            FlawKind::NamesLoader | FlawKind::WrongType { .. } => true,
            FlawKind::NotAFile(_) | FlawKind::Denied(_) => false,
        });
        if is_test_driver || is_never_loaded || entry.standing == Standing::Disabled {
            return None;
        }
        match &entry.footing.elsewhere {
            Some(Elsewhere::Mount(directory)) => {
                return Some(Objection::Harms(format!(
                    "it leads into {}, where a file system may not be mounted yet",
                    directory
                )));
            }
            Some(Elsewhere::SearchPath) => {
                let variable = match self.evidence.facts.host.family {
                    Family::Unix => LIBRARY_PATH,
                    Family::Windows => PATH,
                };
                return Some(Objection::Doubtful(format!(
                    "another account or program may find the library through its own {variable}"
                )));
            }
            None => {}
        }
        let Some(driver) = driver else {
            let is_denied = entry.flaw.iter().any(|flaw| matches!(flaw.kind, FlawKind::Denied(_)));
            return is_denied.then(|| Objection::Harms("other accounts may be using it".into()));
        };
        if let Some(twin) = self.stand_in(entry, driver) {
            let reason = "it works, and no other entry gives the same devices and driver version";
            return (versions(twin) != versions(driver))
                .then(|| Objection::Doubtful(reason.into()));
        }
        if let Some(devices) = devices {
            return Some(Objection::Harms(format!(
                "no other entry gives {devices} to every account that has it now"
            )));
        }
        may_work_elsewhere(driver).then(|| {
            Objection::Doubtful("its driver may work for another account or program".into())
        })
    }

    /// The driver of an entry that stays and gives all that this one does: the same, if possible.
    fn stand_in(&self, entry: &Entry, driver: &'e Driver) -> Option<&'e Driver> {
        let stays = |driver: &&'e Driver| {
            let last = self.last_stand_in.get().filter(|last| last.driver == Some(driver.index));
            let found = last.into_iter().chain(self.evidence.entries(driver)).find(|other| {
                !self.gone.contains(&other.source) && reaches_as_far(self.evidence, other, entry)
            });
            self.last_stand_in.set(found.or(self.last_stand_in.get()));
            found.is_some()
        };
        if stays(&driver) {
            return Some(driver);
        }
        let offered = offer(driver);
        if offered.is_empty() {
            return None;
        }
        let twins = self.evidence.in_use().filter(stays).filter(|other| {
            !other.is_broken() && !self.evidence.is_lost(other) && offer(other) == offered
        });
        twins.max_by_key(|other| versions(other) == versions(driver))
    }
}

/// Only one line of an entry survives a repair.
fn loses_lines(entry: &Entry) -> Option<Objection> {
    let reason = "it names several libraries, and each needs a file of its own";
    entry.footing.names_several.then(|| Objection::Doubtful(reason.into()))
}

/// Whether a driver with no working device here may have one under other conditions.
fn may_work_elsewhere(driver: &Driver) -> bool {
    match (&driver.library.defect, &driver.run) {
        (Some(Defect::Missing(_) | Defect::Damaged(_)), _) => false,
        (Some(Defect::Foreign { other_word_size, .. }), _) => *other_word_size,
        (Some(Defect::Denied(_) | Defect::Needs(_) | Defect::Incompatible(_)), _) => true,
        (None, None) => true,
        (None, Some(run)) => driver.is_idle() && run.listing_fault().is_none(),
    }
}
