//! Evidence and steps that several rules' fixes share.

use crate::case::{Case, vendor_of};
use crate::shell;
use picocl_diag_model::action::Action;
use picocl_diag_model::evidence::Driver;
use picocl_diag_model::facts::{
    Container, Family, RegistryKey, RegistryValue, SYSTEM_VENDORS, Source, Standing,
};
use picocl_diag_model::{Evidence, OsText};
use std::collections::HashSet;

/// Where a driver is registered, as lines of evidence.
pub fn registered_in(case: &Case<'_>, driver: &Driver) -> Vec<String> {
    case.entries(driver).map(|entry| format!("registered in {}", entry.source)).collect()
}

/// The steps that keep the loader from opening a driver.
pub fn disable(case: &Case<'_>, driver: &Driver) -> Vec<Action> {
    case.effective(driver).map(|entry| Action::Disable(entry.source.clone())).collect()
}

/// The steps that register a driver in `directory`, or in the loader's own.
pub fn register(case: &Case<'_>, driver: &Driver, directory: Option<&OsText>) -> Vec<Action> {
    let host = &case.facts.host;
    if host.family == Family::Windows {
        let name = driver.label().clone();
        return vec![Action::Enable(RegistryValue {
            key: RegistryKey::Vendors,
            name,
            view: host.word_size,
        })];
    }
    let own = case.facts.loader().map(|loader| &loader.vendors);
    let directory = directory.or(own).cloned().unwrap_or(SYSTEM_VENDORS.into());
    let from_file = driver.label().file_name().trim_start_matches("lib").split('.').next();
    let stem = vendor_of(driver).map(|vendor| vendor.runtime.icd).or(from_file);
    let file = free_name(case, &directory, stem.unwrap_or_default());
    let library = driver.library.lasting_name().clone();
    vec![Action::MakeDirectory(directory), Action::Write { file, library }]
}

/// The conda environment whose vendors directory the loader reads, if it reads one.
pub fn conda_prefix<'c>(case: &'c Case<'_>) -> Option<&'c OsText> {
    let prefix = case.facts.loader()?.conda_prefix.as_ref();
    prefix.filter(|_| case.facts.search.redirected_by.is_none())
}

/// Whether a driver's entries are all in the loader's conda environment or package.
pub fn is_private(case: &Case<'_>, driver: &Driver) -> bool {
    let Some(loader) = case.facts.loader() else { return false };
    case.effective(driver).all(|entry| loader.has_private(&entry.source))
}

/// An `.icd` file in `directory` that would replace no entry.
pub fn free_name(case: &Case<'_>, directory: &OsText, stem: &str) -> OsText {
    let taken: HashSet<_> = case.facts.entries.iter().filter_map(|it| it.source.file()).collect();
    let mut file = directory.join(format!("{stem}.icd"));
    let mut number = 1;
    while taken.contains(&file) {
        number += 1;
        file = directory.join(format!("{stem}-{number}.icd"));
    }
    file
}

/// Says that a driver which programs do not get passed when loaded directly.
pub fn direct_proof(driver: &Driver) -> Option<String> {
    let run = driver.run.as_ref().filter(|run| run.is_healthy())?;
    let device = run.devices().find(|device| device.passed())?;
    Some(format!("loaded directly, {} passes on {}", driver.label(), device.name))
}

/// Says that a driver passed with a variable changed.
pub fn variable_proof(name: &str, value: Option<&OsText>) -> String {
    match value {
        Some(value) => format!("with {name}={value}, the driver passes"),
        None => format!("without {name}, the driver passes"),
    }
}

/// Whether the driver is registered where a loader looks when no variable is set.
pub fn is_lasting(case: &Case<'_>, driver: &Driver) -> bool {
    let is_default =
        |file: &OsText| case.facts.loader().is_some_and(|it| file.is_within(&it.vendors));
    case.entries(driver).any(|entry| match &entry.source {
        Source::File(file) => {
            let is_unasked =
                entry.standing == Standing::Read && case.facts.search.redirected_by.is_none();
            let is_private = case.facts.loader().is_some_and(|it| it.has_private(&entry.source));
            entry.standing == Standing::Hidden || is_unasked || is_private || is_default(file)
        }
        Source::Variable(..) => false,
        Source::Registry(_) | Source::System(_) => entry.is_effective(),
    })
}

/// A list variable's value less one path, or `None` if nothing would be left.
pub fn list_without(evidence: &Evidence, variable: &str, path: &OsText) -> Option<OsText> {
    let separator = evidence.facts.host.family.list_separator();
    let is_it =
        |item: &OsText| item == path || evidence.subject.directory.join(item).is_same_path(path);
    let rest = evidence.subject.environment.get(variable)?.items(separator).filter(|it| !is_it(it));
    Some(OsText::list(rest, separator)).filter(|rest| !rest.is_empty())
}

/// The advice and the step that stop the subject's filter from denying a system call.
pub fn allow_call(case: &Case<'_>, name: &str) -> (String, Option<Action>) {
    let surroundings = &case.facts.surroundings;
    let advice = format!("Allow {name} in {}.", filter_place(case));
    match (&surroundings.service, &surroundings.container) {
        (Some(_), _) => (advice, Some(Action::SetInUnit("SystemCallFilter", name.into()))),
        (None, Some(Container::Docker)) => {
            let advice = format!(
                "On the container's host, set PROFILE to the file of its seccomp profile, run this, \
                 and start the container with `--security-opt seccomp={}`. If it was given no \
                 profile, update the container's runtime first; Podman's own profile is \
                 /usr/share/containers/seccomp.json.",
                shell::new_profile(name)
            );
            (advice, Some(Action::AllowInProfile(name.into())))
        }
        (None, _) => (advice, None),
    }
}

/// Where the filter that judges the subject's system calls is set, in words.
pub fn filter_place(case: &Case<'_>) -> &'static str {
    let surroundings = &case.facts.surroundings;
    match (&surroundings.service, &surroundings.container) {
        (Some(_), _) => "the unit's SystemCallFilter",
        (None, Some(_)) => "the container's seccomp profile",
        (None, None) => "the seccomp filter of whatever starts the program",
    }
}

/// The words of a command that is written out in the knowledge.
pub fn words(command: &str) -> Vec<OsText> {
    command.split(' ').map(OsText::from).collect()
}
