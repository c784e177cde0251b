//! The third stage: pure rules that turn evidence into findings.

mod driver;
mod fixes;
mod harmless;
mod host;
mod library;
mod loader;
mod registration;

use crate::evidence::{Driver, Evidence};
use crate::facts::Defect;
use crate::finding::{Finding, Severity};
use crate::probe::tour::Tour;
use fixes::*;
use std::collections::HashSet;

pub struct Rule {
    pub code: &'static str,
    /// What the finding means, its causes and its fixes, in Markdown.
    pub explanation: &'static str,
    check: fn(&Evidence, &mut Findings),
}

/// Every rule, the most specific first: what one explains, later ones leave alone.
pub const ALL: &[Rule] = &[
    driver::check_incomplete::RULE,
    registration::leftover_test_entry::RULE,
    registration::icd_names_loader::RULE,
    registration::icd_unreadable::RULE,
    registration::icd_malformed::RULE,
    loader::no_loader::RULE,
    loader::env_override::RULE,
    loader::loader_shadowed::RULE,
    registration::icd_ignored::RULE,
    registration::unregistered_driver::RULE,
    host::unsupported_environment::RULE,
    library::library_wrong_arch::RULE,
    library::library_missing::RULE,
    library::dependency_missing::RULE,
    library::dependency_incompatible::RULE,
    library::library_damaged::RULE,
    library::not_an_icd::RULE,
    driver::devices_disabled::RULE,
    driver::cache_unusable::RULE,
    driver::linker_missing::RULE,
    host::kernel_driver_unbound::RULE,
    host::kernel_module_mismatch::RULE,
    host::node_missing::RULE,
    host::node_permission::RULE,
    driver::companion_missing::RULE,
    driver::driver_crash::RULE,
    driver::driver_hang::RULE,
    driver::context_failed::RULE,
    driver::build_failed::RULE,
    driver::run_failed::RULE,
    driver::wrong_result::RULE,
    driver::profiling_unreliable::RULE,
    driver::query_invalid::RULE,
    host::gpu_without_runtime::RULE,
    host::gpu_unsupported::RULE,
    registration::duplicate_driver::RULE,
    loader::layer_broken::RULE,
    loader::driver_conflict::RULE,
    loader::loader_drops_driver::RULE,
    loader::loader_dispatch::RULE,
    loader::loader_link_missing::RULE,
    loader::empty_first_platform::RULE,
    registration::no_driver::RULE,
    driver::no_devices::RULE,
];

