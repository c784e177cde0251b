//! The part of a report that is about a program's run.

use super::{LONGEST_LINE, MOST_LINES, described, seconds};
use crate::knowledge::statuses;
use picocl_diag_model::observation::{self, Observation, Place, Search};
use picocl_diag_model::report::{Device, FailedCall, OfferedDevice, Process, Program};
use picocl_diag_model::run::{DeviceKind, Ending};
use picocl_diag_model::text::printable;
use picocl_diag_model::{Evidence, OsText};
use std::collections::HashSet;

pub fn of(observation: &Observation) -> Program {
    let mut places: Vec<_> = (0..observation.processes.len()).collect();
    places.sort_by_key(|&place| Some(place) != observation.subject);
    Program {
        name: observation.program.to_string(),
        ending: printable(observation.outcome()),
        exit_status: match observation.ending {
            Ending::Exited(status) => Some(status),
            _ => None,
        },
        seconds: seconds(observation.elapsed),
        not_observed: observation.blindness.as_ref().map(printable),
        diagnosed: observation.is_diagnosed,
        processes: places.into_iter().map(|place| process(&observation.processes[place])).collect(),
        more_processes: observation.more_processes,
    }
}

/// The devices of a run after which none was checked.
pub fn offered_devices(evidence: &Evidence) -> Vec<Device> {
    let process = evidence.observation.as_ref().and_then(Observation::subject);
    let mut devices = Vec::new();
    for platform in process.iter().flat_map(|process| &process.platforms) {
        let driver = evidence.drivers.iter().find(|driver| driver.holds(&platform.origin));
        let driver = driver.map(|driver| driver.label()).or(platform.origin.as_ref());
        devices.extend(platform.devices.iter().map(|device| Device {
            driver: driver.map(OsText::to_string).unwrap_or_default(),
            reason: Some("the program gave no reason to check it".into()),
            visible: true,
            ..described(platform, device)
        }));
    }
    devices
}

fn process(process: &observation::Process) -> Process {
    let is_loaded = |search: &&Search| search.found.is_some() && !search.was_dropped;
    let (loaded, lost): (Vec<_>, Vec<_>) = process.drivers.iter().partition(is_loaded);
    let file = |search: &Search| search.found.as_ref().unwrap_or(&search.name).to_string();
    // Two entries may name one driver.
    let mut seen = HashSet::new();
    let drivers_loaded =
        loaded.into_iter().map(file).filter(|it| seen.insert(it.clone())).collect();
    let mut devices = Vec::new();
    for platform in &process.platforms {
        for device in &platform.devices {
            let Device { name, kind, platform, driver_version, .. } = described(platform, device);
            let chosen = device.chosen;
            devices.push(OfferedDevice { name, kind, platform, driver_version, chosen });
        }
    }
    Process {
        executable: process.program.to_string(),
        loader: process.loader().map(file),
        loader_reason: loader_reason(process),
        drivers_loaded,
        drivers_lost: lost.into_iter().map(file).collect(),
        devices,
        calls: process.calls,
        launches: process.launches,
        failed_calls: process.failures.iter().map(failed_call).collect(),
        unfinished_calls: process.unfinished.iter().map(|it| printable(&it.function)).collect(),
    }
}

fn loader_reason(process: &observation::Process) -> String {
    let Some(search) = process.loader() else {
        return format!("it could not load {}", process.sought_loaders());
    };
    let asker = OsText::from(search.asker.file_name());
    let verb = if search.is_linked { "links to" } else { "opened" };
    match search.place {
        Place::Preload => "LD_PRELOAD names it".into(),
        Place::Path => format!("{asker} {verb} it by its path"),
        Place::RunPath => format!("{asker} {verb} it, and its RPATH leads there"),
        Place::Variable => format!("{asker} {verb} it, and LD_LIBRARY_PATH leads there"),
        Place::System => format!("{asker} {verb} it, and it is the system's"),
    }
}

fn failed_call(call: &observation::FailedCall) -> FailedCall {
    let kind = || {
        let kind = DeviceKind::ALL.into_iter().find(|&kind| call.kinds == Some(kind as u64))?;
        Some(format!("type {}", kind.name()))
    };
    let shorten = |line: &String| format!("{:.LONGEST_LINE$}", printable(line));
    FailedCall {
        function: printable(&call.function),
        status: call.status,
        status_name: statuses::name(call.status).unwrap_or_default().into(),
        count: call.count,
        detail: call.detail.as_ref().map(printable).or_else(kind),
        build_log: call.build_log.iter().take(MOST_LINES).map(shorten).collect(),
    }
}
