use crate::action::Action;
use crate::evidence::{Driver, Evidence};
use crate::facts::{Entry, Source};
use crate::finding::{Finding, Severity};
use crate::rules::harmless::needs_variable;
use crate::rules::{Findings, Rule, Symptom};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

pub const RULE: Rule = Rule {
    code: "duplicate-driver",
    explanation: "\
One driver is registered more than once, through the same file or through a copy or another \
version that offers the same devices. Programs then see each device twice, and some crash or \
share work out wrongly. Khronos loaders hide the first kind; ocl-icd does not.

Keep one entry and delete the others. The finding picks one that every account can use, of the \
newest version, and a package's own before one made by hand.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    let mut groups: BTreeMap<Vec<String>, Vec<&Entry>> = BTreeMap::new();
    for driver in findings.open(evidence) {
        let open = driver.entries.iter().filter(|&&index| !findings.explain(Symptom::Entry(index)));
        let entries = open.map(|&index| &evidence.facts.entries[index]);
        let mut entries: Vec<_> = entries
            .filter(|entry| entry.is_effective() && !matches!(entry.source, Source::Variable(..)))
            .collect();
        // Windows reaches one DLL by several routes as a matter of course.
        entries.dedup_by(|later, _| later.source.file().is_none());
        groups.entry(identity(driver)).or_default().extend(entries);
    }
    for mut entries in groups.into_values().filter(|entries| entries.len() > 1) {
        entries.sort_by_cached_key(|entry| drawbacks(evidence, entry));
        let (kept, extra) = (entries[0], &entries[1..]);
        let names = |entry: &&Entry| {
            entry.driver.map(|driver| {
                format!("{} names {}", entry.source, evidence.drivers[driver].label())
            })
        };
        let owner = match &kept.footing.package {
            Some(package) => format!(", from the package {package}"),
            None => String::new(),
        };
        let finding = Finding::new(
            Severity::Warning,
            &extra[0].source,
            format!("the same driver is registered {} times", entries.len()),
        )
        .evidence(entries.iter().filter_map(names))
        .repair(
            format!("Keep {}{owner}, and delete the rest.", kept.source),
            extra.iter().map(|entry| Action::Delete(entry.source.clone())),
        );
        findings.add(finding, []);
    }
}

/// What speaks against keeping an entry, the weightiest first. The entry with the least is kept.
fn drawbacks(evidence: &Evidence, entry: &Entry) -> impl Ord + use<> {
    let driver = entry.driver.map(|driver| &evidence.drivers[driver]);
    let depth = entry.source.file().map(|file| file.components().count());
    let is_full_path = entry.named.iter().any(|named| Path::new(&named.name).is_absolute());
    let name = entry.source.to_string();
    (
        // What Windows maintains is current.
        entry.source.is_stored(),
        // Then comes what works for every account, with every loader and in any environment.
        (entry.footing.gates.len(), depth, needs_variable(evidence, entry)),
        driver.is_some_and(|driver| evidence.is_lost(driver)),
        Reverse(driver.and_then(version)),
        // A link cannot stay without the entry that it leads through.
        entry.footing.passes_through.len(),
        entry.footing.package.is_none(),
        // A bare name serves programs of both word sizes, and survives an upgrade.
        is_full_path,
        (name.len(), Reverse(name)),
    )
}

/// The numbers in the driver's version.
fn version(driver: &Driver) -> Option<Vec<u64>> {
    let text = &driver.run.as_ref()?.devices().next()?.driver_version;
    Some(text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect())
}

/// Working drivers are the same if they offer the same devices; others, if they are one file.
fn identity(driver: &Driver) -> Vec<String> {
    match driver.run.as_ref().filter(|run| run.is_healthy()) {
        Some(run) => run
            .platforms
            .iter()
            .map(|platform| &platform.name)
            .chain(run.devices().map(|device| &device.name))
            .cloned()
            .collect(),
        None => vec![driver.label()],
    }
}
