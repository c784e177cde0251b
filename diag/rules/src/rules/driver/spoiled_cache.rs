//! The part of `cache-unusable` that reads the subject's own cache, which no check runs with.

use crate::fixes::words;
use crate::rules::prelude::*;
use picocl_diag_model::facts::{ClosedDirectory, SpoiledCache};

/// Past this many damaged files, a fix clears the cache where it can.
const FEW_FILES: usize = 4;

/// The candidates for the caches of drivers that passed with a cold one.
pub fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for spoiled in &case.facts.surroundings.spoiled_caches {
        let mut passed = case.in_use().filter(|driver| driver.passed());
        let is_its_own = |it: &&Driver| vendor_of(it).is_some_and(|it| it.name == spoiled.vendor);
        let Some(driver) = passed.find(is_its_own) else { continue };
        let Some(cache) = vendor_of(driver).and_then(|it| it.runtime.cache.as_ref()) else {
            continue;
        };
        if let Some(closed) = &spoiled.closed {
            let (impact, effect) = if !cache.is_required {
                (Impact::Harmless, "compiles its kernels anew in every run")
            } else if closed.is_readable && closed.path != spoiled.directory {
                (Impact::Hazard, "cannot build new kernels whose place is there")
            } else {
                (Impact::Breaks, "cannot build the programs whose place is there")
            };
            // Many accounts have a read-only cache on purpose, and lose only time.
            if cache.is_required || closed.is_for_permissions {
                let message =
                    format!("{} cannot write to {}, so it {effect}", driver.label(), closed.path);
                let candidate = Candidate::new(Stage::Setting, impact, &closed.path, message)
                    .evidence([&closed.reason])
                    .evidence(ownership(closed));
                candidates.push(match give_back(case, spoiled) {
                    Some(steps) => candidate.fix(GIVE_BACK, steps),
                    None => {
                        let base = case.facts.surroundings.scratch.clone();
                        let step =
                            base.map(|base| Action::SetToNewDirectory(cache.variable.into(), base));
                        candidate.fix("Give the account a cache directory of its own.", step)
                    }
                });
            }
        }
        candidates.extend(damaged(case, driver, spoiled));
    }
    candidates
}

/// The advice that goes with [`give_back`].
pub const GIVE_BACK: &str = "Give the cache back to the account.";

/// Says whose a directory is, if it is not the subject's.
pub fn ownership(closed: &ClosedDirectory) -> Option<String> {
    Some(match closed.owner? {
        0 => format!("{} is owned by root, as after a run under sudo", closed.path),
        user => format!("{} is owned by user {user}", closed.path),
    })
}

/// The steps that open a cache to the subject, if it is the subject's alone to have.
pub fn give_back(case: &Case<'_>, spoiled: &SpoiledCache) -> Option<Vec<Action>> {
    let closed = spoiled.closed.as_ref()?;
    if !spoiled.is_personal || !closed.is_for_permissions {
        return None;
    }
    let (account, directory) = (&case.subject.account, vec![spoiled.directory.clone()]);
    let mut steps = Vec::new();
    if closed.owner.is_some() {
        let chown = words(&format!("chown -hR {}:{}", account.user, account.group));
        steps.push(Action::AsRoot([chown, directory.clone()].concat()));
    }
    steps.push(as_subject(case, [words("chmod -R u+rwX"), directory].concat()));
    Some(steps)
}

fn damaged<'c>(case: &Case<'_>, driver: &Driver, spoiled: &SpoiledCache) -> Option<Candidate<'c>> {
    let ((first, reason), others) = spoiled.damaged.split_first()?;
    let message = format!(
        "{} has the damaged file {first} in its cache, so the program that it was compiled for fails or aborts: {reason}",
        driver.label()
    );
    // A directory that the user chose may hold more than the cache.
    let is_widespread = spoiled.is_partly_read || spoiled.damaged.len() > FEW_FILES;
    let removal = if spoiled.is_personal && is_widespread {
        [words("rm -rf"), vec![spoiled.directory.clone()]].concat()
    } else {
        [words("rm -f"), spoiled.damaged.iter().map(|(file, _)| file.clone()).collect()].concat()
    };
    Some(
        Candidate::new(Stage::Setting, Impact::Breaks, first, message)
            .evidence(others.iter().take(FEW_FILES).map(|(file, why)| format!("{file}: {why}")))
            .evidence((others.len() > FEW_FILES).then_some("more files are damaged"))
            .fix(
                "Delete that from the cache. The driver compiles it anew.",
                [as_subject(case, removal)],
            ),
    )
}

/// A command that runs with the subject's rights and no more. A service has no shell to paste it in.
fn as_subject(case: &Case<'_>, command: Vec<OsText>) -> Action {
    let account = &case.subject.account;
    if case.facts.surroundings.service.is_none() {
        return Action::AsUser(command);
    }
    let switch =
        format!("setpriv --reuid={} --regid={} --clear-groups", account.user, account.group);
    Action::AsRoot([words(&switch), command].concat())
}
