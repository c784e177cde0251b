//! Which file a finding is about, and so which package.

use picocl_diag_model::evidence::Driver;
use picocl_diag_model::facts::Defect;
use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::Package;
use picocl_diag_model::text::printable;
use picocl_diag_model::{Evidence, Finding, OsText};
use std::collections::HashMap;

/// The files whose packages a report would name. A machine that passes has none.
pub fn faulty_files(evidence: &Evidence) -> Vec<OsText> {
    let culprits = Culprits::new(evidence);
    crate::judge(evidence).findings.iter().flat_map(|finding| culprits.files(finding)).collect()
}

/// Leads from a finding's subject to the files at fault.
pub struct Culprits<'e> {
    evidence: &'e Evidence,
    drivers: HashMap<String, &'e Driver>,
}

impl<'e> Culprits<'e> {
    pub fn new(evidence: &'e Evidence) -> Self {
        let drivers = evidence.drivers.iter().map(|it| (it.label().to_string(), it)).collect();
        Self { evidence, drivers }
    }

    /// The package of the first of a finding's files that has one.
    pub fn package(&self, finding: &Finding) -> Option<Package> {
        self.files(finding).into_iter().find_map(|file| {
            let owner = self.evidence.facts.owners.get(&file)?;
            let environment = owner.environment.as_ref().map(OsText::to_string);
            Some(Package { name: printable(&owner.name), file: file.to_string(), environment })
        })
    }

    /// The files that an error or a warning is about, the one nearest to the fault first.
    fn files(&self, finding: &Finding) -> Vec<OsText> {
        if finding.severity == Severity::Note {
            return Vec::new();
        }
        let mut files = match self.drivers.get(&finding.subject) {
            Some(driver) => self.files_of(driver),
            None => vec![finding.subject.as_str().into()],
        };
        files.retain(OsText::is_absolute);
        files
    }

    fn files_of(&self, driver: &Driver) -> Vec<OsText> {
        let mut files = vec![driver.label().clone()];
        match &driver.library.defect {
            Some(Defect::Incompatible(clash)) => files.insert(0, clash.file.clone()),
            // If no package has the missing library, the one that registered it is left.
            Some(Defect::Missing(absence)) => {
                files.extend(absence.packaged.iter().map(|(path, _)| path.clone()));
                let entries = self.evidence.entries(driver);
                files.extend(entries.filter_map(|entry| entry.source.file().cloned()));
            }
            _ => {}
        }
        files
    }
}
