//! The second round: cheap retries that can prove a cause, chosen from what the first round showed.

use super::plan::{application_job, driver_job, without_drivers, without_layers};
use super::protocol::{Job, PRIVATE_DIRECTORY, Task};
use super::record::{Device, Platform, Run};
use crate::evidence::{Change, Driver, Evidence, Role};
use crate::facts::{Defect, Gpu, POCL_CACHE, Standing};
use crate::known::{platforms, variables};
use std::ffi::OsString;

/// The most pairs of drivers that are tried together.
const MOST_PAIRS: usize = 64;

/// The drivers not in use that are worth trying, because something is missing.
pub fn spares(evidence: &Evidence) -> impl Iterator<Item = &Driver> {
    let facts = &evidence.facts;
    let is_explained = evidence.in_use().any(Driver::is_broken)
        || facts
            .entries
            .iter()
            .any(|entry| entry.standing == Standing::Read && entry.flaw.is_some());
    // Whoever points the loader at some drivers is asking about those.
    let is_chosen = facts.search.redirected_by.is_some() && evidence.in_use().next().is_some();
    let need_any = !evidence.any_passed() && !is_explained && !is_chosen;
    let could_serve = move |driver: &Driver| {
        evidence
            .unserved()
            .any(|gpu| driver.library.vendor().is_none_or(|vendor| vendor == gpu.vendor))
    };
    evidence
        .drivers
        .iter()
        .filter(move |driver| driver.role == Role::Spare && (need_any || could_serve(driver)))
}

pub fn plan(evidence: &Evidence) -> Vec<(Change, Job)> {
    let mut trials = Vec::new();
    for driver in
        evidence.in_use().filter(|driver| driver.role == Role::Registered && driver.run.is_some())
    {
        for (name, value) in variables_to_try(evidence, driver) {
            // A driver that passes is retried only to see whether its devices go away.
            let task =
                if driver.is_broken() || driver.is_idle() { Task::Check } else { Task::List };
            let job = driver_job(&evidence.facts, &driver.library, task).with(name, value.clone());
            trials.push((Change::Variable { driver: driver.index, name, value }, job));
        }
    }
    trials.extend(company(evidence));
    trials
}

fn variables_to_try(evidence: &Evidence, driver: &Driver) -> Vec<(&'static str, Option<OsString>)> {
    let host = &evidence.facts.host;
    let is_set = |name: &str| host.variables.contains_key(name);
    let hung =
        driver.run.iter().flat_map(|run| &run.breakdown).any(|breakdown| breakdown.is_hang());
    // What the user has enabled stays enabled.
    let enabling = |more: &str| {
        let set = host.variables.get(variables::RUSTICL).map(|value| value.to_string_lossy());
        let mut names: Vec<_> =
            set.iter().flat_map(|set| set.split(',')).filter(|name| !name.is_empty()).collect();
        let more: Vec<_> = more.split(',').filter(|name| !names.contains(name)).collect();
        names.extend(more);
        (variables::RUSTICL, Some(names.join(",").into()))
    };
    let mut tries = Vec::new();
    if driver.is_idle() {
        tries.extend(
            variables::DEVICES.into_iter().filter(|name| is_set(name)).map(|name| (name, None)),
        );
    }
    if driver.is_platform(platforms::RUSTICL) {
        let mut for_gpus: Vec<_> = evidence.unserved().filter_map(Gpu::mesa_driver).collect();
        for_gpus.sort();
        for_gpus.dedup();
        if driver.passed() && is_set(variables::RUSTICL) {
            tries.push((variables::RUSTICL, None));
        } else if driver.is_idle() && !for_gpus.is_empty() {
            tries.push(enabling(&for_gpus.join(",")));
        } else if driver.is_idle() && (!evidence.any_passed() || is_set(variables::RUSTICL)) {
            tries.push(enabling("llvmpipe"));
        }
    }
    if (driver.is_idle() || driver.is_broken()) && !hung {
        // The child's working directory is private and writable, but is itself made in `TMPDIR`.
        let writable = |name| match name {
            "TMPDIR" => Some((name, Some(host.scratch.clone()?.into()))),
            _ => Some((name, Some(PRIVATE_DIRECTORY.into()))),
        };
        let mut names: Vec<_> = host.bad_caches.iter().map(|cache| cache.remedy).collect();
        // Permissions do not show every directory that cannot be made, least of all to root.
        if cfg!(unix) && driver.is_idle() && driver.is_pocl() && !names.contains(&POCL_CACHE) {
            names.push(POCL_CACHE);
        }
        tries.extend(names.into_iter().filter_map(writable));
    }
    if driver.is_broken() && !hung {
        const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
        match &driver.library.defect {
            Some(Defect::Incompatible(clash)) if clash.chosen_by.is_some() => {
                tries.push((
                    LIBRARY_PATH,
                    clash.file.parent().and_then(|directory| host.without(LIBRARY_PATH, directory)),
                ));
            }
            None if is_set(LIBRARY_PATH) && driver.library.relies_on.is_none() => {
                tries.push((LIBRARY_PATH, None))
            }
            _ => {}
        }
        if let Some(directory) = host
            .linker_directory
            .as_ref()
            .filter(|_| host.lacks_linker && driver.is_platform(platforms::POCL))
        {
            let path = host
                .variables
                .get("PATH")
                .into_iter()
                .flat_map(std::env::split_paths)
                .chain([directory.clone()]);
            tries.push(("PATH", std::env::join_paths(path).ok()));
        }
    }
    tries
}

