//! The *first round*: the children that every diagnosis needs, whatever the rules go on to ask for.
//!
//! It takes the *view*, which is what a program sees through the loader. Beside that, it checks
//! each driver in use, alone or [in company](crate::company), and loads each layer alone.

use crate::probe::Prober;
use crate::{built_ins, company, jobs};
use anyhow::Result;
use picocl_diag_model::Evidence;
use picocl_diag_model::evidence::{Driver, Role};
use picocl_diag_model::facts::Library;
use picocl_diag_model::job::{Job, Task};
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::run::{Platform, Run};

/// Where a run belongs in the evidence.
enum Purpose {
    View,
    Dispatch,
    Layer,
    Driver(usize),
    InCompany(usize),
}

/// Runs the first round, and records it in the evidence.
pub fn run(evidence: &mut Evidence, knowledge: &Knowledge, prober: &Prober) -> Result<()> {
    carry_out(plan(evidence, company::plan(evidence, knowledge)), evidence, prober)?;
    check_unaccounted_platforms(evidence, prober)
}

/// The same through an environment's loader. The view goes alone and first, since it tells which of
/// the drivers that were checked for the `system` need no second check.
pub fn run_beside(evidence: &mut Evidence, system: &Evidence, prober: &Prober) -> Result<()> {
    let is_view = |(purpose, _): &(Purpose, Job)| matches!(purpose, Purpose::View);
    let (view, mut rest): (Vec<_>, Vec<_>) =
        plan(evidence, Vec::new()).into_iter().partition(is_view);
    carry_out(view, evidence, prober)?;
    for index in 0..evidence.drivers.len() {
        if let Some(run) = reusable_run(evidence, &evidence.drivers[index], system) {
            evidence.drivers[index].run = Some(run.clone());
            evidence.borrowed.push(index);
        }
    }
    rest.retain(|(purpose, _)| match purpose {
        Purpose::Driver(index) => !evidence.borrowed.contains(index),
        _ => true,
    });
    carry_out(rest, evidence, prober)?;
    check_unaccounted_platforms(evidence, prober)
}

/// The system's run of the same file, unless the environment's libraries may change what it shows.
fn reusable_run<'s>(evidence: &Evidence, driver: &Driver, system: &'s Evidence) -> Option<&'s Run> {
    let is_same =
        |other: &&Driver| other.role != Role::BuiltIn && other.holds(&driver.library.real);
    let checked = system.drivers.iter().find(is_same)?;
    let is_listed = evidence.complete_view().is_some_and(|view| !checked.is_lost_in(view));
    let works_there_too = checked.is_healthy()
        && driver.library.defect.is_none()
        && (is_listed || evidence.effective(driver).next().is_none());
    if works_there_too || driver.library.from_program.is_empty() {
        checked.run.as_ref()
    } else {
        None
    }
}

fn carry_out(plan: Vec<(Purpose, Job)>, evidence: &mut Evidence, prober: &Prober) -> Result<()> {
    let (purposes, jobs): (Vec<_>, Vec<_>) = plan.into_iter().unzip();
    let mut in_company = Vec::new();
    for ((purpose, job), mut run) in purposes.into_iter().zip(&jobs).zip(prober.run_all(&jobs)?) {
        built_ins::test(prober, job, &mut run)?;
        match purpose {
            Purpose::View => evidence.view = Some(run),
            Purpose::Dispatch => evidence.dispatch = Some(run),
            Purpose::Layer => evidence.layers.push(run),
            Purpose::Driver(index) => evidence.drivers[index].run = Some(run),
            Purpose::InCompany(index) => in_company.push((index, run)),
        }
    }
    company::settle(evidence, in_company, prober)
}

fn plan(evidence: &Evidence, in_company: Vec<(usize, Job)>) -> Vec<(Purpose, Job)> {
    let mut plan = Vec::new();
    // The view goes first, so that it never waits for its turn behind the rest. Runs in
    // company stand in for it.
    if in_company.is_empty()
        && let Some(job) = jobs::for_view(evidence, Task::List)
    {
        plan.push((Purpose::View, job));
    }
    let only_listed: Vec<_> = in_company.iter().map(|(index, _)| *index).collect();
    plan.extend(in_company.into_iter().map(|(index, job)| (Purpose::InCompany(index), job)));
    if evidence.thorough
        && let Some(job) = jobs::for_dispatch(evidence)
    {
        plan.push((Purpose::Dispatch, job));
    }
    for layer in &evidence.facts.layers {
        plan.push((Purpose::Layer, jobs::for_layer(&layer.library)));
    }
    // Opening a truncated file crashes and opening a FIFO hangs, which would only hide the cause.
    for driver in evidence.in_use().filter(|driver| !driver.library.is_damaged()) {
        let is_only_listed = only_listed.contains(&driver.index);
        let task = if is_only_listed { Task::List } else { check(evidence) };
        let job = jobs::for_driver(evidence, &driver.library, task);
        let job = Job { can_wait: !only_listed.is_empty(), ..job };
        plan.push((Purpose::Driver(driver.index), job));
    }
    plan
}

fn check(evidence: &Evidence) -> Task {
    if evidence.thorough { Task::Thorough } else { Task::Check }
}

/// Checks, through the OpenCL library, the platforms that no driver showed when loaded alone. That
/// library then counts as their driver.
fn check_unaccounted_platforms(evidence: &mut Evidence, prober: &Prober) -> Result<()> {
    let Some(numbers) = unaccounted_platforms(evidence) else { return Ok(()) };
    let loader = evidence.facts.loader();
    let is_whole_implementation = loader.is_some_and(|loader| !loader.kind.is_icd_loader());
    if numbers.is_empty() && !is_whole_implementation {
        return Ok(());
    }
    let Some(job) = jobs::for_view(evidence, check(evidence)) else { return Ok(()) };
    let job = jobs::on_platforms(job, &numbers);

    let mut run = prober.run(&job)?;
    built_ins::test(prober, &job, &mut run)?;
    keep_platforms(&mut run, &numbers);
    let library = match loader {
        Some(loader) => loader.library.clone(),
        // The dynamic linker knows a place that the files do not show.
        None => Library { name: job.library, ..Library::default() },
    };
    evidence.drivers.push(Driver {
        index: evidence.drivers.len(),
        library,
        role: Role::BuiltIn,
        entries: Vec::new(),
        run: Some(run),
    });
    Ok(())
}

/// The numbers of the platforms that no driver showed when loaded alone, if the view is complete.
pub fn unaccounted_platforms(evidence: &Evidence) -> Option<Vec<usize>> {
    let view = evidence.complete_view()?;
    let mut numbers: Vec<_> = (0..view.platforms.len()).collect();
    numbers.retain(|&number| !is_accounted_for(evidence, &view.platforms[number]));
    Some(numbers)
}

/// Takes all platforms but these out of a run that went through the OpenCL library.
pub fn keep_platforms(run: &mut Run, numbers: &[usize]) {
    for (number, platform) in std::mem::take(&mut run.platforms).into_iter().enumerate() {
        if numbers.contains(&number) {
            run.platforms.push(platform);
        }
    }
}

fn is_accounted_for(evidence: &Evidence, listed: &Platform) -> bool {
    evidence.in_use().filter(|driver| driver.role != Role::BuiltIn).any(|driver| {
        let broke_down_first = driver.broke_down() && driver.holds(&listed.origin);
        broke_down_first || driver.platforms().any(|own| own.is_like(listed))
    })
}
