//! Clues: what a watched run was refused, weighed by how likely each is to be why it failed.
//!
//! A healthy driver is refused dozens of files and calls. What sets the cause apart is that the
//! driver complains of it, that a package or a library says it should be there, or that the run
//! failed straight after it.

mod files;
mod wording;

pub use files::looks_optional;
pub use wording::{Kind, candidates, experiments};

use crate::case::Case;
use crate::failure::Failure;
use crate::knowledge::system::{DISPENSABLE_CALLS, NEWER_CALLS};
use picocl_diag_model::run::{FailedCall, FileTrouble, Lack, Phase, Run, Step, Trace};

/// A run that fails within this many system calls of something has failed straight after it.
const STRAIGHT_AFTER: u64 = 60;

/// How likely a clue is to be the cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    /// Healthy runs have such things too.
    None,
    /// It is worth a mention beside another finding.
    Slight,
    /// It fits, and nothing else does.
    Likely,
    /// It is a fault in itself.
    Sure,
    /// It is that, and the driver complained of it.
    Confirmed,
}

/// Something that a run was refused.
#[derive(Clone, Copy)]
pub enum Clue<'c> {
    File(&'c FileTrouble),
    Call(&'c FailedCall),
}

/// A failure, and what its watched repeat showed.
pub struct Watched<'c> {
    pub failure: Failure<'c>,
    pub run: &'c Run,
    pub trace: &'c Trace,
    /// All that the run said.
    pub complaints: Vec<String>,
    /// The positions between which the step that failed ran.
    failing: std::ops::RangeInclusive<u64>,
}

impl<'c> Watched<'c> {
    pub fn of(case: &'c Case<'_>, failure: &Failure<'c>) -> Option<Self> {
        let (run, trace) = failure.watched(case)?;
        let mut complaints = run.complaints();
        complaints.extend(run.open_error().map(String::from));
        let failing = failing_positions(run, trace);
        Some(Self { failure: failure.clone(), run, trace, complaints, failing })
    }

    /// The clues that weigh something, the weightiest first. Of equals, the later one leads.
    pub fn clues(&self, case: &Case<'_>) -> Vec<(Clue<'c>, Weight)> {
        let files =
            self.trace.files.iter().map(|it| (Clue::File(it), files::weigh(case, self, it)));
        let calls = self.trace.calls.iter().map(|it| (Clue::Call(it), self.weigh_denial(case, it)));
        let mut clues: Vec<_> = files.chain(calls).collect();
        clues.retain(|(clue, weight)| {
            // A call's position is that of its last denial, which may come in the clearing up.
            let is_in_time =
                matches!(clue, Clue::Call(_)) || clue.position() <= *self.failing.end();
            *weight > Weight::None && is_in_time
        });
        clues.sort_by_key(|(clue, weight)| std::cmp::Reverse((*weight, clue.position())));
        clues
    }

    /// Whether something happened in the step that failed.
    pub fn is_in_failing_step(&self, position: u64) -> bool {
        self.failing.contains(&position)
    }

    /// Whether the run failed straight after something.
    pub fn is_just_before(&self, position: u64) -> bool {
        self.failing.end().checked_sub(position).is_some_and(|gap| gap <= STRAIGHT_AFTER)
    }

    /// Whether something happened in the step that failed, or straight before the failure.
    fn is_close(&self, position: u64) -> bool {
        self.is_just_before(position) || self.is_in_failing_step(position)
    }

    /// Whether the driver reported its failure, as code does that has noticed what it lacks. A crash
    /// may as well be its own fault.
    fn gave_up_in_order(&self) -> bool {
        self.run.breakdown.is_none()
    }

    /// Weighs a call that was not allowed. Those that lacked a resource are the limits' business.
    fn weigh_denial(&self, case: &Case<'_>, call: &FailedCall) -> Weight {
        let is_close = self.is_close(call.position);
        match call.lack {
            Lack::PermissionFatally => Weight::Confirmed,
            Lack::ExecutableMemory if is_close => Weight::Sure,
            Lack::ExecutableMemory => Weight::Likely,
            Lack::Permission if !case.facts.surroundings.has_call_filter => Weight::None,
            Lack::Permission if NEWER_CALLS.has(&call.name) && call.error == "ENOSYS" => {
                Weight::None
            }
            Lack::Permission if call.also_succeeded || DISPENSABLE_CALLS.has(&call.name) => {
                let is_last = self.is_just_before(call.position) && self.gave_up_in_order();
                if is_last { Weight::Likely } else { Weight::Slight }
            }
            Lack::Permission if is_close => Weight::Sure,
            Lack::Permission => Weight::Likely,
            _ => Weight::None,
        }
    }
}

impl Clue<'_> {
    /// Whether no whole machine has this, so that a driver which fails after it may be sound.
    pub fn is_abnormal(self) -> bool {
        match self {
            Self::File(file) => files::is_abnormal(file),
            Self::Call(call) => !DISPENSABLE_CALLS.has(&call.name),
        }
    }

    /// The position in the trace at which the run met it.
    pub fn position(self) -> u64 {
        match self {
            Self::File(file) => file.position,
            Self::Call(call) => call.position,
        }
    }
}

/// The positions between which a run did what failed. What it did afterwards is only clearing up.
fn failing_positions(run: &Run, trace: &Trace) -> std::ops::RangeInclusive<u64> {
    let start_of = |place: usize| trace.steps.get(place).map_or(trace.end, |(_, start)| *start);
    let last_where =
        |is_it: &dyn Fn(&Step) -> bool| trace.steps.iter().rposition(|(step, _)| is_it(step));
    if let Some(failed) = run.failed_step()
        && let Some(place) = last_where(&|step| step == failed)
    {
        let end = if run.breakdown.is_some() { trace.end } else { start_of(place + 1) };
        return start_of(place)..=end;
    }
    // No one call failed, so anything on the way to the missing result or device could be why.
    let (first, last) = if run.any_failed() {
        let first = trace.steps.iter().position(|(step, _)| step.phase() == Phase::Building);
        (first, last_where(&|step| step.phase() < Phase::Exiting))
    } else {
        (None, last_where(&|step| step.phase() < Phase::Context))
    };
    first.map_or(0, start_of)..=last.map_or(trace.end, |place| start_of(place + 1))
}
