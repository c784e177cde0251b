//! A program that failed, with no sign that OpenCL is why.

use super::{Scene, program_conflict, unfollowed, why_no_gpu};
use crate::program::is_offered;
use crate::rules::prelude::*;
use picocl_diag_model::observation::Observation;
use picocl_diag_model::run::DeviceKind;

pub const RULE: Rule = Rule {
    code: "program-failed",
    explanation: "\
The program that `diag run` started failed, and OpenCL is not implicated: it never turned to OpenCL, \
or it got past every call that it made, or it crashed in its own code. Where its calls could not be \
observed, the finding says so, and the rest of the report is a check with the loader that it would get.

Read the program's own messages.",
    experiments: no_experiments,
    candidates,
};

const ADVICE: &str = "Read the program's own messages.";

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let Some(observation) = case.observation.as_ref().filter(|it| !it.has_succeeded()) else {
        return Vec::new();
    };
    let Some(scene) = Scene::of(case) else {
        let unfollowed = unfollowed(observation);
        let reason = match (&observation.blindness, &unfollowed) {
            (Some(_), _) => "its OpenCL calls were not observed",
            (None, Some(reason)) => reason,
            (None, None) => "OpenCL is not implicated: it was never seen to load it",
        };
        return vec![failed(observation, reason).evidence(&observation.blindness)];
    };
    let process = scene.process;
    let has_chosen = process.devices().any(|device| device.chosen);
    let has_own_crash = process.crash.is_some();
    let is_drivers_doing = has_chosen && !has_own_crash && scene.has_failing_driver(case);
    if scene.trouble.is_some() || is_drivers_doing || program_conflict::is_found(case) {
        return Vec::new();
    }

    let mut candidate = if let Some(crash) = &process.crash {
        let place = crash.module.as_ref().map_or(String::new(), |module| format!(", in {module}"));
        let (name, signal) = (scene.name(), &crash.signal);
        let reason = format!(
            "OpenCL is not implicated: {name} crashed with {signal} in its own code{place}"
        );
        failed(observation, &reason).fix("Run the program under a debugger.", [])
    } else if let Some(reason) = unfollowed(observation) {
        failed(observation, &reason)
    } else if process.calls == 0 {
        failed(observation, "OpenCL is not implicated: it made no call")
    } else if has_chosen || observation.interruption.is_some() {
        failed(observation, "OpenCL is not implicated: it got past every call")
    } else if is_offered(process, DeviceKind::Gpu as u64) {
        failed(observation, "it used none of the devices that it was offered")
            .evidence([format!("it was offered {}", scene.offer())])
    } else {
        let reason = format!(
            "it used none of the devices that it was offered; if it needs a GPU, {}",
            why_no_gpu(case)
        );
        failed(observation, &reason).evidence([format!("it was offered {}", scene.offer())])
    };
    for call in &process.unfinished {
        candidate = candidate.evidence([format!("in progress at the time: {}", call.function)]);
    }
    vec![candidate.evidence(scene.acquittal(case))]
}

fn failed<'c>(observation: &Observation, reason: &str) -> Candidate<'c> {
    let message = format!("the program {}; {reason}", observation.outcome());
    Candidate::new(Stage::Program, Impact::Breaks, &observation.program, message).fix(ADVICE, [])
}
