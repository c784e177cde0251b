//! A call of the program's that failed, or that never returned, on drivers that pass the check.

use super::{Scene, in_driver, kinds_in_words, program_conflict, why_no_gpu};
use crate::knowledge::statuses;
use crate::program::{Trouble, is_offered, is_probe};
use crate::rules::prelude::*;
use picocl_diag_model::observation::{Code, Crash, FailedCall, UnfinishedCall};
use picocl_diag_model::run::DeviceKind;

pub const RULE: Rule = Rule {
    code: "program-call-failed",
    explanation: "\
`diag run` saw an OpenCL call of the program's fail, and the drivers work when `diag` uses them as \
that program would. So the cause is in what the program asked for: a kernel that does not compile or \
that strays out of its buffers, a wrong argument, more memory than there is, or a kind of device that \
the machine lacks. It is an error if the program failed, a warning if it went on without that work, \
and a note if it recovered.

Read the status and the build log in the finding.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let Some(scene) = Scene::of(case) else { return Vec::new() };
    let mut candidates = Vec::new();
    if scene.trouble.is_none() {
        let survived = scene.process.failures.iter().filter(|call| !is_probe(call));
        candidates.extend(survived.map(|call| survived_call(&scene, call)));
    }
    if program_conflict::is_found(case) {
        return candidates;
    }
    candidates.extend(match scene.trouble {
        // Whoever gets by without a device has fallen back, which is another rule's.
        Some(Trouble::Call(call)) if is_probe(call) && scene.observation.has_succeeded() => None,
        Some(Trouble::Call(call)) if is_probe(call) => Some(found_no_device(case, &scene, call)),
        Some(Trouble::NoLoader) if !scene.observation.has_succeeded() => Some(no_loader(&scene)),
        _ if scene.has_failing_driver(case) => None,
        Some(Trouble::Call(call)) => Some(stopping_call(case, &scene, call)),
        Some(Trouble::Crash(crash)) => provoked_crash(case, &scene, crash),
        Some(Trouble::Stuck(call)) => endless_wait(case, &scene, call),
        _ => None,
    });
    candidates
}

/// The failure in words, with the compiler's first error if there is one.
fn described(call: &FailedCall) -> String {
    let name = statuses::label(call.status);
    let mut text = format!("{} returned {name} ({})", call.function, call.status);
    if let Some(detail) = &call.detail {
        text += &format!(" for {detail}");
    }
    if let Some(error) = call.first_error() {
        text += &format!(": {error:.200}");
    }
    text
}

fn advice(call: &FailedCall) -> &'static str {
    statuses::of(call.status).map_or("See the driver's manual for that status.", |it| it.step)
}

fn survived_call<'c>(scene: &Scene<'c>, call: &FailedCall) -> Candidate<'c> {
    let message = format!("the program went on after {}", described(call));
    Candidate::new(Stage::Program, Impact::Harmless, scene.name(), message)
        .evidence(&call.build_log)
        .fix(advice(call), [])
}

fn stopping_call<'c>(case: &Case<'_>, scene: &Scene<'c>, call: &FailedCall) -> Candidate<'c> {
    let is_later = |other: &&FailedCall| !is_probe(other) && !std::ptr::eq(*other, call);
    let others = scene.process.failures.iter().filter(is_later);
    let mut candidate = scene.candidate(scene.name(), described(call));
    let ending = std::mem::take(&mut candidate.finding.evidence);
    candidate = candidate
        .evidence(call.device.iter().map(|device| format!("device: {device}")))
        .evidence(&call.build_log)
        .evidence(others.map(|other| format!("also, {}", described(other))))
        .evidence(ending)
        .evidence(scene.acquittal(case))
        .fix(advice(call), []);
    // The check compiles afresh, so it passes beside a cache that the program fails on.
    let blames_source = call.first_error().is_some();
    if !blames_source && !case.facts.surroundings.spoiled_caches.is_empty() {
        candidate = candidate.unless_explained(Symptom::NothingOffered);
    }
    candidate
}

fn found_no_device<'c>(case: &Case<'_>, scene: &Scene<'c>, call: &FailedCall) -> Candidate<'c> {
    let kinds = call.kinds.filter(|_| {
        is_offered(scene.process, u64::MAX) || scene.process.unasked().next().is_some()
    });
    let Some(kinds) = kinds else {
        let message = format!("the program was offered no device: {}", described(call));
        let candidate = scene.candidate(scene.name(), message).fix(advice(call), []);
        return candidate.unless_explained(Symptom::NothingOffered);
    };
    let wants_gpu = kinds & DeviceKind::Gpu as u64 != 0;
    let reason = if wants_gpu { why_no_gpu(case) } else { "no driver has one".into() };
    let message = format!("the program asks for {}, and {reason}", kinds_in_words(kinds));
    let candidate = scene
        .candidate(scene.name(), message)
        .evidence([described(call), format!("it could have had: {}", scene.offer())])
        .fix("Tell the program to use a device that is here, or run it where there is one of that kind. If it can do without, its own messages say why it failed.", []);
    let is_lost = |driver: &Driver| driver.is_broken() || case.is_lost(driver);
    if case.in_use().any(is_lost) || (wants_gpu && !case.gpus.is_empty()) {
        return candidate.unless_explained(Symptom::NothingOffered);
    }
    candidate
}

fn no_loader<'c>(scene: &Scene<'c>) -> Candidate<'c> {
    let message = format!("the program could not load {}", scene.process.sought_loaders());
    scene
        .candidate(scene.name(), message)
        .unless_explained(Symptom::NothingOffered)
        .fix("Point the program at the system's loader, or install one under the name that it asks for. For libOpenCL.so, that is the loader's development package.", [])
}

fn provoked_crash<'c>(case: &Case<'_>, scene: &Scene<'c>, crash: &Crash) -> Option<Candidate<'c>> {
    let function =
        crash.function.as_ref().or(scene.process.unfinished.first().map(|it| &it.function));
    let during = function.map_or(String::new(), |function| format!(" during {function}"));
    let signal = &crash.signal;
    let (message, certainty, advice) = match crash.code {
        Code::Kernel => (
            format!("the program's own kernel crashed with {signal}{during}"),
            Certainty::Observed,
            "Look for an index outside a buffer. Oclgrind shows the line.",
        ),
        Code::Loader => (
            format!(
                "the program probably passed a handle that is not valid: the loader crashed with {signal}{during}"
            ),
            Certainty::Suspected,
            "Look for an object that was released or never made, or a function that the driver's OpenCL version lacks.",
        ),
        _ => return None,
    };
    let candidate = scene.candidate(scene.name(), message).certainty(certainty);
    Some(candidate.evidence(scene.acquittal(case)).fix(advice, []))
}

fn endless_wait<'c>(
    case: &Case<'_>,
    scene: &Scene<'c>,
    call: &UnfinishedCall,
) -> Option<Candidate<'c>> {
    if !in_driver::waits_for_own_work(scene.process, call) {
        return None;
    }
    let message = format!(
        "the program had waited {:.1} s in {}, probably for a kernel or an event of its own",
        call.lasted.as_secs_f64(),
        call.function
    );
    let advice = "Look for a loop that never ends, a barrier that some work items miss, or a user event that is never set. If there is none, update the driver.";
    let candidate = scene.candidate(scene.name(), message).certainty(Certainty::Suspected);
    Some(candidate.evidence(scene.acquittal(case)).fix(advice, []))
}
