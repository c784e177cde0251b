//! A cache or temporary directory that a driver cannot use.

use super::{is_worth_retrying, retry, spoiled_cache};
use crate::clues::{self, Kind};
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Family, UnusableDirectory};
use picocl_diag_model::variables::{CACHE_HOME, HOME, TEMPORARY};

pub const RULE: Rule = Rule {
    code: "cache-unusable",
    explanation: "\
The driver cannot write to its cache or temporary directory, or cannot run code from it. PoCL \
then lists no device. It is typical of service accounts with no home, and of read-only \
containers. `diag` reports it after a retry with a writable directory has passed, or when there is \
no such directory to try. It also reads the newest part of the account's own cache, in which a run \
under `sudo` may have left root's directories, or a crash empty files that PoCL then loads.

Give the cache back to the account, or delete the damaged files. Otherwise \
point the variable at a directory that the account can write to, and that is not mounted \
`noexec`. If there is none, mount a tmpfs.",
    experiments,
    candidates,
};

/// A directory that may be at fault, and how to do without it.
struct Suspect {
    directory: UnusableDirectory,
    /// The variable that can name another directory.
    remedy: String,
}

fn suspects(case: &Case<'_>, driver: &Driver) -> Vec<Suspect> {
    let mut suspects = Vec::new();
    if !is_worth_retrying(driver) {
        return suspects;
    }
    for directory in case.facts.surroundings.unusable.iter().cloned() {
        let remedy = if directory.chosen_by == HOME {
            CACHE_HOME.into()
        } else {
            directory.chosen_by.clone()
        };
        suspects.push(Suspect { directory, remedy });
    }
    // Permissions do not show every directory that cannot be made, least of all to root.
    let cache = vendor_of(driver).and_then(|vendor| vendor.runtime.cache.as_ref());
    if let Some(cache) = cache.filter(|cache| cache.is_required && driver.is_idle())
        && let Some((chosen_by, path)) = cache.directory(case.environment())
        && case.facts.host.family == Family::Unix
    {
        let reason =
            "its permissions look right, yet the driver cannot set up its cache there".into();
        let directory =
            UnusableDirectory { vendor: None, chosen_by: chosen_by.into(), path, reason };
        suspects.push(Suspect { directory, remedy: cache.variable.into() });
    }
    suspects
}

fn elsewhere(case: &Case<'_>, driver: &Driver, suspect: &Suspect) -> Option<Experiment> {
    if suspect.remedy == TEMPORARY {
        // A child's fresh directory would itself be made in the temporary one.
        return Some(retry(driver, TEMPORARY, Some(case.facts.surroundings.scratch.clone()?)));
    }
    Some(
        Experiment::on_driver(driver.index, Work::Check)
            .with(Change::FreshDirectory(suspect.remedy.clone())),
    )
}

fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let mut experiments = Vec::new();
    for driver in case.in_use() {
        experiments
            .extend(suspects(case, driver).iter().filter_map(|it| elsewhere(case, driver, it)));
    }
    experiments
}

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = clues::candidates(case, Kind::Directory);
    candidates.extend(spoiled_cache::candidates(case));
    for driver in case.in_use() {
        let suspects = suspects(case, driver);
        let is_cured = |suspect: &&Suspect| {
            elsewhere(case, driver, suspect)
                .is_some_and(|it| case.trial(&it).is_some_and(Run::is_healthy))
        };
        // With no usable directory anywhere, nothing can be proven.
        let is_its_own_and_stuck = |suspect: &&Suspect| {
            case.facts.surroundings.scratch.is_none()
                && vendor_of(driver)
                    .is_some_and(|it| suspect.directory.vendor.as_deref() == Some(it.name))
        };
        if let Some(suspect) = suspects.iter().find(is_cured) {
            let proof =
                format!("with {} at a writable directory, the driver passes", suspect.remedy);
            candidates.push(candidate(case, driver, suspect).proven_by([proof]));
        } else if let Some(suspect) = suspects.iter().find(is_its_own_and_stuck) {
            candidates.push(candidate(case, driver, suspect));
        }
    }
    candidates
}

fn candidate<'c>(case: &Case<'_>, driver: &Driver, suspect: &Suspect) -> Candidate<'c> {
    let Suspect { directory, remedy } = suspect;
    let subject = if directory.path.is_empty() {
        directory.chosen_by.clone()
    } else {
        directory.path.to_string()
    };
    let message = if directory.path.is_empty() {
        format!("{} cannot use the directory that {subject} names", driver.label())
    } else {
        format!("{} cannot use the directory {subject}", driver.label())
    };
    let candidate = Candidate::new(Stage::Setting, Impact::Breaks, subject, message)
        .blames(driver)
        .evidence([&case.environment().setting(&directory.chosen_by), &directory.reason]);
    let mut caches = case.facts.surroundings.spoiled_caches.iter();
    if let Some(spoiled) = caches.find(|spoiled| spoiled.directory == directory.path)
        && let Some(steps) = spoiled_cache::give_back(case, spoiled)
    {
        let ownership = spoiled.closed.as_ref().and_then(spoiled_cache::ownership);
        return candidate.evidence(ownership).fix(spoiled_cache::GIVE_BACK, steps);
    }
    match &case.facts.surroundings.scratch {
        Some(base) => candidate.fix("Give the account a writable directory.", [Action::SetToNewDirectory(remedy.clone(), base.clone())]),
        None => candidate.fix(
            format!(
                "No temporary directory is usable either. Mount a tmpfs that allows execution (in a \
                 container, `--tmpfs /tmp:exec`), and point {remedy} at it."
            ),
            [],
        ),
    }
}
