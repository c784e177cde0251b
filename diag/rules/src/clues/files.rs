//! Weighing the files that a run could not use.

use super::{Watched, Weight};
use crate::case::{Case, vendor_of};
use crate::knowledge::signatures;
use crate::knowledge::system::*;
use picocl_diag_model::OsText;
use picocl_diag_model::run::{FileKind, FileTrouble, Outcome, Problem};
use picocl_diag_model::variables::HOME;

/// A shorter name turns up in messages by chance.
const SHORTEST_TELLING_NAME: usize = 4;

pub fn weigh(case: &Case<'_>, watched: &Watched<'_>, file: &FileTrouble) -> Weight {
    let weight = match &file.problem {
        // All vendors' nodes lie there, so a driver asks each whether it is one of its own.
        Problem::Failed(_) | Problem::Damaged(_) if is_shared_node(file) => Weight::Slight,
        Problem::Damaged(_) | Problem::NoSpace => Weight::Sure,
        Problem::Unresolved(_) | Problem::Locked if watched.is_close(file.position) => Weight::Sure,
        Problem::Unresolved(_) | Problem::Locked => Weight::Slight,
        _ if file.kind == FileKind::Socket => weigh_socket(watched, file),
        Problem::Missing { .. } if OFTEN_ABSENT.starts(file.path.as_str()) => Weight::None,
        Problem::Missing { needed_by: Some(_), .. } => Weight::Sure,
        Problem::Missing { .. } if file.owner.is_some() || is_companion(watched, file) => {
            Weight::Sure
        }
        Problem::Missing { .. } => weigh_absence(case, watched, file),
        Problem::Empty => weigh_absence(case, watched, file).max(Weight::Slight),
        Problem::Denied(_)
        | Problem::Forbidden(_)
        | Problem::NotWritable(_)
        | Problem::Failed(_) => weigh_refusal(watched, file),
    };
    let weight = if is_abnormal(file) && !is_shared_node(file) && watched.is_close(file.position) {
        weight.max(Weight::Likely)
    } else {
        weight
    };
    if weight == Weight::None {
        return weight;
    }
    match (complaint(watched, file), weight) {
        (Some(line), _) if SHRUGS.occurs_in(&line.replace(file.path.as_str(), "")) => {
            Weight::Slight
        }
        (Some(_), Weight::Sure) => Weight::Confirmed,
        (Some(_), _) => Weight::Sure,
        (None, weight) => weight,
    }
}

/// Weighs a service that did not answer. Known drivers try several that they can do without.
fn weigh_socket(watched: &Watched<'_>, file: &FileTrouble) -> Weight {
    if OFTEN_ABSENT.starts(file.path.as_str()) {
        Weight::None
    } else if !is_unknown(watched) || !watched.is_close(file.position) {
        Weight::Slight
    } else if matches!(file.problem, Problem::Missing { .. }) {
        Weight::Likely
    } else {
        Weight::Sure
    }
}

/// Whether the file looks as if it is closed to others on purpose.
pub fn looks_secret(file: &FileTrouble) -> bool {
    file.kind == FileKind::Data
        && file.owner.is_none()
        && SECRET_PARTS.occurs_in(file.path.as_str())
}

/// Whether no whole machine has this, whether or not the run could do without the file.
pub fn is_abnormal(file: &FileTrouble) -> bool {
    let leads_to_basics = |path: &OsText| {
        let is_match = |(name, basic): (&str, &str)| match basic.strip_suffix('#') {
            Some(stem) => name.strip_prefix(stem).is_some_and(|it| it.parse::<u32>().is_ok()),
            None => name == basic,
        };
        ALWAYS_PRESENT.names.iter().any(|basic| {
            let parts = || basic[1..].split('/');
            // A numbered directory itself may well be absent.
            path.as_str().get(..4) == basic.get(..4)
                && path.names().zip(parts()).all(is_match)
                && parts().nth(path.names().count() - 1).is_some_and(|last| !last.ends_with('#'))
        })
    };
    match &file.problem {
        Problem::Missing { .. } if file.path == OPTIONAL_DIRECTORY => false,
        Problem::Missing { gap, .. } => leads_to_basics(gap.as_ref().unwrap_or(&file.path)),
        // Much is for root alone, but nothing comes closed to everyone.
        Problem::Denied(denial) => denial.mode & 0o777 == 0 || leads_to_basics(&denial.path),
        Problem::Empty | Problem::Forbidden(_) | Problem::Failed(_) => leads_to_basics(&file.path),
        Problem::Damaged(_) | Problem::NoSpace => true,
        Problem::NotWritable(_) | Problem::Unresolved(_) | Problem::Locked => false,
    }
}

/// Weighs a file that is there, and that the run was not let at.
fn weigh_refusal(watched: &Watched<'_>, file: &FileTrouble) -> Weight {
    let is_close = watched.is_close(file.position);
    let is_code = matches!(file.kind, FileKind::Library | FileKind::Program);
    if is_in_kernel_tree(&file.path) {
        // Much there is for root alone, and libraries try it all the same.
        Weight::Slight
    } else if looks_secret(file) {
        let is_last = watched.is_just_before(file.position) && watched.gave_up_in_order();
        if is_last { Weight::Likely } else { Weight::Slight }
    } else if file.owner.is_some() || (is_close && (is_code || watched.gave_up_in_order())) {
        Weight::Sure
    } else if is_code || watched.is_just_before(file.position) || watched.gave_up_in_order() {
        Weight::Likely
    } else {
        Weight::Slight
    }
}

