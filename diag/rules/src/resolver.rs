//! Choosing among the candidates, and settling how grave each is.

use crate::candidate::{Candidate, Impact, Stage};
use crate::case::{Case, vendor_of};
use crate::gpu::Gpu;
use crate::rules::Rule;
use crate::symptom::Symptom;
use picocl_diag_model::Finding;
use picocl_diag_model::evidence::Driver;
use picocl_diag_model::finding::Severity;
use std::collections::HashMap;

/// What the rules make of some evidence.
#[derive(Debug, Default)]
pub struct Judgement {
    /// Errors, then warnings, then notes.
    pub findings: Vec<Finding>,
    /// The candidates that a finding made needless.
    pub suppressed: Vec<Suppressed>,
}

/// A candidate that was dropped.
#[derive(Debug)]
pub struct Suppressed {
    /// What it would have said.
    pub finding: Finding,
    /// The code of the finding that explains its symptoms.
    pub by: &'static str,
}

/// Weighs the candidates of these rules, the earliest stage first.
pub fn resolve(rules: &[Rule], case: &Case<'_>) -> Judgement {
    let mut candidates = Vec::new();
    for rule in rules {
        candidates.extend((rule.candidates)(case).into_iter().map(|it| (rule.code, it)));
    }
    if case.obstacle.is_some() {
        // What was never read or run would look absent or broken.
        candidates
            .retain(|(_, candidate)| matches!(candidate.stage, Stage::Check | Stage::Program));
    }
    if case.is_only_observed() {
        candidates.retain(|(_, candidate)| candidate.stage == Stage::Program);
    }
    // The code only breaks ties, so that the order of the rules never shows.
    candidates.sort_by_key(|(code, it)| (it.stage, it.finding.certainty, *code));
    let fallbacks =
        candidates.split_off(candidates.partition_point(|(_, it)| it.stage < Stage::Fallback));

    let (judgement, explained, suspects) = Default::default();
    let mut resolver = Resolver { case, judgement, explained, suspects };
    for (code, candidate) in candidates {
        resolver.consider(code, candidate);
    }
    resolver.escalate_suspects();
    for (code, candidate) in fallbacks {
        resolver.consider(code, candidate);
    }
    resolver.judgement.findings.sort_by_key(|finding| finding.severity);
    resolver.judgement
}

struct Resolver<'c> {
    case: &'c Case<'c>,
    judgement: Judgement,
    /// Each explained symptom, with the code of its explanation.
    explained: HashMap<Symptom, &'static str>,
    /// The places of the mild findings that could be why no device passes.
    suspects: Vec<usize>,
}

impl Resolver<'_> {
    fn explanation(&self, symptom: Symptom) -> Option<&'static str> {
        self.explained.get(&symptom).or_else(|| self.explained.get(&symptom.whole()?)).copied()
    }

    fn consider(&mut self, code: &'static str, candidate: Candidate<'_>) {
        let mut finding = Finding { code, ..candidate.finding };
        finding.severity = severity(self.case, candidate.impact);
        if let Impact::StopsDriver(driver) = candidate.impact
            && let Some(vendor) = vendor_with_no_gpu(self.case, driver)
        {
            finding.evidence.push(format!("there is no {vendor} GPU here for it to serve"));
        }

        let explanations: Option<Vec<_>> =
            candidate.needless_after.iter().map(|&symptom| self.explanation(symptom)).collect();
        if let Some([by, ..]) = explanations.as_deref() {
            // The last guard proposes every failure, so dropping its candidates is no news.
            if candidate.stage != Stage::Unexplained {
                self.judgement.suppressed.push(Suppressed { finding, by });
            }
            return;
        }
        let is_error = finding.severity == Severity::Error;
        for symptom in candidate.explained {
            if symptom == Symptom::NoDevice && !is_error {
                self.suspects.push(self.judgement.findings.len());
            } else {
                self.explained.entry(symptom).or_insert(code);
            }
        }
        if is_error {
            self.explained.entry(Symptom::NothingOffered).or_insert(code);
        }
        self.judgement.findings.push(finding);
    }

    /// Makes errors of the suspects, if there is no device and no surer cause was found.
    fn escalate_suspects(&mut self) {
        if !self.case.has_nothing() || self.explanation(Symptom::NoDevice).is_some() {
            return;
        }
        for &place in &self.suspects {
            let finding = &mut self.judgement.findings[place];
            finding.severity = Severity::Error;
            self.explained.insert(Symptom::NoDevice, finding.code);
            self.explained.insert(Symptom::NothingOffered, finding.code);
        }
    }
}

/// How grave an impact is, while some device passes.
pub fn severity(case: &Case<'_>, impact: Impact<'_>) -> Severity {
    match impact {
        Impact::Breaks => Severity::Error,
        Impact::Hazard => Severity::Warning,
        Impact::Harmless => Severity::Note,
        Impact::LosesGpu(gpu) => severity_of_losing(case, gpu),
        // Images that are made for every vendor have such entries.
        Impact::StopsDriver(driver) if vendor_with_no_gpu(case, driver).is_some() => {
            Severity::Warning
        }
        Impact::StopsDriver(_) => Severity::Error,
    }
}

/// Hardware that its owner has chosen not to use is no error.
fn severity_of_losing(case: &Case<'_>, gpu: Gpu<'_>) -> Severity {
    let has_runtime = case.runtimes(gpu).next().is_some();
    if case.is_unused(gpu) {
        // A runtime that never comes unasked suggests that someone forgot to pass the GPU in.
        let is_missed = has_runtime && !gpu.vendor.runtime.comes_unasked && !gpu.is_reserved();
        if is_missed && !case.is_served(gpu) { Severity::Warning } else { Severity::Note }
    } else if case.any_gpu_passed || case.is_served(gpu) {
        if gpu.is_integrated() { Severity::Note } else { Severity::Warning }
    } else if has_runtime {
        Severity::Error
    } else {
        Severity::Note
    }
}

/// The name of a driver's vendor, if that has no usable GPU here and another device passes.
fn vendor_with_no_gpu(case: &Case<'_>, driver: &Driver) -> Option<&'static str> {
    let has_devices = driver.run.as_ref().is_some_and(|run| run.has_devices());
    let vendor = vendor_of(driver).filter(|vendor| vendor.gpus.is_some() && !has_devices)?;
    let mut gpus = case.gpus.iter().filter(|gpu| gpu.vendor == vendor);
    let has_usable_gpu = gpus.any(|&gpu| !case.is_unused(gpu));
    (case.any_passed && !has_usable_gpu).then_some(vendor.name)
}
