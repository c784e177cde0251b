//! The limits on time, and the clock that they are measured by.

use picocl_diag_model::job::{Hang, Task};
use picocl_diag_model::run::{Ending, Step};
use std::cell::Cell;
use std::time::{Duration, Instant};

/// The longest wait between two readings of the clock.
pub const TICK: Duration = Duration::from_millis(50);

/// A longer gap between two readings counts as this long. It means that `diag` was stopped, frozen
/// or suspended, and most likely its children with it.
const LONGEST_GAP: Duration = Duration::from_millis(200);

/// The timeouts that a job gets before it has any result.
const FOR_A_JOB: u32 = 5;

/// The timeouts that a job gains with each result, so that many devices are no fault.
const FOR_A_RESULT: u32 = 2;

/// The timeouts that all jobs get together.
const FOR_ALL_JOBS: u32 = 20;

/// How many times longer those three are for the deeper tests and for measurements.
const FOR_LONG_TASKS: u32 = 5;

/// The longest that a call may take in the repeat of a run that hung.
const LONGEST_AFTER_A_HANG: Duration = Duration::from_secs(10);

/// The least time that such a repeat gets in the step that hung.
const LEAST_AT_A_HANG: Duration = Duration::from_secs(3);

/// A clock that runs only while `diag` does, and the limits that follow from `--timeout`.
pub struct Deadline {
    timeout: Duration,
    /// 1, or `FOR_LONG_TASKS`.
    factor: Cell<u32>,
    elapsed: Cell<Duration>,
    last_reading: Cell<Instant>,
}

impl Deadline {
    pub fn new(timeout: Duration) -> Self {
        Self {
            timeout,
            factor: Cell::new(1),
            elapsed: Cell::default(),
            last_reading: Cell::new(Instant::now()),
        }
    }

    /// Widens the limits, if this task is a long one.
    pub fn allow_for(&self, task: &Task) {
        if matches!(task, Task::Thorough | Task::BuiltIns(_) | Task::Bench(_)) {
            self.factor.set(FOR_LONG_TASKS);
        }
    }

    /// Reads the clock.
    pub fn advance(&self) {
        let now = Instant::now();
        let gap = now - self.last_reading.replace(now);
        self.elapsed.set(self.elapsed.get() + gap.min(LONGEST_GAP));
    }

    /// The time at the last reading.
    pub fn now(&self) -> Duration {
        self.elapsed.get()
    }

    /// The ending of every job that is not done, once the time for all of them is spent.
    pub fn overrun(&self) -> Option<Ending> {
        let limit = self.timeouts(FOR_ALL_JOBS);
        (self.now() >= limit).then_some(Ending::OutOfTime(limit))
    }

    /// The ending of a job that is past a limit of its own, given when its first and its latest
    /// call began, and how many results it has given.
    pub fn lateness(&self, first: Duration, latest: Duration, results: u32) -> Option<Ending> {
        let earned = FOR_A_RESULT.saturating_mul(results);
        let allowance = self.timeouts(FOR_A_JOB.saturating_add(earned));
        if self.now() - latest >= self.timeout {
            Some(Ending::TimedOut(self.timeout))
        } else if self.now() - first >= allowance {
            Some(Ending::TooSlow(allowance))
        } else {
            None
        }
    }

    /// The ending of a job that repeats one that hung, once `step`, which began at `latest`, shows
    /// that it hangs again. Waiting out the whole timeout in every experiment would take minutes.
    pub fn relapse(&self, hang: &Hang, step: &Step, latest: Duration) -> Option<Ending> {
        let mut limit = self.timeout.min(LONGEST_AFTER_A_HANG);
        if *step == hang.step {
            limit = limit.min(hang.reached_after.saturating_mul(2).max(LEAST_AT_A_HANG));
        }
        (self.now() - latest >= limit).then_some(Ending::TimedOut(limit))
    }

    fn timeouts(&self, count: u32) -> Duration {
        self.timeout.saturating_mul(count).saturating_mul(self.factor.get())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_repeat_of_a_hang_is_given_less_time() {
        let (seconds, hung, other) = (Duration::from_secs, Step::loading(), Step::exiting());
        for (timeout, reached_after, step, limit) in [
            (30, 0, &hung, 3),
            (30, 4, &hung, 8),
            (30, 9, &hung, 10),
            (30, 0, &other, 10),
            (2, 0, &hung, 2),
        ] {
            let deadline = Deadline::new(seconds(timeout));
            let hang = Hang {
                step: hung.clone(),
                reached_after: seconds(reached_after),
                waited: seconds(timeout),
            };
            deadline.elapsed.set(seconds(limit));
            assert_eq!(deadline.relapse(&hang, step, TICK), None);
            let ending = deadline.relapse(&hang, step, Duration::ZERO);
            assert_eq!(ending, Some(Ending::TimedOut(seconds(limit))));
        }
    }

    #[test]
    fn the_deeper_tests_and_measurements_get_five_times_as_long() {
        let second = Duration::from_secs(1);
        for (task, limit) in
            [(Task::Check, 20), (Task::Thorough, 100), (Task::Bench(Vec::new()), 100)]
        {
            let deadline = Deadline::new(second);
            deadline.allow_for(&task);
            deadline.elapsed.set(second * (limit - 1));
            assert_eq!(deadline.overrun(), None, "{task:?}");
            assert_eq!(deadline.lateness(Duration::ZERO, deadline.now(), 8), None, "{task:?}");
            deadline.elapsed.set(second * limit);
            assert_eq!(deadline.overrun(), Some(Ending::OutOfTime(second * limit)), "{task:?}");
        }
    }
}
