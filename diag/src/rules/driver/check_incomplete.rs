use crate::evidence::{Driver, Evidence};
use crate::finding::{Finding, Severity};
use crate::probe::record::{Ending, Run};
use crate::rules::{Findings, Rule, Symptom};

pub const RULE: Rule = Rule {
    code: "check-incomplete",
    explanation: "\
Time ran out before all the work was done, although no call into a driver hung. What was not \
checked is neither passed nor failed, and other findings may lack their cause. It is an error if \
no device had passed by then.

Raise `--timeout`, of which the limit is a multiple.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    let is_slow = |driver: &Driver| {
        let breakdown = driver.run.as_ref().and_then(|run| run.breakdown.as_ref());
        breakdown.is_some_and(|breakdown| matches!(breakdown.ending, Ending::TooSlow(_)))
    };
    // A driver that is too slow has a finding of its own, and slows every run that loads it.
    let has_slow_driver = evidence.in_use().any(is_slow);
    let unexplained_limit = |run: &Run| match run.breakdown.as_ref()?.ending {
        Ending::OutOfTime(limit) => Some(limit),
        Ending::TooSlow(limit) if !has_slow_driver => Some(limit),
        _ => None,
    };
    let (mut limits, mut left_undone) = (Vec::new(), Vec::new());
    for driver in &evidence.drivers {
        if let Some(limit) = driver.run.as_ref().and_then(unexplained_limit) {
            limits.push(limit);
            left_undone.push(format!("not finished: {}", driver.label()));
            findings.excuse(driver);
        }
    }
    let others = evidence.unfinished.iter().chain(&evidence.application);
    let others: Vec<_> = others.filter_map(unexplained_limit).collect();
    if !others.is_empty() {
        left_undone
            .push(format!("runs through the loader and retries not finished: {}", others.len()));
    }
    let Some(limit) = limits.into_iter().chain(others).max() else { return };

    let message = format!("the work was cut short after {} s", limit.as_secs_f64());
    let mut finding =
        Finding::error("OpenCL", message).evidence(left_undone).fix("Raise --timeout.", []);
    if evidence.any_passed() {
        finding.severity = Severity::Warning;
    }
    findings.add(finding, [Symptom::NothingWorks]);
}
