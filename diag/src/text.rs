//! Showing this machine's own paths.

use picocl_diag_model::OsText;
use std::ffi::OsStr;

/// A path or a name with its control characters and invalid UTF-8 spelled out.
pub fn shown(text: impl AsRef<OsStr>) -> String {
    OsText::from(text.as_ref()).to_string()
}
