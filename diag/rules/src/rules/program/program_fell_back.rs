//! A program that succeeded on a CPU, or without OpenCL.

use super::{Scene, unfollowed, why_no_gpu};
use crate::program::{Trouble, is_offered};
use crate::rules::prelude::*;
use picocl_diag_model::observation::State;
use picocl_diag_model::run::DeviceKind;

pub const RULE: Rule = Rule {
    code: "program-fell-back",
    explanation: "\
The program that `diag run` started succeeded, but on a CPU although it asked for a GPU or the machine \
has one, or with no OpenCL device at all. The finding says why. It is a note, because the program \
may have meant that. Where a fault took the device away, that fault has a finding of its own.

If you expected a GPU, deal with the other findings, or see the program's own settings.",
    experiments: no_experiments,
    candidates,
};

const GPU: u64 = DeviceKind::Gpu as u64;
const OWN_SETTINGS: &str = "If you expected otherwise, see the program's own settings.";
const OTHER_FINDINGS: &str = "If you expected otherwise, deal with the other findings.";

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let Some(observation) = case.observation.as_ref().filter(|it| it.has_succeeded()) else {
        return Vec::new();
    };
    let has_calls = observation.subject().is_some_and(|process| process.calls > 0);
    let found = match Scene::of(case) {
        _ if !has_calls && observation.unfollowed > 0 => unfollowed(observation).map(|reason| {
            let message = format!("whether the program used OpenCL is not known: {reason}");
            (message, "Put `diag run` inside the sandbox, or after the change of account.")
        }),
        Some(scene) => fallback(case, &scene),
        None if observation.blindness.is_some() => None,
        None => Some(("the program was never seen to load OpenCL".into(), OWN_SETTINGS)),
    };
    let Some((message, advice)) = found else { return Vec::new() };
    let candidate = Candidate::new(Stage::Program, Impact::Harmless, &observation.program, message);
    vec![candidate.fix(advice, [])]
}

fn fallback(case: &Case<'_>, scene: &Scene<'_>) -> Option<(String, &'static str)> {
    if matches!(scene.trouble, Some(Trouble::EndedIn(_))) {
        return None;
    }
    let process = scene.process;
    let chosen: Vec<_> = process.devices().filter(|device| device.chosen).collect();
    let has_asked = process.failures.iter().any(|call| call.kinds == Some(GPU));
    let without = "the program ran without OpenCL";
    Some(if process.state == State::Running && chosen.is_empty() {
        let message = format!("{} is still running, and has used no device so far", scene.name());
        (message, "Keep it in the foreground, or check it with `diag --pid`.")
    } else if matches!(scene.trouble, Some(Trouble::NoLoader)) {
        (
            format!("{without}, because it could not load {}", process.sought_loaders()),
            OTHER_FINDINGS,
        )
    } else if process.calls == 0 {
        (format!("{without}: it has a loader, and made no call"), OWN_SETTINGS)
    } else if !is_offered(process, u64::MAX) && process.unasked().next().is_some() {
        (format!("{without}: it did not ask every platform for its devices"), OWN_SETTINGS)
    } else if !is_offered(process, u64::MAX) {
        (format!("{without}, because it was offered no device"), OTHER_FINDINGS)
    } else if chosen
        .iter()
        .any(|device| !device.claims(DeviceKind::Cpu) || device.claims(DeviceKind::Gpu))
    {
        return None;
    } else if is_offered(process, GPU) {
        let used =
            chosen.first().map_or("no device".into(), |it| format!("the CPU device {}", it.name));
        (format!("the program was offered a GPU, and chose {used}"), OWN_SETTINGS)
    } else if let Some(device) = chosen.first() {
        if !has_asked && case.gpus.is_empty() {
            return None;
        }
        let message = format!(
            "the program used the CPU device {}, because {}",
            device.name,
            why_no_gpu(case)
        );
        (
            message,
            if case.gpus.is_empty() {
                "Nothing, unless it should have one."
            } else {
                OTHER_FINDINGS
            },
        )
    } else {
        let (offer, why) = (scene.offer(), why_no_gpu(case));
        (
            format!("the program used no device: it was offered only {offer}, because {why}"),
            OWN_SETTINGS,
        )
    })
}