/// Looks for the layer or the pair of drivers that spoils the application's view.
fn company(evidence: &Evidence) -> Vec<(Change, Job)> {
    let facts = &evidence.facts;
    let loaded = loaded(evidence);
    let broke_down =
        evidence.application.as_ref().is_some_and(|view: &Run| view.breakdown.is_some());
    let is_suspect = |driver: &Driver| broke_down || evidence.is_lost(driver);
    let is_spoiled = broke_down || loaded.iter().any(|driver| evidence.is_lost(driver));
    let view = application_job(facts, Task::List)
        .filter(|_| is_spoiled && !evidence.in_use().any(Driver::broke_down));
    let Some(view) = view else { return Vec::new() };

    let mut trials = vec![(Change::NoDrivers, without_layers(without_drivers(view.clone())))];
    trials
        .extend(facts.layers.first().map(|_| (Change::Layer(None), without_layers(view.clone()))));
    for (index, layer) in facts.layers.iter().enumerate() {
        trials.push((
            Change::Layer(Some(index)),
            without_layers(view.clone()).with("OPENCL_LAYERS", Some(layer.library.label().into())),
        ));
    }
    trials.extend(pairs(evidence, is_suspect, Task::List, Change::Pair));
    trials
}

/// Checks each driver that failed through the loader after each other driver.
pub fn checked_pairs(evidence: &Evidence) -> Vec<(Change, Job)> {
    let listed = evidence.through_loader.iter().flat_map(|run| &run.platforms);
    let failed: Vec<_> =
        listed.filter(|platform| platform.devices.iter().any(Device::failed)).collect();
    let has_failed = |own: &Platform| failed.iter().any(|platform| own.is(platform));
    // A crash between devices, or on the way out, points at no driver.
    let is_suspect = |driver: &Driver| {
        driver.run.as_ref().is_some_and(Run::is_healthy)
            && (failed.is_empty() || driver.platforms().any(has_failed))
    };
    pairs(evidence, is_suspect, Task::Check, Change::CheckedPair)
}

/// The drivers that share a program's process.
fn loaded(evidence: &Evidence) -> Vec<&Driver> {
    let is_opened = |driver: &&Driver| evidence.effective(driver).next().is_some();
    evidence.in_use().filter(|driver| driver.loaded()).filter(is_opened).collect()
}

/// Jobs that do `task` on each suspect, loaded after each other driver.
fn pairs(
    evidence: &Evidence,
    is_suspect: impl Fn(&Driver) -> bool,
    task: Task,
    change: fn(usize, usize) -> Change,
) -> Vec<(Change, Job)> {
    let loaded = loaded(evidence);
    let seconds = loaded.iter().filter(|driver| is_suspect(driver));
    let pairs = seconds.flat_map(|second| loaded.iter().map(move |first| (first, second)));
    let trial = |(first, second): (&&Driver, &&Driver)| {
        let job = Job {
            company: vec![first.library.label().into()],
            ..driver_job(&evidence.facts, &second.library, task.clone())
        };
        (change(first.index, second.index), job)
    };
    pairs
        .filter(|(first, second)| first.index != second.index)
        .take(MOST_PAIRS)
        .map(trial)
        .collect()
}
