//! Making a candidate, with its fix, of the clue that is taken for a failure's cause.

use super::files::{is_abnormal, looks_secret};
use super::{Clue, Watched, Weight};
use crate::candidate::{Candidate, Stage};
use crate::case::Case;
use crate::failure::{self, Failure};
use crate::fixes::{allow_call, variable_proof, words};
use crate::knowledge::signatures::{self, Meaning};
use crate::knowledge::{libraries, packages};
use picocl_diag_model::OsText;
use picocl_diag_model::action::Action;
use picocl_diag_model::experiment::{Change, Experiment};
use picocl_diag_model::finding::Certainty;
use picocl_diag_model::run::{FailedCall, FileKind, FileTrouble, Lack, Problem, Replacement};
use picocl_diag_model::variables::{LIBRARY_PATH, PATH};

/// The most other clues that a finding mentions.
const MOST_OTHERS: usize = 5;

/// The most clues that a message offers beside the one that it suspects first.
const MOST_RIVALS: usize = 2;

/// The kinds of cause that watching finds. Each is one rule's to report.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A library that is opened late is missing.
    Companion,
    /// A library that such a library links to is missing.
    Dependency,
    /// A library that is opened late is damaged.
    DamagedLibrary,
    /// A library that is opened late cannot be linked with the others.
    Incompatible,
    /// The linker, or a file that it needs, cannot be had.
    Linker,
    MissingNode,
    ClosedNode,
    /// A directory cannot be written to.
    Directory,
    /// A disk is full.
    FullDisk,
    /// Any other file cannot be used.
    File,
    /// A system call is denied.
    Call,
}

/// The watched repeat of each failure; and, where a missing library or program lies off the search
/// path, the run with its directory added.
pub fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let mut experiments = Vec::new();
    for failure in failure::all(case) {
        experiments.push(failure.with([Change::Watch]));
        let Some(watched) = Watched::of(case, &failure) else { continue };
        let settings =
            watched.clues(case).into_iter().filter_map(|(clue, _)| wider_search(case, clue));
        experiments.extend(settings.take(2).map(|setting| with_setting(&failure, setting)));
    }
    experiments
}

