//! Running one child: its deadlines and its ending. Nothing here waits for a driver.

use super::deadline::Deadline;
use super::output::Capture;
use super::protocol::{DIRECTORY_PREFIX, Job, LOADING, Message};
use super::record::{Breakdown, Ending, Run};
use super::transcript::{Decoder, Transcript};
use super::{Prober, system};
use crate::text::{printable, shown};
use std::path::Path;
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
    library: String,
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
    pub fn start(job: &Job, prober: &Prober) -> Result<Self, Failure> {
        let conditions = &prober.conditions;
        let child = prober
            .launcher
            .spawn(&conditions.anchored(job), conditions)
            .map_err(|error| Failure::NotStarted(system::explain(&error)))?;
        prober.deadline.advance();
        Ok(Self {
            child,
            library: shown(&job.library),
            decoder: Decoder::default(),
            transcript: Transcript::default(),
            output: Capture::default(),
            started: prober.deadline.now(),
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
    pub fn advance(&mut self, prober: &Prober) -> Option<Result<Run, Failure>> {
        let now = prober.deadline.now();
        let (mut sent, mut printed) = (Vec::new(), Vec::new());
        let exit = self.child.exchange(&mut sent, &mut printed);
        self.output.keep(&printed);
        for message in self.decoder.decode(&sent) {
            self.take(message, prober);
        }
        let is_stuck = self.stopped.as_ref().is_some_and(|(since, _)| now - *since >= GRACE);
        if exit.is_some() || is_stuck {
            return Some(self.conclude(exit, now));
        }
        if let Some(ending) = self.lateness(&prober.deadline) {
            self.stop(now, ending);
        }
        None
    }

    fn take(&mut self, message: Message, prober: &Prober) {
        match &message {
            Message::Step(step) => {
                log::debug!("{}: {step}", self.library);
                prober.progress.set_message(format!("{}: {step}", self.library));
                let now = prober.deadline.now();
                self.calls = Some((self.calls.map_or(now, |(first, _)| first), now));
            }
            Message::Test(test) => prober.progress.set_prefix(format!("{} ", test.name)),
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
            for directory in directories.iter().map(Path::new) {
                let name = directory.file_name().unwrap_or_default();
                if name.as_encoded_bytes().starts_with(DIRECTORY_PREFIX.as_bytes()) {
                    let _ = std::fs::remove_dir_all(directory);
                }
            }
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
            (None, None) if matches!(ending, Ending::OutOfTime(_)) => LOADING.into(),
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
                run.forget_interrupted_work();
            }
            run.breakdown = Some(Breakdown { ending, step });
        }
        Ok(run)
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
