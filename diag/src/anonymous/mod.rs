//! Taking the names of the account, the host and private directories out of evidence. A report is
//! made anonymous by making it from such evidence.

mod strings;

use crate::redact::Redactor;
use anyhow::{Result, ensure};
use picocl_diag_model::action::Action;
use picocl_diag_model::experiment::Change;
use picocl_diag_model::facts::Binding;
use picocl_diag_model::finding::{Certainty, Severity};
use picocl_diag_model::variables::*;
use picocl_diag_model::visit::Whom;
use picocl_diag_model::{Evidence, OsText};
use picocl_diag_rules::knowledge::KNOWLEDGE;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::collections::HashSet;
use strings::Kind;

/// What stands in for the name of a visited unit, which may be a product's or a person's.
const ANONYMOUS_UNIT: &str = "unit1.service";

/// The evidence without those names. It gives the same findings as the original.
pub fn evidence(original: &Evidence) -> Result<Evidence> {
    let anonymous = Anonymiser::new(original)?.evidence(original)?;
    ensure!(
        outline(&anonymous) == outline(original),
        "taking the names out would change the findings; use text or JSON without --anonymous"
    );
    Ok(anonymous)
}

/// What has to stay the same about the findings.
fn outline(evidence: &Evidence) -> Vec<(&'static str, Severity, Certainty)> {
    let findings = picocl_diag_rules::judge(evidence).findings;
    let mut outline: Vec<_> =
        findings.iter().map(|found| (found.code, found.severity, found.certainty)).collect();
    outline.sort();
    outline.extend(evidence.environments.iter().flat_map(|it| self::outline(&it.evidence)));
    outline
}

/// Knows the names in one inspection, and gives each the same stand-in wherever it is.
pub(crate) struct Anonymiser {
    redactor: Redactor,
    list_separator: char,
    /// The variables' values, which may be lists of paths.
    values: HashSet<String>,
    /// The variables' names, which are never paths.
    variables: HashSet<String>,
}

impl Anonymiser {
    pub fn new(evidence: &Evidence) -> Result<Self> {
        let (subject, host) = (&evidence.subject, &evidence.facts.host);
        let environment = &subject.environment.0;
        let mut this = Self {
            redactor: Redactor::new(&[&subject.account.name], &[&host.name]),
            list_separator: host.family.list_separator(),
            values: environment.values().flatten().map(|value| value.as_str().into()).collect(),
            variables: environment.keys().map(|name| name.as_str().into()).collect(),
        };
        let inner = evidence.environments.iter().map(|environment| &environment.evidence);
        for product in inner.chain([evidence]).flat_map(products) {
            this.redactor.learn_product(product);
        }
        // These are directories whatever they look like, and are replaced wherever they turn up.
        for name in directory_variables() {
            let value = subject.environment.get(name);
            for item in value.iter().flat_map(|value| value.items(this.list_separator)) {
                this.redactor.learn_path(item.as_str());
                this.redactor.path(&format!("{}/", item.as_str()));
            }
        }
        strings::rewritten(evidence, |text, kind| {
            if kind == Kind::FromSystem {
                for path in this.items(text) {
                    this.redactor.learn_path(path);
                    this.redactor.learn_path(&OsText::from(path).to_string());
                    // A name that was once seen to be a directory's is replaced in every place.
                    this.redactor.path(path);
                }
            }
            text.into()
        })?;
        Ok(this)
    }

    /// A copy of the evidence without the names.
    pub fn evidence(&mut self, original: &Evidence) -> Result<Evidence> {
        let mut trimmed = original.clone();
        drop_unknown_variables(&mut trimmed);
        for environment in &mut trimmed.environments {
            drop_unknown_variables(&mut environment.evidence);
        }
        let mut evidence = self.copy(&trimmed)?;
        // In prose, a name that is also an ordinary word has to stay. In these fields it need not.
        evidence.subject.account.name = self.redactor.name(&original.subject.account.name);
        evidence.facts.host.name = self.redactor.name(&original.facts.host.name);
        for environment in &mut evidence.environments {
            environment.evidence.subject.account.name = evidence.subject.account.name.clone();
            environment.evidence.facts.host.name = evidence.facts.host.name.clone();
        }
        if let Some(visit) = &mut evidence.visit {
            match &mut visit.whom {
                Whom::Account(name) => name.clone_from(&evidence.subject.account.name),
                Whom::Unit(name) => *name = ANONYMOUS_UNIT.into(),
                Whom::Process(_) => {}
            }
            if let Some(service) = &mut evidence.facts.surroundings.service {
                service.unit = Some(ANONYMOUS_UNIT.into());
            }
        }
        Ok(evidence)
    }