/// The candidates for those failures whose cause is of this kind.
pub fn candidates<'c>(case: &'c Case<'_>, kind: Kind) -> Vec<Candidate<'c>> {
    let mut candidates = Vec::new();
    for watched in failure::all(case).iter().filter_map(|failure| Watched::of(case, failure)) {
        let clues = watched.clues(case);
        let is_proven =
            |(clue, _): &(Clue<'_>, Weight)| proven_setting(case, &watched, *clue).is_some();
        let weightiest = clues.first().copied().filter(|(_, weight)| *weight >= Weight::Likely);
        let Some((clue, weight)) = clues.iter().copied().find(is_proven).or(weightiest) else {
            continue;
        };
        if kind_of(&watched, clue) != kind {
            continue;
        }
        let is_suspected = weight < Weight::Sure && !is_proven(&(clue, weight));
        let mut candidate = match clue {
            Clue::File(file) => for_file(case, &watched, file, is_suspected),
            Clue::Call(call) => for_call(case, &watched, call, is_suspected),
        };
        if is_suspected {
            candidate = candidate.certainty(Certainty::Suspected);
            // The last miss need not be the one that mattered.
            let equals = clues[1..].iter().filter(|(_, other)| *other == weight);
            for (other, _) in equals.take(MOST_RIVALS) {
                candidate.finding.message += &format!(", or because {other}");
            }
        }
        // Where the cause is in doubt, even slight clues may help the reader.
        let least = if is_suspected { Weight::Slight } else { Weight::Likely };
        let others = clues
            .iter()
            .filter(|(other, weight)| other.position() != clue.position() && *weight >= least)
            .take(MOST_OTHERS);
        candidates.push(candidate.evidence(others.map(|(other, _)| format!("also, {other}"))));
    }
    candidates
}

fn kind_of(watched: &Watched<'_>, clue: Clue<'_>) -> Kind {
    let Clue::File(file) = clue else { return Kind::Call };
    let link_failed = watched
        .complaints
        .iter()
        .any(|line| signatures::meaning(line) == Some(Meaning::LinkFailed));
    match (&file.problem, file.kind) {
        (Problem::NoSpace, _) => Kind::FullDisk,
        (Problem::Unresolved(_), _) => Kind::Incompatible,
        (Problem::Locked | Problem::Failed(_), _) | (_, FileKind::Socket) => Kind::File,
        (Problem::NotWritable(_), FileKind::Data) => Kind::Directory,
        (Problem::Missing { .. } | Problem::Damaged(_), FileKind::Node) => Kind::MissingNode,
        (_, FileKind::Node) => Kind::ClosedNode,
        (Problem::Missing { .. }, _) if link_failed => Kind::Linker,
        (Problem::Missing { needed_by: Some(_), .. }, FileKind::Library) => Kind::Dependency,
        (Problem::Missing { .. }, FileKind::Library) => Kind::Companion,
        (Problem::Damaged(_) | Problem::Empty, FileKind::Library) => Kind::DamagedLibrary,
        _ => Kind::File,
    }
}

/// The search path with the directory added in which a missing library or program really is, or a
/// sound copy of an empty library. A file that its package has lost is better put back.
fn wider_search(case: &Case<'_>, clue: Clue<'_>) -> Option<(&'static str, OsText)> {
    let Clue::File(file @ FileTrouble { owner: None, .. }) = clue else { return None };
    let variable = if file.kind == FileKind::Program { PATH } else { LIBRARY_PATH };
    let present = case.environment().non_empty(variable).cloned();
    let directories = match (&file.problem, &file.replacement) {
        (Problem::Missing { elsewhere: Some(found), .. }, _) => [present, Some(found.parent())],
        // The search stops at the empty file, so the copy must come before it.
        (_, Some(Replacement::Elsewhere(copy))) => [Some(copy.parent()), present],
        _ => return None,
    };
    Some((variable, OsText::list(directories.into_iter().flatten(), ':')))
}

fn with_setting(failure: &Failure<'_>, (variable, value): (&str, OsText)) -> Experiment {
    failure.with([Change::Variable(variable.into(), Some(value))])
}

fn proven_setting(
    case: &Case<'_>,
    watched: &Watched<'_>,
    clue: Clue<'_>,
) -> Option<(&'static str, OsText)> {
    let setting = wider_search(case, clue)?;
    let failure = &watched.failure;
    failure.is_cured_by(case, &with_setting(failure, setting.clone()))?.then_some(setting)
}

/// The candidate that says "the driver fails because" and the clue.
fn because<'c>(
    case: &'c Case<'_>,
    watched: &Watched<'c>,
    clue: Clue<'_>,
    subject: impl ToString,
    is_suspected: bool,
) -> Candidate<'c> {
    let failure = &watched.failure;
    let hedge = if is_suspected { ", probably" } else { "" };
    let message = format!("{} {}{hedge} because {clue}", failure.name(), failure.what());
    let helper = match clue {
        Clue::File(file) => &file.helper,
        Clue::Call(call) => &call.helper,
    };
    let who = helper
        .as_ref()
        .map_or_else(|| failure.label(case), |helper| format!("its helper {helper}"));
    let step = watched.trace.step_at(clue.position());
    let seen = step.map(|step| format!("watched: {who} met this during {step}"));
    failure.candidate(case, Stage::Watched, subject, message).evidence(seen)
}

