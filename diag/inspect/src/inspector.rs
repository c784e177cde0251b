//! The crate's front door.

use crate::collect::{self, Depth};
use crate::probe::Prober;
use crate::tour::{self, Tour};
use crate::{first_round, jobs, turns};
use anyhow::Result;
use picocl_diag_model::experiment::Experiment;
use picocl_diag_model::job::{Job, Selector, Task};
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::run::Run;
use picocl_diag_model::{Evidence, Obstacle, OsText, Subject};
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

/// Inspects OpenCL for one subject. All of its jobs share one overall deadline.
///
/// An error from any method is `diag`'s own. Whatever a library does is in its `Run`.
pub struct Inspector {
    subject: Subject,
    knowledge: &'static Knowledge,
    prober: Prober,
    started: Instant,
}

impl Inspector {
    /// `timeout` is the longest that one call into a driver may take.
    pub fn new(subject: Subject, knowledge: &'static Knowledge, timeout: Duration) -> Self {
        let prober = Prober::new(&subject, knowledge, timeout);
        Self { subject, knowledge, prober, started: Instant::now() }
    }

    /// The subject, with the values of all its variables.
    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// Reads the facts, and runs the jobs that every diagnosis needs. With an `image`, it reads the
    /// system that is mounted there, and runs nothing.
    pub fn inspect(&self, image: Option<&Path>, thorough: bool) -> Result<Evidence> {
        #[cfg(unix)]
        let obstacle = image.is_none().then(crate::probe::obstacles::foreseen).flatten();
        #[cfg(not(unix))]
        let obstacle = None;
        let obstacle = obstacle.map(as_evidence).transpose()?;
        let depth = if obstacle.is_some() { Depth::Surroundings } else { Depth::Everything };
        let mut evidence = self.read(image, depth)?;
        evidence.obstacle = obstacle;
        evidence.thorough = thorough;
        if evidence.is_live() && evidence.obstacle.is_none() {
            let outcome = first_round::run(&mut evidence, self.knowledge, &self.prober);
            keep_obstacle(outcome, &mut evidence)?;
            #[cfg(target_os = "linux")]
            crate::holders::add(&mut evidence, self.knowledge);
        }
        evidence.elapsed = self.started.elapsed();
        Ok(evidence)
    }

    /// The same for an environment. It takes from the `system`'s evidence the runs that hold there too.
    pub fn inspect_beside(&self, system: &Evidence) -> Result<Evidence> {
        let mut evidence = self.read(None, Depth::Everything)?;
        evidence.thorough = system.thorough;
        let outcome = first_round::run_beside(&mut evidence, system, &self.prober);
        keep_obstacle(outcome, &mut evidence)?;
        evidence.elapsed = self.started.elapsed();
        Ok(evidence)
    }

    /// Reads the facts, and runs nothing.
    pub fn read_facts(&self) -> Result<Evidence> {
        let mut evidence = self.read(None, Depth::Everything)?;
        evidence.elapsed = self.started.elapsed();
        Ok(evidence)
    }

    /// Runs the experiments, and records what came of each in the evidence.
    pub fn try_out(&self, evidence: &mut Evidence, experiments: Vec<Experiment>) -> Result<()> {
        let outcome = self.try_in_turns(evidence, experiments);
        evidence.elapsed = self.started.elapsed();
        keep_obstacle(outcome, evidence)
    }

    fn try_in_turns(&self, evidence: &mut Evidence, experiments: Vec<Experiment>) -> Result<()> {
        for turn in turns::divide(evidence, self.knowledge, experiments) {
            let jobs: Vec<_> = turn.iter().map(|it| jobs::for_experiment(evidence, it)).collect();
            let mut runs = self.run_all(&jobs)?;
            for place in turns::crowded_out(evidence, self.knowledge, &turn, &runs) {
                runs[place] = self.run(&jobs[place])?;
            }
            for (experiment, mut run) in turn.into_iter().zip(runs) {
                if let Some(numbers) = jobs::built_in_platforms(evidence, &experiment) {
                    first_round::keep_platforms(&mut run, &numbers);
                }
                evidence.record(experiment, run);
            }
        }
        Ok(())
    }

    /// Adds what fixes have to know before they change these files. With none, it reads nothing.
    pub fn add_footing(&self, evidence: &mut Evidence, changed: Vec<OsText>) {
        if !changed.is_empty() {
            collect::add_footing(&self.subject, &mut evidence.facts, &changed);
        }
        evidence.elapsed = self.started.elapsed();
    }

    /// Adds the packages that own these files. With none, it reads no package database.
    pub fn add_owners(&self, evidence: &mut Evidence, files: &[OsText]) {
        collect::add_owners(&self.subject, &mut evidence.facts, files);
        evidence.elapsed = self.started.elapsed();
    }

    /// Does a task on the chosen devices, or with none chosen on all that programs see.
    pub fn tour(&self, task: &Task, devices: &[Selector]) -> Result<Tour> {
        tour::run(self.read(None, Depth::Registrations)?, task, devices, &self.prober)
    }

    /// Runs one job.
    pub fn run(&self, job: &Job) -> Result<Run> {
        self.prober.run(job)
    }

    /// Runs the jobs side by side, and returns their runs in the same order.
    pub fn run_all(&self, jobs: &[Job]) -> Result<Vec<Run>> {
        self.prober.run_all(jobs)
    }

    /// Whether the overall deadline has passed, so that no more jobs will start.
    pub fn is_out_of_time(&self) -> bool {
        self.prober.is_out_of_time()
    }

    /// The evidence before any child has run.
    fn read(&self, image: Option<&Path>, depth: Depth) -> Result<Evidence> {
        let (mut subject, facts) = collect::read(&self.subject, self.knowledge, image, depth)?;
        subject.environment =
            subject.environment.keeping_values(|name| self.knowledge.has_variable(name));
        let mut evidence = Evidence::new(subject, facts);
        evidence.created = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        Ok(evidence)
    }
}

/// Puts an obstacle into the evidence, if it is a finding. Any other error stays one.
fn keep_obstacle(outcome: Result<()>, evidence: &mut Evidence) -> Result<()> {
    if let Err(error) = outcome {
        evidence.obstacle = Some(as_evidence(error.downcast()?)?);
    }
    Ok(())
}

/// Makes an error of an obstacle that says nothing about the subject's programs.
fn as_evidence(obstacle: Obstacle) -> Result<Obstacle> {
    #[cfg(unix)]
    anyhow::ensure!(
        crate::probe::obstacles::stops_programs(&obstacle),
        "cannot run the processes in which it tries drivers, because {obstacle}; \
         programs that need less than diag may still work"
    );
    Ok(obstacle)
}
