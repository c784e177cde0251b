//! A limit that leaves a driver too little to work with.

use crate::clues::{self, Kind, Watched};
use crate::cure::{self, Search};
use crate::failure::{self, Failure};
use crate::knowledge::limits::{self, amount};
use crate::knowledge::signatures::{self, Meaning};
use crate::rules::prelude::*;
use picocl_diag_model::facts::Container;
use picocl_diag_model::run::{Ending, FailedCall, Lack};
use picocl_diag_model::subject::{Limit, Resource};
use picocl_diag_model::text::bytes;

pub const RULE: Rule = Rule {
    code: "resource-limit",
    explanation: "\
A limit leaves the driver too little address space, memory, stack, threads, open files, processor \
time or disk. GPU drivers reserve far more address space than they use: NVIDIA's needs over 8 GB. \
`diag` lifts the limit and tries again where the account may do so, and otherwise goes by the call \
that was refused.

Raise the limit that the finding names: with `ulimit`, in the service's unit, or in the container's \
flags.",
    experiments,
    candidates,
};

/// A stack below this is too small for some compilers.
const SMALL_STACK: u64 = 1 << 20;

/// Less memory than this is too little for most drivers, whose compilers alone map nearly as much.
const SMALL_MEMORY: u64 = 256 << 20;

/// The limits that are tighter than those of ordinary systems, or that the run was seen to reach.
fn suspects(case: &Case<'_>, failure: &Failure<'_>) -> Vec<(Resource, Limit)> {
    let is_suspect = |&(resource, limit): &(Resource, Limit)| match limits::of(resource).usual {
        None => true,
        // Each thread gets a stack of this size, so a huge one leaves room for none.
        Some(usual) if resource == Resource::Stack => limit.soft < usual || limit.soft > 64 * usual,
        Some(usual) => limit.soft < usual || sign_of(case, failure, resource).is_some(),
    };
    case.subject
        .limits
        .iter()
        .map(|(resource, limit)| (*resource, *limit))
        .filter(is_suspect)
        .collect()
}

/// The value that would put a limit beyond suspicion.
fn ample(resource: Resource, limit: Limit) -> Option<u64> {
    match resource {
        Resource::Stack => limits::of(resource).usual,
        Resource::OpenFiles => Some(limit.soft.saturating_mul(4).max(4096)),
        _ => None,
    }
}

/// The ample value, or as near to it as the subject may go; nothing if it may go no further.
fn lifted(case: &Case<'_>, resource: Resource, limit: Limit) -> Option<Change> {
    let ceiling = limit.hard.filter(|_| !case.subject.account.can_raise_limits);
    let value = match (ample(resource, limit), ceiling) {
        (Some(ample), Some(ceiling)) => Some(ample.min(ceiling)),
        (ample, ceiling) => ample.or(ceiling),
    };
    (value != Some(limit.soft)).then_some(Change::Limit(resource, value))
}

fn search(case: &Case<'_>, failure: &Failure<'_>) -> Search {
    let suspects = suspects(case, failure).into_iter();
    let changes: Vec<_> =
        suspects.filter_map(|(resource, limit)| lifted(case, resource, limit)).collect();
    cure::search(case, failure, &changes, &[])
}

/// A limit on memory that should be enough, going by what the run was refused.
fn enough_memory(
    case: &Case<'_>,
    failure: &Failure<'_>,
    resource: Resource,
) -> Option<(u64, Experiment)> {
    let asked = refused_call(case, failure, resource)?
        .bytes
        .filter(|_| lack_of(resource) == Some(Lack::Memory))?;
    let limit = case.subject.limits.get(&resource)?;
    let value = limit.soft.checked_add(asked.max(limit.soft))?.checked_next_power_of_two()?;
    let is_allowed =
        case.subject.account.can_raise_limits || limit.hard.is_none_or(|hard| value <= hard);
    is_allowed.then(|| (value, failure.with([Change::Limit(resource, Some(value))])))
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let mut experiments = clues::experiments(case);
    for failure in failure::all(case) {
        match search(case, &failure) {
            Search::Cured(cure) => {
                let memory = resources(&cure)
                    .filter_map(|(resource, _)| enough_memory(case, &failure, resource));
                experiments.extend(memory.map(|(_, experiment)| experiment));
            }
            search => experiments.extend(search.wanted()),
        }
    }
    experiments
}