fn for_file<'c>(
    case: &'c Case<'_>,
    watched: &Watched<'c>,
    file: &FileTrouble,
    is_suspected: bool,
) -> Candidate<'c> {
    let (host, clue) = (&case.facts.host, Clue::File(file));
    let subject = match &file.problem {
        Problem::Missing { gap: Some(gap), .. } if is_abnormal(file) => gap,
        _ => &file.path,
    };
    let candidate = because(case, watched, clue, subject, is_suspected);
    if let Some((variable, value)) = proven_setting(case, watched, clue) {
        let advice = match &file.replacement {
            Some(Replacement::Elsewhere(copy)) => {
                format!(
                    "Reinstall the driver. Until then, put the sound copy {copy} first on the search path."
                )
            }
            _ => "Put its directory on the search path.".into(),
        };
        return candidate
            .proven_by([variable_proof(variable, Some(&value))])
            .fix(advice, [Action::Set(variable.into(), Some(value))]);
    }
    let is_packaged_fault =
        matches!(file.problem, Problem::Missing { .. } | Problem::Damaged(_) | Problem::Empty);
    if let Some(owner) = file.owner.as_ref().filter(|_| is_packaged_fault) {
        let advice = format!("Reinstall the package {}, which holds that file.", owner.name);
        return candidate.fix(advice, packages::reinstall(owner, host));
    }
    if let Some(Replacement::Beside { name, file: sound }) = &file.replacement {
        let link = [words("ln -sf --"), vec![sound.file_name().into(), name.clone()]].concat();
        let advice = format!("Make that name a link to {sound}, which is sound and answers to it.");
        return candidate.fix(advice, [Action::AsRoot(link)]);
    }
    let is_confined = case.is_in_container() || case.facts.surroundings.service.is_some();
    match (&file.problem, file.kind) {
        (Problem::Locked, _) => candidate.fix(
            "Stop the program that holds it. If there is none, remove the stale lock file.",
            [],
        ),
        (Problem::Unresolved(_), _) => candidate.fix("Install that library from the same release as the driver, and built for this system.", []),
        (Problem::Denied(_), FileKind::Socket) => candidate.fix("Add the account to the socket's group.", []),
        (Problem::Missing { .. } | Problem::Failed(_), FileKind::Socket) if is_confined => {
            candidate.fix("Start the service that listens there, and mount its socket into the sandbox.", [])
        }
        (Problem::Missing { .. } | Problem::Failed(_), FileKind::Socket) => candidate.fix("Start the service that listens there.", []),
        (Problem::Missing { .. } | Problem::Damaged(_), FileKind::Node) if case.is_in_container() => {
            candidate.fix(format!("Start the container with `--device {}`.", file.path), [])
        }
        (Problem::Damaged(_), FileKind::Node) => candidate.fix("Remove that file, then reload the device's kernel driver.", []),
        (Problem::Missing { .. }, FileKind::Node) => candidate.fix("Load the device's kernel driver, and check the kernel's log.", []),
        (Problem::Missing { needed_by: Some(_), .. }, FileKind::Library) => {
            let (advice, steps) = libraries::install(&[&file.path.file_name().into()], host);
            candidate.fix(advice, steps)
        }
        (Problem::Damaged(_), FileKind::Library) if case.is_in_container() => candidate.fix(
            "No known package holds that file. If the container's runtime mounts it, reinstall the driver on the host, and delete any copy from the image. If not, run the driver's own installer again.",
            [],
        ),
        (Problem::Damaged(_), FileKind::Library) => candidate.fix(
            format!("No known package holds that file, so run the installer that {} came with again.", watched.failure.name()),
            [],
        ),
        (Problem::Missing { .. }, FileKind::Library | FileKind::Program) => {
            let search = packages::search(&file.path.file_name().into(), host);
            candidate.fix("Install the package that holds that file, from the same release as the driver.", search)
        }
        (Problem::Missing { .. } | Problem::Empty, _) if is_confined || is_system_mount(&file.path) => {
            candidate.fix("Mount it into the sandbox, container or chroot that the program runs in.", [])
        }
        (Problem::Missing { .. } | Problem::Empty | Problem::Damaged(_), _) => {
            candidate.fix("Put that file back, by reinstalling the driver or what it came with.", [])
        }
        (Problem::Denied(_), FileKind::Node) => candidate.fix("Add the account to the node's group, or open the node with a udev rule.", []),
        // What no package owns may be private on purpose.
        (Problem::Denied(denial), _)
            if is_suspected || looks_secret(file) || (file.owner.is_none() && is_in_a_home(&denial.path)) => {
            candidate.fix("If the driver is meant to read it, have its owner let this account do so.", [])
        }
        (Problem::Denied(denial), FileKind::Program) if !denial.is_directory => {
            let open = Action::AsRoot([words("chmod a+rx"), vec![denial.path.clone()]].concat());
            candidate.fix("Let every user run it.", [open])
        }
        (Problem::Denied(denial), _) => candidate.fix("Let every user read it.", [Action::MakeReadable(denial.path.clone())]),
        (Problem::Forbidden(_), _) => candidate.fix("Allow it in the mount options, the security policy or the device rules that the program runs under.", []),
        (Problem::NoSpace, _) => candidate.fix("Make room on that file system, or raise the account's quota.", []),
        (Problem::NotWritable(_), _) => {
            let allow = Action::SetInUnit("ReadWritePaths", file.path.parent());
            candidate.fix(format!("Let the account write to {}.", file.path.parent()), [allow])
        }
        (Problem::Failed(_), _) => candidate.fix("Look for errors about it in the kernel's log.", []),
    }
}

