//! `diag fix`: show the certain repairs, make them, or take the last ones back. It acts only on
//! evidence that it has just gathered itself.

use crate::cli::{self, Common, Format};
use crate::diagnosis::{self, Diagnosis};
use crate::render;
use crate::repair::census::{self, Census};
use crate::repair::journal::{self, Store};
use crate::repair::plan::Plan;
use crate::repair::{Change, rehearsal};
use crate::report::repair::{Mode, Repair, RolledBack};
use crate::text::shown;
use anyhow::{Context, Result, anyhow, bail, ensure};
use picocl_diag_inspect::Inspector;
use picocl_diag_model::report::Report;
use picocl_diag_model::text::printable;
use picocl_diag_model::{Evidence, Subject};
use picocl_diag_rules::shell::quoted;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Duration;

pub fn run(subject: &Subject, options: &cli::Fix, common: &Common) -> Result<bool> {
    let fixer = Fixer { subject, options, timeout: common.timeout };
    let repair = if options.undo { fixer.undo()? } else { fixer.repair()? };
    render::print(&match common.format {
        Format::Json => render::json(&repair),
        _ => render::repair::report(&repair),
    })?;
    let is_accepted = repair.report.is_none_or(|report| common.accepts(report.verdict));
    Ok(is_accepted && repair.rolled_back.is_none())
}

/// One run of the command.
struct Fixer<'a> {
    subject: &'a Subject,
    options: &'a cli::Fix,
    timeout: Duration,
}

impl Fixer<'_> {
    fn repair(&self) -> Result<Repair> {
        let mut diagnosis = self.diagnose()?;
        let mut store = None;
        let wanted = self.plan(&diagnosis).changes();
        if self.options.apply && !wanted.is_empty() {
            ensure!(wanted.iter().all(Change::is_permitted), self.lacking_rights());
            store = Some(self.lock()?);
            // Another run may have been at work until now.
            diagnosis = self.diagnose()?;
        }

        let mut plan = self.plan(&diagnosis);
        rehearsal::sift(&mut plan, &diagnosis.evidence, &self.inspector())?;
        let changes = plan.changes();
        let mode = if self.options.apply { Mode::Applied } else { Mode::Planned };
        let mut repair = Repair::new(mode, &changes, None);
        repair.refusals = plan.refusals.iter().map(printable).collect();
        repair.report = Some(diagnosis.report);
        if let Some(store) = store
            && !changes.is_empty()
        {
            self.apply(&store, &changes, &diagnosis.evidence, &mut repair)?;
        }
        Ok(repair)
    }

    /// Makes the changes, and takes them back if they lose a device. `repair` is told which it was.
    fn apply(
        &self,
        store: &Store,
        changes: &[Change],
        earlier: &Evidence,
        repair: &mut Repair,
    ) -> Result<()> {
        let before = Census::of_machine(earlier, &self.inspector())?;
        let journal = store.apply(changes)?;
        match self.check_again(earlier, &before) {
            Ok(report) => {
                repair.journal = Some(shown(journal));
                repair.report = Some(report);
            }
            Err(error) => {
                let reason = printable(format!("{error:#}"));
                store.undo(&journal, changes).with_context(|| {
                    format!(
                        "the repair has to be taken back, because {reason}; run `diag fix --undo`"
                    )
                })?;
                let changes = std::mem::take(&mut repair.changes);
                repair.rolled_back = Some(RolledBack { reason, changes });
            }
        }
        Ok(())
    }

    /// The report on the repaired machine. It is an error if a device was lost, or nobody can tell.
    fn check_again(&self, earlier: &Evidence, before: &Census) -> Result<Report> {
        let Diagnosis { evidence, report, .. } = self.diagnose()?;
        let after = Census::of_machine(&evidence, &self.inspector())?;
        if let Some(loss) = before.loss_in(&after).or(census::registered_loss(earlier, &evidence)) {
            bail!(loss);
        }
        Ok(report)
    }

    fn undo(&self) -> Result<Repair> {
        let nothing = Repair::new(Mode::Undone, &[], None);
        if !self.state_directory().try_exists()? {
            return Ok(nothing);
        }
        let store = self.lock()?;
        let Some((journal, changes)) = store.latest()? else { return Ok(nothing) };
        ensure!(changes.iter().all(Change::is_permitted), self.lacking_rights());
        store.undo(&journal, &changes)?;
        Ok(Repair::new(Mode::Undone, &changes, Some(shown(journal))))
    }

    fn inspector(&self) -> Inspector {
        diagnosis::inspector(self.subject, self.timeout)
    }

    fn diagnose(&self) -> Result<Diagnosis> {
        diagnosis::gather(&self.inspector(), None, false).map(Diagnosis::of)
    }

    fn plan(&self, diagnosis: &Diagnosis) -> Plan {
        Plan::new(&diagnosis.evidence, &diagnosis.findings, &self.subject.environment)
    }

    fn state_directory(&self) -> PathBuf {
        match &self.options.state_dir {
            Some(chosen) => chosen.clone(),
            None => journal::default_directory(&self.subject.environment),
        }
    }

    fn lock(&self) -> Result<Store> {
        let directory = self.state_directory();
        Store::lock(&directory, &self.subject.environment).map_err(|error| {
            match error.downcast_ref().map(std::io::Error::kind) {
                Some(ErrorKind::PermissionDenied) => anyhow!(self.lacking_rights()),
                _ => error.context(format!("cannot use {}", shown(&directory))),
            }
        })
    }

    /// Says how to run the same command with the rights that it needs.
    fn lacking_rights(&self) -> String {
        let refusal = "nothing was changed, for lack of the right to";
        if cfg!(windows) {
            return format!("{refusal}. Run the same command in an administrator's prompt");
        }
        let program = std::env::current_exe().unwrap_or("diag".into());
        let flag = if self.options.undo { "--undo" } else { "--apply" };
        let mut command = format!("sudo {} fix {flag}", quoted(&program.into()));
        if let Some(directory) = &self.options.state_dir {
            command += &format!(" --state-dir {}", quoted(&directory.into()));
        }
        format!("{refusal}. Where the files are not read-only, run: {command}")
    }
}