fn resources(cure: &[Change]) -> impl Iterator<Item = (Resource, Option<u64>)> {
    cure.iter().filter_map(|change| match change {
        Change::Limit(resource, value) => Some((*resource, *value)),
        _ => None,
    })
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = clues::candidates(case, Kind::FullDisk);
    candidates.extend(super::hindered::by_limit(case));
    for failure in failure::all(case) {
        if let Search::Cured(cure) = search(case, &failure) {
            candidates.push(proven(case, &failure, &cure));
        } else {
            let reached = reached_and_fixed(case, &failure).or_else(|| group_limit(case, &failure));
            candidates.extend(reached.or_else(|| said_to_be_full(case, &failure)));
        }
    }
    candidates
}

fn proven<'c>(case: &'c Case<'_>, failure: &Failure<'c>, cure: &[Change]) -> Candidate<'c> {
    let lifted: Vec<_> = resources(cure).collect();
    let mut candidate =
        candidate(case, failure, &lifted).proven_by(["with that limit lifted, it works"]);
    for (resource, _) in lifted {
        if let Some((value, experiment)) = enough_memory(case, failure, resource)
            && failure.is_cured_by(case, &experiment) == Some(true)
        {
            candidate.finding.message += &format!("; it works at {}", bytes(value));
        }
    }
    candidate
}

/// The limits that could not be ruled out, because the subject may not lift them all the way.
pub fn unliftable(case: &Case<'_>, failure: &Failure<'_>) -> Vec<(Resource, Limit)> {
    let mut limits = suspects(case, failure);
    limits.retain(|&(resource, limit)| {
        lifted(case, resource, limit) != Some(Change::Limit(resource, ample(resource, limit)))
    });
    limits
}

/// A limit that the run was seen to reach, and that the subject may not lift to prove it.
fn reached_and_fixed<'c>(case: &'c Case<'_>, failure: &Failure<'c>) -> Option<Candidate<'c>> {
    let mut limits = unliftable(case, failure).into_iter();
    if let Some((resource, limit)) =
        limits.clone().find(|(it, _)| sign_of(case, failure, *it).is_some())
    {
        return Some(candidate(case, failure, &[(resource, ample(resource, limit))]));
    }
    // A stack that overflows makes no system call, and nor does a driver that reads its limit.
    let is_crash =
        failure.run.breakdown.as_ref().is_some_and(|it| matches!(it.ending, Ending::Killed(_)));
    let (resource, limit) = limits.find(|(resource, limit)| match resource {
        Resource::Stack => is_crash && limit.soft < SMALL_STACK,
        Resource::AddressSpace | Resource::Data => limit.soft < SMALL_MEMORY,
        _ => false,
    })?;
    let mut candidate = candidate(case, failure, &[(resource, ample(resource, limit))]);
    candidate.finding.message += ", which is probably too small";
    // Whatever watching saw is the better finding.
    Some(Candidate { stage: Stage::Companion, ..candidate }.certainty(Certainty::Suspected))
}

fn candidate<'c>(
    case: &'c Case<'_>,
    failure: &Failure<'c>,
    lifted: &[(Resource, Option<u64>)],
) -> Candidate<'c> {
    let (mut names, mut limits, mut flags) = (Vec::new(), Vec::new(), Vec::new());
    for &(resource, value) in lifted {
        let known = limits::of(resource);
        let name = match case.facts.surroundings.service {
            Some(_) => known.setting.to_owned(),
            None => format!("ulimit -{}", known.option),
        };
        let soft = case.subject.limits.get(&resource).map_or(0, |limit| limit.soft);
        limits.push(format!("the limit of {} on {} ({name})", amount(resource, soft), known.what));
        // Docker has no flag for the address space.
        if resource != Resource::AddressSpace {
            let value = value.map_or("-1".into(), |it| it.to_string());
            flags.push(format!("--ulimit {}={value}", known.short_name));
        }
        names.push(name);
    }
    let surroundings = &case.facts.surroundings;
    let advice = match (&surroundings.service, &surroundings.container) {
        (Some(_), _) => "Raise the limit in the service's unit, then restart it.".into(),
        (None, Some(Container::Docker)) if !flags.is_empty() => {
            format!("Raise the limit before the program starts. If the container's runtime set it, use `{}`.", flags.join(" "))
        }
        (None, _) => "Raise the limit before the program starts. A login takes it from /etc/security/limits.conf.".to_owned(),
    };
    let message = format!("{} {} under {}", failure.name(), failure.what(), limits.join(" and "));
    failure
        .candidate(case, Stage::Condition, names.join(", "), message)
        .evidence(lifted.iter().filter_map(|(resource, _)| sign_of(case, failure, *resource)))
        .fix(advice, lifted.iter().map(|(resource, value)| Action::SetLimit(*resource, *value)))
}

