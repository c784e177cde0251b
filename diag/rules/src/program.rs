//! What a program's run comes to: whether OpenCL is why it failed, and whether to look further.
//!
//! Programs probe: they ask for what may be absent, and go on without it. So a failed call counts only
//! if the process never got past it.

use crate::case::Case;
use picocl_diag_model::Evidence;
use picocl_diag_model::evidence::Driver;
use picocl_diag_model::facts::{Defect, Standing};
use picocl_diag_model::observation::*;
use picocl_diag_model::run::{DeviceKind, Ending};
use std::time::Duration;

/// A call that has lasted this long when a program is interrupted is what it was waiting for.
const LONG_WAIT: Duration = Duration::from_millis(500);

/// A process that lives this long after finding no device has gone on without one.
const LONG_SURVIVAL: Duration = Duration::from_secs(5);

/// The signals with which a process ends itself.
const CRASHES: [&str; 6] = ["SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGTRAP"];

/// What stopped a process, as far as OpenCL has a part in it.
#[derive(Clone, Copy)]
pub(crate) enum Trouble<'o> {
    /// It crashed outside its own code.
    Crash(&'o Crash),
    /// It ended by itself, with this call in progress.
    EndedIn(&'o str),
    /// It was stopped from outside, while it waited in this call.
    Stuck(&'o UnfinishedCall),
    /// It found no loader.
    NoLoader,
    /// It never got past this call.
    Call(&'o FailedCall),
}

/// The place of the process that a diagnosis should be for: one that broke down, or else the last
/// that was in trouble or used a device. Trouble that a later process got past was only a try.
pub fn most_troubled(observation: &Observation) -> Option<usize> {
    let weight = |process: &Process| match trouble(observation, process) {
        Some(Trouble::Crash(_) | Trouble::EndedIn(_) | Trouble::Stuck(_)) => 3,
        _ if process.crash.is_some() => 3,
        // The first process's ending is the program's, so its own account comes first.
        _ if process.is_first && process.launches > 0 => 2,
        Some(_) => 1,
        None => u8::from(process.launches > 0),
    };
    let places = 0..observation.processes.len();
    places.max_by_key(|&place| weight(&observation.processes[place]))
}

/// Whether a run, with the facts beside it, shows anything that running the drivers could explain.
pub fn needs_diagnosis(evidence: &Evidence) -> bool {
    let Some(observation) = &evidence.observation else { return true };
    if observation.unfollowed > 0 && !observation.has_succeeded() {
        return true;
    }
    let Some(process) = observation.subject() else { return observation.blindness.is_some() };
    // A program may link to the loader for the sake of a feature that it was not asked for.
    if process.calls == 0 && process.loader().is_some() {
        return false;
    }
    let has_own_crash = process.crash.as_ref().is_some_and(|crash| crash.code == Code::Program);
    let has_failed =
        !observation.has_succeeded() && !has_own_crash && observation.interruption.is_none();
    let case = Case::new(evidence);
    let misses_gpu = !is_offered(process, DeviceKind::Gpu as u64)
        && case.gpus.iter().any(|&gpu| !case.is_unused(gpu));
    has_failed
        || trouble(observation, process).is_some()
        || (process.devices().next().is_none() && process.unasked().next().is_none())
        || misses_gpu
        || has_faulty_files(evidence)
}

/// Whether the files show that a registered driver is lost.
fn has_faulty_files(evidence: &Evidence) -> bool {
    let is_faulty = |driver: &Driver| match &driver.library.defect {
        Some(Defect::Foreign { other_word_size: true, .. }) | None => false,
        Some(_) => true,
    };
    let mut entries = evidence.facts.entries.iter();
    evidence.in_use().any(is_faulty)
        || entries.any(|entry| entry.flaw.is_some() && entry.standing == Standing::Read)
}

/// What stopped a process, if OpenCL has a part in it.
pub(crate) fn trouble<'o>(observation: &Observation, process: &'o Process) -> Option<Trouble<'o>> {
    let longest = process.unfinished.iter().max_by_key(|call| call.lasted);
    let call = stopping_call(process).map(Trouble::Call);
    if let Some(function) = &process.exited_in {
        return Some(Trouble::EndedIn(function));
    }
    if let Some(crash) = &process.crash {
        let is_own = crash.code == Code::Program
            || (crash.code == Code::Unknown && crash.function.is_none());
        // A program that ignores a failure goes on to pass the null handle that it got.
        let is_fed_nonsense = crash.code == Code::Loader && call.is_some();
        return if is_own || is_fed_nonsense { call } else { Some(Trouble::Crash(crash)) };
    }
    // Only for the first process is it known that no signal ended it.
    let has_vanished =
        process.is_first && process.state == State::Gone && process.calling_threads == 1;
    if let Some(longest) = longest.filter(|_| !observation.has_succeeded() || has_vanished) {
        let is_from_outside = observation.interruption.is_some()
            || process.state == State::Running
            || matches!(&observation.ending, Ending::Killed(it) if !CRASHES.contains(&&**it));
        if !is_from_outside && process.state != State::Exited {
            return Some(Trouble::EndedIn(&longest.function));
        }
        if is_from_outside && longest.lasted >= LONG_WAIT {
            return Some(Trouble::Stuck(longest));
        }
    }
    if process.loader().is_none() { Some(Trouble::NoLoader) } else { call }
}

/// The first failure that the process did not get past. Those after it follow from it.
fn stopping_call(process: &Process) -> Option<&FailedCall> {
    let never_recovered = |call: &FailedCall| !is_probe(call) && !call.succeeded_later;
    let stopped_work = |call: &&FailedCall| {
        let is_launch = call.function.ends_with("Kernel") && call.function.starts_with("clEnqueue");
        never_recovered(call) && (!call.worked_later || is_launch || process.launches == 0)
    };
    if let Some(call) = process.failures.iter().find(stopped_work) {
        // The other arguments are set all the same, and only the launch says that one is missing.
        let argument = process.failures.iter().find(|it| it.function == "clSetKernelArg");
        return argument.filter(|_| call.status_name == "CL_INVALID_KERNEL_ARGS").or(Some(call));
    }
    if process.devices().any(|device| device.chosen) {
        return None;
    }
    let found_nothing = |call: &&FailedCall| match call.kinds {
        Some(kinds) => !is_offered(process, kinds),
        None => call.function == "clGetPlatformIDs" && process.platforms.is_empty(),
    };
    let was_end = |call: &&FailedCall| call.survived_for.is_none_or(|time| time < LONG_SURVIVAL);
    process.failures.iter().find(found_nothing).filter(was_end)
}

/// Whether programs make this call expecting that it may fail.
pub(crate) fn is_probe(call: &FailedCall) -> bool {
    let is_listing = call.kinds.is_some() && call.function != "clCreateContextFromType";
    let lacks_kind =
        ["CL_DEVICE_NOT_FOUND", "CL_INVALID_DEVICE_TYPE"].contains(&&*call.status_name);
    is_listing
        || (call.kinds.is_some() && (lacks_kind || call.status_name == "CL_INVALID_PLATFORM"))
        || ["clGet", "clRelease", "clUnload"].iter().any(|start| call.function.starts_with(start))
}

/// Whether the process was offered a device of one of these kinds.
pub(crate) fn is_offered(process: &Process, kinds: u64) -> bool {
    const DEFAULT: u64 = 1;
    process.devices().any(|device| (device.kinds | DEFAULT) & kinds != 0)
}

/// The drivers whose devices the process chose or, if it chose none, all that it could have.
pub(crate) fn drivers_in_play<'e>(evidence: &'e Evidence, process: &Process) -> Vec<&'e Driver> {
    let chosen: Vec<_> =
        process.platforms.iter().filter(|it| it.devices.iter().any(|it| it.chosen)).collect();
    let is_in_play = |driver: &&Driver| {
        let serves = |it: &&picocl_diag_model::run::Platform| {
            driver.holds(&it.origin) || driver.platforms().any(|own| own.is_like(it))
        };
        chosen.is_empty() || chosen.iter().any(serves)
    };
    evidence.in_use().filter(is_in_play).collect()
}
