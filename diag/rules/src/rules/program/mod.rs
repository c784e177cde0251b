//! Rules about a program that `diag` ran. They speak only where the check of the drivers, repeated
//! as that program, does not already say why it failed.

pub mod in_driver;
pub mod program_call_failed;
pub mod program_conflict;
pub mod program_failed;
pub mod program_fell_back;

use crate::program::{Trouble, drivers_in_play, trouble};
use crate::rules::prelude::*;
use picocl_diag_model::observation::{Observation, Process};
use picocl_diag_model::run::{DeviceKind, Platform};

/// The process that the evidence is about.
struct Scene<'c> {
    observation: &'c Observation,
    process: &'c Process,
    trouble: Option<Trouble<'c>>,
}

impl<'c> Scene<'c> {
    fn of(case: &'c Case<'_>) -> Option<Self> {
        let observation = case.observation.as_ref()?;
        let process = observation.subject()?;
        Some(Self { observation, process, trouble: trouble(observation, process) })
    }

    /// What a sentence calls the process.
    fn name(&self) -> OsText {
        // A wrapper turns into the program that it starts.
        let (named, file) = (&self.observation.program, self.process.program.file_name());
        if self.process.is_first && file.starts_with(named.file_name()) {
            named.clone()
        } else {
            file.into()
        }
    }

    /// A candidate that is an error if the program failed, and a warning if it got by.
    fn candidate(&self, subject: impl ToString, message: String) -> Candidate<'c> {
        let (program, outcome) = (&self.observation.program, self.observation.outcome());
        let is_cut_short = matches!(self.trouble, Some(Trouble::EndedIn(_)));
        let (impact, line) = if self.observation.has_succeeded() && is_cut_short {
            (Impact::Breaks, format!("{program} exited with status 0, but the call never returned"))
        } else if self.observation.has_succeeded() {
            (Impact::Hazard, format!("{program} {outcome} all the same"))
        } else {
            (Impact::Breaks, format!("then {program} {outcome}"))
        };
        Candidate::new(Stage::Program, impact, subject, message).evidence([line])
    }

    /// Whether a driver that the process relied on fails the check too, and so has a finding.
    fn has_failing_driver(&self, case: &Case<'_>) -> bool {
        let has_chosen = self.process.devices().any(|device| device.chosen);
        let has_failed = |driver: &&Driver| {
            driver.run.is_some() && driver.is_broken() && (has_chosen || driver.loaded())
        };
        drivers_in_play(case, self.process).iter().any(has_failed)
            || case.view().is_some_and(|view| view.breakdown.is_some())
            || crate::rules::loader::failed_check(case).is_some()
    }

    /// The line of evidence that the drivers work for `diag` as this program.
    fn acquittal(&self, case: &Case<'_>) -> Option<&'static str> {
        let has_passed = drivers_in_play(case, self.process).iter().any(|driver| driver.passed());
        has_passed.then_some("with the program's loader and variables, the reference check passes")
    }

    /// The devices that it was offered, in words.
    fn offer(&self) -> String {
        let describe = |device: &picocl_diag_model::run::Device| {
            format!("{} ({})", device.name, device.kind().map_or("other", DeviceKind::name))
        };
        let names: Vec<_> = self.process.devices().map(describe).collect();
        if names.is_empty() { "no device".into() } else { names.join(", ") }
    }
}

/// That the program started processes out of sight, in words, if it did.
fn unfollowed(observation: &Observation) -> Option<String> {
    let processes = match observation.unfollowed {
        0 => return None,
        1 => "a process".into(),
        count => format!("{count} processes"),
    };
    Some(format!(
        "it started {processes} that could not be observed, in a sandbox or under another account"
    ))
}

/// The kinds of device in a set of bits, as in "a GPU".
fn kinds_in_words(kinds: u64) -> String {
    let name = |kind| match kind {
        DeviceKind::Gpu => "a GPU",
        DeviceKind::Cpu => "a CPU device",
        DeviceKind::Accelerator => "an accelerator",
        DeviceKind::Custom => "a custom device",
    };
    let wanted = DeviceKind::ALL.into_iter().filter(|&kind| kinds & kind as u64 != 0);
    match wanted.map(name).collect::<Vec<_>>() {
        names if (1..=2).contains(&names.len()) => names.join(" or "),
        _ => "a device".into(),
    }
}

/// Why the process got no GPU, in words that follow "because".
fn why_no_gpu(case: &Case<'_>) -> String {
    let has_gpu = |platform: &&Platform| {
        let listed = case.as_listed(platform);
        listed.is_some_and(|it| it.devices.iter().any(|device| device.claims(DeviceKind::Gpu)))
    };
    if let Some(platform) = Scene::of(case).and_then(|it| it.process.unasked().find(has_gpu)) {
        return format!("it never asked the platform {}, which has a GPU", platform.name);
    }
    match case.gpus.iter().find(|&&gpu| !case.is_unused(gpu)).or(case.gpus.first()) {
        None if case.is_in_container() => "this container has no GPU".into(),
        None => "this machine has no GPU".into(),
        Some(&gpu) if case.is_unused(gpu) => format!("the {gpu} is kept from it"),
        Some(gpu) => format!("no driver offers it the {gpu}"),
    }
}
