//! A fix's steps as commands to paste, for the system that the evidence is from.

mod posix;
mod systemd;
mod windows;

pub use posix::quoted;

use picocl_diag_model::Evidence;
use picocl_diag_model::action::Action;
use picocl_diag_model::facts::{Family, Source};

/// The commands that take these steps. A step that cannot be written safely gets none.
pub fn commands(actions: &[Action], evidence: &Evidence) -> Vec<String> {
    let (mut commands, mut unit_settings) = (Vec::new(), Vec::new());
    let unit = systemd::unit(evidence);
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
        match (systemd::settings(action).filter(|_| unit.is_some()), evidence.facts.host.family) {
            (Some(lines), _) => unit_settings.extend(lines),
            (None, Family::Unix) => commands.extend(posix::command(action, evidence)),
            (None, Family::Windows) => commands.extend(windows::command(action)),
        }
    }
    if let Some(unit) = unit.filter(|_| !unit_settings.is_empty()) {
        commands.extend(systemd::drop_in(unit, &unit_settings, posix::sudo(evidence)));
    }
    commands
}

/// Whether a shell takes this as a variable's name, and as nothing more.
fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}
