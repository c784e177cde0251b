//! `diag fix`: show the certain repairs, make them, or take the last ones back.

use super::check::diagnose;
use crate::cli::{Check, Common, Fix, Format};
use crate::evidence::Evidence;
use crate::probe::Prober;
use crate::render;
use crate::repair::census::{self, Census};
use crate::repair::journal::{self, Store};
use crate::repair::plan::Plan;
use crate::repair::{Change, rehearsal};
use crate::report::Report;
use crate::report::repair::{Mode, Repair, RolledBack};
use crate::text::{printable, quoted, shown};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::io::ErrorKind;

pub fn run(options: &Fix, common: &Common) -> Result<bool> {
    let repair = if options.undo { undo(options)? } else { repair(options, common)? };
    render::print(&match common.format {
        Format::Json => render::json(&repair),
        _ => render::repair::report(&repair),
    })?;
    let is_accepted = repair.report.is_none_or(|report| common.accepts(report.verdict));
    Ok(is_accepted && repair.rolled_back.is_none())
}

fn repair(options: &Fix, common: &Common) -> Result<Repair> {
    let mode = if options.apply { Mode::Applied } else { Mode::Planned };
    let (mut evidence, mut findings, mut report) = diagnose(&Check::default(), common)?;
    let changes = Plan::new(&evidence, &findings).changes();
    let mut store = None;
    if options.apply && !changes.is_empty() {
        ensure!(changes.iter().all(Change::is_permitted), lacking_rights(options));
        store = Some(lock(options)?);
        // Another run may have been at work until now.
        (evidence, findings, report) = diagnose(&Check::default(), common)?;
    }
    let mut plan = Plan::new(&evidence, &findings);
    rehearsal::sift(&mut plan, &evidence, &Prober::new(common.timeout))?;
    let changes = plan.changes();
    let refusals = plan.refusals.iter().map(printable).collect();
    let planned = Repair { refusals, report: Some(report), ..Repair::new(mode, &changes, None) };
    let Some(store) = store.filter(|_| !changes.is_empty()) else { return Ok(planned) };

    let before = Census::of_machine(&evidence.facts, &Prober::new(common.timeout))?;
    let journal = store.apply(&changes)?;
    let reason = match check_again(&evidence, &before, common) {
        Ok(report) => {
            return Ok(Repair { journal: Some(shown(journal)), report: Some(report), ..planned });
        }
        Err(reason) => printable(format!("{reason:#}")),
    };
    store.undo(&journal, &changes).with_context(|| {
        format!("the repair has to be taken back, because {reason}; run `diag fix --undo`")
    })?;
    let rolled_back = Some(RolledBack { reason, changes: planned.changes });
    Ok(Repair { changes: Vec::new(), rolled_back, ..planned })
}

/// The report on the repaired machine. It is an error if a device was lost, or if nobody can tell.
fn check_again(earlier: &Evidence, before: &Census, common: &Common) -> Result<Report> {
    let (evidence, _, report) = diagnose(&Check::default(), common)?;
    let after = Census::of_machine(&evidence.facts, &Prober::new(common.timeout))?;
    if let Some(loss) = before.loss_in(&after).or(census::registered_loss(earlier, &evidence)) {
        bail!(loss);
    }
    Ok(report)
}

fn undo(options: &Fix) -> Result<Repair> {
    let nothing = Repair::new(Mode::Undone, &[], None);
    if !directory(options).try_exists()? {
        return Ok(nothing);
    }
    let store = lock(options)?;
    let Some((journal, changes)) = store.latest()? else { return Ok(nothing) };
    ensure!(changes.iter().all(Change::is_permitted), lacking_rights(options));
    store.undo(&journal, &changes)?;
    Ok(Repair::new(Mode::Undone, &changes, Some(shown(journal))))
}

fn directory(options: &Fix) -> std::path::PathBuf {
    options.state_dir.clone().unwrap_or_else(journal::default_directory)
}

fn lock(options: &Fix) -> Result<Store> {
    Store::lock(&directory(options)).map_err(|error| {
        match error.downcast_ref().map(std::io::Error::kind) {
            Some(ErrorKind::PermissionDenied) => anyhow!(lacking_rights(options)),
            _ => error.context(format!("cannot use {}", shown(directory(options)))),
        }
    })
}

fn lacking_rights(options: &Fix) -> String {
    let flag = if options.undo { "--undo" } else { "--apply" };
    let how = if cfg!(windows) {
        "Run the same command in an administrator's prompt".into()
    } else {
        let program = quoted(std::env::current_exe().unwrap_or("diag".into()));
        let state = options.state_dir.as_ref().map(|path| format!(" --state-dir {}", quoted(path)));
        format!(
            "Where the files are not read-only, run: sudo {program} fix {flag}{}",
            state.unwrap_or_default()
        )
    };
    format!("nothing was changed, for lack of the right to. {how}")
}
