//! Commands for `cmd.exe` in an administrator's prompt.

use picocl_diag_model::OsText;
use picocl_diag_model::action::Action;
use picocl_diag_model::facts::{RegistryKey, RegistryValue, Source};

pub fn command(action: &Action) -> Option<String> {
    let set = |value, number: u8| reg("add", value, &format!("/t REG_DWORD /d {number} /f"));
    match action {
        // In the Layers key the number is a priority, and no number disables.
        Action::Disable(Source::Registry(value)) if value.key == RegistryKey::Vendors => {
            set(value, 1)
        }
        Action::Delete(Source::Registry(value)) | Action::Disable(Source::Registry(value)) => {
            reg("delete", value, "/f")
        }
        Action::Enable(value) => set(value, 0),
        Action::Set(name, Some(value)) => Some(format!("set \"{name}={}\"", inert(value)?)),
        Action::Set(name, None) => Some(format!("set \"{name}=\"")),
        _ => None,
    }
}

fn reg(verb: &str, value: &RegistryValue, options: &str) -> Option<String> {
    let (key, name, view) = (value.key.path(), inert(&value.name)?, value.view);
    Some(format!("reg {verb} \"HKLM\\{key}\" /v \"{name}\" {options} /reg:{view}"))
}

/// The text, if it means only itself between double quotes in both `cmd.exe` and PowerShell. No
/// quoting makes other text safe in both, so it gets no command.
fn inert(text: &OsText) -> Option<&str> {
    let plain = text.as_str();
    let is_special =
        plain.contains(['"', '%', '!', '$', '`', '“', '”', '„']) || plain.ends_with('\\');
    (!is_special && text.is_printable()).then_some(plain)
}
