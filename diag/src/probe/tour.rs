//! Doing one task on the devices that programs see, in their order. One child goes through the
//! loader. Only if that ends badly does each driver get a child, so that one cannot cost the others.

use super::Prober;
use super::plan::{application_job, driver_job};
use super::protocol::{Job, Task};
use super::record::{Device, Platform};
use super::selector::Selector;
use crate::evidence::{Driver, Evidence, Role};
use crate::facts::Facts;
use anyhow::Result;

pub struct Tour {
    /// Each driver's `run` is set only if the drivers were run apart.
    pub evidence: Evidence,
    /// The platforms, by their numbers.
    pub stops: Vec<Stop>,
}

pub struct Stop {
    pub number: usize,
    pub platform: Platform,
    /// An index into `Evidence::drivers`.
    pub driver: Option<usize>,
}

pub fn run(facts: Facts, task: &Task, devices: &[Selector], prober: &Prober) -> Result<Tour> {
    let mut evidence = Evidence::new(facts);
    let selecting = |job: Job| Job { devices: devices.to_vec(), ..job };
    let job = application_job(&evidence.facts, task.clone()).map(selecting);
    evidence.application = job.map(|job| prober.run(&job)).transpose()?;

    // With no time left to run the drivers apart, a part of the view is the best there is.
    let partial_view = if prober.is_out_of_time() { evidence.application.as_ref() } else { None };
    if let Some(view) = evidence.complete_view().or(partial_view) {
        let stop = |(number, platform): (usize, &Platform)| {
            let driver = evidence.drivers.iter().position(|driver| driver.holds(&platform.origin));
            Stop { number, platform: platform.clone(), driver }
        };
        let stops = view.platforms.iter().enumerate().map(stop).collect();
        return Ok(Tour { evidence, stops });
    }

    let order = evidence
        .application
        .iter()
        .flat_map(|run| &run.opened)
        .flat_map(|opened| opened.order.clone());
    let order: Vec<_> = order.collect();
    let (mut stops, mut unlisted) = (Vec::new(), order.len());
    let due = evidence.in_use().filter(|driver| {
        evidence.effective(driver).next().is_some() && driver.library.defect.is_none()
    });
    for index in due.map(|driver| driver.index).collect::<Vec<_>>() {
        let driver = &evidence.drivers[index];
        let first_platform =
            order.iter().position(|origin| driver.holds(origin)).unwrap_or(unlisted);
        // One at a time, so that measurements do not disturb each other.
        let run = prober.run(&Job {
            first_platform,
            ..selecting(driver_job(&evidence.facts, &driver.library, task.clone()))
        })?;
        unlisted = unlisted.max(first_platform + run.platforms.len());
        let numbered = run.platforms.iter().cloned().zip(first_platform..);
        stops.extend(numbered.map(|(platform, number)| Stop {
            number,
            platform,
            driver: Some(index),
        }));
        evidence.drivers[index].run = Some(run);
    }
    // A library that is not a loader has no drivers to fall back on.
    if let Some((run, loader)) = evidence
        .application
        .clone()
        .zip(evidence.facts.loader())
        .filter(|(run, _)| stops.is_empty() && !run.platforms.is_empty())
    {
        let index = evidence.drivers.len();
        stops.extend(run.platforms.iter().cloned().zip(0..).map(|(platform, number)| Stop {
            number,
            platform,
            driver: Some(index),
        }));
        evidence.drivers.push(Driver {
            index,
            library: loader.library.clone(),
            role: Role::BuiltIn,
            entries: Vec::new(),
            run: Some(run),
        });
    }
    stops.sort_by_key(|stop| stop.number);
    Ok(Tour { evidence, stops })
}

impl Tour {
    /// The devices that the task began on, each with its `P:D`.
    pub fn chosen(&self) -> impl Iterator<Item = (String, &Stop, &Device)> {
        let devices = self.stops.iter().flat_map(|stop| {
            stop.platform.devices.iter().zip(0..).map(move |(device, index)| (stop, device, index))
        });
        devices.filter(|(_, device, _)| device.chosen).map(
            |(stop, device, index): (&Stop, _, usize)| {
                (format!("{}:{index}", stop.number), stop, device)
            },
        )
    }

    /// The library that a platform comes from.
    pub fn library(&self, stop: &Stop) -> String {
        let loader = || {
            self.evidence.facts.loader().map(|loader| crate::text::shown(loader.library.label()))
        };
        let origin = || stop.platform.origin.as_ref().map(crate::text::shown);
        stop.driver
            .map(|driver| self.evidence.drivers[driver].label())
            .or_else(origin)
            .or_else(loader)
            .unwrap_or_default()
    }
}
