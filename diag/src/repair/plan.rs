//! Turning the findings' certain repairs into changes.

use super::change::Change;
use super::trust;
use crate::text::shown;
use anyhow::{Result, bail};
use picocl_diag_model::OsText;
use picocl_diag_model::action::Action;
use picocl_diag_model::evidence::{Driver, Evidence};
use picocl_diag_model::finding::{Finding, Repair, Severity};
use picocl_diag_model::subject::Environment;
use std::collections::HashSet;

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    /// The repairs that are not safe here, each with its reason.
    pub refusals: Vec<String>,
}

/// The repair of one finding. Its changes are made together or not at all.
pub struct Step {
    /// The finding's subject and code.
    label: String,
    pub changes: Vec<Change>,
}

impl Plan {
    pub fn new(evidence: &Evidence, findings: &[Finding], environment: &Environment) -> Self {
        let (mut plan, mut targets) = (Self::default(), HashSet::new());
        for finding in findings.iter().filter(|finding| finding.severity != Severity::Note) {
            let label = format!("{} ({})", finding.subject, finding.code);
            let mut step = Step { label, changes: Vec::new() };
            match &finding.repair {
                Repair::Manual => {}
                Repair::Withheld(reason) => plan.refuse(&step, reason),
                Repair::Certain => match changes(evidence, &finding.actions, environment) {
                    Ok(changes) => {
                        let is_new = |change: &Change| targets.insert(change.target());
                        step.changes = changes.into_iter().filter(is_new).collect();
                    }
                    Err(reason) => plan.refuse(&step, &format!("{reason:#}")),
                },
            }
            if !step.changes.is_empty() {
                plan.steps.push(step);
            }
        }
        plan
    }

    pub fn changes(&self) -> Vec<Change> {
        self.steps.iter().flat_map(|step| step.changes.iter().cloned()).collect()
    }

    pub fn refuse(&mut self, step: &Step, reason: &str) {
        self.refusals.push(format!("{}: {reason}", step.label));
    }
}

fn changes(
    evidence: &Evidence,
    actions: &[Action],
    environment: &Environment,
) -> Result<Vec<Change>> {
    let mut changes = Vec::new();
    for action in actions {
        match action {
            Action::Write { library, .. } => vet_library(evidence, library, environment)?,
            Action::Enable(value) => vet_library(evidence, &value.name, environment)?,
            _ => {}
        }
        changes.extend(Change::for_action(action)?);
    }
    Ok(changes)
}

/// Refuses to register a library that fails, or that someone else could swap for their own.
fn vet_library(evidence: &Evidence, name: &OsText, environment: &Environment) -> Result<()> {
    let is_named =
        |driver: &&Driver| driver.library.lasting_name() == name || driver.library.name == *name;
    let Some(driver) = evidence.drivers.iter().find(is_named).filter(|driver| is_sound(driver))
    else {
        bail!("{name} does not work when loaded directly");
    };
    if let Some(part) = trust::weak_point_of_library(&driver.library.label().to_path(), environment)
    {
        bail!("another user could replace the library, through {}", shown(part));
    }
    Ok(())
}

/// It may have no device here, but does no harm.
fn is_sound(driver: &Driver) -> bool {
    let has_failed = driver.run.as_ref().is_some_and(|run| run.any_failed());
    driver.loaded() && !driver.broke_down() && !has_failed
}
