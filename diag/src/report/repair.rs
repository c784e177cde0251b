//! The result of `diag fix`.

use crate::repair::Change;
use picocl_diag_model::report::{Report, SCHEMA};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Repair {
    pub schema: u32,
    pub mode: Mode,
    pub changes: Vec<String>,
    /// The repairs that are not safe here, each with its reason.
    pub refusals: Vec<String>,
    /// The changes that were made and at once taken back, if any were.
    pub rolled_back: Option<RolledBack>,
    pub journal: Option<String>,
    /// The check, made after any changes. An undo makes none.
    pub report: Option<Report>,
}

#[derive(Debug, Serialize)]
pub struct RolledBack {
    /// What the check after the changes found.
    pub reason: String,
    pub changes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Planned,
    Applied,
    Undone,
}

impl Repair {
    pub fn new(mode: Mode, changes: &[Change], journal: Option<String>) -> Self {
        let changes = changes.iter().map(Change::to_string).collect();
        Self {
            schema: SCHEMA,
            mode,
            changes,
            refusals: Vec::new(),
            rolled_back: None,
            journal,
            report: None,
        }
    }
}
