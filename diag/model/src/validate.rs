//! Checking evidence that was read from a file, so that the rules can trust its shape.

use crate::Evidence;
use crate::experiment::{Change, Target};
use crate::run::Run;

/// The most entries or drivers. Large machines have a dozen.
const MOST_ENTRIES: usize = 10_000;

/// The most loaders, layers or GPUs.
const MOST_OF_A_KIND: usize = 1024;

/// The most trials, and the most platforms or devices in all runs together.
const MOST_RESULTS: usize = 50_000;

/// The most loaders of active environments that one check goes through.
pub const MOST_ENVIRONMENTS: usize = 8;

impl Evidence {
    /// Says what is wrong if an index leads nowhere, or a list is longer than any machine's.
    pub fn validate(&self) -> Result<(), String> {
        self.validate_sizes()?;
        for environment in &self.environments {
            if !environment.evidence.environments.is_empty() {
                return Err("it has an environment within an environment".into());
            }
            environment.evidence.validate()?;
        }
        if self.has_sound_indices() { Ok(()) } else { Err("its parts do not fit together".into()) }
    }

    fn validate_sizes(&self) -> Result<(), String> {
        let facts = &self.facts;
        let runs = || {
            let own = self.drivers.iter().filter_map(|driver| driver.run.as_ref());
            own.chain(&self.view).chain(self.trials.iter().map(|trial| &trial.run))
        };
        let tallies = self.visit.iter().flat_map(|visit| {
            visit.repeats.iter().map(|(_, tally)| tally).chain([&visit.own, &visit.shell])
        });
        let sizes = [
            ("entries", facts.entries.len(), MOST_ENTRIES),
            ("drivers", self.drivers.len(), MOST_ENTRIES),
            ("loaders", facts.loaders.len(), MOST_OF_A_KIND),
            ("layers", facts.layers.len(), MOST_OF_A_KIND),
            ("GPUs", facts.hardware.gpus.len(), MOST_OF_A_KIND),
            (
                "processes",
                self.observation.as_ref().map_or(0, |it| it.processes.len()),
                MOST_OF_A_KIND,
            ),
            ("environments", self.environments.len(), MOST_ENVIRONMENTS),
            ("repeats", self.visit.as_ref().map_or(0, |it| it.repeats.len()), MOST_OF_A_KIND),
            (
                "devices in a tally",
                tallies.map(|it| it.devices.len()).max().unwrap_or(0),
                MOST_OF_A_KIND,
            ),
            ("remedies", self.visit.as_ref().map_or(0, |it| it.own.remedies.len()), MOST_OF_A_KIND),
            ("trials", self.trials.len(), MOST_RESULTS),
            ("platforms", runs().map(|run| run.platforms.len()).sum(), MOST_RESULTS),
            ("devices", runs().flat_map(Run::devices).count(), MOST_RESULTS),
        ];
        match sizes.into_iter().find(|(_, size, most)| size > most) {
            Some((what, size, most)) => Err(format!("it has {size} {what}; the limit is {most}")),
            None => Ok(()),
        }
    }

    fn has_sound_indices(&self) -> bool {
        let entries = &self.facts.entries;
        let is_driver = |index: usize| index < self.drivers.len();
        let drivers_fit = self.drivers.iter().enumerate().all(|(place, driver)| {
            let names_it =
                |&entry: &usize| entries.get(entry).is_some_and(|it| it.driver == Some(place));
            driver.index == place
                && driver.entries.is_sorted_by(|earlier, later| earlier < later)
                && driver.entries.iter().all(names_it)
        });
        let trials_fit = self.trials.iter().all(|trial| {
            let changes_fit = trial.experiment.changes.iter().all(|change| match *change {
                Change::After(index) => is_driver(index),
                Change::OnlyLayer(index) => index < self.facts.layers.len(),
                _ => true,
            });
            match trial.experiment.target {
                Target::Driver(index) => changes_fit && is_driver(index),
                Target::Loader(_) => changes_fit,
            }
        });
        drivers_fit && trials_fit && entries.iter().filter_map(|entry| entry.driver).all(is_driver)
    }
}
