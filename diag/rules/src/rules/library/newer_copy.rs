//! The part of `dependency-incompatible` about a driver that brings a newer copy of a library than
//! the system or the program has. A process holds one copy, so the driver works only where its own comes first.

use super::cannot_start;
use crate::rules::loader::loaded_together;
use crate::rules::prelude::*;
use picocl_diag_model::facts::{Defect, NewerCopy};
use picocl_diag_model::variables::PRELOAD;

/// A driver, and the libraries of which it needs its own copies.
struct Suspect<'c> {
    driver: &'c Driver,
    copies: Vec<&'c NewerCopy>,
    /// Whether its own run met the subject's program's copies. If not, that run passed.
    met_programs_copies: bool,
}

fn suspects<'c>(case: &'c Case<'_>) -> impl Iterator<Item = Suspect<'c>> {
    let unloaded = case.in_use().filter(|driver| driver.run.is_some() && !driver.loaded());
    let stopped = unloaded.filter(|driver| !driver.library.newer_copies.is_empty());
    let stopped = stopped.filter(|driver| {
        !driver.library.from_program.is_empty()
            && matches!(driver.library.defect, Some(Defect::Incompatible(_)))
    });
    let in_program = stopped.map(|driver| Suspect {
        driver,
        copies: driver.library.newer_copies.iter().collect(),
        met_programs_copies: true,
    });
    in_program.chain(at_risk(case))
}

/// The drivers that pass alone, and would not after the system's copies.
fn at_risk<'c>(case: &'c Case<'_>) -> impl Iterator<Item = Suspect<'c>> {
    // Where the program's libraries are known, only another driver can bring such a copy in.
    let may_meet_them = |driver: &Driver| case.subject.libraries.is_empty() || case.is_lost(driver);
    // The programs that come with the loader in use get the libraries that lie beside it.
    let loader = case.facts.loader().and_then(|loader| loader.library.real.as_ref());
    let is_foreign =
        move |copy: &&NewerCopy| loader.is_none_or(|it| it.parent() != copy.own.parent());
    loaded_together(case).filter(move |it| it.passed() && may_meet_them(it)).filter_map(
        move |driver| {
            let copies: Vec<_> = driver.library.newer_copies.iter().filter(is_foreign).collect();
            (!copies.is_empty()).then_some(Suspect { driver, copies, met_programs_copies: false })
        },
    )
}

impl Suspect<'_> {
    /// The experiment as a program meets it that has those libraries loaded already.
    fn in_program(&self, experiment: Experiment) -> Experiment {
        if self.met_programs_copies {
            return experiment;
        }
        let preloads = self.copies.iter().map(|copy| Change::Preload(copy.name.clone()));
        preloads.fold(experiment, Experiment::with)
    }

    /// The experiment that shows the fault, unless the driver's own run has done so.
    fn listing(&self) -> Option<Experiment> {
        let listing = Experiment::on_driver(self.driver.index, Work::List);
        (!self.met_programs_copies).then(|| self.in_program(listing))
    }

    /// The listing in such a program, if the driver was missing from it.
    fn failure<'c>(&self, case: &'c Case<'_>) -> Option<&'c Run> {
        match self.listing() {
            Some(listing) => case.trial(&listing).filter(|run| self.driver.is_lost_in(run)),
            None => case.drivers[self.driver.index].run.as_ref(),
        }
    }

    /// The value that puts the driver's copies first. It cannot hold a path with a separator.
    fn preload(&self, case: &Case<'_>) -> Option<OsText> {
        let own = self.copies.iter().map(|copy| copy.own.clone());
        if own.clone().any(|path| path.as_str().contains([' ', ':'])) {
            return None;
        }
        let present = case.environment().non_empty(PRELOAD).cloned();
        Some(OsText::list(present.into_iter().chain(own), ':'))
    }

    /// The check of the driver with that value, and the view, which must lose no other driver to it.
    fn rehearsals(&self, case: &Case<'_>) -> Option<[Experiment; 2]> {
        let change = Change::Variable(PRELOAD.into(), Some(self.preload(case)?));
        let check = Experiment::on_driver(self.driver.index, Work::Check);
        Some([check, Experiment::view()].map(|it| self.in_program(it.with(change.clone()))))
    }

    fn is_cured(&self, case: &Case<'_>) -> bool {
        let Some([check, view]) = self.rehearsals(case) else { return false };
        let (Some(check), Some(view)) = (case.trial(&check), case.trial(&view)) else {
            return false;
        };
        let is_listed = |own| view.platforms.iter().any(|listed| listed.is_like(own));
        let is_newly_lost = |it: &Driver| it.is_lost_in(view) && !case.is_lost(it);
        let loses_none = !self.driver.is_lost_in(view) && !loaded_together(case).any(is_newly_lost);
        check.is_healthy() && check.platforms.iter().all(is_listed) && loses_none
    }
}

pub fn experiments(case: &Case<'_>) -> Vec<Experiment> {
    let mut experiments = Vec::new();
    for suspect in suspects(case) {
        experiments.extend(suspect.listing());
        if suspect.failure(case).is_some() {
            experiments.extend(suspect.rehearsals(case).into_iter().flatten());
        }
    }
    experiments
}

pub fn candidates<'c>(case: &'c Case<'_>) -> Vec<Candidate<'c>> {
    suspects(case).filter_map(|suspect| candidate(case, &suspect)).collect()
}

fn candidate<'c>(case: &'c Case<'_>, suspect: &Suspect<'c>) -> Option<Candidate<'c>> {
    let (run, driver) = (suspect.failure(case)?, suspect.driver);
    let names: Vec<_> = suspect.copies.iter().map(|copy| copy.name.to_string()).collect();
    let names = names.join(" and ");
    let mut candidate = if suspect.met_programs_copies {
        let how =
            if suspect.copies.iter().any(|it| it.is_loaded) { "had loaded" } else { "brings" };
        cannot_start(
            driver,
            format!(
                "the driver needs a newer {names} than the program {how}, so it cannot be loaded there"
            ),
        )
    } else {
        let message = format!(
            "the driver needs a newer {names} than the system's, so it vanishes from each program that has loaded that first, as C++ and Python programs do"
        );
        Candidate::new(Stage::Library, Impact::Breaks, driver.label(), message)
            .explains([Symptom::Unlisted(driver.index)])
    };
    for NewerCopy { own, system, needed_by, reason, .. } in &suspect.copies {
        candidate = candidate.evidence([
            format!("{system} will not do for {needed_by}: {reason}"),
            format!("loaded alone, the driver gets {own}"),
        ]);
    }
    candidate = candidate.evidence(run.open_error()).evidence(run.complaints());
    Some(match suspect.preload(case).filter(|_| suspect.is_cured(case)) {
        Some(value) => candidate
            .proven_by([format!("with {PRELOAD}={value}, the driver passes in such a program")])
            .fix(
                "Have programs load the driver's copy first, or install a driver built for this system.",
                [Action::Set(PRELOAD.into(), Some(value))],
            ),
        None => candidate.fix("Install a driver built for this system.", []),
    })
}
