//! Work that the overall deadline cut short.

use crate::rules::prelude::*;
use picocl_diag_model::run::Ending;

pub const RULE: Rule = Rule {
    code: "check-incomplete",
    explanation: "\
Time ran out before all the work was done, although no call into a driver hung. What was not \
checked is neither passed nor failed, and other findings may lack their cause. It is an error if \
programs had not been seen to get a working device by then.

Raise `--timeout`, of which the limit is a multiple.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let ending = |run: &Run| run.breakdown.as_ref().map(|breakdown| breakdown.ending.clone());
    // A driver that is too slow has a finding of its own, and slows every run that loads it.
    let has_slow_driver =
        case.runs().any(|(_, run)| matches!(ending(run), Some(Ending::TooSlow(_))));
    let limit_reached = |run: &Run| match ending(run)? {
        Ending::OutOfTime(limit) => Some(limit),
        Ending::TooSlow(limit) if !has_slow_driver => Some(limit),
        _ => None,
    };
    let (mut limits, mut unfinished) = (Vec::new(), Vec::new());
    for driver in &case.drivers {
        if let Some(limit) = driver.run.as_ref().and_then(limit_reached) {
            limits.push(limit);
            unfinished.push(driver);
        }
    }
    let other_runs =
        case.view.iter().chain(&case.dispatch).chain(case.trials.iter().map(|it| &it.run));
    limits.extend(other_runs.filter_map(limit_reached));
    let Some(limit) = limits.iter().max() else { return Vec::new() };

    let has_seen_a_device = case.any_passed && !case.view.as_ref().is_some_and(Run::is_cut_short);
    let impact = if has_seen_a_device { Impact::Hazard } else { Impact::Breaks };
    let message = format!("the work was cut short after {} s", limit.as_secs_f64());
    let others = limits.len() - unfinished.len();
    vec![
        Candidate::new(Stage::Check, impact, "OpenCL", message)
            .evidence(unfinished.iter().map(|driver| format!("not finished: {}", driver.label())))
            .evidence(
                (others > 0)
                    .then(|| format!("runs through the loader and retries not finished: {others}")),
            )
            .excuses(unfinished)
            .explains([Symptom::NoDevice])
            .fix("Raise --timeout.", []),
    ]
}
