//! Checking drivers in the company that programs give them.
//!
//! Where several drivers work, or a layer is loaded, a kernel has to pass through the loader, with
//! all of them in the process. Checking each driver alone as well would compile everything twice. So
//! each gets a child of its own that goes through the loader, beside one that only lists it alone.
//! A driver is checked alone only if that did not end in a pass.

use crate::jobs;
use crate::probe::Prober;
use anyhow::Result;
use picocl_diag_model::Evidence;
use picocl_diag_model::evidence::{Driver, Role};
use picocl_diag_model::experiment::{Experiment, Target, Work};
use picocl_diag_model::facts::{Binding, Gpu};
use picocl_diag_model::job::{Job, Selector, Task};
use picocl_diag_model::knowledge::{Knowledge, Vendor};
use picocl_diag_model::run::{Device, Outcome, Platform, Run};

/// Each child loads every driver, so with more than this many it is quicker to check them alone.
const MOST_DRIVERS: usize = 6;

/// The index of each driver that is to be checked through the loader, with the job that does it.
/// A wrong guess here only costs time.
pub fn plan(evidence: &Evidence, knowledge: &Knowledge) -> Vec<(usize, Job)> {
    let is_due = |driver: &&Driver| {
        driver.role == Role::Registered
            && driver.library.defect.is_none()
            && evidence.effective(driver).next().is_some()
            && !is_likely_idle(evidence, knowledge, driver)
    };
    let due: Vec<_> = evidence.drivers.iter().filter(is_due).collect();
    let least = if evidence.facts.layers.is_empty() { 2 } else { 1 };
    let is_worthwhile = !evidence.thorough && (least..=MOST_DRIVERS).contains(&due.len());
    let mut plan = Vec::new();
    if is_worthwhile
        && jobs::has_icd_loader(evidence)
        && let Some(job) = jobs::for_view(evidence, Task::Check)
    {
        for driver in due {
            let Some(file) = driver.library.real.clone() else { continue };
            plan.push((driver.index, Job { devices: vec![Selector::Origin(file)], ..job.clone() }));
        }
    }
    plan
}

/// Whether a driver is known to serve only GPUs that this machine lacks.
fn is_likely_idle(evidence: &Evidence, knowledge: &Knowledge, driver: &Driver) -> bool {
    let names_its_entry = |vendor: &&Vendor| {
        let usual = format!("{}.icd", vendor.runtime.icd);
        let mut files = evidence.entries(driver).filter_map(|entry| entry.source.file());
        files.any(|file| file.file_name() == usual)
    };
    let by_file = driver.library.paths().find_map(|path| knowledge.vendor_of(path));
    let Some(vendor) = by_file.or_else(|| knowledge.vendors.iter().find(names_its_entry)) else {
        return false;
    };
    let gpus = &evidence.facts.hardware.gpus;
    if vendor.runtime.is_mesa {
        let is_set = |name: &&str| evidence.subject.environment.non_empty(name).is_some();
        let is_mesas = |gpu: &Gpu| {
            let known = knowledge.vendor(&gpu.vendor).and_then(|maker| maker.gpus.as_ref());
            let mut drivers = known.iter().flat_map(|known| known.mesa_drivers);
            drivers.any(|(kernel, _)| gpu.binding == Binding::Bound(kernel.to_string()))
        };
        return !vendor.runtime.device_variables.iter().any(is_set) && !gpus.iter().any(is_mesas);
    }
    vendor.gpus.is_some() && !gpus.iter().any(|gpu| gpu.vendor == vendor.name)
}

