//! Running one child: its deadlines and its ending. Nothing here waits for a driver.
//!
//! On Unix the process that we start is the *warden*, which forks the *probe* that loads the library.
//! On Windows the child is the probe.

use super::deadline::Deadline;
use super::environment::Launch;
use super::output::Capture;
use super::system;
use super::transcript::{Decoder, Transcript};
use crate::protocol::{CANNOT_WATCH, DIRECTORY_PREFIX, Message, OUT_OF_MEMORY};
use indicatif::ProgressBar;
use picocl_diag_model::job::Hang;
use picocl_diag_model::run::{Breakdown, Ending, Outcome, Run, Step, TestState, Trace};
use picocl_diag_model::text::printable;
use picocl_diag_model::{Obstacle, OsText};
use std::time::Duration;

/// How long a child gets to start, which is none of the driver's doing.
const START: Duration = Duration::from_secs(60);

/// How long a child gets to die. One stuck in the kernel is then left behind.
const GRACE: Duration = Duration::from_secs(2);

/// How long a warden gets to make a trace, which is none of the driver's doing either.
const REVIEW: Duration = Duration::from_secs(20);

/// Why a job has no run. It is never the driver's doing.
pub enum Failure {
    NotStarted(String),
    /// The subject's conditions allow no child.
    Hindered(Obstacle),
    /// The child ended so, with these words, before it came to the library.
    Died(Ending, String),
    /// `diag`'s own code failed in the child.
    Own(String),
}

/// Watches one child. Its times are by the `Deadline`'s clock.
pub struct Supervisor {
    child: system::Child,
    library: OsText,
    is_watched: bool,
    earlier_hang: Option<Hang>,
    is_memory_limited: bool,
    decoder: Decoder,
    transcript: Transcript,
    output: Capture,
    started: Duration,
    /// When the first and the latest call began.
    calls: Option<(Duration, Duration)>,
    /// When the child was told to stop, and why.
    stopped: Option<(Duration, Ending)>,
    /// When the warden began to make the trace, and when it was done.
    review: Option<(Duration, Option<Duration>)>,
}

impl Supervisor {
    pub fn start(
        launcher: &system::Launcher,
        launch: Launch,
        deadline: &Deadline,
    ) -> Result<Self, Failure> {
        let job = &launch.order.job;
        let (library, is_watched, earlier_hang) =
            (job.library.clone(), job.is_watched, job.earlier_hang.clone());
        let is_memory_limited = launch.is_memory_limited;
        let child = launcher.spawn(launch).map_err(|error| {
            #[cfg(unix)]
            if let Some(obstacle) = super::obstacles::behind(&error) {
                return Failure::Hindered(obstacle);
            }
            Failure::NotStarted(error.to_string())
        })?;
        deadline.advance();
        Ok(Self {
            child,
            library,
            is_watched,
            earlier_hang,
            is_memory_limited,
            decoder: Decoder::default(),
            transcript: Transcript::default(),
            output: Capture::default(),
            started: deadline.now(),
            calls: None,
            stopped: None,
            review: None,
        })
    }

    pub fn child(&self) -> &system::Child {
        &self.child
    }

    /// Stops a child whose run is no longer wanted.
    pub fn abandon(&mut self, deadline: &Deadline) {
        self.stop(deadline.now(), Ending::OutOfTime(deadline.now()));
    }

    /// Takes in what the child has sent, and enforces the deadlines. Returns the result at its end.
    pub fn advance(
        &mut self,
        deadline: &Deadline,
        progress: &ProgressBar,
    ) -> Option<Result<Run, Failure>> {
        let now = deadline.now();
        let (mut sent, mut printed) = (Vec::new(), Vec::new());
        let exit = self.child.exchange(&mut sent, &mut printed);
        self.output.keep(&printed);
        for message in self.decoder.decode(&sent) {
            self.take(message, now, progress);
        }
        if exit.is_some() || self.is_stuck(now) {
            return Some(self.conclude(exit, now));
        }
        if let Some(ending) = self.lateness(deadline) {
            self.stop(now, ending);
        }
        None
    }

    fn take(&mut self, message: Message, now: Duration, progress: &ProgressBar) {
        match &message {
            Message::Step(step) => {
                log::debug!("{}: {step}", self.library);
                progress.set_message(format!("{}: {step}", self.library));
                let first = self.calls.map_or(now, |(first, _)| first);
                self.calls = Some((first, now));
            }
            Message::Test(test) => progress.set_prefix(format!("{} ", test.name)),
            Message::Reviewing => self.review = Some((now, None)),
            Message::Traced(_) => self.review = self.review.map(|(began, _)| (began, Some(now))),
            _ => {}
        }
        self.transcript.record(message);
    }

