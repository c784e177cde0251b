//! Another OpenCL library than the system's, which wins the search.

mod programs_own;

use crate::fixes::{conda_prefix, direct_proof, list_without, register};
use crate::knowledge::packages;
use crate::rules::prelude::*;
use crate::rules::spares::{self, has_entry, is_needed};
use picocl_diag_model::facts::{Entry, Loader, LoaderKind, Source, Standing};
use picocl_diag_model::run::Version;

pub const RULE: Rule = Rule {
    code: "loader-shadowed",
    explanation: "\
Programs get another `libOpenCL` than the system's, typically from CUDA, conda, oneAPI or \
`/usr/local`. That is a note while it does the same job. It is a warning when it exports an older \
API than the devices have, so that newer programs do not start. It is an error when it hides \
working drivers: conda's loader reads only its own vendors directory, and a vendor's own library \
reads none. A loader that a program or an environment brings on purpose is reported only when it \
misses drivers.

Put the system's loader first, or remove the copy. In conda, install `ocl-icd-system`. If the \
system's own loader is the old one, update it and do not remove it.",
    experiments,
    candidates,
};

/// The newest version whose functions every current loader has.
const CURRENT: Version = Version(3, 0);

/// Whether a spare driver is registered in the usual place, where this loader does not look.
fn is_overlooked(case: &Case<'_>, driver: &Driver) -> bool {
    case.facts.search.redirected_by.is_none() && has_entry(case, driver, &Standing::Hidden)
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    if case.facts.loader().is_some_and(|loader| loader.is_programs_own) {
        return programs_own::experiments(case);
    }
    spares::checks(case, |driver| is_overlooked(case, driver))
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let Some(loader) = case.facts.loader() else { return Vec::new() };
    if loader.is_programs_own && loader.kind != LoaderKind::Wine {
        return Vec::from_iter(programs_own::candidate(case, loader));
    }
    let outdated = outdated(case);
    let is_old_copy = outdated.is_some() && case.facts.loaders.len() > 1;
    let is_missed = |driver: &&Driver| match driver.role {
        Role::Spare => is_overlooked(case, driver) && is_needed(case, driver),
        Role::Registered => {
            (is_old_copy || !loader.kind.is_icd_loader()) && driver.passed() && case.is_lost(driver)
        }
        Role::BuiltIn | Role::Loader => false,
    };
    let missed: Vec<_> = case.drivers.iter().filter(is_missed).collect();
    let Some((impact, message)) = fault(case, loader, &missed, outdated) else { return Vec::new() };

    let shadowed = case.facts.loaders.iter().skip(1);
    let candidate = Candidate::new(Stage::Shadow, impact, loader.library.label(), message)
        // A loader that does not work at all has a graver finding.
        .unless_explained(Symptom::LoaderBreakdown)
        .explains(matches!(impact, Impact::Breaks).then_some(Symptom::NoDevice))
        .explains(missed.iter().map(|driver| Symptom::Unlisted(driver.index)))
        .excuses(missed.iter().copied().filter(|driver| driver.role == Role::Spare))
        .evidence(
            shadowed
                .map(|other| format!("it shadows {} ({})", other.library.label(), other.name())),
        )
        .proven_by(missed.iter().filter_map(|driver| direct_proof(driver)));
    vec![with_fix(case, loader, &missed, candidate)]
}

/// The loader's API level and the drivers', if the loader's is the lower.
fn outdated(case: &Case<'_>) -> Option<(Option<Version>, Version)> {
    let exported = case.view()?.opened.as_ref()?.api_level;
    let newest =
        case.in_use().flat_map(Driver::platforms).filter_map(|platform| platform.level).max()?;
    let wanted = newest.min(CURRENT);
    (exported < Some(wanted)).then_some((exported, wanted))
}

/// Of the places that Windows itself maintains, only the OpenCLOn12 package is ever overlooked.
fn misses_package(case: &Case<'_>, missed: &[&Driver]) -> bool {
    let mut entries = missed.iter().flat_map(|driver| case.entries(driver));
    entries.any(|entry| {
        entry.standing == Standing::Hidden && matches!(entry.source, Source::System(_))
    })
}

