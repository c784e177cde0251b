//! Which children to run for a diagnosis.

use super::protocol::{Job, Route, Task};
use super::record::{Device, Run};
use super::selector::Selector;
use super::{Prober, trials};
use crate::evidence::{Change, Driver, Evidence, Role, Trial};
use crate::facts::{Defect, Entry, Facts, Library, Standing};
use anyhow::Result;

/// Checks every registered driver alone, beside one look through the loader. More is tried only
/// when that leaves something to explain.
pub fn gather(facts: Facts, thorough: bool, prober: &Prober) -> Result<Evidence> {
    let mut evidence = Evidence::new(facts);
    if !evidence.is_live() {
        return Ok(evidence);
    }
    let facts = &evidence.facts;
    let has_icd_loader = facts.loader().is_some_and(|loader| loader.kind.is_icd_loader());
    let dispatch = application_job(facts, Task::List).filter(|_| thorough && has_icd_loader);
    let dispatch =
        dispatch.map(|job| Job { route: Route::Dispatch, ..without_layers(without_drivers(job)) });
    let layers =
        facts.layers.iter().map(|layer| Job::new(layer.library.label(), Route::Layer, Task::List));

    // The view goes first, so that it never waits for a free worker behind the rest.
    let mut jobs =
        Vec::from_iter(application_job(facts, Task::List).map(|job| (Purpose::Application, job)));
    jobs.extend(dispatch.map(|job| (Purpose::Dispatch, job)));
    jobs.extend(layers.map(|job| (Purpose::Layer, job)));
    jobs.extend(evidence.in_use().filter_map(|driver| check_job(facts, driver, thorough)));
    run(&mut evidence, jobs, prober)?;

    check_unaccounted(&mut evidence, thorough, prober)?;
    let spares =
        trials::spares(&evidence).filter_map(|driver| check_job(&evidence.facts, driver, false));
    let trials =
        trials::plan(&evidence).into_iter().map(|(change, job)| (Purpose::Trial(change), job));
    // Not in the first round: a GPU in exclusive mode gives only one process a context.
    let through_loader = through_loader(&evidence).filter(|_| thorough || has_company(&evidence));
    let jobs = spares
        .chain(trials)
        .chain(through_loader.map(|job| (Purpose::ThroughLoader, job)))
        .collect();
    run(&mut evidence, jobs, prober)?;
    trace_fault_through_loader(&mut evidence, prober)?;
    set_aside_unfinished(&mut evidence);
    Ok(evidence)
}

/// Whether a program's kernels run beside a layer or a second driver, as no direct check does.
fn has_company(evidence: &Evidence) -> bool {
    let with_devices = evidence.runs().filter(|(_, run)| run.devices().next().is_some());
    !evidence.facts.layers.is_empty() || with_devices.count() > 1
}

/// Looks for the layers or the pair of drivers that fail the check through the loader. The trials
/// run one at a time, so that they do not compete for a GPU.
fn trace_fault_through_loader(evidence: &mut Evidence, prober: &Prober) -> Result<()> {
    if evidence.through_loader.as_ref().is_none_or(Run::is_healthy) {
        return Ok(());
    }
    if let Some(job) = through_loader(evidence).filter(|_| !evidence.facts.layers.is_empty()) {
        let run = prober.run(&without_layers(job))?;
        let is_cured = run.is_healthy();
        evidence.trials.push(Trial { change: Change::CheckedWithoutLayers, run });
        if is_cured {
            return Ok(());
        }
    }
    for (change, job) in trials::checked_pairs(evidence) {
        let run = prober.run(&job)?;
        if !run.is_healthy() {
            evidence.trials.push(Trial { change, run });
            break;
        }
    }
    Ok(())
}

/// Where a run belongs in the evidence.
enum Purpose {
    Application,
    Dispatch,
    ThroughLoader,
    Layer,
    Driver(usize),
    Trial(Change),
}

fn run(evidence: &mut Evidence, jobs: Vec<(Purpose, Job)>, prober: &Prober) -> Result<()> {
    let (purposes, jobs): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
    for (purpose, run) in purposes.into_iter().zip(prober.run_all(&jobs)?) {
        match purpose {
            Purpose::Application => evidence.application = Some(run),
            Purpose::Dispatch => evidence.dispatch = Some(run),
            Purpose::ThroughLoader => evidence.through_loader = Some(run),
            Purpose::Layer => evidence.layers.push(run),
            Purpose::Driver(index) => evidence.drivers[index].run = Some(run),
            Purpose::Trial(change) => evidence.trials.push(Trial { change, run }),
        }
    }
    set_aside_unfinished(evidence);
    Ok(())
}

/// Takes the views and trials that were cut short out of the rules' sight, since they prove nothing.
fn set_aside_unfinished(evidence: &mut Evidence) {
    for view in [&mut evidence.application, &mut evidence.dispatch, &mut evidence.through_loader] {
        evidence.unfinished.extend(view.take_if(|run| run.is_cut_short()));
    }
    let trials = evidence.trials.extract_if(.., |trial| trial.run.is_cut_short());
    evidence.unfinished.extend(trials.map(|trial| trial.run));
}

fn check_job(facts: &Facts, driver: &Driver, thorough: bool) -> Option<(Purpose, Job)> {
    let job = driver_job(facts, &driver.library, task(thorough));
    is_worth_loading(&driver.library).then_some((Purpose::Driver(driver.index), job))
}

