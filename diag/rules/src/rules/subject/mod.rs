//! Rules about a subject other than `diag`'s own shell: a process, a unit or an account.

pub mod conditions_not_taken;
pub mod subject_differs;
pub mod unit_setting;

use crate::rules::prelude::*;
use crate::visit::search::{self, Cause};
use picocl_diag_model::visit::{Alteration, Visit, WorkingDevice};

/// The visit, with the cause that its repeats have proven.
fn proven_cause<'c>(case: &'c Case<'_>) -> Option<(&'c Visit, Cause<'c>)> {
    let visit = case.visit.as_ref()?;
    Some((visit, search::cause(visit).ok()??))
}

/// Whether a cause is among the settings of a unit.
fn is_in_unit(cause: &Cause<'_>) -> bool {
    cause.guilty.iter().any(|difference| matches!(difference, Alteration::Without(..)))
}

fn names(devices: &[&WorkingDevice]) -> String {
    devices.iter().map(|device| device.name.as_str()).collect::<Vec<_>>().join(", ")
}

/// The candidate for a proven cause, which explains all that went away with it. `condition` says
/// what the subject has, as in "with PrivateDevices=yes".
fn blame<'c>(
    case: &'c Case<'_>,
    visit: &Visit,
    cause: &Cause<'_>,
    subject: String,
    condition: &str,
) -> Candidate<'c> {
    let gained = cause.cured.beyond(&visit.own);
    let is_gained = |driver: &&Driver| gained.iter().any(|it| it.driver == *driver.label());
    let cured: Vec<_> = case.drivers.iter().filter(is_gained).collect();
    let is_failure = visit.own.devices.is_empty()
        || cured.iter().any(|driver| driver.role != Role::Spare && !driver.passed());
    let impact = if is_failure { Impact::Breaks } else { Impact::Hazard };
    let message = format!("{condition}, {} cannot use {}", visit.whom, names(&gained));
    let mut candidate = Candidate::new(Stage::Subject, impact, subject, message)
        .evidence(&visit.own.causes)
        .excuses(cured)
        .explains([Symptom::NoDevice]);
    if gained.iter().any(|device| device.is_gpu) {
        let drivers = gained.iter().map(|device| &device.driver);
        let vendors = drivers.filter_map(|driver| crate::knowledge::KNOWLEDGE.vendor_of(driver));
        candidate = candidate.explains(vendors.map(|vendor| Symptom::Gpus(vendor.name)));
    }
    candidate
}
