//! Summing up one check, so that it can be compared with others.

use crate::shell::is_variable_name;
use picocl_diag_model::action::Action;
use picocl_diag_model::facts::Access;
use picocl_diag_model::finding::Severity;
use picocl_diag_model::run::{DeviceKind, FileKind, Problem};
use picocl_diag_model::visit::{Alteration, Tally, WorkingDevice};
use picocl_diag_model::{Evidence, OsText};

/// The most causes or remedies that are kept.
const MOST: usize = 8;

/// What works in this evidence, and what its findings suggest. It must hold no visit.
pub fn tally(evidence: &Evidence) -> Tally {
    let mut tally = Tally::default();
    for driver in evidence.in_use() {
        tally.has_failure |= driver.is_broken() && !driver.is_only_busy();
        for platform in driver.platforms() {
            let listed = evidence.as_listed(platform).map_or(0, |listed| listed.devices.len());
            let devices = platform.devices.iter().take(listed);
            for device in devices.filter(|device| device.works() || device.is_busy()) {
                tally.devices.push(WorkingDevice {
                    name: device.name.clone(),
                    driver: driver.label().clone(),
                    is_gpu: device.kind() == Some(DeviceKind::Gpu),
                });
            }
        }
    }
    let mut remedies = Vec::new();
    for finding in crate::judge(evidence).findings {
        if finding.severity != Severity::Note && tally.causes.len() < MOST {
            tally.causes.push(format!("{}: {}", finding.subject, finding.message));
        }
        remedies.extend(finding.actions.iter().filter_map(remedy));
    }
    remedies.extend(refused_files(evidence));
    for remedy in remedies.into_iter().filter(is_safe_to_try) {
        if !tally.remedies.contains(&remedy) && tally.remedies.len() < MOST {
            tally.remedies.push(remedy);
        }
    }
    tally
}

fn remedy(action: &Action) -> Option<Alteration> {
    Some(match action {
        Action::SetToNewDirectory(name, _) => Alteration::Cache(name.clone()),
        Action::SetInUnit("SystemCallFilter", call) => Alteration::Call(call.as_str().into()),
        Action::SetLimit(resource, value) => Alteration::Limit(*resource, *value),
        _ => return None,
    })
}

/// The remedies for the nodes that were out of reach, and the files that could not be written.
fn refused_files(evidence: &Evidence) -> Vec<Alteration> {
    let mut remedies = Vec::new();
    let traces = evidence.trials.iter().filter_map(|trial| trial.run.trace.as_ref());
    for file in traces.flat_map(|trace| &trace.files) {
        match (&file.problem, file.kind) {
            (_, FileKind::Node) => remedies.push(Alteration::Node(file.path.clone())),
            (Problem::NotWritable(_), _) => remedies.push(Alteration::Writable(file.path.parent())),
            _ => {}
        }
    }
    for node in evidence.facts.hardware.gpus.iter().flat_map(|gpu| &gpu.nodes) {
        if matches!(node.access, Access::Missing | Access::Forbidden) {
            remedies.push(Alteration::Node(node.path.clone()));
        }
    }
    remedies
}

/// Whether a remedy is one setting for one thing. It comes from the subject, which may lie.
fn is_safe_to_try(remedy: &Alteration) -> bool {
    let is_plain = |path: &OsText| {
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || "/._-+@".contains(it);
        let names: Vec<_> = path.names().collect();
        path.is_absolute()
            && path.as_str().chars().all(is_allowed)
            && names.len() > 1
            && !path.as_str().contains("/..")
    };
    match remedy {
        Alteration::Node(path) => is_plain(path) && path.as_str().starts_with("/dev/"),
        Alteration::Writable(path) => is_plain(path),
        Alteration::Cache(name) | Alteration::Call(name) => is_variable_name(name),
        _ => true,
    }
}