fn is_system_mount(path: &OsText) -> bool {
    matches!(path.names().next(), Some("sys" | "proc" | "dev" | "tmp"))
}

fn is_in_a_home(path: &OsText) -> bool {
    matches!(path.names().next(), Some("home" | "root"))
}

fn for_call<'c>(
    case: &'c Case<'_>,
    watched: &Watched<'c>,
    call: &FailedCall,
    is_suspected: bool,
) -> Candidate<'c> {
    let name = &call.name;
    let candidate = because(case, watched, Clue::Call(call), name, is_suspected);
    if call.lack == Lack::ExecutableMemory {
        let advice = "Let the program make memory executable, as a compiler must: switch off MemoryDenyWriteExecute in its unit, or allow `execmem` in its security policy.";
        return candidate.fix(advice, [Action::SetInUnit("MemoryDenyWriteExecute", "no".into())]);
    }
    let (advice, step) = allow_call(case, name);
    candidate.fix(advice, step)
}

/// What the run was refused, as a clause.
impl std::fmt::Display for Clue<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let file = match self {
            Self::File(file) => file,
            Self::Call(FailedCall { name, error, lack: Lack::ExecutableMemory, .. }) => {
                return write!(f, "{name} may not make memory executable ({error})");
            }
            Self::Call(FailedCall { name, error, .. }) => {
                return write!(f, "a filter denies the system call {name} ({error})");
            }
        };
        let path = &match &file.asked_as {
            Some(name) => format!("{} (opened as {name})", file.path),
            None => file.path.to_string(),
        };
        match &file.problem {
            Problem::Missing { elsewhere: Some(found), .. } if file.owner.is_none() => {
                write!(f, "{found} is off the search path")
            }
            Problem::Missing { needed_by: Some(library), .. } => {
                write!(f, "{library} needs {path}, which cannot be found")
            }
            Problem::Missing { gap: Some(gap), .. } if *gap != file.path => {
                write!(f, "{path} is missing, as is all else in {gap}")
            }
            Problem::Missing { .. } => write!(f, "{path} is missing"),
            Problem::Denied(denial) if denial.path == file.path && file.asked_as.is_none() => {
                denial.fmt(f)
            }
            Problem::Denied(denial) => write!(f, "{path} is out of reach: {denial}"),
            Problem::Forbidden(error) => {
                write!(f, "{path} is forbidden by a policy or a mount option ({error})")
            }
            Problem::Unresolved(reason) => write!(f, "{path} cannot be loaded: {reason}"),
            Problem::Locked => write!(f, "the lock {path} is taken"),
            Problem::Failed(error) if file.kind == FileKind::Socket => {
                write!(f, "no service answers on {path} ({error})")
            }
            Problem::Empty => write!(f, "{path} is empty"),
            Problem::Damaged(reason) => write!(f, "{path} is damaged: {reason}"),
            Problem::NotWritable(error) => write!(f, "{path} cannot be written ({error})"),
            Problem::NoSpace => write!(f, "there is no space left for {path}"),
            Problem::Failed(error) => write!(f, "{path} cannot be used ({error})"),
        }
    }
}
