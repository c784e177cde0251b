//! A fix's steps as commands to paste, for the system that the evidence is from.

mod posix;
mod seccomp;
mod systemd;
mod windows;

pub use posix::quoted;
pub use seccomp::new_profile;
pub(crate) use systemd::settings as unit_settings;

use crate::knowledge::packages;
use picocl_diag_model::Evidence;
use picocl_diag_model::action::Action;
use picocl_diag_model::facts::{Family, Source};
use picocl_diag_model::text::printable;

/// The commands that take these steps. A step that cannot be written safely gets none.
pub fn commands(actions: &[Action], evidence: &Evidence) -> Vec<String> {
    let (mut commands, mut unit_settings) = (Vec::new(), Vec::new());
    let unit = systemd::unit(evidence);
    let is_service = evidence.facts.surroundings.service.is_some();
    // Images are built without the lists of packages, and a container starts from an image.
    if evidence.facts.surroundings.container.is_some() || evidence.facts.host.image.is_some() {
        let refresh = packages::refresh_before(actions, &evidence.facts.host);
        commands.extend(refresh.and_then(|refresh| for_caller(&refresh, evidence)));
    }
    for action in actions {
        let action = match action.takes_away() {
            Some(Source::Variable(name, item)) => {
                &Action::Set(name.clone(), crate::fixes::list_without(evidence, name, item))
            }
            _ => action,
        };
        if let Action::Set(name, _) | Action::SetToNewDirectory(name, _) = action
            && !is_variable_name(name)
        {
            continue;
        }
        let settings = systemd::settings(action).filter(|_| is_service);
        let is_for_drop_in = unit.is_some() && settings.is_some();
        unit_settings.extend(settings.into_iter().flatten());
        match evidence.facts.host.family {
            _ if is_for_drop_in => {}
            Family::Unix => commands.extend(for_caller(action, evidence)),
            Family::Windows => commands.extend(windows::command(action)),
        }
    }
    match unit {
        _ if unit_settings.is_empty() => {}
        Some(unit) => {
            commands.extend(systemd::drop_in(unit, &unit_settings, posix::sudo(evidence)))
        }
        None => commands.extend(unit_settings.iter().map(|line| systemd::comment(line))),
    }
    commands
}

/// The command for a step, as a comment if the caller's shell is the wrong place for it. Pasted
/// there, one that is meant for a container would change its host.
fn for_caller(action: &Action, evidence: &Evidence) -> Option<String> {
    let command = posix::command(action, evidence)?;
    let Some(visit) = evidence.visit.as_ref().filter(|_| evidence.is_live()) else {
        return Some(command);
    };
    let account = &evidence.subject.account;
    let is_another = visit.is_caller_privileged != account.is_privileged;
    Some(match action {
        Action::AllowInProfile(_) => command,
        _ if visit.has_own_files => format!("# Inside its container or root: {command}"),
        Action::AsUser(_)
        | Action::Set(..)
        | Action::SetToNewDirectory(..)
        | Action::SetLimit(..)
            if is_another =>
        {
            format!("# As {}: {command}", printable(&account.name))
        }
        _ => command,
    })
}

/// Whether a shell takes this as a variable's name, and as nothing more.
pub(crate) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}
