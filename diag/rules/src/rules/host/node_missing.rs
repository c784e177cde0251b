//! A device node that does not exist.

use super::{gpu_lost, possibly_lost};
use crate::clues::{self, Kind};
use crate::gpu::Gpu;
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Access, Container, Node};

pub const RULE: Rule = Rule {
    code: "node-missing",
    explanation: "\
A device node that the GPU's runtime opens does not exist. In a container, the device was not \
passed in; in a service, `PrivateDevices=yes` hides it. On NVIDIA, `/dev/nvidia-uvm` appears only once root or a setuid `nvidia-modprobe` \
creates it, so OpenCL fails after each boot until root has run something. `diag` looks before it \
loads any driver, and warns if its own run as root cured the fault. A GPU that a \
working container was not given is a note, or a warning if NVIDIA's runtime is registered for it.

Pass the nodes to the container or the service, or create them at boot.",
    experiments: no_experiments,
    candidates,
};

fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    let mut candidates = clues::candidates(case, Kind::MissingNode);
    if has_private_devices(case) {
        candidates = candidates.into_iter().map(hidden_by_unit).collect();
    }
    for gpu in possibly_lost(case) {
        if let Some(node) = missing_node(case, gpu) {
            let candidate = gpu_lost(case, Stage::Node, gpu, &node.path, message(gpu));
            candidates.push(with_fix(case, gpu, node, candidate));
        }
    }
    candidates.extend(made_by_this_run(case));
    candidates
}

/// A node that was missing before the drivers were loaded, although their GPU then worked.
fn made_by_this_run<'c>(case: &'c Case<'_>) -> Option<Candidate<'c>> {
    if !case.subject.account.is_privileged || case.is_in_container() {
        return None;
    }
    let gpu =
        *case.gpus.iter().find(|&&gpu| gpu.known.node_helper.is_some() && case.is_served(gpu))?;
    let node = missing_node(case, gpu)?;
    let candidate = Candidate::new(Stage::Node, Impact::Hazard, &node.path, message(gpu))
        .evidence(["this run, as root, had it created; other users cannot"]);
    Some(with_fix(case, gpu, node, candidate))
}

fn missing_node<'c>(case: &Case<'_>, gpu: Gpu<'c>) -> Option<&'c Node> {
    let has_helper = case.state_of(gpu.vendor).is_some_and(|state| state.node_helper_works);
    if has_helper && !case.is_in_container() && !has_private_devices(case) {
        return None;
    }
    gpu.facts.nodes.iter().find(|node| node.access == Access::Missing)
}

fn has_private_devices(case: &Case<'_>) -> bool {
    case.facts.surroundings.service.as_ref().is_some_and(|service| service.has_private_devices)
}

/// Lays a missing node on the service's unit.
fn hidden_by_unit(mut candidate: Candidate<'_>) -> Candidate<'_> {
    candidate.finding.message += ": the service's unit hides the nodes with PrivateDevices=yes";
    candidate.fix(
        "Set PrivateDevices=no in the service's unit, then restart it.",
        [Action::SetInUnit("PrivateDevices", "no".into())],
    )
}

fn message(gpu: Gpu<'_>) -> String {
    format!("the {gpu} needs this node, which does not exist")
}

fn with_fix<'c>(
    case: &Case<'_>,
    gpu: Gpu<'_>,
    node: &Node,
    candidate: Candidate<'c>,
) -> Candidate<'c> {
    if has_private_devices(case) {
        return hidden_by_unit(candidate);
    }
    match (&case.facts.surroundings.container, gpu.known.node_helper) {
        (Some(Container::Docker), _) => match gpu.known.container_advice {
            Some(advice) => candidate.fix(advice, []),
            None => {
                candidate.fix(format!("Start the container with `--device {}`.", node.path), [])
            }
        },
        (Some(Container::Other(manager)), _) => candidate
            .fix(format!("To use the GPU, give its nodes to this {manager} container."), []),
        (None, Some(helper @ [program, ..])) => {
            let run = Action::AsRoot(helper.iter().copied().map(OsText::from).collect());
            candidate.fix(format!("Install {program}, or run this at boot."), [run])
        }
        (None, _) => {
            candidate.fix("Check the kernel log for why its driver did not create the node.", [])
        }
    }
}
