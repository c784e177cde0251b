use crate::action::Action;
use crate::evidence::Evidence;
use crate::facts::Access;
use crate::finding::{Finding, Severity};
use crate::rules::{Findings, Rule};
use crate::text::{quoted, shown};

pub const RULE: Rule = Rule {
    code: "node-permission",
    explanation: "\
This user cannot open the GPU's device node, so OpenCL works only as root. The account may not be \
in the node's group, or may have joined it after logging in; the node may be private to root; or \
a container, systemd unit or SELinux policy forbids it. Access that rests on an ACL is a note: it \
holds at the console, and not over SSH or in a service.

Results hold only for the account that ran `diag`, so run it as the one that runs your program. \
This check has run only on staged files, never on real hardware with the fault.",
    check,
};

fn check(evidence: &Evidence, findings: &mut Findings) {
    let user = quoted(&evidence.facts.host.user);
    let join = |group: &str| Action::AsRoot(format!("usermod -aG {} {user}", quoted(group)));
    super::report_each_gpu(evidence, findings, |gpu, severity| {
        gpu.nodes.iter().find_map(|node| {
            let (reason, advice, action) = match &node.access {
                Access::NotInGroup(group) => (format!("it is for group {group}"), "Join the group, then log in again.".into(), Some(join(group))),
                Access::NotInRemoteGroup(group) => (format!("it is for group {group}"), "Have the account added to that group in your directory service, then log in again.".into(), None),
                Access::StaleLogin(group) => (format!("this login began before the account joined {group}"), "Log in again, or restart the service.".into(), None),
                Access::UnnamedGroup(gid) => (format!("it is for group {gid}, which has no name here"), format!("Start the container with `--group-add {gid}`."), None),
                Access::OwnerOnly(mode) => (format!("it has mode {mode:04o}"), "Open it to its group with a udev rule that sets MODE=\"0660\", and join that group.".into(), None),
                Access::Forbidden => ("a device cgroup or security policy forbids it".into(), "Pass the device to the container, or allow it in the service's unit or SELinux policy.".into(), None),
                Access::Granted | Access::Missing | Access::ThroughAcl(_) => return None,
            };
            Some(Finding::new(severity, shown(&node.path), format!("user {user} cannot open this node of the {gpu}: {reason}")).fix(advice, action))
        })
    });
    let nodes = evidence.facts.hardware.gpus.iter().flat_map(|gpu| &gpu.nodes);
    if let Some((node, group)) = nodes
        .filter_map(|node| {
            if let Access::ThroughAcl(group) = &node.access { Some((node, group)) } else { None }
        })
        .next()
    {
        let finding = Finding::new(
            Severity::Note,
            shown(&node.path),
            "access rests on an ACL, which SSH logins and services do not get",
        );
        findings.add(finding.fix("To use the GPU there too, join its group.", [join(group)]), []);
    }
}