    /// Whether a child that was told to stop has had its time to do so.
    fn is_stuck(&self, now: Duration) -> bool {
        let Some((told, _)) = self.stopped else { return false };
        match self.review {
            Some((began, None)) => now - began >= REVIEW,
            Some((_, Some(done))) => now - told.max(done) >= GRACE,
            None => now - told >= GRACE,
        }
    }

    fn lateness(&self, deadline: &Deadline) -> Option<Ending> {
        if let Some((began, _)) = self.review {
            return (deadline.now() - began >= REVIEW).then_some(Ending::OutOfTime(REVIEW));
        }
        if let (Some(hang), Some(step), Some((_, latest))) =
            (&self.earlier_hang, &self.transcript.step, self.calls)
            && let Some(ending) = deadline.relapse(hang, step, latest)
        {
            return Some(ending);
        }
        let own = match self.calls {
            Some((first, latest)) => deadline.lateness(first, latest, self.transcript.results),
            None => (deadline.now() - self.started >= START).then_some(Ending::TimedOut(START)),
        };
        own.or_else(|| deadline.overrun())
    }

    fn stop(&mut self, now: Duration, why: Ending) {
        if self.stopped.is_none() {
            self.child.stop();
            self.stopped = Some((now, why));
        }
    }

    /// `exit` is how the process that we started ended, which on Unix is the warden.
    fn conclude(&mut self, exit: Option<Ending>, now: Duration) -> Result<Run, Failure> {
        let Transcript {
            mut run, step, finished, ended, mut failure, obstacle, directories, ..
        } = std::mem::take(&mut self.transcript);
        run.output = std::mem::take(&mut self.output).lines();
        run.elapsed = now - self.started;
        if self.is_watched && run.trace.is_none() {
            let reason = if cfg!(target_os = "linux") {
                "the observer did not finish"
            } else {
                CANNOT_WATCH
            };
            run.trace = Some(Trace::refused(reason));
        }
        let is_wardens_exit = cfg!(unix) && ended.is_none();
        if is_wardens_exit {
            // The warden was killed, or is waiting for a probe that cannot be.
            remove_left_behind(&directories);
        }
        let own_ending = ended.or(exit);
        let is_complete = finished && own_ending == Some(Ending::Exited(0));
        let stopped_for = self.stopped.take().map(|(_, why)| why);
        let is_warden_lost = is_wardens_exit && stopped_for.is_none();
        let ending = stopped_for.or(own_ending).expect("the child has ended or was stopped");
        log::info!("{}: {ending:?} after {:.0?}", self.library, run.elapsed);

        if let Some(obstacle) = obstacle {
            return Err(Failure::Hindered(obstacle));
        }
        // Under a limit, the driver has taken the memory, and would have left a program none either.
        if self.is_memory_limited && failure.as_deref() == Some(OUT_OF_MEMORY) {
            failure = None;
        }
        let step = match (step, failure) {
            (None, Some(reason)) => return Err(Failure::NotStarted(printable(reason))),
            (Some(step), Some(reason)) => {
                let place = format!("after {step} of {}", self.library);
                return Err(Failure::Own(format!("{place}: {}", printable(reason))));
            }
            (None, None) if matches!(ending, Ending::OutOfTime(_)) => Step::loading(),
            (None, None) => {
                return Err(Failure::Died(ending, run.output.join("; ")));
            }
            (Some(_), None) if is_warden_lost => {
                return Err(Failure::Own(format!("that was ended from outside: {ending:?}")));
            }
            (Some(step), None) => step,
        };
        if !is_complete {
            if matches!(ending, Ending::TooSlow(_) | Ending::OutOfTime(_)) {
                forget_interrupted_work(&mut run);
            }
            run.breakdown = Some(Breakdown { ending, step });
        }
        Ok(run)
    }
}

fn remove_left_behind(directories: &[OsText]) {
    for directory in directories {
        if directory.file_name().starts_with(DIRECTORY_PREFIX) {
            let _ = std::fs::remove_dir_all(directory.to_path());
        }
    }
}

/// Makes the work that was under way count as not done, where it would count as failed.
fn forget_interrupted_work(run: &mut Run) {
    for device in run.platforms.iter_mut().flat_map(|platform| &mut platform.devices) {
        if matches!(device.outcome, Outcome::Interrupted) {
            device.outcome = Outcome::NotRun;
        }
        for test in &mut device.tests {
            if matches!(test.state, TestState::Running) {
                test.state = TestState::Skipped("time ran out".into());
            }
        }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::NotStarted(reason) => write!(f, "cannot start a child process: {reason}"),
            Self::Hindered(obstacle) => write!(f, "cannot start a child process: {obstacle}"),
            Self::Died(ending, words) => {
                write!(f, "cannot start a child process: {ending:?}: {words}")
            }
            Self::Own(how) => write!(f, "diag itself, not a driver, failed in a child {how}"),
        }
    }
}
