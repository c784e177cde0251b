//! The two halves of a diagnosis: gathering evidence, and judging it.

use anyhow::Result;
use picocl_diag_inspect::{EnvironmentLoader, Inspector, environment_loaders};
use picocl_diag_model::evidence::ActiveEnvironment;
use picocl_diag_model::report::Report;
use picocl_diag_model::text::printable;
use picocl_diag_model::variables::LIBRARY;
use picocl_diag_model::{Evidence, Finding, Subject};
use picocl_diag_rules::knowledge::KNOWLEDGE;
use picocl_diag_rules::{self as rules, Suppressed};
use std::path::Path;
use std::time::{Duration, Instant};

/// Evidence, and what the rules make of it.
pub struct Diagnosis {
    pub evidence: Evidence,
    pub findings: Vec<Finding>,
    pub report: Report,
}

/// A new inspector, whose limit for all its jobs together starts now.
pub fn inspector(subject: &Subject, timeout: Duration) -> Inspector {
    Inspector::new(subject.clone(), &KNOWLEDGE, timeout)
}

/// Inspects the machine or an image, and tries every experiment that the rules ask for.
pub fn gather(inspector: &Inspector, image: Option<&Path>, thorough: bool) -> Result<Evidence> {
    let started = Instant::now();
    let mut evidence = inspector.inspect(image, thorough)?;
    complete(inspector, &mut evidence)?;
    evidence.elapsed = started.elapsed();
    Ok(evidence)
}

/// Inspects again through each loader that the subject's active environments have of their own.
pub fn add_environments(
    subject: &Subject,
    evidence: &mut Evidence,
    timeout: Duration,
) -> Result<()> {
    let has_chosen = subject.loader.is_some() || subject.environment.non_empty(LIBRARY).is_some();
    if has_chosen || !evidence.is_live() || evidence.obstacle.is_some() {
        return Ok(());
    }
    let checked = evidence.facts.loader().and_then(|loader| loader.library.real.as_ref());
    for EnvironmentLoader { kind, prefix, subject } in environment_loaders(subject, checked) {
        let inspector = inspector(&subject, timeout);
        let mut inner = inspector.inspect_beside(evidence)?;
        complete(&inspector, &mut inner)?;
        evidence.elapsed += inner.elapsed;
        evidence.environments.push(ActiveEnvironment { kind, prefix, evidence: inner });
    }
    Ok(())
}

/// Adds the experiments that the rules ask for, and what their fixes have to know.
pub fn complete(inspector: &Inspector, evidence: &mut Evidence) -> Result<()> {
    loop {
        let experiments = rules::experiments(evidence);
        if experiments.is_empty() {
            break;
        }
        inspector.try_out(evidence, experiments)?;
    }
    inspector.add_footing(evidence, rules::changed_files(evidence));
    inspector.add_owners(evidence, &rules::report::faulty_files(evidence));
    Ok(())
}

impl Diagnosis {
    /// Judges the evidence. It runs nothing and reads nothing.
    pub fn of(evidence: Evidence) -> Self {
        let judgement = rules::judge(&evidence);
        for Suppressed { finding, by } in &judgement.suppressed {
            let Finding { code, subject, message, .. } = finding;
            let candidate = printable(format!("{code} {subject}: {message}"));
            log::info!("suppressed, because {by} explains it: {candidate}");
        }
        let report = rules::report::of(&evidence, &judgement.findings);
        Self { evidence, findings: judgement.findings, report }
    }
}