fn fault<'c>(
    case: &Case<'_>,
    loader: &Loader,
    missed: &[&Driver],
    outdated: Option<(Option<Version>, Version)>,
) -> Option<(Impact<'c>, String)> {
    let next = case.facts.loaders.get(1);
    if loader.kind == LoaderKind::Wine {
        let message = "Wine takes its platforms from the host, and ignores drivers in the registry";
        return Some((Impact::Harmless, message.into()));
    }
    if !missed.is_empty() {
        let message = if misses_package(case, missed) {
            "this loader is too old to find OpenCLOn12, which is installed".into()
        } else if outdated.is_some() && next.is_some() {
            "this old loader wins the search, and misses registered drivers".into()
        } else if loader.kind == LoaderKind::Vendor {
            "this OpenCL library is one vendor's own, and hides the registered drivers".into()
        } else {
            format!("this loader reads only {}, and misses the system's drivers", loader.vendors)
        };
        return Some((Impact::Breaks, message));
    }
    let next = next?.library.label();
    match outdated {
        Some((exported, wanted)) => {
            let exported = exported.map_or("none".into(), |level| level.to_string());
            let message = format!(
                "this loader wins the search, and its API level is {exported} where the drivers have {wanted}"
            );
            Some((Impact::Hazard, message))
        }
        // A copy further down the search path takes nothing from the system's own loader.
        None if is_the_systems(loader) => None,
        None => Some((Impact::Harmless, format!("this loader wins the search over {next}"))),
    }
}

fn with_fix<'c>(
    case: &Case<'_>,
    loader: &Loader,
    missed: &[&Driver],
    candidate: Candidate<'c>,
) -> Candidate<'c> {
    let loaders = &case.facts.loaders;
    let can_register = loader.kind.is_icd_loader() && !misses_package(case, missed);
    if loader.kind == LoaderKind::Wine {
        candidate.fix("Nothing. To add a driver, install it on the host.", [])
    } else if can_register && missed.iter().any(|driver| driver.role == Role::Spare) {
        with_registration(case, missed, candidate)
    } else if is_the_systems(loader) {
        candidate.fix("Install a current ICD loader in its place. On Windows, a GPU driver update brings one.", [])
    } else if matches!(candidate.impact, Impact::Harmless) {
        candidate.fix("Nothing, while programs work with it.", [])
    } else if case.facts.entries.iter().any(|entry| is_ignored_by_next(case, entry)) {
        candidate.fix("Register each driver in a file, since the next loader ignores the variable that names it. Then remove this copy.", [])
    } else if let (Some(variable), 2..) = (&loader.library.relies_on, loaders.len()) {
        let rest = list_without(case, variable, &loader.library.label().parent());
        candidate.fix("Take it off the search path.", [Action::Set(variable.clone(), rest)])
    } else if loaders.iter().any(is_the_systems) {
        candidate.fix("Remove this copy, so that programs get the system's ICD loader. On Linux, then run ldconfig.", [])
    } else {
        candidate.fix(
            "Let programs get the system's ICD loader instead. Install it if there is none.",
            [],
        )
    }
}

/// The fix that adds the system's drivers to the loader's own vendors directory.
fn with_registration<'c>(
    case: &Case<'_>,
    missed: &[&Driver],
    candidate: Candidate<'c>,
) -> Candidate<'c> {
    // A link to all of them could put a second release of one driver beside the environment's own.
    let is_there_already = |spare: &Driver| {
        let vendor = vendor_of(spare);
        vendor.is_some() && case.in_use().any(|driver| vendor_of(driver) == vendor)
    };
    let mut overlooked = case.with_role(Role::Spare).filter(|it| is_overlooked(case, it));
    match conda_prefix(case) {
        Some(prefix) if !overlooked.any(is_there_already) => candidate.fix(
            "Let the environment see the system's drivers, or install a driver package into it.",
            [packages::install_in_conda(packages::CONDA_LINK, prefix)],
        ),
        _ => {
            let steps = missed.iter().flat_map(|driver| register(case, driver, None));
            candidate.fix("Register the drivers for this loader too.", steps)
        }
    }
}

/// Whether this entry is an item of a variable that the next loader on the search path does not read.
fn is_ignored_by_next(case: &Case<'_>, entry: &Entry) -> bool {
    let (Source::Variable(name, _), Some(next)) = (&entry.source, case.facts.loaders.get(1)) else {
        return false;
    };
    entry.standing == Standing::Read && !next.variables.contains(name)
}

/// Whether it is in the system's own library directory, where every program relies on it.
fn is_the_systems(loader: &Loader) -> bool {
    let names: Vec<_> = loader.library.label().names().map(str::to_lowercase).collect();
    match names.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [.., "system32" | "syswow64", _] => true,
        ["usr", "lib", target, _] | ["lib", target, _] => target.contains("-linux-"),
        ["usr" | "vendor" | "system", lib, _] | [lib, _] => lib.starts_with("lib"),
        _ => false,
    }
}
