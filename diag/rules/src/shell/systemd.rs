//! Steps as settings of a systemd unit. A service gets no variable or limit from any shell.

use super::posix::quoted;
use crate::knowledge::limits;
use picocl_diag_model::action::Action;
use picocl_diag_model::{Evidence, OsText};

/// Our drop-in. Of two that set one thing, the one whose name sorts later wins, so this must come
/// after the `override.conf` of `systemctl edit`.
const DROP_IN: &str = "zz-opencl.conf";

/// The subject's unit, if it is one and its name is safe in a path.
pub fn unit(evidence: &Evidence) -> Option<&str> {
    let unit = evidence.facts.surroundings.service.as_ref()?.unit.as_deref()?;
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || ":-_.@\\".contains(character);
    (unit.ends_with(".service") && unit.chars().all(is_plain)).then_some(unit)
}

/// The lines of a unit's `[Service]` section that take this step, if it is about the subject's own
/// conditions.
pub fn settings(action: &Action) -> Option<Vec<String>> {
    Some(match action {
        Action::Set(name, None) => vec![format!("UnsetEnvironment={name}")],
        Action::Set(name, Some(value)) => {
            vec![format!("Environment=\"{name}={}\"", escaped(value))]
        }
        // systemd makes this directory for the service, whatever its account and its sandbox.
        Action::SetToNewDirectory(name, _) => {
            vec!["CacheDirectory=%N".into(), format!("Environment={name}=%C/%N")]
        }
        Action::SetLimit(resource, value) => {
            let value = value.map_or("infinity".into(), |value| value.to_string());
            vec![format!("{}={value}", limits::of(*resource).setting)]
        }
        Action::SetInUnit(setting, value) => vec![format!("{setting}={}", escaped(value))],
        _ => return None,
    })
}

/// The commands that add these lines to the unit, in a drop-in of our own.
pub fn drop_in(unit: &str, lines: &[String], sudo: &str) -> Vec<String> {
    let directory = OsText::from(format!("/etc/systemd/system/{unit}.d"));
    let lines: Vec<_> = lines.iter().map(|line| quoted(&line.as_str().into())).collect();
    let file = quoted(&directory.join(DROP_IN));
    vec![
        format!("{sudo}mkdir -p {}", quoted(&directory)),
        format!("printf '%s\\n' '[Service]' {} | {sudo}tee -a {file}", lines.join(" ")),
        format!("{sudo}systemctl daemon-reload"),
    ]
}

/// A line for a unit whose name is not known, as a comment that a shell passes over.
pub fn comment(line: &str) -> String {
    format!("# In the unit's [Service] section: {line}")
}

/// A value that systemd reads back as it is, on one line.
fn escaped(value: &OsText) -> String {
    let mut text = String::new();
    for byte in value.to_bytes() {
        match byte {
            b'%' => text += "%%",
            b'"' | b'\\' | ..b' ' | 0x7F.. => text += &format!("\\x{byte:02x}"),
            _ => text.push(byte.into()),
        }
    }
    text
}
