//! The rules by which `diag` turns evidence into findings. Nothing here does I/O, so the same
//! evidence gives the same findings on any machine.
//!
//! Each [`Rule`] asks for the experiments that it needs, and proposes *candidates*: findings, each
//! with the *symptoms* that it would explain. No rule sees another's candidates. The resolver keeps
//! one candidate for each symptom, and settles how grave it is.

mod candidate;
mod case;
mod clues;
mod cure;
mod failure;
mod fixes;
mod gpu;
mod harmless;
pub mod knowledge;
pub mod program;
pub mod report;
mod resolver;
mod rules;
pub mod shell;
mod symptom;
mod tour;
pub mod visit;

pub use resolver::{Judgement, Suppressed};
pub use rules::{ALL as RULES, Rule};
pub use tour::{Reach, judge_tour};

use case::Case;
use picocl_diag_model::action::Action;
use picocl_diag_model::experiment::Experiment;
use picocl_diag_model::{Evidence, OsText};
use std::collections::HashSet;

/// The experiments that the rules want and that have not been tried. Ask again once they have been
/// recorded, until there are none: one result may call for the next experiment.
pub fn experiments(evidence: &Evidence) -> Vec<Experiment> {
    if !evidence.is_live() || evidence.obstacle.is_some() || evidence.is_only_observed() {
        return Vec::new();
    }
    let case = Case::new(evidence);
    let mut wanted: Vec<_> = RULES.iter().flat_map(|rule| (rule.experiments)(&case)).collect();
    wanted.extend(harmless::experiments(evidence));
    let mut seen = HashSet::new();
    wanted.retain(|it| evidence.attempt(it).is_none() && seen.insert(it.clone()));
    wanted
}

/// The files that fixes would change. [`judge`] needs their places and footings among the facts.
pub fn changed_files(evidence: &Evidence) -> Vec<OsText> {
    let findings = resolver::resolve(RULES, &Case::new(evidence)).findings;
    let actions = findings.iter().flat_map(|finding| &finding.actions);
    actions.flat_map(Action::files).cloned().collect()
}

/// Judges the evidence by every rule.
pub fn judge(evidence: &Evidence) -> Judgement {
    judge_by(RULES, evidence)
}

/// Judges the evidence by these rules, whose order does not matter.
pub fn judge_by(rules: &[Rule], evidence: &Evidence) -> Judgement {
    let case = Case::new(evidence);
    let mut judgement = resolver::resolve(rules, &case);
    harmless::review(&case, &mut judgement.findings);
    judgement
}
