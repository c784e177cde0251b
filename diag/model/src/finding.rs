//! A finding: one cause, its evidence and its fix.

use crate::action::Action;
use serde::{Deserialize, Serialize};

/// How grave a finding is. The gravest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Something installed or registered should work and does not, or no device passes.
    Error,
    /// It works now, but is a hazard.
    Warning,
    /// Harmless.
    Note,
}

/// How sure a finding is. The surest sorts first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Certainty {
    /// The failure went away when this one thing was changed.
    Proven,
    /// The thing itself was seen: the denied open, the missing file, the malformed line.
    Observed,
    /// It fits, and nothing showed it.
    Suspected,
}

/// One cause. Its text may hold anything; a report makes it printable.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The code of the rule that found it.
    pub code: &'static str,
    /// How grave it is.
    pub severity: Severity,
    /// How sure it is.
    pub certainty: Certainty,
    /// The file, variable or device at fault.
    pub subject: String,
    /// The fault.
    pub message: String,
    /// What shows it, a line each.
    pub evidence: Vec<String>,
    /// What to do, in words.
    pub advice: String,
    /// The steps that do it.
    pub actions: Vec<Action>,
    /// Whether `diag fix` may take those steps.
    pub repair: Repair,
}

/// Whether `diag fix` may take a finding's actions by itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Repair {
    /// They need a person's judgement or tools.
    Manual,
    /// They are the one right answer.
    Certain,
    /// They would be, but for this reason.
    Withheld(String),
}

impl Severity {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

impl Certainty {
    /// Its name in reports.
    pub fn name(self) -> &'static str {
        match self {
            Self::Proven => "proven",
            Self::Observed => "observed",
            Self::Suspected => "suspected",
        }
    }
}

impl Repair {
    /// Makes a certain repair a withheld one.
    pub fn withhold(&mut self, reason: &str) {
        if *self == Self::Certain {
            *self = Self::Withheld(reason.into());
        }
    }
}
