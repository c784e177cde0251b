//! What `info`, `build` and `bench` share: each makes a *tour*, doing one task on some devices.

use crate::anonymous::Anonymiser;
use crate::cli::{Common, Devices};
use crate::diagnosis;
use anyhow::Result;
use picocl_diag_inspect::Tour;
use picocl_diag_model::Subject;
use picocl_diag_model::job::Task;
use picocl_diag_model::report::Finding;
use picocl_diag_rules::{Reach, judge_tour, report};

/// Does a task on the chosen devices. The findings are for drivers that broke down, or for there
/// being nothing to work on.
pub fn make(
    subject: &Subject,
    task: &Task,
    devices: &Devices,
    common: &Common,
) -> Result<(Tour, Vec<Finding>)> {
    let mut tour = diagnosis::inspector(subject, common.timeout).tour(task, &devices.chosen)?;
    if common.anonymous {
        make_anonymous(&mut tour)?;
    }
    let is_users_program = matches!(task, Task::Build(_));
    let findings = judge_tour(&tour.evidence, reach(&tour, devices), is_users_program);
    let findings = findings.iter().map(|found| report::finding(&tour.evidence, found)).collect();
    Ok((tour, findings))
}

fn reach(tour: &Tour, devices: &Devices) -> Reach {
    if tour.chosen().next().is_some() {
        Reach::Devices
    } else if tour.stops.is_empty() {
        Reach::NoPlatform
    } else if devices.chosen.is_empty() {
        Reach::NoDevice
    } else {
        Reach::NoChosenDevice
    }
}

fn make_anonymous(tour: &mut Tour) -> Result<()> {
    let mut anonymiser = Anonymiser::new(&tour.evidence)?;
    tour.evidence = anonymiser.evidence(&tour.evidence)?;
    for stop in &mut tour.stops {
        let mut platform = anonymiser.copy(&stop.platform)?;
        // A binary is no part of a report, and its base 64 may look like a path.
        for (copy, original) in platform.devices.iter_mut().zip(&mut stop.platform.devices) {
            if let (Some(copy), Some(original)) = (&mut copy.built, &mut original.built) {
                copy.binary = original.binary.take();
            }
        }
        stop.platform = platform;
    }
    Ok(())
}