    /// A copy of any other part of the same inspection without the names.
    pub fn copy<T: Serialize + DeserializeOwned>(&mut self, value: &T) -> Result<T> {
        let copy = strings::rewritten(value, |text, kind| match kind {
            Kind::FromSystem => self.paths(text),
            Kind::Prose => self.prose(text),
        })?;
        Ok(copy)
    }

    fn paths(&mut self, text: &str) -> String {
        if self.variables.contains(text) {
            return text.into();
        }
        let items = self.items(text).into_iter();
        let paths: Vec<_> = items.map(|path| self.redactor.path(path)).collect();
        paths.join(&self.list_separator.to_string())
    }

    fn prose(&mut self, text: &str) -> String {
        let lines: Vec<_> = text.split('\n').map(|line| self.redactor.line(line)).collect();
        lines.join("\n")
    }

    /// The paths in a list, or the one path that the text is. A directory's name may hold the
    /// separator too.
    fn items<'t>(&self, text: &'t str) -> Vec<&'t str> {
        let items: Vec<_> = text.split(self.list_separator).collect();
        let has_second_path = items[1..].iter().any(|&item| OsText::from(item).is_absolute());
        if has_second_path || self.values.contains(text) { items } else { vec![text] }
    }
}

/// The variables whose values are directories, or lists of them.
fn directory_variables() -> impl Iterator<Item = &'static str> {
    let caches = KNOWLEDGE.vendors.iter().filter_map(|vendor| vendor.runtime.cache.as_ref());
    let general = [PATH, LIBRARY_PATH, HOME, TEMPORARY, CACHE_HOME, VENDOR_PATH, LAYER_PATH];
    general.into_iter().chain(caches.map(|cache| cache.variable))
}

/// The names of products on this machine. Rules read them, and hosts are often named after them.
fn products(evidence: &Evidence) -> Vec<&String> {
    let facts = &evidence.facts;
    let mut names = vec![&facts.host.system, &facts.host.architecture];
    names.extend(&facts.host.distribution);
    for gpu in &facts.hardware.gpus {
        names.push(&gpu.vendor);
        if let Binding::Bound(driver) | Binding::Reserved(driver) = &gpu.binding {
            names.push(driver);
        }
    }
    let own_runs = evidence.drivers.iter().filter_map(|driver| driver.run.as_ref());
    for platform in own_runs.chain(&evidence.view).flat_map(|run| &run.platforms) {
        names.extend([&platform.name, &platform.vendor]);
        for device in &platform.devices {
            names.extend([&device.name, &device.vendor]);
        }
    }
    names
}

/// Drops the variables whose values were not kept, with the experiments that changed them, unless a
/// fix changes them. Their names alone can tell of a person, an employer or a project.
fn drop_unknown_variables(evidence: &mut Evidence) {
    let findings = picocl_diag_rules::judge(evidence).findings;
    let mut blamed = HashSet::new();
    for action in findings.iter().flat_map(|finding| &finding.actions) {
        if let Action::Set(name, _) = action {
            blamed.insert(name.as_str());
        }
    }
    let mut dropped = HashSet::new();
    evidence.subject.environment.0.retain(|name, value| {
        let is_kept = value.is_some() || blamed.contains(name.as_str());
        if !is_kept {
            dropped.insert(name.as_str().to_owned());
        }
        is_kept
    });
    let unsets_dropped =
        |change: &Change| matches!(change, Change::Variable(name, None) if dropped.contains(name));
    evidence.trials.retain(|trial| !trial.experiment.changes.iter().any(unsets_dropped));
    for trace in evidence.trials.iter_mut().filter_map(|trial| trial.run.trace.as_mut()) {
        trace.mentioned_variables.retain(|name| !dropped.contains(name));
    }
}
