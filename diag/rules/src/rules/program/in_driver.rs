//! The parts of `driver-crash` and `driver-hang` about a driver that passes the check, and breaks
//! down under the program. The program may have provoked that, so no fix switches the driver off.

use super::{Scene, program_conflict};
use crate::program::{Trouble, drivers_in_play};
use crate::rules::prelude::*;
use picocl_diag_model::observation::{Code, Process, UnfinishedCall};

const ADVICE: &str = "Check the arguments of that call, as Oclgrind does, because drivers break down \
on bad ones. If they are right, update the driver, and report it to its vendor.";

pub fn crash<'c>(case: &'c Case<'_>) -> Option<Candidate<'c>> {
    let scene = unexplained_scene(case)?;
    let name = scene.name();
    let (message, certainty, module) = match scene.trouble? {
        Trouble::Crash(crash) if matches!(crash.code, Code::Driver | Code::Unknown) => {
            let place = match (&crash.function, scene.process.unfinished.first()) {
                (Some(function), _) => format!("in {function}, called by {name}"),
                (None, Some(call)) => {
                    format!("in a thread of its own, while {name} was in {}", call.function)
                }
                (None, None) => format!("outside any call of {name}"),
            };
            let message = format!("the driver crashed with {} {place}", crash.signal);
            (message, Certainty::Observed, crash.module.as_ref())
        }
        Trouble::EndedIn(function) if scene.process.exited_in.is_some() => {
            let message = format!("the driver ended the process in {function}, called by {name}");
            (message, Certainty::Observed, None)
        }
        Trouble::EndedIn(function) => {
            let message = format!("the driver probably crashed: {name} ended within {function}");
            (message, Certainty::Suspected, None)
        }
        _ => return None,
    };
    let candidate = scene
        .candidate(driver_name(case, &scene, module), message)
        .certainty(certainty)
        .evidence(module.map(|module| format!("it was in {module}")));
    Some(candidate.evidence(scene.acquittal(case)).fix(ADVICE, []))
}

pub fn hang<'c>(case: &'c Case<'_>) -> Option<Candidate<'c>> {
    let scene = unexplained_scene(case)?;
    let Some(Trouble::Stuck(call)) = scene.trouble else { return None };
    if waits_for_own_work(scene.process, call) {
        return None;
    }
    let message = format!(
        "the driver looks stuck: {} had waited {:.1} s in {}",
        scene.name(),
        call.lasted.as_secs_f64(),
        call.function
    );
    let candidate = scene.candidate(driver_name(case, &scene, None), message);
    let advice = "If the call only needs longer, as a large build does, let it finish. Otherwise \
        update the driver, and report it to its vendor.";
    Some(candidate.certainty(Certainty::Suspected).evidence(scene.acquittal(case)).fix(advice, []))
}

/// Whether the call returns only when commands or events of the program's own have finished.
pub fn waits_for_own_work(process: &Process, call: &UnfinishedCall) -> bool {
    let is_transfer = ["clEnqueueRead", "clEnqueueWrite", "clEnqueueMap", "clEnqueueSVM"]
        .iter()
        .any(|start| call.function.starts_with(start));
    let waits_for_queue =
        is_transfer || ["clFinish", "clReleaseCommandQueue"].contains(&&*call.function);
    call.function == "clWaitForEvents" || (waits_for_queue && process.launches > 0)
}

fn unexplained_scene<'c>(case: &'c Case<'_>) -> Option<Scene<'c>> {
    Scene::of(case)
        .filter(|scene| !scene.has_failing_driver(case) && !program_conflict::is_found(case))
}

/// The driver that the code belongs to, or else the only one that it can.
fn driver_name(case: &Case<'_>, scene: &Scene<'_>, module: Option<&OsText>) -> OsText {
    let module = module.cloned();
    let mut in_play = drivers_in_play(case, scene.process);
    in_play.retain(|driver| !driver.is_idle());
    match (case.in_use().find(|driver| driver.holds(&module)), &in_play[..]) {
        (Some(driver), _) | (None, &[driver]) => driver.label().clone(),
        _ => module.unwrap_or_else(|| scene.name()),
    }
}
