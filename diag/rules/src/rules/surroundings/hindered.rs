//! The parts of `sandbox-denied` and `resource-limit` about conditions under which `diag` itself
//! starts no child. Nothing else is judged then.

use crate::fixes::{allow_call, filter_place};
use crate::knowledge::limits::{self, amount};
use crate::rules::prelude::*;
use picocl_diag_model::Obstacle;
use picocl_diag_model::subject::Resource;

const UNTRIED: &str = "diag cannot start the processes in which it tries drivers";

/// The candidate for a denied call.
pub fn by_filter<'c>(case: &Case<'_>) -> Option<Candidate<'c>> {
    let obstacle = case.obstacle.as_ref()?;
    let (subject, (advice, step)) = match obstacle {
        Obstacle::Call { name, .. } => (&**name, allow_call(case, name)),
        Obstacle::FatalCall => {
            let place = filter_place(case);
            ("seccomp", (format!("Allow the call that the kernel's log names in {place}."), None))
        }
        Obstacle::Limit(_) => return None,
    };
    let message = format!("{UNTRIED}, because {obstacle}");
    let candidate = Candidate::new(Stage::Check, Impact::Breaks, subject, message);
    Some(candidate.fix(advice, step))
}

/// The candidate for a limit.
pub fn by_limit<'c>(case: &Case<'_>) -> Option<Candidate<'c>> {
    let &Obstacle::Limit(resource) = case.obstacle.as_ref()? else { return None };
    let (known, surroundings) = (limits::of(resource), &case.facts.surroundings);
    let limit = case.subject.limits.get(&resource);
    let finding = |name: &str, value| {
        let (value, what) = (amount(resource, value), known.what);
        let message = format!("{UNTRIED}, under the limit of {value} on {what} ({name})");
        Candidate::new(Stage::Check, Impact::Breaks, name, message)
    };
    // The account's limit on processes does not hold for root.
    if let (Resource::Tasks, Some(most)) = (resource, surroundings.group_tasks)
        && (case.subject.account.is_privileged || limit.is_none_or(|limit| most < limit.soft))
    {
        let advice = "Raise it: TasksMax in a unit, or `--pids-limit` for a container.";
        let step = Action::SetInUnit("TasksMax", "infinity".into());
        return Some(finding("pids.max", most).fix(advice, [step]));
    }
    let Some(limit) = limit else {
        let message = format!("{UNTRIED}, because the system has no {} left", known.what);
        let candidate = Candidate::new(Stage::Check, Impact::Breaks, "OpenCL", message);
        return Some(candidate.fix("End the programs that have used them up.", []));
    };
    let (name, advice) = match (&surroundings.service, &surroundings.container) {
        (Some(_), _) => {
            (known.setting.into(), "Raise the limit in the service's unit, then restart it.")
        }
        (None, container) => (
            format!("ulimit -{}", known.option),
            match container {
                Some(_) => {
                    "Raise the limit before the program starts, or in the container's flags."
                }
                None => "Raise the limit before the program starts.",
            },
        ),
    };
    let ample = known.usual.map(|usual| usual.max(limit.soft.saturating_mul(2)));
    Some(finding(&name, limit.soft).fix(advice, [Action::SetLimit(resource, ample)]))
}
