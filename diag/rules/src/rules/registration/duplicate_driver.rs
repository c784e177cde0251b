//! One driver that is registered more than once.

use super::leftovers;
use crate::harmless::needs_variable;
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Entry, Source};
use std::cmp::Reverse;
use std::collections::BTreeMap;

pub const RULE: Rule = Rule {
    code: "duplicate-driver",
    explanation: "\
One driver is registered more than once, through the same file or through a copy or another \
version that offers the same devices. Programs then see each device twice, and some crash or \
share work out wrongly. Khronos loaders hide the first kind; ocl-icd does not.

Keep one entry and delete the others. The finding picks one that every account can use, of the \
newest version, and a package's own before one made by hand.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut groups: BTreeMap<_, Vec<(&Entry, &Driver)>> = BTreeMap::new();
    for driver in case.in_use() {
        // A flawed or leftover entry has a finding of its own, and a variable's item is not stored.
        let counts = |entry: &&Entry| {
            entry.flaw.is_none()
                && !matches!(entry.source, Source::Variable(..))
                && leftovers::mark(case, entry).is_none()
        };
        let mut entries: Vec<_> = case.effective(driver).filter(counts).collect();
        let identity = identity(driver);
        // Windows reaches one DLL by several routes as a matter of course.
        entries.dedup_by(|later, _| later.source.file().is_none());
        for entry in entries {
            // An environment's entry and the system's cannot stand in for each other.
            let is_private = case.facts.loader().is_some_and(|it| it.has_private(&entry.source));
            groups.entry((identity.clone(), is_private)).or_default().push((entry, driver));
        }
    }
    let duplicated = groups.into_values().filter(|entries| entries.len() > 1);
    duplicated.map(|entries| candidate(case, entries)).collect()
}

fn candidate<'c>(case: &Case<'_>, mut entries: Vec<(&Entry, &Driver)>) -> Candidate<'c> {
    entries.sort_by_cached_key(|(entry, driver)| drawbacks(case, entry, driver));
    let ((kept, kept_driver), extra) = (entries[0], &entries[1..]);
    let owner = match &kept.footing.package {
        Some(package) => format!(", from the package {package}"),
        None => String::new(),
    };
    let message = format!("the same driver is registered {} times", entries.len());
    Candidate::new(Stage::Duplicate, Impact::Hazard, &extra[0].0.source, message)
        .unless_explained(Symptom::Driver(kept_driver.index))
        .evidence(
            entries
                .iter()
                .map(|(entry, driver)| format!("{} names {}", entry.source, driver.label())),
        )
        .repair(
            format!("Keep {}{owner}, and delete the rest.", kept.source),
            extra.iter().map(|(entry, _)| Action::Delete(entry.source.clone())),
        )
}

/// What speaks against keeping an entry, the weightiest first. The entry with the least is kept.
fn drawbacks(case: &Case<'_>, entry: &Entry, driver: &Driver) -> impl Ord + use<> {
    let depth = entry.source.file().map(|file| file.names().count());
    let is_full_path = entry.named.iter().any(|named| named.name.is_absolute());
    let name = entry.source.to_string();
    (
        // What Windows maintains is current.
        entry.source.is_stored(),
        // Then comes what works for every account, with every loader and in any environment.
        (entry.footing.gates.len(), depth, needs_variable(case, entry)),
        case.is_lost(driver),
        Reverse(version_numbers(driver)),
        // A link cannot stay without the entry that it leads through.
        entry.footing.passes_through.len(),
        entry.footing.package.is_none(),
        // A bare name serves programs of both word sizes, and survives an upgrade.
        is_full_path,
        (name.len(), Reverse(name)),
    )
}

fn version_numbers(driver: &Driver) -> Option<Vec<u64>> {
    Some(picocl_diag_model::text::numbers(&driver.run.as_ref()?.devices().next()?.driver_version))
}

/// Working drivers are the same if they offer the same devices; others, if they are one file.
fn identity(driver: &Driver) -> Vec<&str> {
    let Some(run) = driver.run.as_ref().filter(|run| run.is_healthy()) else {
        return vec![driver.label().as_str()];
    };
    let platforms = run.platforms.iter().map(|platform| platform.name.as_str());
    platforms.chain(run.devices().map(|device| device.name.as_str())).collect()
}
