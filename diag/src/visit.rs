//! Gathering the evidence on a process, a unit or an account: the caller's half and the visitor's.

use crate::{diagnosis, saved};
use anyhow::{Context, Result};
use picocl_diag_inspect::holders;
use picocl_diag_inspect::visit::{Destination, Errand, send_reply};
use picocl_diag_model::visit::{Gap, Tally, Visit, Whom};
use picocl_diag_model::{Evidence, Subject};
use picocl_diag_rules::knowledge::KNOWLEDGE;
use picocl_diag_rules::visit as rules;
use std::time::{Duration, Instant};

/// The most repeats of one visit. Finding two guilty settings among fifty takes about thirty.
const MOST_REPEATS: usize = 120;

/// Does the work of a visitor: checks its own process, and sends the evidence.
pub fn visitor_main() -> Result<()> {
    let errand = Errand::unpack()?;
    crate::files::survive(libc::SIGXFSZ);
    let inspector = diagnosis::inspector(&errand.settle_in(), errand.timeout);
    let evidence = if errand.seeks_causes {
        diagnosis::gather(&inspector, None, errand.thorough)?
    } else {
        inspector.inspect(None, false)?
    };
    send_reply(&evidence)
}

/// Visits the subject, compares it with the caller, and makes every repeat that the rules ask for.
pub fn gather(
    whom: &Whom,
    caller: &Subject,
    timeout: Duration,
    thorough: bool,
) -> Result<Evidence> {
    let started = Instant::now();
    let mut destination = Destination::find(whom, caller, &KNOWLEDGE, timeout)?;
    let reply = destination.first_visit(thorough);
    let mut gaps = destination.gaps();
    let mut evidence = match (read(reply, &destination), destination.files()) {
        (Ok(evidence), _) => evidence,
        (Err(error), Some(files)) => {
            gaps = vec![Gap::AllButFiles(format!("{error:#}"))];
            diagnosis::gather(&diagnosis::inspector(caller, timeout), Some(&files), false)?
        }
        (Err(error), None) => return Err(error.context(format!("cannot check {whom}"))),
    };
    let mut visit = Visit {
        whom: destination.whom().clone(),
        is_caller_privileged: caller.account.is_privileged,
        has_own_files: destination.has_own_files(),
        gaps,
        own: rules::tally(&evidence),
        shell: Tally::default(),
        differences: Vec::new(),
        is_narrowed: false,
        repeats: Vec::new(),
    };
    if evidence.is_live() {
        visit.differences = destination.differences(&evidence.subject, caller, &KNOWLEDGE);
        search(&destination, &mut visit);
        // The shell comes last, and only if it is needed. A driver that root loads may create the
        // nodes that were missing, or files that the subject cannot replace.
        if !rules::has_cause(&visit) {
            let shell = diagnosis::inspector(caller, timeout).inspect(None, false)?;
            visit.shell.devices = rules::tally(&shell).devices;
            search(&destination, &mut visit);
        }
        rules::forget_bystanders(&mut visit);
    }
    evidence.visit = Some(visit);
    evidence.elapsed = started.elapsed();
    Ok(evidence)
}

fn search(destination: &Destination, visit: &mut Visit) {
    while visit.repeats.len() < MOST_REPEATS
        && let Some(repeat) = rules::next_repeat(visit)
    {
        let reply = destination.repeat(&repeat, &rules::unit_lines(&repeat.alterations));
        // A repeat that does not even start has cured nothing.
        let mut tally = match read(reply, destination) {
            Ok(evidence) => rules::tally(&evidence),
            Err(error) => {
                log::info!("a repeat failed: {error:#}");
                Tally { has_failure: true, ..Tally::default() }
            }
        };
        log::info!("working devices: {}, with {:?}", tally.devices.len(), repeat.alterations);
        tally.causes.clear();
        visit.repeats.push((repeat, tally));
    }
}

/// Reads a visitor's reply as warily as a saved file.
fn read(reply: Result<Vec<u8>>, destination: &Destination) -> Result<Evidence> {
    let mut evidence = saved::read(&reply?[..]).context("its answer cannot be read")?;
    (evidence.visit, evidence.observation, evidence.facts.host.image) = (None, None, None);
    evidence.environments.clear();
    destination.complete(&mut evidence);
    // The visitor may see fewer of the other processes.
    holders::add(&mut evidence, &KNOWLEDGE);
    Ok(evidence)
}
