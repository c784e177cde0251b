//! A device that the caller's shell has and the subject lacks.

use super::{blame, is_in_unit, names, proven_cause};
use crate::fixes::words;
use crate::knowledge::limits::{self, amount};
use crate::rules::prelude::*;
use crate::shell::quoted;
use crate::visit::actions;
use picocl_diag_model::visit::{Alteration, Visit, Whom};

pub const RULE: Rule = Rule {
    code: "subject-differs",
    explanation: "\
The process, unit or account lacks a device that it would have with a variable, a group, a limit or \
the loader of the shell that `diag` ran in. A service reads no profile, so a GPU that is registered \
only through `OCL_ICD_FILENAMES` is not there for it. A container has only the drivers and the \
device nodes that it was given.

Give the subject what the finding names, then restart it.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let Some((visit, cause)) = proven_cause(case) else {
        return case.visit.iter().filter_map(|visit| unproven(case, visit)).collect();
    };
    if is_in_unit(&cause) {
        return Vec::new();
    }
    let (subjects, conditions): (Vec<_>, Vec<_>) =
        cause.guilty.iter().map(|difference| describe(case, difference)).unzip();
    let changes: Vec<_> = cause.guilty.iter().map(change).collect();
    let changes = changes.join(" and ");
    let mut candidate = blame(case, visit, &cause, subjects.join(", "), &conditions.join(" and "))
        .proven_by([format!("with {changes}, it can")]);
    let flags: Option<Vec<_>> = cause.guilty.iter().map(container_flag).collect();
    if flags.is_none() {
        // The rules on loaders and libraries know the fix that suits the subject's own.
        candidate.stage = Stage::Loader;
        let drivers = candidate.explained.iter().filter(|it| matches!(it, Symptom::Driver(_)));
        candidate.needless_after = drivers.copied().collect();
    }
    let is_service = case.facts.surroundings.service.is_some();
    vec![match flags {
        Some(_) if is_service => {
            candidate.fix("Add this drop-in, then restart the service.", actions(&cause.guilty))
        }
        Some(flags) if case.is_in_container() => {
            candidate.fix(format!("Start the container with `{}`.", flags.join(" ")), [])
        }
        _ => {
            let advice = match visit.whom {
                Whom::Account(_) => format!("Have the account log in with {changes}."),
                _ => format!("Start the program again with {changes}."),
            };
            let steps = cause.guilty.iter().filter_map(|difference| step(case, difference));
            candidate.fix(advice, steps)
        }
    }]
}

/// What a difference is about, and the words for the subject's side of it.
pub fn describe(case: &Case<'_>, difference: &Alteration) -> (String, String) {
    match difference {
        Alteration::Without(name, value) => (name.clone(), format!("with {name}={value}")),
        Alteration::Variable(name, _) if case.environment().has(name) => {
            (name.clone(), format!("with {}", case.environment().setting(name)))
        }
        Alteration::Variable(name, _) => (name.clone(), format!("without this shell's {name}")),
        Alteration::Group(name) => (format!("group {name}"), format!("outside the group {name}")),
        Alteration::Limit(resource, _) => {
            let known = limits::of(*resource);
            let limit = case.subject.limits.get(resource);
            let value = limit.map(|it| format!(" of {}", amount(*resource, it.soft)));
            let condition =
                format!("under its limit{} on {}", value.unwrap_or_default(), known.what);
            (format!("ulimit -{}", known.option), condition)
        }
        _ => {
            let loader = case.subject.loader.as_ref().map_or("loader".into(), OsText::to_string);
            (loader, "with its own loader and libraries".into())
        }
    }
}

/// The shell's side of a difference.
fn change(difference: &Alteration) -> String {
    match difference {
        Alteration::Variable(name, value) => format!("{name}={value}"),
        Alteration::Group(name) => format!("the group {name}"),
        Alteration::Limit(resource, value) => {
            let limit = value
                .map_or("no limit".into(), |it| format!("a limit of {}", amount(*resource, it)));
            format!("{limit} on {}", limits::of(*resource).what)
        }
        _ => "the system's loader and libraries".into(),
    }
}

/// The flag of Docker and Podman that undoes a difference.
fn container_flag(difference: &Alteration) -> Option<String> {
    Some(match difference {
        Alteration::Variable(name, value) => {
            format!("-e {}", quoted(&OsText::from(format!("{name}=")).with_suffix(value.as_str())))
        }
        // The container may have another number for that name, or none.
        Alteration::Group(name) => {
            format!("--group-add $(getent group {} | cut -d: -f3)", quoted(&name.as_str().into()))
        }
        Alteration::Limit(resource, value) => {
            let value = value.map_or("-1".into(), |value| value.to_string());
            format!("--ulimit {}={value}", limits::of(*resource).short_name)
        }
        _ => return None,
    })
}

/// The step that undoes a difference outside units and containers.
fn step(case: &Case<'_>, difference: &Alteration) -> Option<Action> {
    match difference {
        Alteration::Group(name) => {
            let names = [name, "--", &case.subject.account.name].map(OsText::from);
            Some(Action::AsRoot([words("usermod -aG"), names.to_vec()].concat()))
        }
        _ => actions(std::slice::from_ref(difference)).pop(),
    }
}

/// The candidate for devices that no repeat brought back, and that no other finding is about.
fn unproven<'c>(case: &'c Case<'_>, visit: &Visit) -> Option<Candidate<'c>> {
    let mut lost = visit.shell.beyond(&visit.own);
    let has_finding =
        |driver: &Driver| driver.is_broken() || crate::failure::of(case, driver).is_some();
    lost.retain(|device| !case.in_use().any(|it| *it.label() == device.driver && has_finding(it)));
    if lost.is_empty() || !case.is_live() {
        return None;
    }
    // An image brings its own drivers for the processor, and is seldom meant to have the host's.
    let is_missed = lost.iter().any(|device| device.is_gpu) || !case.is_in_container();
    let impact =
        if is_missed && visit.own.causes.is_empty() { Impact::Hazard } else { Impact::Harmless };
    let message = format!("it lacks {}, which this shell has", names(&lost));
    let mut unknown: Vec<_> = lost.iter().map(|device| &device.driver).collect();
    unknown.retain(|file| !case.in_use().any(|driver| driver.label() == *file));
    unknown.dedup();
    let advice = match (unknown.is_empty(), case.is_in_container()) {
        (false, true) => {
            "Install that driver in the image or mount it with its .icd file, and give the container the device."
        }
        (false, false) => {
            "Register that driver where the subject's loader looks, and let the subject read it."
        }
        (true, _) => "Compare the variables, groups and device nodes of the two.",
    };
    let lines =
        unknown.iter().map(|file| format!("{file} is registered for this shell, and not there"));
    Some(
        Candidate::new(Stage::Remark, impact, &visit.whom, message).evidence(lines).fix(advice, []),
    )
}
