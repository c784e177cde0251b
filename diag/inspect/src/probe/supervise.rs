//! Running one child: its deadlines and its ending. Nothing here waits for a driver.
//!
//! On Unix the process that we start is the *warden*, which forks the *probe* that loads the library.
//! On Windows the child is the probe.

use super::deadline::Deadline;
use super::environment::Launch;
use super::output::Capture;
use super::system;
use super::transcript::{Decoder, Transcript};
use crate::os;
use crate::protocol::{DIRECTORY_PREFIX, Message};
use indicatif::ProgressBar;
use picocl_diag_model::OsText;
use picocl_diag_model::run::{Breakdown, Ending, Outcome, Run, Step, TestState};
use picocl_diag_model::text::printable;
use std::time::Duration;

/// How long a child gets to start, which is none of the driver's doing.
const START: Duration = Duration::from_secs(60);

/// How long a child gets to die. One stuck in the kernel is then left behind.
const GRACE: Duration = Duration::from_secs(2);

/// Why a job has no run. It is never the driver's doing.
pub enum Failure {
    NotStarted(String),
    /// `diag`'s own code failed in the child.
    Own(String),
}

/// Watches one child. Its times are by the `Deadline`'s clock.
pub struct Supervisor {
    child: system::Child,
    library: OsText,
    decoder: Decoder,
    transcript: Transcript,
    output: Capture,
    started: Duration,
    /// When the first and the latest call began.
    calls: Option<(Duration, Duration)>,
    /// When the child was told to stop, and why.
    stopped: Option<(Duration, Ending)>,
}

impl Supervisor {
    pub fn start(
        launcher: &system::Launcher,
        launch: Launch,
        deadline: &Deadline,
    ) -> Result<Self, Failure> {
        let library = launch.order.job.library.clone();
        let child =
            launcher.spawn(launch).map_err(|error| Failure::NotStarted(os::explain(&error)))?;
        deadline.advance();
        Ok(Self {
            child,
            library,
            decoder: Decoder::default(),
            transcript: Transcript::default(),
            output: Capture::default(),
            started: deadline.now(),
            calls: None,
            stopped: None,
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
        let is_stuck = self.stopped.as_ref().is_some_and(|(since, _)| now - *since >= GRACE);
        if exit.is_some() || is_stuck {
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
            _ => {}
        }
        self.transcript.record(message);
    }

    fn lateness(&self, deadline: &Deadline) -> Option<Ending> {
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
        let Transcript { mut run, step, finished, ended, failure, directories, .. } =
            std::mem::take(&mut self.transcript);
        run.output = std::mem::take(&mut self.output).lines();
        run.elapsed = now - self.started;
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

        let step = match (step, failure) {
            (None, Some(reason)) => return Err(Failure::NotStarted(printable(reason))),
            (Some(step), Some(reason)) => {
                let place = format!("after {step} of {}", self.library);
                return Err(Failure::Own(format!("{place}: {}", printable(reason))));
            }
            (None, None) if matches!(ending, Ending::OutOfTime(_)) => Step::loading(),
            (None, None) => {
                return Err(Failure::NotStarted(format!("{ending:?}: {}", run.output.join("; "))));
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
            Self::Own(how) => write!(f, "diag itself, not a driver, failed in a child {how}"),
        }
    }
}