/// Weighs a file that is missing or empty, where nothing says that it should be there.
fn weigh_absence(case: &Case<'_>, watched: &Watched<'_>, file: &FileTrouble) -> Weight {
    if is_abnormal(file) {
        return Weight::Slight;
    }
    let (is_just_before, in_order) =
        (watched.is_just_before(file.position), watched.gave_up_in_order());
    let is_close = is_just_before || (in_order && watched.is_in_failing_step(file.position));
    if !is_close {
        return Weight::None;
    }
    // A driver that finds no node of its own, or nothing about its hardware, has none to serve.
    let tells_of_hardware = file.kind == FileKind::Node || is_in_kernel_tree(&file.path);
    if tells_of_hardware {
        let is_needed =
            watched.run.has_devices() || (!case.any_passed && file.kind == FileKind::Node);
        let is_own_node =
            file.kind == FileKind::Node && !is_shared_node(file) && misses_its_gpu(case, watched);
        return if is_just_before && (is_own_node || (is_needed && is_unknown(watched))) {
            Weight::Likely
        } else {
            Weight::Slight
        };
    }
    // Known drivers and their compilers probe for a great deal, and a log explains itself.
    let is_plausible =
        (is_unknown(watched) || is_drivers_own(watched, file)) && !has_telling_log(watched);
    let is_optional = looks_optional(case, &file.path)
        && !(in_order && is_just_before && watched.run.has_devices());
    let is_extra = OPTIONAL_PARTS.occurs_in(file.path.file_name());
    if is_plausible && !is_optional && !is_extra { Weight::Likely } else { Weight::Slight }
}

fn is_shared_node(file: &FileTrouble) -> bool {
    file.path.is_within(&"/dev/dri".into())
}

/// Whether the driver is that of a GPU which is here, and which nothing serves.
fn misses_its_gpu(case: &Case<'_>, watched: &Watched<'_>) -> bool {
    let vendor = watched.failure.driver.and_then(vendor_of);
    case.unserved().any(|gpu| Some(gpu.vendor) == vendor)
}

fn is_in_kernel_tree(path: &OsText) -> bool {
    KERNEL_TREES.names.iter().any(|tree| path.is_within(&(*tree).into()))
}

/// Whether nothing is known about the driver's habits.
fn is_unknown(watched: &Watched<'_>) -> bool {
    watched.failure.driver.is_some_and(|driver| vendor_of(driver).is_none())
}

/// Whether it is a library that this vendor's driver is known to need.
fn is_companion(watched: &Watched<'_>, file: &FileTrouble) -> bool {
    let Some(driver) = watched.failure.driver else { return false };
    driver.library.missing_companions.iter().any(|name| name == file.path.file_name())
}

/// Whether the path has the driver's name in it, or lies beside a driver that has a tree of its own.
fn is_drivers_own(watched: &Watched<'_>, file: &FileTrouble) -> bool {
    let Some(driver) = watched.failure.driver else { return false };
    let name = driver.label().file_name().trim_start_matches("lib").split(['.', '-', '_']).next();
    let directory = driver.label().parent();
    let is_shared =
        ["/usr", "/lib", "/lib64"].iter().any(|top| directory.is_within(&(*top).into()));
    name.is_some_and(|name| file.path.names().any(|part| part == name))
        || (!is_shared && file.path.is_within(&directory))
}

/// Whether it is the kind of file that a program reads if it is there.
pub fn looks_optional(case: &Case<'_>, path: &OsText) -> bool {
    let is_hidden_in_home = case
        .environment()
        .non_empty(HOME)
        .is_some_and(|home| path.is_within(home) && path.names().any(|name| name.starts_with('.')));
    is_hidden_in_home || SETTINGS_ENDINGS.names.iter().any(|ending| path.as_str().ends_with(ending))
}

/// Whether the compiler said what is wrong, or the device computed and got it wrong.
fn has_telling_log(watched: &Watched<'_>) -> bool {
    watched.run.devices().any(|device| match &device.outcome {
        Outcome::Failed { build_log, .. } => build_log.iter().any(|line| line.contains("error:")),
        Outcome::Wrong { miscomputed, .. } => *miscomputed > 0,
        _ => false,
    })
}

/// The last line of what the run printed that names the file.
fn complaint<'w>(watched: &'w Watched<'_>, file: &FileTrouble) -> Option<&'w String> {
    let name = file.path.file_name();
    let is_in_name = |character: char| character.is_alphanumeric() || "._-+".contains(character);
    let names_it = |line: &&String| {
        let mut words = line.split(|character| !is_in_name(character));
        let input = signatures::missing_link_input(line);
        (name.len() >= SHORTEST_TELLING_NAME
            && name.contains('.')
            && words.any(|word| word.trim_end_matches('.') == name))
            || (!file.path.is_bare() && line.contains(file.path.as_str()))
            || input.is_some_and(|input| name.split('.').next() == Some(&input))
    };
    watched.complaints.iter().rfind(names_it)
}
