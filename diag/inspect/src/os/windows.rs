//! What the parent and its children both need from Windows.

use picocl_diag_model::OsText;
use picocl_diag_model::subject::Environment;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::time::Duration;
use windows_sys::Win32::System::Registry::{KEY_WOW64_32KEY, KEY_WOW64_64KEY};

/// The file in the child's directory that holds its order.
pub const ORDER_FILE: &str = "order.json";

/// The first argument of the process that removes the children's directories if we are killed.
pub const SWEEPER_FLAG: &str = "__sweep";

/// A variable's name as an environment spells it. Windows ignores its case.
pub fn variable_name(name: impl AsRef<OsStr>) -> OsString {
    name.as_ref().to_ascii_uppercase()
}

/// Where Windows itself is installed.
pub fn windows_directory(environment: &Environment) -> PathBuf {
    environment.get("SYSTEMROOT").map_or(r"C:\Windows".into(), OsText::to_path)
}

/// Where programs with this environment keep temporary files.
pub fn temporary_directory(environment: &Environment) -> PathBuf {
    let chosen = ["TMP", "TEMP", "USERPROFILE"].iter().find_map(|name| environment.non_empty(name));
    chosen.map_or_else(|| windows_directory(environment), OsText::to_path)
}

/// The access flag that opens the registry as programs of this word size see it.
pub fn registry_access(view: u8) -> u32 {
    if view == 64 { KEY_WOW64_64KEY } else { KEY_WOW64_32KEY }
}

/// Removes a directory, which processes that were just killed may hold for a moment longer.
pub fn remove_when_free(directory: &Path) {
    for _ in 0..100 {
        if std::fs::remove_dir_all(directory).is_ok() || !directory.exists() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}
