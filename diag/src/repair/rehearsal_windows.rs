//! Trying repairs on Windows. The loader reads no registry but the real one, so each DLL that a
//! repair would register is loaded in its place, ahead of every driver that works.

use super::plan::{Plan, Step};
use anyhow::Result;
use picocl_diag_inspect::Inspector;
use picocl_diag_inspect::jobs;
use picocl_diag_model::evidence::Evidence;
use picocl_diag_model::job::{Job, Task};

/// Leaves in the plan only the steps that, made together, lose no device.
pub fn sift(plan: &mut Plan, evidence: &Evidence, inspector: &Inspector) -> Result<()> {
    for step in std::mem::take(&mut plan.steps) {
        match loss(plan, &step, evidence, inspector)? {
            Some(loss) => plan.refuse(&step, &format!("in a rehearsal, {loss}")),
            None => plan.steps.push(step),
        }
    }
    Ok(())
}

fn loss(
    plan: &Plan,
    step: &Step,
    evidence: &Evidence,
    inspector: &Inspector,
) -> Result<Option<String>> {
    if step.changes.iter().all(|change| change.registers().is_none()) {
        return Ok(None);
    }
    let changes = plan.steps.iter().chain([step]).flat_map(|step| &step.changes);
    let new_drivers: Vec<_> =
        changes.filter_map(|change| change.registers()).map(Into::into).collect();
    for (driver, alone) in evidence.runs() {
        if alone.is_healthy() && evidence.effective(driver).next().is_some() {
            let job = jobs::for_driver(evidence, &driver.library, Task::Check);
            if !inspector.run(&Job { loaded_first: new_drivers.clone(), ..job })?.is_healthy() {
                return Ok(Some(format!("{} stopped working", driver.label())));
            }
        }
    }
    Ok(None)
}
