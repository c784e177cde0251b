//! A device node that the subject cannot open.

use super::{gpu_lost, possibly_lost};
use crate::clues::{self, Kind};
use crate::gpu::Gpu;
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Access, Node};

pub const RULE: Rule = Rule {
    code: "node-permission",
    explanation: "\
This user cannot open the GPU's device node, so OpenCL works only as root. The account may not be \
in the node's group, or may have joined it after logging in; the node may be private to root; or \
a container, systemd unit or SELinux policy forbids it. Access that rests on an ACL is a note: it \
holds at the console, and not over SSH or in a service.

Results hold only for the account that ran `diag`, so run it as the one that runs your program. \
This check has run only on staged files, never on real hardware with the fault.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = clues::candidates(case, Kind::ClosedNode);
    for gpu in possibly_lost(case) {
        candidates.extend(gpu.facts.nodes.iter().find_map(|node| closed(case, gpu, node)));
    }
    let mut nodes = case.gpus.iter().flat_map(|gpu| &gpu.facts.nodes);
    candidates.extend(nodes.find_map(|node| rests_on_acl(case, node)));
    candidates
}

fn closed<'c>(case: &Case<'_>, gpu: Gpu<'c>, node: &Node) -> Option<Candidate<'c>> {
    let is_service = case.facts.surroundings.service.is_some();
    let (reason, advice) = match &node.access {
        Access::NotInGroup(group) | Access::NotInRemoteGroup(group) if is_service => (
            format!("it is for group {group}"),
            format!("Set SupplementaryGroups={group} in the service's unit, then restart it."),
        ),
        Access::Forbidden if is_service => (
            "a device cgroup or security policy forbids it".into(),
            format!("If the service's unit has DevicePolicy or DeviceAllow, add `DeviceAllow={} rw`. Otherwise allow it in the SELinux policy.", node.path),
        ),
        Access::NotInGroup(group) => (format!("it is for group {group}"), "Join the group, then log in again.".into()),
        Access::NotInRemoteGroup(group) => (
            format!("it is for group {group}"),
            "Have the account added to that group in your directory service, then log in again.".into(),
        ),
        Access::StaleLogin(group) => (
            format!("this login began before the account joined {group}"),
            "Log in again, or restart the service.".into(),
        ),
        Access::UnnamedGroup(id) => (
            format!("it is for group {id}, which has no name here"),
            format!("Start the container with `--group-add {id}`."),
        ),
        Access::OwnerOnly(mode) => (
            format!("it has mode {mode:04o}"),
            "Open it to its group with a udev rule that sets MODE=\"0660\", and join that group.".into(),
        ),
        Access::Forbidden => (
            "a device cgroup or security policy forbids it".into(),
            "Pass the device to the container, or allow it in the service's unit or SELinux policy.".into(),
        ),
        Access::Granted | Access::Missing | Access::ThroughAcl(_) => return None,
    };
    let step = match &node.access {
        Access::NotInGroup(group) | Access::NotInRemoteGroup(group) if is_service => {
            Some(Action::SetInUnit("SupplementaryGroups", group.as_str().into()))
        }
        Access::NotInGroup(group) => Some(join(case, group)),
        _ => None,
    };
    let message =
        format!("user {} cannot open this node of the {gpu}: {reason}", case.subject.account.name);
    Some(gpu_lost(case, Stage::NodeAccess, gpu, &node.path, message).fix(advice, step))
}

fn rests_on_acl<'c>(case: &Case<'_>, node: &Node) -> Option<Candidate<'c>> {
    let Access::ThroughAcl(group) = &node.access else { return None };
    let message = "access rests on an ACL, which SSH logins and services do not get";
    let candidate = Candidate::new(Stage::Remark, Impact::Harmless, &node.path, message);
    Some(candidate.fix("To use the GPU there too, join its group.", [join(case, group)]))
}

fn join(case: &Case<'_>, group: &str) -> Action {
    Action::AsRoot(["usermod", "-aG", group, &case.subject.account.name].map(OsText::from).into())
}
