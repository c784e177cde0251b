//! Trying repairs on Windows. The loader reads no registry but the real one, so each DLL that a
//! repair would register is loaded in its place, ahead of every driver that works.

use super::plan::{Plan, Step};
use crate::evidence::Evidence;
use crate::probe::Prober;
use crate::probe::plan::driver_job;
use crate::probe::protocol::{Job, Task};
use anyhow::Result;

/// Leaves in the plan only the steps that, made together, lose no device.
pub fn sift(plan: &mut Plan, evidence: &Evidence, prober: &Prober) -> Result<()> {
    for step in std::mem::take(&mut plan.steps) {
        match loss(plan, &step, evidence, prober)? {
            Some(loss) => plan.refuse(&step, &format!("in a rehearsal, {loss}")),
            None => plan.steps.push(step),
        }
    }
    Ok(())
}

fn loss(plan: &Plan, step: &Step, evidence: &Evidence, prober: &Prober) -> Result<Option<String>> {
    if step.changes.iter().all(|change| change.registers().is_none()) {
        return Ok(None);
    }
    let changes = plan.steps.iter().chain([step]).flat_map(|step| &step.changes);
    let company: Vec<_> = changes.filter_map(|change| change.registers()).map(Into::into).collect();
    for (driver, alone) in evidence.runs() {
        if alone.is_healthy() && evidence.effective(driver).next().is_some() {
            let job = driver_job(&evidence.facts, &driver.library, Task::Check);
            if !prober.run(&Job { company: company.clone(), ..job })?.is_healthy() {
                return Ok(Some(format!("{} stopped working", driver.label())));
            }
        }
    }
    Ok(None)
}
