//! Testing each device's built-in functions, and narrowing a failure down to their names.
//!
//! Each attempt has a child of its own, so a compiler may crash or hang as well as report.

use crate::child::built_ins::{BUILT, TEST, names};
use crate::probe::Prober;
use anyhow::Result;
use picocl_diag_model::job::{Job, Selector, Task};
use picocl_diag_model::run::{
    Breakdown, BuiltInFault, BuiltInStage, CallError, Outcome, Run, Test, TestState,
};

/// The parts that a failing set of functions is split into.
const PARTS: usize = 3;

/// The most failing sets that are followed, and so the most unusable functions that are named.
const MOST_FOLLOWED: usize = 8;

/// What came of trying a set of functions.
enum Verdict {
    /// All of them ran, and these gave wrong values.
    Ran(Vec<BuiltInFault>),
    /// One or more could not be built or run.
    Failed(CallError),
    OutOfTime(Breakdown),
}

/// Adds the test to each device that passed the reference check in `run`, which came of `job`.
pub fn test(prober: &Prober, job: &Job, run: &mut Run) -> Result<()> {
    // A driver that broke down would only do so again, in the name of some function.
    if job.task != Task::Thorough || run.breakdown.is_some() {
        return Ok(());
    }
    for (number, platform) in run.platforms.iter_mut().enumerate() {
        for (place, device) in platform.devices.iter_mut().enumerate() {
            if matches!(device.outcome, Outcome::Passed(_)) {
                let devices = vec![Selector::Place(job.first_platform + number, Some(place))];
                let state = narrow(prober, &Job { devices, ..job.clone() }, &mut run.breakdown)?;
                device.tests.push(Test { name: TEST.into(), state });
            }
        }
    }
    Ok(())
}

/// Sets `cut_short` if time ran out before anything was learned.
fn narrow(prober: &Prober, job: &Job, cut_short: &mut Option<Breakdown>) -> Result<TestState> {
    let all = names();
    let (mut sets, mut faults) = (vec![&all[..]], Vec::new());
    let mut unexplained = None;
    while !sets.is_empty() {
        let jobs: Vec<_> = sets
            .iter()
            .map(|set| Job { task: Task::BuiltIns(set.to_vec()), ..job.clone() })
            .collect();
        let (mut next, mut followed) = (Vec::new(), 0);
        for (set, run) in sets.into_iter().zip(prober.run_all(&jobs)?) {
            match (verdict(&run), set) {
                (Verdict::Ran(wrong), _) => faults.extend(wrong),
                (Verdict::OutOfTime(breakdown), _) if unexplained.is_none() => {
                    *cut_short = Some(breakdown);
                    return Ok(TestState::Skipped("time ran out".into()));
                }
                (Verdict::OutOfTime(_), _) => {
                    return Ok(match unexplained {
                        Some(error) if faults.is_empty() => TestState::Failed(error),
                        _ => TestState::BuiltIns(faults),
                    });
                }
                (Verdict::Failed(error), []) => return Ok(TestState::Failed(error)),
                (Verdict::Failed(error), [name]) => {
                    let is_built = state_of(&run, BUILT).is_some();
                    let stage = if is_built { BuiltInStage::Run } else { BuiltInStage::Build };
                    faults.push(BuiltInFault { name: name.clone(), stage, detail: error.message });
                }
                (Verdict::Failed(error), _) => {
                    if unexplained.replace(error).is_none() {
                        // If a program without any function fails too, none of them is to blame.
                        next.push(&all[..0]);
                    }
                    followed += 1;
                    if followed <= MOST_FOLLOWED {
                        next.extend(set.chunks(set.len().div_ceil(PARTS)));
                    }
                }
            }
        }
        sets = next;
    }
    // A program that fails only as a whole was too large, which is no fault of a function.
    Ok(if faults.is_empty() { TestState::Passed } else { TestState::BuiltIns(faults) })
}

fn state_of<'r>(run: &'r Run, name: &str) -> Option<&'r TestState> {
    let mut tests = run.devices().flat_map(|device| &device.tests);
    Some(&tests.find(|test| test.name == name)?.state)
}

fn verdict(run: &Run) -> Verdict {
    match (state_of(run, TEST), &run.breakdown) {
        (Some(TestState::Passed), _) => Verdict::Ran(Vec::new()),
        (Some(TestState::BuiltIns(faults)), _) => Verdict::Ran(faults.clone()),
        (Some(TestState::Failed(error)), _) => Verdict::Failed(error.clone()),
        (_, Some(breakdown)) if breakdown.is_cut_short() => Verdict::OutOfTime(breakdown.clone()),
        (_, Some(breakdown)) => Verdict::Failed(CallError {
            call: Some(breakdown.step.clone()),
            status: None,
            message: format!("the driver {breakdown}: {:.500}", run.output.join("; "))
                .trim_end_matches([':', ' '])
                .into(),
        }),
        (_, None) => Verdict::Failed(CallError {
            call: None,
            status: None,
            message: "the driver no longer lists the device".into(),
        }),
    }
}