fn lack_of(resource: Resource) -> Option<Lack> {
    match resource {
        Resource::AddressSpace | Resource::Data => Some(Lack::Memory),
        Resource::LockedMemory => Some(Lack::LockedMemory),
        Resource::FileSize => Some(Lack::FileSize),
        Resource::OpenFiles => Some(Lack::Descriptors),
        Resource::Tasks => Some(Lack::Tasks),
        Resource::Stack | Resource::ProcessorTime => None,
    }
}

/// The last call that was refused this resource as the run was failing. An allocator recovers from
/// many earlier ones.
fn refused_call<'c>(
    case: &'c Case<'_>,
    failure: &Failure<'c>,
    resource: Resource,
) -> Option<&'c FailedCall> {
    let watched = Watched::of(case, failure)?;
    let calls = watched.trace.calls.iter().filter(|call| Some(call.lack) == lack_of(resource));
    let is_telling = |call: &&FailedCall| {
        call.lack != Lack::Memory
            || watched.is_just_before(call.position)
            || watched.is_in_failing_step(call.position)
    };
    calls.filter(is_telling).max_by_key(|call| call.position)
}

/// What shows that the run reached its limit on this resource, as a line of evidence.
fn sign_of(case: &Case<'_>, failure: &Failure<'_>, resource: Resource) -> Option<String> {
    if let Some(call) = refused_call(case, failure, resource) {
        let size = call.bytes.map(|count| format!(" of {}", bytes(count))).unwrap_or_default();
        return Some(format!("watched: {}{size} failed with {}", call.name, call.error));
    }
    let (meaning, signals): (_, &[_]) = match resource {
        Resource::AddressSpace | Resource::Data => (Some(Meaning::NoMemory), &[]),
        Resource::Tasks => (Some(Meaning::NoThread), &[]),
        Resource::FileSize => (None, &["SIGXFSZ"]),
        // At the hard limit the kernel gives no warning first.
        Resource::ProcessorTime => (None, &["SIGXCPU", "SIGKILL"]),
        Resource::Stack | Resource::LockedMemory | Resource::OpenFiles => (None, &[]),
    };
    match signal(failure).filter(|signal| signals.contains(signal)) {
        Some(signal) => Some(format!("{signal} is how the kernel enforces that limit")),
        None => says(failure, meaning?).then(|| "what it printed says that it ran out".into()),
    }
}

fn signal<'c>(failure: &Failure<'c>) -> Option<&'c str> {
    match &failure.run.breakdown.as_ref()?.ending {
        Ending::Killed(signal) => Some(signal),
        _ => None,
    }
}

fn says(failure: &Failure<'_>, meaning: Meaning) -> bool {
    let complaints = failure.run.complaints();
    let mut lines = complaints.iter().map(String::as_str).chain(failure.run.open_error());
    lines.any(|line| signatures::meaning(line) == Some(meaning))
}

/// The limit of a control group, which nothing inside it can lift.
fn group_limit<'c>(case: &'c Case<'_>, failure: &Failure<'c>) -> Option<Candidate<'c>> {
    let surroundings = &case.facts.surroundings;
    let (name, what) = (failure.name(), failure.what());
    if let (Some(most), Some(sign)) =
        (surroundings.group_tasks, sign_of(case, failure, Resource::Tasks))
    {
        let message = format!(
            "{name} {what} under its control group's limit of {most} processes and threads (pids.max)"
        );
        let advice = "Raise it: TasksMax in a unit, or `--pids-limit` for a container.";
        let candidate =
            failure.candidate(case, Stage::Condition, "pids.max", message).evidence([sign]);
        return Some(candidate.fix(advice, [Action::SetInUnit("TasksMax", "infinity".into())]));
    }
    let most = surroundings.group_memory.filter(|_| signal(failure) == Some("SIGKILL"))?;
    let message = format!(
        "{name} {what}, probably at its control group's limit of {} of memory (memory.max)",
        bytes(most)
    );
    let advice = "Raise it: MemoryMax in a unit, or `--memory` for a container.";
    let candidate = failure
        .candidate(case, Stage::Condition, "memory.max", message)
        .certainty(Certainty::Suspected);
    Some(candidate.fix(advice, [Action::SetInUnit("MemoryMax", "infinity".into())]))
}

/// A full disk that only the driver's own words show, as where it cannot be watched.
fn said_to_be_full<'c>(case: &'c Case<'_>, failure: &Failure<'c>) -> Option<Candidate<'c>> {
    if !says(failure, Meaning::NoSpace) {
        return None;
    }
    let message = format!(
        "{} {}, and says that there is no space left on a disk",
        failure.name(),
        failure.what()
    );
    let advice = "Make room in the temporary directory and the account's cache directory.";
    Some(failure.candidate(case, Stage::Companion, failure.label(case), message).fix(advice, []))
}
