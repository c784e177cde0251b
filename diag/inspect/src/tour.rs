//! A *tour* does one task on the devices that programs see, in their order.
//!
//! One child goes through the loader. Only if that ends badly does each driver get a child of its
//! own, so that one driver cannot cost the others their results.

use crate::jobs;
use crate::probe::Prober;
use anyhow::Result;
use picocl_diag_model::evidence::{Driver, Role};
use picocl_diag_model::job::{Job, Selector, Task};
use picocl_diag_model::run::{Device, Platform, Run};
use picocl_diag_model::subject::Resource;
use picocl_diag_model::{Evidence, Subject};

/// What came of a tour.
pub struct Tour {
    /// The facts and the view. A driver has a `run` only if the drivers were run apart.
    pub evidence: Evidence,
    /// The platforms, in the order of their numbers.
    pub stops: Vec<Stop>,
}

/// One platform on a tour.
pub struct Stop {
    /// The number that programs know it by.
    pub number: usize,
    /// The platform, with the results on its devices.
    pub platform: Platform,
    /// Its driver, as an index into `Evidence::drivers`.
    pub driver: Option<usize>,
}

/// Makes a tour, starting from evidence that has only facts.
pub fn run(
    mut evidence: Evidence,
    task: &Task,
    devices: &[Selector],
    prober: &Prober,
) -> Result<Tour> {
    if let Some(mut job) = jobs::for_view(&evidence, task.clone()) {
        job.devices = devices.to_vec();
        if matches!(task, Task::List | Task::Info(_)) {
            job = with_quicker_heap(&evidence.subject, job);
        }
        evidence.view = Some(prober.run(&job)?);
    }
    // With no time left to run the drivers apart, a part of the view is the best there is.
    if let Some(view) = &evidence.view
        && (evidence.complete_view().is_some() || prober.is_out_of_time())
    {
        let mut stops = stops_of(view, 0, None);
        for stop in &mut stops {
            stop.driver = evidence.drivers.iter().position(|it| it.holds(&stop.platform.origin));
        }
        return Ok(Tour { evidence, stops });
    }

    let mut stops = run_drivers_apart(&mut evidence, task, devices, prober)?;
    if stops.is_empty() {
        stops = keep_broken_view(&mut evidence);
    }
    stops.sort_by_key(|stop| stop.number);
    Ok(Tour { evidence, stops })
}

/// Listing is nearly all the start-up of drivers, and a third of Rusticl's goes to page faults and
/// to glibc's fast bins. A job that judges or measures a driver keeps the heap that programs have.
fn with_quicker_heap(subject: &Subject, job: Job) -> Job {
    const TUNABLES: &str = "GLIBC_TUNABLES";
    const QUICKER: &str =
        "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.mxfast=0";
    let is_limited =
        [Resource::AddressSpace, Resource::Data].iter().any(|it| subject.limits.contains_key(it));
    if is_limited || subject.environment.has(TUNABLES) {
        return job;
    }
    job.with(TUNABLES, Some(QUICKER.into()))
}

/// Runs the drivers one at a time, so that their measurements do not disturb each other.
fn run_drivers_apart(
    evidence: &mut Evidence,
    task: &Task,
    devices: &[Selector],
    prober: &Prober,
) -> Result<Vec<Stop>> {
    let opened = evidence.view.as_ref().and_then(|view| view.opened.as_ref());
    let order = opened.map(|opened| opened.order.clone()).unwrap_or_default();
    let is_due = |driver: &&Driver| {
        evidence.effective(driver).next().is_some() && driver.library.defect.is_none()
    };
    let due: Vec<_> = evidence.in_use().filter(is_due).map(|driver| driver.index).collect();

    let mut stops = Vec::new();
    let mut next_free_number = order.len();
    for index in due {
        let driver = &evidence.drivers[index];
        let listed_at = order.iter().position(|origin| driver.holds(origin));
        let mut job = jobs::for_driver(evidence, &driver.library, task.clone());
        job.devices = devices.to_vec();
        job.first_platform = listed_at.unwrap_or(next_free_number);

        let run = prober.run(&job)?;
        next_free_number = next_free_number.max(job.first_platform + run.platforms.len());
        stops.extend(stops_of(&run, job.first_platform, Some(index)));
        evidence.drivers[index].run = Some(run);
    }
    Ok(stops)
}

/// A library that is not a loader has no drivers to fall back on, so it counts as one itself.
fn keep_broken_view(evidence: &mut Evidence) -> Vec<Stop> {
    let (Some(view), Some(loader)) = (&evidence.view, evidence.facts.loader()) else {
        return Vec::new();
    };
    let index = evidence.drivers.len();
    let stops = stops_of(view, 0, Some(index));
    if !stops.is_empty() {
        evidence.drivers.push(Driver {
            index,
            library: loader.library.clone(),
            role: Role::BuiltIn,
            entries: Vec::new(),
            run: Some(view.clone()),
        });
    }
    stops
}

fn stops_of(run: &Run, first_number: usize, driver: Option<usize>) -> Vec<Stop> {
    let numbered = (first_number..).zip(run.platforms.iter().cloned());
    numbered.map(|(number, platform)| Stop { number, platform, driver }).collect()
}

impl Tour {
    /// The devices that the task began on, each with its place as `PLATFORM:DEVICE`.
    pub fn chosen(&self) -> impl Iterator<Item = (String, &Stop, &Device)> {
        let mut chosen = Vec::new();
        for stop in &self.stops {
            for (index, device) in stop.platform.devices.iter().enumerate() {
                if device.chosen {
                    chosen.push((format!("{}:{index}", stop.number), stop, device));
                }
            }
        }
        chosen.into_iter()
    }

    /// The library that a platform comes from, as a report shows it.
    pub fn library(&self, stop: &Stop) -> String {
        if let Some(driver) = stop.driver {
            self.evidence.drivers[driver].label().to_string()
        } else if let Some(origin) = &stop.platform.origin {
            origin.to_string()
        } else if let Some(loader) = self.evidence.facts.loader() {
            loader.library.label().to_string()
        } else {
            String::new()
        }
    }
}
