//! What the caller's shell has and the subject lacks. A repeat hands these to the subject's code,
//! so they hold no secret and no right but that to a GPU.

use super::account::group_id;
use crate::collect::is_public;
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::visit::Alteration;
use picocl_diag_model::{Subject, variables};

/// The groups to which udev gives the nodes of GPUs.
const DEVICE_GROUPS: [&str; 2] = ["render", "video"];

/// The variables that describe the caller's own account or session.
const PERSONAL: [&str; 9] = [
    variables::HOME,
    variables::TEMPORARY,
    variables::CACHE_HOME,
    "USER",
    "LOGNAME",
    "SHELL",
    "PWD",
    "OLDPWD",
    "_",
];

/// A value of up to this many bytes is a switch or a number, and no password.
const LONGEST_SWITCH: usize = 5;

/// The caller's variables that the subject lacks, or has with another value.
pub fn variables(visited: &Subject, caller: &Subject, knowledge: &Knowledge) -> Vec<Alteration> {
    let mut found = Vec::new();
    for (name, value) in &caller.environment.0 {
        let (name, Some(value)) = (name.as_str(), value) else { continue };
        let is_worth_trying = if knowledge.has_variable(name) {
            visited.environment.get(name) != Some(value)
        } else {
            let is_open_path = value.to_path().exists() && is_public(&value.to_path());
            !visited.environment.has(name)
                && (is_open_path || value.as_str().len() <= LONGEST_SWITCH)
        };
        if is_worth_trying && !PERSONAL.contains(&name) {
            found.push(Alteration::Variable(name.into(), value.clone()));
        }
    }
    found
}

/// The groups of GPUs that the subject is not in. Only root can try them.
pub fn groups(visited: &Subject, caller: &Subject) -> Vec<Alteration> {
    let account = &visited.account;
    if !caller.account.is_privileged || account.is_privileged {
        return Vec::new();
    }
    let is_lacking = |name: &&str| {
        group_id(name).is_some_and(|id| id != account.group && !account.groups.contains(&id))
    };
    DEVICE_GROUPS
        .into_iter()
        .filter(is_lacking)
        .map(|name| Alteration::Group(name.into()))
        .collect()
}

/// The caller's limits, where the subject's are tighter.
pub fn limits(subject: &Subject, caller: &Subject) -> Vec<Alteration> {
    let mut found = Vec::new();
    for (resource, limit) in &subject.limits {
        let ours = caller.limits.get(resource).map(|ours| ours.soft);
        if ours.is_none_or(|ours| ours > limit.soft) {
            found.push(Alteration::Limit(*resource, ours));
        }
    }
    found
}
