//! Drivers that work only thanks to this shell's variables.

use crate::fixes::{is_lasting, register};
use crate::knowledge::vendors::{MESA, RUSTICL_ENABLE};
use crate::rules::prelude::*;
use crate::rules::registration::leftovers::is_properly_registered;
use picocl_diag_model::facts::Source;
use picocl_diag_model::variables::{SEARCH, VENDOR_PATH, VENDORS};
use std::collections::BTreeMap;

/// The list of Rusticl's devices with nothing enabled, if the subject enables some.
fn rusticl_by_default(case: &Case<'_>, driver: &Driver) -> Option<Experiment> {
    let is_enabled = driver.passed()
        && vendor_of(driver) == Some(&MESA)
        && case.environment().has(RUSTICL_ENABLE);
    let unset = Change::Variable(RUSTICL_ENABLE.into(), None);
    is_enabled.then(|| Experiment::on_driver(driver.index, Work::List).with(unset))
}

pub fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    case.with_role(Role::Registered).filter_map(|driver| rusticl_by_default(case, driver)).collect()
}

/// The variables without which programs would not get this driver's devices.
fn needed_variables<'c>(case: &'c Case<'_>, driver: &'c Driver) -> Vec<&'c str> {
    let (facts, mut names) = (&case.facts, Vec::new());
    if let Some(entry) = case.effective(driver).next().filter(|_| !is_lasting(case, driver)) {
        match &entry.source {
            Source::Variable(name, _) => names.push(name.as_str()),
            _ => names.extend(facts.search.redirected_by.as_deref()),
        }
    }
    let has_no_other_loader = facts.loaders.iter().all(|loader| loader.library.relies_on.is_some());
    let loader = facts.loader().filter(|loader| has_no_other_loader && loader.kind.is_icd_loader());
    let for_loader = loader.and_then(|loader| loader.library.relies_on.as_deref());
    names.extend(driver.library.relies_on.as_deref().or(for_loader));
    let by_default =
        rusticl_by_default(case, driver).and_then(|experiment| case.trial(&experiment));
    if by_default.is_some_and(|run| !run.has_devices()) {
        names.push(RUSTICL_ENABLE);
    }
    names
}

pub fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let needs_no_variable = |driver: &Driver| match &driver.run {
        Some(run) => {
            driver.role == Role::Registered
                && run.any_passed()
                && needed_variables(case, driver).is_empty()
        }
        None => driver.library.defect.is_none() && !driver.entries.is_empty(),
    };
    let service_has_a_driver = case.drivers.iter().any(needs_no_variable);
    let mut by_variables: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (driver, run) in case.runs() {
        // A driver that the loader does not open, or opens only for a leftover, has its own finding.
        if driver.role != Role::Registered
            || !run.any_passed()
            || !is_properly_registered(case, driver)
        {
            continue;
        }
        let names = needed_variables(case, driver);
        // Pointing a loader at other drivers for one run is no hazard while a service still has some.
        let is_a_choice =
            names.iter().all(|name| [VENDORS, VENDOR_PATH, RUSTICL_ENABLE].contains(name));
        let serves_gpu = case.gpus.iter().any(|gpu| gpu.is_in(run));
        if !names.is_empty() && (serves_gpu || !is_a_choice || !service_has_a_driver) {
            by_variables.entry(names).or_default().push(driver);
        }
    }
    by_variables.iter().map(|(names, drivers)| candidate(case, names, drivers)).collect()
}

fn candidate<'c>(case: &Case<'_>, names: &[&str], drivers: &[&Driver]) -> Candidate<'c> {
    let devices = drivers.iter().flat_map(|driver| &driver.run).flat_map(Run::devices);
    let message =
        "devices work only thanks to this shell's variables, which a service will not have";
    let mut candidate = Candidate::new(Stage::Search, Impact::Hazard, names[0], message)
        .evidence(names.iter().map(|name| case.environment().setting(name)))
        .evidence(drivers.iter().map(|driver| format!("driver: {}", driver.label())))
        .evidence(devices.map(|device| format!("device: {}", device.name)));
    if !SEARCH.contains(&names[0]) {
        return candidate.fix(
            "Set the variable for services too. Libraries are better listed in /etc/ld.so.conf.d.",
            [],
        );
    }
    if let [used, others @ ..] = &case.facts.loaders[..]
        && let Some(other) = others.iter().find(|other| !other.reads(names[0]))
    {
        let (name, path, other) = (used.name(), used.library.label(), other.library.label());
        candidate = candidate.evidence([format!(
            "it also depends on {name} ({path}): {other} ignores the variable"
        )]);
    }
    candidate.fix(
        "Register the driver for every program.",
        drivers.iter().flat_map(|it| register(case, it, None)),
    )
}
