//! Making the jobs that enter OpenCL as the subject's loader and programs would.

use crate::first_round;
use picocl::ffi::LIBRARY_NAMES;
use picocl_diag_model::evidence::Role;
use picocl_diag_model::experiment::{Change, Experiment, Target};
use picocl_diag_model::facts::{Entry, Library, Standing};
use picocl_diag_model::job::{Hang, Job, Route, Selector, Task};
use picocl_diag_model::{Evidence, variables};

/// A directory that no machine has, spelled as every loader accepts.
const NOWHERE: &str = "/nonexistent/";

/// A job that enters `library` directly, as the loader in use would.
pub fn for_driver(evidence: &Evidence, library: &Library, task: Task) -> Job {
    let bind_now = evidence.facts.loader().is_some_and(|loader| loader.kind.follows_khronos());
    with_copies_for(Job::new(library.label(), Route::Driver { bind_now }, task), library)
}

/// A job that loads a layer alone.
pub(crate) fn for_layer(library: &Library) -> Job {
    with_copies_for(Job::new(library.label(), Route::Layer, Task::List), library)
}

/// The job, with the copies that `library` gets in the subject's program loaded first.
fn with_copies_for(mut job: Job, library: &Library) -> Job {
    for copy in &library.from_program {
        if !job.from_program.contains(copy) {
            job.from_program.push(copy.clone());
        }
    }
    job
}

/// A job that enters OpenCL as a program would, unless the loader's own file is damaged.
pub fn for_loader(evidence: &Evidence, task: Task) -> Option<Job> {
    if evidence.facts.loader().is_some_and(|loader| loader.library.is_damaged()) {
        return None;
    }
    Some(as_a_program(evidence, task))
}

/// The same, unless the files also show an entry that would hang or crash the loader.
pub(crate) fn for_view(evidence: &Evidence, task: Task) -> Option<Job> {
    if evidence.facts.entries.iter().any(Entry::is_fatal) {
        return None;
    }
    for_loader(evidence, task)
}

/// The job that tests whether an ICD loader passes every call on.
pub(crate) fn for_dispatch(evidence: &Evidence) -> Option<Job> {
    if !has_icd_loader(evidence) {
        return None;
    }
    let mut job = without_layers(without_drivers(for_view(evidence, Task::List)?));
    job.route = Route::Dispatch;
    Some(job)
}

/// The job that carries an experiment out.
pub(crate) fn for_experiment(evidence: &Evidence, experiment: &Experiment) -> Job {
    let task = experiment.work.into();
    let mut job = match &experiment.target {
        Target::Driver(index) => match built_in_platforms(evidence, experiment) {
            Some(numbers) => on_platforms(as_a_program(evidence, task), &numbers),
            None => for_driver(evidence, &evidence.drivers[*index].library, task),
        },
        Target::Loader(numbers) => on_platforms(as_a_program(evidence, task), numbers),
    };
    job.earlier_hang = earlier_hang(evidence, &experiment.target);
    for change in &experiment.changes {
        match change {
            Change::Variable(name, value) => job = job.with(name, value.clone()),
            Change::FreshDirectory(name) => job.fresh_directories.push(name.clone()),
            Change::After(index) => {
                let first = &evidence.drivers[*index].library;
                job.loaded_first.push(first.label().clone());
                job = with_copies_for(job, first);
            }
            Change::Limit(resource, value) => job.limits.push((*resource, *value)),
            Change::Preload(library) => job.preloaded.push(library.clone()),
            Change::Watch => job.is_watched = true,
            Change::Hide(file) => {
                job.is_watched = true;
                job.hidden.push(file.clone());
            }
            Change::Attempt(_) => {}
            Change::NoDrivers => job = without_drivers(job),
            Change::NoLayers => job = without_layers(job),
            Change::OnlyLayer(index) => {
                let layer = evidence.facts.layers[*index].library.label();
                job = without_layers(job).with(variables::LAYERS, Some(layer.clone()));
            }
        }
    }
    job
}

/// The platforms that an experiment is on, if its driver is the OpenCL library itself.
pub(crate) fn built_in_platforms(
    evidence: &Evidence,
    experiment: &Experiment,
) -> Option<Vec<usize>> {
    match experiment.target {
        Target::Driver(index) if evidence.drivers[index].role == Role::BuiltIn => {
            first_round::unaccounted_platforms(evidence)
        }
        _ => None,
    }
}

/// Where the first run of this target hung, if it did.
fn earlier_hang(evidence: &Evidence, target: &Target) -> Option<Hang> {
    match target {
        Target::Driver(index) => evidence.drivers[*index].run.as_ref()?.hang(),
        Target::Loader(_) => evidence.view.as_ref()?.hang(),
    }
}

/// The job with its work limited to the platforms that have these numbers, if there are any.
pub(crate) fn on_platforms(mut job: Job, numbers: &[usize]) -> Job {
    job.devices = numbers.iter().map(|&number| Selector::Place(number, None)).collect();
    job
}

fn as_a_program(evidence: &Evidence, task: Task) -> Job {
    let facts = &evidence.facts;
    // The dynamic linker has the last word on where the loader is, and on whether there is one.
    let chosen = evidence.subject.environment.non_empty(variables::LIBRARY);
    let library = match (facts.loader(), chosen) {
        (Some(loader), _) => loader.library.name.clone(),
        (None, Some(chosen)) => chosen.clone(),
        (None, None) => LIBRARY_NAMES[0].into(),
    };
    let job = Job::new(library, Route::Application { icd_loader: has_icd_loader(evidence) }, task);
    let job = within_program(evidence, job);

    // ocl-icd may have found the one file that it is told to read in the subject's working
    // directory. A child works in another, so it is given the whole path.
    let mut read = facts.entries.iter().filter(|entry| entry.standing == Standing::Read);
    if let Some(variable) = &facts.search.redirected_by
        && facts.search.directory.is_none()
        && let Some(file) = read.find_map(|entry| entry.source.file())
    {
        return job.with(variable, Some(file.clone()));
    }
    job
}

/// Gives a job that enters the loader what the subject's program gives the loader and its drivers.
fn within_program(evidence: &Evidence, mut job: Job) -> Job {
    let Some(loader) = evidence.facts.loader() else { return job };
    let drivers = evidence.in_use().filter(|driver| evidence.effective(driver).next().is_some());
    let layers = evidence.facts.layers.iter().map(|layer| &layer.library);
    job = with_copies_for(job, &loader.library);
    for library in drivers.map(|driver| &driver.library).chain(layers) {
        job = with_copies_for(job, library);
        let directory = library.label().parent();
        if library.is_on_programs_path && !job.library_directories.contains(&directory) {
            job.library_directories.push(directory);
        }
    }
    match &loader.wheel_vendors {
        Some(directory) => job.with(variables::WHEEL_HOME, Some(directory.parent())),
        None => job,
    }
}

pub(crate) fn has_icd_loader(evidence: &Evidence) -> bool {
    evidence.facts.loader().is_some_and(|loader| loader.kind.is_icd_loader())
}

fn without_drivers(job: Job) -> Job {
    job.with(variables::VENDORS, Some(NOWHERE.into())).with(variables::FILENAMES, None)
}

fn without_layers(job: Job) -> Job {
    job.with(variables::LAYER_PATH, Some(NOWHERE.into())).with(variables::LAYERS, None)
}
