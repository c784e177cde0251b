//! Running jobs in children, side by side and under deadlines.
//!
//! This process, the *parent*, never loads a driver. It starts no thread either, because a machine
//! that allows none needs a diagnosis too.

mod deadline;
mod environment;
#[cfg(unix)]
pub mod limits;
#[cfg(unix)]
pub mod obstacles;
mod output;
mod room;
mod secrets;
mod supervise;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod transcript;

#[cfg(windows)]
pub use system::ending;

use anyhow::Result;
use deadline::{Deadline, TICK};
use environment::Conditions;
use indicatif::{ProgressBar, ProgressStyle};
use picocl_diag_model::job::Job;
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::run::{Ending, Run};
use picocl_diag_model::subject::Resource;
use picocl_diag_model::{Obstacle, Subject};
use secrets::Secrets;
use std::collections::VecDeque;
use std::time::Duration;
use supervise::{Failure, Supervisor};

/// How long a short job leaves the processors to longer ones, which may be hanging.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// Runs jobs under a deadline for each driver call, for each job, and for all of them together.
pub struct Prober {
    conditions: Conditions,
    secrets: Secrets,
    /// The most children that may run at once.
    most_at_once: usize,
    /// The limit that is so low that a child may die of it as it starts.
    tight_limit: Option<Resource>,
    launcher: system::Launcher,
    deadline: Deadline,
    progress: ProgressBar,
}

/// A job that is being run.
struct Attempt {
    /// Its place among the jobs.
    index: usize,
    /// Whether no other child runs until it ends.
    is_alone: bool,
    supervisor: Supervisor,
}

/// An attempt that is over.
struct Ended {
    index: usize,
    was_alone: bool,
    result: Result<Run, Failure>,
}

