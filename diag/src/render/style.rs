//! Colours and marks.

use anstyle::{AnsiColor, Style};
use picocl_diag_model::finding::Severity;
use picocl_diag_model::report::Status;
use std::fmt::Display;

pub const STRONG: Style = Style::new().bold();
pub const FAINT: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

/// The text without its colours.
pub fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

pub fn severity(severity: Severity) -> Style {
    match severity {
        Severity::Error => BAD,
        Severity::Warning => DOUBTFUL,
        Severity::Note => ACCENT,
    }
}

/// The mark of a device that works, but not for programs.
pub fn hidden_mark() -> String {
    paint(DOUBTFUL, "OFF ")
}

/// A status in four columns, readable without colour.
pub fn mark(status: Status) -> String {
    match status {
        Status::Pass => paint(GOOD, "ok  "),
        Status::Fail => paint(BAD, "FAIL"),
        Status::Skipped => paint(FAINT, "--  "),
    }
}
