//! Conditions of the subject that the check did not run under.

use crate::rules::prelude::*;
use picocl_diag_model::visit::Gap;

pub const RULE: Rule = Rule {
    code: "conditions-not-taken",
    explanation: "\
`--pid`, `--unit` or `--user` could not take on these conditions, so the result does not cover them. \
A process's seccomp filter and security label cannot be copied without stopping it, and joining its \
control group could get it killed for memory. It is a warning when nothing could be run there, or \
when `diag` itself cannot run under one of a unit's settings.

For the whole truth, start `diag` the way that the program is started, such as with `podman exec`.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let Some(visit) = case.visit.as_ref().filter(|visit| !visit.gaps.is_empty()) else {
        return Vec::new();
    };
    let is_wide = |gap: &Gap| matches!(gap, Gap::AllButFiles(_) | Gap::Unbearable(_));
    let impact = if visit.gaps.iter().any(is_wide) { Impact::Hazard } else { Impact::Harmless };
    let gaps: Vec<_> = visit.gaps.iter().map(Gap::to_string).collect();
    let message = format!("the check did not take on {}", gaps.join("; "));
    let advice = "If the program fails all the same, look at these first.";
    vec![Candidate::new(Stage::Check, impact, &visit.whom, message).fix(advice, [])]
}