fn task(thorough: bool) -> Task {
    if thorough { Task::Thorough } else { Task::Check }
}

fn on_platforms(job: Job, indices: &[usize]) -> Job {
    Job { devices: indices.iter().map(|&index| Selector::Place(index, None)).collect(), ..job }
}

/// Checks once more, as a program would, the platforms that passed when loaded directly.
fn through_loader(evidence: &Evidence) -> Option<Job> {
    let listed = &evidence.complete_view()?.platforms;
    let healthy = || {
        evidence.runs().filter(|(driver, run)| driver.role == Role::Registered && run.is_healthy())
    };
    let passed = |index: &usize| {
        // Devices that the view lacks have a finding of their own.
        !listed[*index].devices.is_empty()
            && healthy()
                .flat_map(|(_, run)| &run.platforms)
                .any(|own| own.is(&listed[*index]) && own.devices.iter().any(Device::passed))
    };
    let indices: Vec<_> = (0..listed.len()).filter(passed).collect();
    application_job(&evidence.facts, Task::Check)
        .filter(|_| !indices.is_empty())
        .map(|job| on_platforms(job, &indices))
}

/// Checks, through the loader, the platforms that no driver showed when loaded alone.
fn check_unaccounted(evidence: &mut Evidence, thorough: bool, prober: &Prober) -> Result<()> {
    let Some(view) = evidence.complete_view() else { return Ok(()) };
    let loader = evidence.facts.loader();
    let is_known = |listed: &super::record::Platform| {
        evidence.in_use().any(|driver| {
            (driver.broke_down() && driver.holds(&listed.origin))
                || driver.platforms().any(|own| own.is(listed))
        })
    };
    let unknown: Vec<_> =
        (0..view.platforms.len()).filter(|&index| !is_known(&view.platforms[index])).collect();
    let job =
        application_job(&evidence.facts, task(thorough)).map(|job| on_platforms(job, &unknown));
    if let Some(job) = job.filter(|_| {
        !unknown.is_empty() || loader.is_some_and(|loader| !loader.kind.is_icd_loader())
    }) {
        let mut run = prober.run(&job)?;
        let mut index = 0..;
        run.platforms.retain(|_| index.next().is_some_and(|index| unknown.contains(&index)));
        // The dynamic linker may know a place that the files do not show.
        let library = loader.map_or_else(
            || Library { name: job.library, ..Library::default() },
            |loader| loader.library.clone(),
        );
        let index = evidence.drivers.len();
        evidence.drivers.push(Driver {
            index,
            library,
            role: Role::BuiltIn,
            entries: Vec::new(),
            run: Some(run),
        });
    }
    Ok(())
}

/// A job that enters `library` as the loader in use would.
pub fn driver_job(facts: &Facts, library: &Library, task: Task) -> Job {
    let bind_now = facts.loader().is_some_and(|loader| loader.kind.follows_khronos());
    Job::new(library.label(), Route::Driver { bind_now }, task)
}

/// A job that enters OpenCL as a program would, unless the files show that it cannot end well.
pub fn application_job(facts: &Facts, task: Task) -> Option<Job> {
    if facts.entries.iter().any(Entry::is_fatal) { None } else { loader_job(facts, task) }
}

/// A job that enters OpenCL as a program would, unless the loader's own file is damaged.
pub fn loader_job(facts: &Facts, task: Task) -> Option<Job> {
    if facts.loader().is_some_and(|loader| !is_worth_loading(&loader.library)) {
        return None;
    }
    // The dynamic linker has the last word on where the loader is, and on whether there is one.
    let library = facts.loader().map(|loader| loader.library.name.clone());
    let chosen = facts.host.non_empty(picocl::ffi::LIBRARY_VARIABLE);
    let library = library.or(chosen.cloned()).unwrap_or(picocl::ffi::LIBRARY_NAMES[0].into());
    let icd_loader = facts.loader().is_some_and(|loader| loader.kind.is_icd_loader());
    let job = Job::new(library, Route::Application { icd_loader }, task);
    // ocl-icd may have found the one file that it is told to read in the user's working directory.
    let single = facts.search.redirected_by.filter(|_| facts.search.directory.is_none());
    let file = facts
        .entries
        .iter()
        .filter(|entry| entry.standing == Standing::Read)
        .find_map(|entry| entry.source.file());
    Some(
        single
            .zip(file)
            .into_iter()
            .fold(job, |job, (variable, file)| job.with(variable, Some(file.into()))),
    )
}

/// Opening a truncated file crashes and opening a FIFO hangs, which would only hide the cause.
fn is_worth_loading(library: &Library) -> bool {
    !matches!(library.defect, Some(Defect::Damaged(_)))
}

/// A directory that no machine has, spelled as every loader accepts.
const NOWHERE: &str = "/nonexistent/";

pub fn without_drivers(job: Job) -> Job {
    job.with("OCL_ICD_VENDORS", Some(NOWHERE.into())).with("OCL_ICD_FILENAMES", None)
}

pub fn without_layers(job: Job) -> Job {
    job.with("OPENCL_LAYER_PATH", Some(NOWHERE.into())).with("OPENCL_LAYERS", None)
}