/// Takes the view, and completes the runs of the drivers that were only listed alone, from each
/// one's run through the loader. A failure there stays in the evidence, even if the driver then passes alone.
pub fn settle(evidence: &mut Evidence, runs: Vec<(usize, Run)>, prober: &Prober) -> Result<()> {
    if runs.is_empty() {
        return Ok(());
    }
    evidence.view = match view_among(&runs) {
        Some(view) => Some(view),
        None => jobs::for_view(evidence, Task::List).map(|job| prober.run(&job)).transpose()?,
    };
    let (mut unproven, mut jobs) = (Vec::new(), Vec::new());
    for (index, in_company) in runs {
        let driver = &mut evidence.drivers[index];
        let Some(alone) = &mut driver.run else { continue };
        let numbers = checked_platforms(&in_company);
        if alone.has_devices() && !adopt_results(alone, &in_company, &numbers) {
            let own_hang = in_company.hang().filter(|_| in_company.any_failed());
            let hang = own_hang.or_else(|| alone.hang());
            let job = jobs::for_driver(evidence, &evidence.drivers[index].library, Task::Check);
            jobs.push(Job { earlier_hang: hang, ..job });
            unproven.push(index);
        }
        if !numbers.is_empty() && !in_company.is_cut_short() {
            let target = Target::Loader(numbers);
            let experiment = Experiment { target, work: Work::Check, changes: Vec::new() };
            evidence.record(experiment, in_company);
        }
    }
    for ((index, job), mut run) in unproven.into_iter().zip(&jobs).zip(prober.run_all(&jobs)?) {
        if let (Some(earlier), Some(again)) = (&job.earlier_hang, run.hang()) {
            // The repeat of a hang is stopped early, which proves nothing at any other step.
            if again.step == earlier.step {
                run.extend_hang(earlier.waited);
            } else {
                run = prober.run(&Job { earlier_hang: None, ..job.clone() })?;
            }
        }
        evidence.drivers[index].run = Some(run);
    }
    Ok(())
}

/// What these runs show of the view, which saves loading every driver once more. One that broke down
/// before its check did only what the view does, and is not to be forgotten.
fn view_among(runs: &[(usize, Run)]) -> Option<Run> {
    let runs = || runs.iter().map(|(_, run)| run);
    let broke_early = |run: &&Run| run.breakdown.is_some() && checked_platforms(run).is_empty();
    let is_whole = |run: &&Run| run.breakdown.is_none();
    let mut view = runs().find(broke_early).or_else(|| runs().find(is_whole))?.clone();
    for device in view.platforms.iter_mut().flat_map(|platform| &mut platform.devices) {
        device.outcome = Outcome::NotRun;
    }
    Some(view)
}

/// The numbers of the platforms on which the check began.
fn checked_platforms(run: &Run) -> Vec<usize> {
    let is_checked = |&number: &usize| run.platforms[number].devices.iter().any(|it| it.chosen);
    (0..run.platforms.len()).filter(is_checked).collect()
}

/// Gives a driver's own listing the results from the loader's platforms of these numbers, if they
/// have the same devices and nothing went wrong in either run.
fn adopt_results(alone: &mut Run, in_company: &Run, numbers: &[usize]) -> bool {
    let mut checked: Vec<_> = numbers.iter().map(|&number| &in_company.platforms[number]).collect();
    let is_same = |own: &Platform, listed: &Platform| {
        let [ours, theirs] = [own, listed].map(|it| it.devices.iter().map(|it| &it.name));
        own.is_like(listed) && ours.eq(theirs)
    };
    // A loader may put a driver's platforms in another order.
    let mut results: Vec<&Device> = Vec::new();
    for own in alone.platforms.iter().filter(|own| !own.devices.is_empty()) {
        let Some(place) = checked.iter().position(|listed| is_same(own, listed)) else {
            return false;
        };
        results.extend(&checked.remove(place).devices);
    }
    if alone.breakdown.is_some() || !in_company.is_healthy() {
        return false;
    }
    let devices = alone.platforms.iter_mut().flat_map(|platform| &mut platform.devices);
    for (device, result) in devices.zip(results) {
        (device.chosen, device.outcome) = (true, result.outcome.clone());
    }
    alone.elapsed = in_company.elapsed;
    true
}
