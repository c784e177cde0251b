//! A fix's steps as commands to paste, for the system that the evidence is from.

mod posix;
mod windows;

pub use posix::quoted;

use picocl_diag_model::Evidence;
use picocl_diag_model::action::Action;
use picocl_diag_model::facts::{Family, Source};

/// The command that takes this step, if one is known and can be written safely.
pub fn command(action: &Action, evidence: &Evidence) -> Option<String> {
    if let Some(Source::Variable(name, item)) = action.takes_away() {
        let rest = crate::fixes::list_without(evidence, name, item);
        return command(&Action::Set(name.clone(), rest), evidence);
    }
    match evidence.facts.host.family {
        Family::Unix => posix::command(action, evidence),
        Family::Windows => windows::command(action),
    }
}

/// Whether a shell takes this as a variable's name, and as nothing more.
fn is_variable_name(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}