impl Prober {
    /// Progress goes to stderr, if that is a terminal that no log is writing to.
    pub fn new(subject: &Subject, knowledge: &'static Knowledge, timeout: Duration) -> Self {
        #[cfg(unix)]
        crate::os::make_room_for_files();
        let logging = log::log_enabled!(log::Level::Info);
        let progress = if logging { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        if !progress.is_hidden() {
            progress.set_style(
                ProgressStyle::with_template("{spinner} {prefix:.bold}{wide_msg}")
                    .expect("valid template"),
            );
        }
        Self {
            conditions: Conditions::new(subject, knowledge),
            secrets: Secrets::of(subject, knowledge),
            most_at_once: room::most_at_once(subject),
            tight_limit: tight_limit(subject),
            launcher: system::Launcher::default(),
            deadline: Deadline::new(timeout),
            progress: progress.with_finish(indicatif::ProgressFinish::AndClear),
        }
    }

    /// Whether the time for all jobs together is spent, so that no more will start.
    pub fn is_out_of_time(&self) -> bool {
        self.deadline.overrun().is_some()
    }

    /// Runs one job. An error is `diag`'s own; whatever the library does is in the `Run`.
    pub fn run(&self, job: &Job) -> Result<Run> {
        Ok(self.run_all(std::slice::from_ref(job))?.remove(0))
    }

    /// Runs the jobs side by side, and returns their runs in the same order.
    pub fn run_all(&self, jobs: &[Job]) -> Result<Vec<Run>> {
        for job in jobs {
            self.deadline.allow_for(&job.task);
        }
        let mut running = Vec::new();
        let runs = self.work_through(jobs, &mut running);
        // After a failure, the other children must be gone before `diag` is.
        for attempt in &mut running {
            attempt.supervisor.abandon(&self.deadline);
        }
        while !running.is_empty() {
            self.await_endings(&mut running)?;
        }
        runs
    }

    fn work_through(&self, jobs: &[Job], running: &mut Vec<Attempt>) -> Result<Vec<Run>> {
        let mut most_at_once = self.most_at_once;
        let patient_until = self.deadline.now() + LONGEST_WAIT;
        // Finding this out reads several files, which most rounds have no need of.
        let processors = if jobs.iter().any(|job| job.can_wait) {
            std::thread::available_parallelism().map_or(1, usize::from)
        } else {
            usize::MAX
        };
        let mut waiting = VecDeque::from_iter(0..jobs.len());
        let mut runs = vec![Run::default(); jobs.len()];
        while !waiting.is_empty() || !running.is_empty() {
            let mut ended = Vec::new();
            let is_crowded = running.len() >= processors && self.deadline.now() < patient_until;
            let holds_back = is_crowded && waiting.front().is_some_and(|&next| jobs[next].can_wait);
            if running.len() < most_at_once
                && !holds_back
                && let Some(index) = waiting.pop_front()
            {
                if let Some(ending) = self.deadline.overrun() {
                    runs[index] = Run::never_begun(ending);
                    continue;
                }
                let is_alone = most_at_once == 1;
                let launch = self.conditions.launch(&jobs[index]);
                match Supervisor::start(&self.launcher, launch, &self.deadline) {
                    Ok(supervisor) => running.push(Attempt { index, is_alone, supervisor }),
                    Err(failure) => {
                        ended.push(Ended { index, was_alone: is_alone, result: Err(failure) });
                    }
                }
            } else {
                ended = self.await_endings(running)?;
            }
            for Ended { index, was_alone, result } in ended {
                match result {
                    Ok(mut run) => {
                        self.secrets.conceal(&mut run);
                        runs[index] = run;
                    }
                    // Our other children may hold the processes or descriptors that it lacked.
                    Err(Failure::NotStarted(_) | Failure::Hindered(_) | Failure::Died(..))
                        if !was_alone =>
                    {
                        most_at_once = (most_at_once / 2).max(1);
                        waiting.push_front(index);
                    }
                    Err(failure) => return Err(self.error(failure)),
                }
            }
        }
        Ok(runs)
    }

    /// The error for a job that has no run. It holds an [`Obstacle`] if one is to blame.
    fn error(&self, failure: Failure) -> anyhow::Error {
        let obstacle = match &failure {
            Failure::Hindered(obstacle) => Some(obstacle.clone()),
            Failure::Died(Ending::Killed(signal), _) if signal == "SIGSYS" => {
                Some(Obstacle::FatalCall)
            }
            #[cfg(unix)]
            Failure::Died(..) => obstacles::foreseen().or(self.tight_limit.map(Obstacle::Limit)),
            #[cfg(not(unix))]
            Failure::Died(..) => self.tight_limit.map(Obstacle::Limit),
            Failure::NotStarted(_) | Failure::Own(_) => None,
        };
        match obstacle {
            Some(obstacle) => anyhow::Error::new(obstacle).context("cannot start a child process"),
            None => anyhow::anyhow!("{failure}"),
        }
    }

    /// Waits for a tick at most, and takes out the attempts that have ended.
    fn await_endings(&self, running: &mut Vec<Attempt>) -> Result<Vec<Ended>> {
        system::wait(running.iter().map(|attempt| attempt.supervisor.child()), TICK)?;
        self.deadline.advance();
        self.progress.tick();
        let mut ended = Vec::new();
        running.retain_mut(|attempt| {
            let Some(result) = attempt.supervisor.advance(&self.deadline, &self.progress) else {
                return true;
            };
            ended.push(Ended { index: attempt.index, was_alone: attempt.is_alone, result });
            false
        });
        Ok(ended)
    }
}

fn tight_limit(subject: &Subject) -> Option<Resource> {
    let floors = [
        (Resource::OpenFiles, 16),
        (Resource::Stack, 1 << 20),
        (Resource::Data, 64 << 20),
        (Resource::AddressSpace, 256 << 20),
    ];
    let is_below = |(resource, floor): &(Resource, u64)| {
        subject.limits.get(resource).is_some_and(|limit| limit.soft < *floor)
    };
    floors.into_iter().find(is_below).map(|(resource, _)| resource)
}
