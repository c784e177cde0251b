//! Failures: the runs that went wrong for no reason that the files show. Watching and experimenting
//! work on these, and in the same way for every vendor.

use crate::candidate::{Candidate, Impact, Stage};
use crate::case::{Case, vendor_of};
use crate::knowledge::vendors::{CLOVER, MESA, RUSTICL_ENABLE};
use crate::resolver::severity;
use crate::rules::loader;
use crate::rules::registration::leftovers::test_driver;
use crate::symptom::Symptom;
use picocl_diag_model::evidence::Driver;
use picocl_diag_model::experiment::{Change, Experiment, Target, Work};
use picocl_diag_model::finding::Severity;
use picocl_diag_model::run::{Outcome, Refusal, Run, Trace};

/// The most failures that are looked into. Where there are more, they share a cause.
const MOST_FAILURES: usize = 16;

/// A run that went wrong.
#[derive(Clone)]
pub struct Failure<'c> {
    /// The driver that failed alone. A failure in the loader's process has none.
    pub driver: Option<&'c Driver>,
    /// The experiment that is this run once more.
    base: Experiment,
    pub run: &'c Run,
}

/// Every failure. A healthy machine has none, and so pays for no experiment.
pub fn all<'c>(case: &'c Case<'_>) -> Vec<Failure<'c>> {
    let mut failures = Vec::new();
    for (driver, run) in case.runs().filter(|(driver, run)| needs_explaining(case, driver, run)) {
        let base = Experiment::on_driver(driver.index, Work::Check);
        failures.push(Failure { driver: Some(driver), base, run });
    }
    failures.truncate(MOST_FAILURES);
    if let Some(run) = case.view().filter(|_| loader::is_view_spoiled(case)) {
        failures.push(Failure { driver: None, base: Experiment::view(), run });
    }
    if let (Some(base), Some(run)) =
        (loader::check_through_loader(case), loader::failed_check(case))
    {
        failures.push(Failure { driver: None, base, run });
    }
    failures
}

/// The failure of this driver, if it is among them.
pub fn of<'c>(case: &'c Case<'_>, driver: &Driver) -> Option<Failure<'c>> {
    all(case).into_iter().find(|failure| failure.driver.is_some_and(|it| it.index == driver.index))
}

fn needs_explaining(case: &Case<'_>, driver: &Driver, run: &Run) -> bool {
    let is_explained_by_files = driver.library.defect.is_some() && !driver.loaded();
    let is_no_driver =
        matches!(run.refusal, Some(Refusal::NotIcd { .. })) || test_driver(driver).is_some();
    if is_explained_by_files || is_no_driver || failed_only_deeper(run) || run.is_cut_short() {
        return false;
    }
    (driver.is_broken() && !driver.is_only_busy())
        || (driver.is_idle() && (run.listing_fault().is_some() || !is_rightly_idle(case, driver)))
}

/// Whether only a deeper test failed. No experiment runs those, so any would seem to be a cure.
pub fn failed_only_deeper(run: &Run) -> bool {
    run.any_failed() && run.devices().all(|device| matches!(device.outcome, Outcome::Passed(_)))
}

/// Whether a driver that lists no device has nothing to list.
fn is_rightly_idle(case: &Case<'_>, driver: &Driver) -> bool {
    let Some(vendor) = vendor_of(driver) else { return false };
    if *vendor == MESA {
        return case.environment().non_empty(RUSTICL_ENABLE).is_none();
    }
    if *vendor == CLOVER {
        return true;
    }
    let is_missed =
        |gpu| !case.any_passed || severity(case, Impact::LosesGpu(gpu)) != Severity::Note;
    vendor.gpus.is_some() && !case.unserved().any(|gpu| gpu.vendor == vendor && is_missed(gpu))
}

impl<'c> Failure<'c> {
    /// The same run with these changes.
    pub fn with(&self, changes: impl IntoIterator<Item = Change>) -> Experiment {
        changes.into_iter().fold(self.base.clone(), Experiment::with)
    }

    /// Whether the failure went away in an experiment, if that has been run.
    pub fn is_cured_by(&self, case: &Case<'_>, experiment: &Experiment) -> Option<bool> {
        let run = case.attempt(experiment)?;
        Some(match self.base.work {
            Work::Check => run.is_healthy(),
            Work::List => {
                run.breakdown.is_none()
                    && !loader::loaded_together(case).any(|it| it.is_lost_in(run))
            }
        })
    }

    /// The watched repeat of this run, if it failed too.
    pub fn watched(&self, case: &'c Case<'_>) -> Option<(&'c Run, &'c Trace)> {
        let experiment = self.with([Change::Watch]);
        let run = case
            .trial(&experiment)
            .filter(|_| self.is_cured_by(case, &experiment) == Some(false))?;
        Some((run, run.trace.as_ref()?))
    }

    /// What a report calls the thing that failed.
    pub fn label(&self, case: &Case<'_>) -> String {
        self.driver.map_or_else(|| loader::loader_name(case), |driver| driver.label().to_string())
    }

    /// Its file's name, for a sentence.
    pub fn name(&self) -> String {
        match self.driver {
            Some(driver) => picocl_diag_model::OsText::from(driver.label().file_name()).to_string(),
            None => "a program that uses the loader".into(),
        }
    }

    /// How the run failed, in words that follow its name.
    pub fn what(&self) -> String {
        if let Some(breakdown) = &self.run.breakdown {
            breakdown.to_string()
        } else if self.run.open_error().is_some() {
            "cannot be loaded".into()
        } else if let Some(step) = self.run.failed_step().filter(|_| self.run.has_devices()) {
            format!("fails in {step}")
        } else if self.run.devices().any(|it| matches!(it.outcome, Outcome::Wrong { .. })) {
            "gives wrong results".into()
        } else if self.run.any_failed() {
            "cannot run a kernel".into()
        } else if self.driver.is_some() {
            "has no device".into()
        } else {
            "misses devices".into()
        }
    }

    /// The candidate for a cause of this failure, with all that the run said.
    pub fn candidate(
        &self,
        case: &'c Case<'_>,
        stage: Stage,
        subject: impl ToString,
        message: impl Into<String>,
    ) -> Candidate<'c> {
        let candidate = Candidate::new(stage, self.impact(case), subject, message)
            .evidence(self.run.open_error())
            .evidence(self.run.complaints());
        if let Some(driver) = self.driver {
            return candidate.blames(driver);
        }
        match (&self.base.target, case.complete_view()) {
            (Target::Loader(_), _) if self.base.work == Work::Check => {
                candidate.about(Symptom::FailsThroughLoader)
            }
            (_, None) => candidate.about(Symptom::LoaderBreakdown),
            (_, Some(_)) => {
                let lost = loader::loaded_together(case).filter(|driver| case.is_lost(driver));
                lost.fold(candidate, |candidate, driver| {
                    candidate.about(Symptom::Unlisted(driver.index))
                })
            }
        }
    }

    fn impact(&self, case: &'c Case<'_>) -> Impact<'c> {
        let Some(driver) = self.driver.filter(|driver| driver.is_idle()) else {
            return Impact::Breaks;
        };
        let vendor = vendor_of(driver);
        case.unserved()
            .find(|gpu| Some(gpu.vendor) == vendor)
            .map_or(Impact::StopsDriver(driver), Impact::LosesGpu)
    }
}
