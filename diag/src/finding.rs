//! A finding: one cause, its evidence and its fix.

use crate::action::Action;
use crate::text::printable;
use serde::{Deserialize, Serialize};

/// The most lines of evidence in a finding.
const MOST_EVIDENCE: usize = 60;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Something installed or registered should work and does not, or no device passes.
    Error,
    /// It works now, but is a hazard.
    Warning,
    /// Harmless.
    Note,
}

/// Its builder makes all text printable, so a rule cannot forget to.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub code: &'static str,
    pub severity: Severity,
    pub subject: String,
    pub message: String,
    pub evidence: Vec<String>,
    pub advice: String,
    pub actions: Vec<Action>,
    pub repair: Repair,
}

/// Whether `diag fix` may take a finding's actions by itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub enum Repair {
    /// They need a person's judgement or tools.
    Manual,
    /// They are the one right answer.
    Certain,
    /// They would be, but for this reason.
    Withheld(String),
}

impl Repair {
    /// Makes a certain repair a withheld one.
    pub fn withhold(&mut self, reason: &str) {
        if *self == Self::Certain {
            *self = Self::Withheld(reason.into());
        }
    }
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }

    /// An error if `breaks`, and otherwise this.
    pub fn unless(self, breaks: bool) -> Self {
        if breaks { Self::Error } else { self }
    }
}

impl Finding {
    /// `subject` is the file, variable or device at fault; `message` states the fault alone.
    pub fn new(severity: Severity, subject: impl ToString, message: impl AsRef<str>) -> Self {
        let (subject, message) = (printable(subject.to_string()), printable(message.as_ref()));
        Self {
            code: "",
            severity,
            subject,
            message,
            evidence: Vec::new(),
            advice: String::new(),
            actions: Vec::new(),
            repair: Repair::Manual,
        }
    }

    pub fn error(subject: impl ToString, message: impl AsRef<str>) -> Self {
        Self::new(Severity::Error, subject, message)
    }

    pub fn evidence(mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut lines = lines.into_iter();
        let kept = lines.by_ref().take(MOST_EVIDENCE);
        self.evidence.extend(kept.map(|line| format!("{:.1000}", printable(line.as_ref()))));
        self.evidence.extend(
            Some(lines.count())
                .filter(|&rest| rest > 0)
                .map(|rest| format!("and {rest} more lines")),
        );
        self
    }

    /// What to do, in words, and the commands that do it.
    pub fn fix(
        mut self,
        advice: impl AsRef<str>,
        actions: impl IntoIterator<Item = Action>,
    ) -> Self {
        self.advice = printable(advice.as_ref());
        self.actions.extend(actions);
        self
    }

    /// A fix that `diag fix` may make by itself, once it is shown to lose no device.
    pub fn repair(
        self,
        advice: impl AsRef<str>,
        actions: impl IntoIterator<Item = Action>,
    ) -> Self {
        Self { repair: Repair::Certain, ..self.fix(advice, actions) }
    }
}
