//! What the rules need from a visit to a process, a unit or an account, and which repeats they want.

pub(crate) mod search;
mod tally;

pub use tally::tally;

use crate::knowledge::sandbox;
use picocl_diag_model::OsText;
use picocl_diag_model::action::Action;
use picocl_diag_model::visit::{Alteration, Repeat, Visit};

/// The next repeat that the rules want. Ask again once it has been recorded, until there is none.
pub fn next_repeat(visit: &Visit) -> Option<Repeat> {
    search::cause(visit).err()
}

/// Whether the repeats so far prove why the subject falls short.
pub fn has_cause(visit: &Visit) -> bool {
    matches!(search::cause(visit), Ok(Some(_)))
}

/// Drops the differences that turned out not to matter. They tell of the caller's shell.
pub fn forget_bystanders(visit: &mut Visit) {
    let guilty = search::cause(visit).ok().flatten().map(|it| it.guilty).unwrap_or_default();
    let mut bystanders = std::mem::replace(&mut visit.differences, guilty);
    visit.is_narrowed = true;
    bystanders.retain(|difference| !visit.differences.contains(difference));
    visit
        .repeats
        .retain(|(repeat, _)| !repeat.alterations.iter().any(|it| bystanders.contains(it)));
}

/// The lines of a drop-in that makes these alterations.
pub fn unit_lines(alterations: &[Alteration]) -> Vec<String> {
    actions(alterations).iter().filter_map(crate::shell::unit_settings).flatten().collect()
}

/// The steps that make these alterations to a unit.
pub(crate) fn actions(alterations: &[Alteration]) -> Vec<Action> {
    let mut actions = Vec::new();
    for alteration in alterations {
        match alteration {
            Alteration::Lift(name) => {
                let lifted = sandbox::lifted(name);
                actions.extend(lifted.map(|(name, value)| Action::SetInUnit(name, value.into())));
            }
            Alteration::Node(node) => actions.extend([
                Action::SetInUnit("BindPaths", OsText::from("-").with_suffix(node.as_str())),
                Action::SetInUnit("DeviceAllow", node.with_suffix(" rw")),
            ]),
            Alteration::Writable(path) => {
                actions.push(Action::SetInUnit("ReadWritePaths", path.clone()));
            }
            Alteration::Cache(name) => {
                actions.push(Action::SetToNewDirectory(name.clone(), "/var/cache".into()));
            }
            Alteration::Call(name) => {
                actions.push(Action::SetInUnit("SystemCallFilter", name.as_str().into()));
            }
            Alteration::Variable(name, value) => {
                actions.push(Action::Set(name.clone(), Some(value.clone())));
            }
            Alteration::Group(name) => {
                actions.push(Action::SetInUnit("SupplementaryGroups", name.as_str().into()));
            }
            Alteration::Limit(resource, value) => actions.push(Action::SetLimit(*resource, *value)),
            Alteration::Without(..) | Alteration::SystemLibraries => {}
        }
    }
    actions
}