/// Something that is wrong, and that needs one explanation and no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Symptom {
    /// The entry with this index does not do its job.
    Entry(usize),
    /// The driver with this index does not work.
    Driver(usize),
    /// The loader does not show the driver with this index.
    Unlisted(usize),
    /// Programs crash or hang in the loader.
    Application,
    /// A device that passes directly fails through the loader.
    ThroughLoader,
    /// A variable sends the loader to the wrong place.
    Redirection,
    /// No driver serves the GPUs of the vendor with this name.
    Gpu(&'static str),
    /// Some GPUs of the vendor with this name are kept for other uses.
    Withheld(&'static str),
    /// No driver is registered, or no device passes.
    NothingWorks,
}

/// The findings so far, and the symptoms that they explain.
#[derive(Default)]
pub struct Findings {
    code: &'static str,
    list: Vec<Finding>,
    explained: HashSet<Symptom>,
    /// Indices into `list` of the findings that become errors if nothing else explains why nothing works.
    suspects: Vec<usize>,
}

/// Runs every rule. Errors come first, then warnings, then notes.
pub fn judge(evidence: &Evidence) -> Vec<Finding> {
    let mut findings = apply(ALL, evidence);
    harmless::review(evidence, &mut findings);
    findings
}

/// The files that fixes would change. `judge` needs their footing among the facts.
pub fn changed_files(evidence: &Evidence) -> Vec<std::path::PathBuf> {
    let findings = apply(ALL, evidence);
    let actions = findings.iter().flat_map(|finding| &finding.actions);
    actions.flat_map(crate::action::Action::files).map(Into::into).collect()
}

/// The findings that belong beside another command's results. The rest are for `diag check`.
pub fn judge_tour(tour: &Tour, is_selective: bool) -> Vec<Finding> {
    let mut findings = apply(
        &[driver::check_incomplete::RULE, driver::driver_crash::RULE, driver::driver_hang::RULE],
        &tour.evidence,
    );
    if findings.is_empty() {
        findings.extend(breakdown_in_company(&tour.evidence));
    }
    if findings.is_empty() && tour.chosen().next().is_none() {
        let (code, message, advice) = match &tour.stops[..] {
            [] => (
                registration::no_driver::RULE.code,
                "programs see no OpenCL platform",
                "Run `diag check` to find the cause.",
            ),
            _ if is_selective => (
                driver::no_devices::RULE.code,
                "no device matches --device",
                "Run `diag info -l` to list the devices.",
            ),
            _ => (
                driver::no_devices::RULE.code,
                "programs see no OpenCL device",
                "Run `diag check` to find the cause.",
            ),
        };
        findings.push(Finding { code, ..Finding::error("OpenCL", message).fix(advice, []) });
    }
    findings
}

/// A crash or hang through the loader that no driver repeated alone. Programs meet it all the same.
fn breakdown_in_company(evidence: &Evidence) -> Option<Finding> {
    let view = evidence.application.as_ref()?;
    let breakdown = view.breakdown.as_ref()?;
    let loaded = evidence.in_use().filter(|driver| driver.loaded());
    let rule = if loaded.count() > 1 && evidence.facts.layers.is_empty() {
        loader::driver_conflict::RULE
    } else if breakdown.is_hang() {
        driver::driver_hang::RULE
    } else {
        driver::driver_crash::RULE
    };
    let finding = Finding::error("OpenCL", format!("a program that uses the loader {breakdown}"))
        .evidence(["the results are from each driver loaded alone"])
        .evidence(view.printed())
        .fix("Run `diag check` to find the cause.", []);
    Some(Finding { code: rule.code, ..finding })
}

fn apply(rules: &[Rule], evidence: &Evidence) -> Vec<Finding> {
    let mut findings = Findings::default();
    for rule in rules {
        findings.code = rule.code;
        (rule.check)(evidence, &mut findings);
    }
    findings.list.sort_by_key(|finding| finding.severity);
    findings.list
}

impl Findings {
    fn add(&mut self, finding: Finding, explains: impl IntoIterator<Item = Symptom>) {
        self.list.push(Finding { code: self.code, ..finding });
        self.cover(explains);
    }

    /// Adds the reason why a driver does not work, with all that follows from it.
    fn blame(&mut self, driver: &Driver, finding: Finding) {
        let is_error = finding.severity == Severity::Error;
        self.add(finding, is_error.then_some(Symptom::NothingWorks));
        self.excuse(driver);
    }

    /// Marks all that is wrong with a driver as following from a finding.
    fn excuse(&mut self, driver: &Driver) {
        self.cover([Symptom::Driver(driver.index), Symptom::Unlisted(driver.index)]);
        self.cover(driver.library.vendor().map(|vendor| Symptom::Gpu(vendor.name)));
        let is_damaged = matches!(driver.library.defect, Some(Defect::Damaged(_)));
        self.cover((driver.broke_down() || is_damaged).then_some(Symptom::Application));
    }

    /// Marks the last finding as one that may be why nothing works.
    fn suspect_last(&mut self) {
        self.suspects.extend(self.list.len().checked_sub(1));
    }

    /// Makes errors of the suspects, if nothing works and no surer cause was found.
    fn escalate(&mut self, evidence: &Evidence) {
        if evidence.has_nothing() && !self.explain(Symptom::NothingWorks) {
            for index in std::mem::take(&mut self.suspects) {
                self.list[index].severity = Severity::Error;
                self.cover([Symptom::NothingWorks]);
            }
        }
    }

    fn has_error(&self) -> bool {
        self.list.iter().any(|finding| finding.severity == Severity::Error)
    }

    fn cover(&mut self, symptoms: impl IntoIterator<Item = Symptom>) {
        self.explained.extend(symptoms);
    }

    fn explain(&self, symptom: Symptom) -> bool {
        self.explained.contains(&symptom)
    }

    /// The drivers in use that no finding has blamed yet.
    fn open<'e>(&self, evidence: &'e Evidence) -> Vec<&'e Driver> {
        evidence.in_use().filter(|driver| !self.explain(Symptom::Driver(driver.index))).collect()
    }
}
