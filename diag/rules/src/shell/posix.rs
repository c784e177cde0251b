//! Commands for a POSIX shell.

use crate::knowledge::limits;
use picocl_diag_model::action::{Action, DISABLED};
use picocl_diag_model::facts::{Place, Source};
use picocl_diag_model::{Evidence, OsText};

/// What goes before a command that needs root.
pub fn sudo(evidence: &Evidence) -> &'static str {
    if evidence.subject.account.is_privileged { "" } else { "sudo " }
}

pub fn command(action: &Action, evidence: &Evidence) -> Option<String> {
    let (host, places) = (&evidence.facts.host, &evidence.facts.places);
    let sudo = sudo(evidence);
    // The shell would follow an image's absolute links out of the image, so it gets none to follow.
    let resolved = |path: &OsText, part: fn(&Place) -> Option<&OsText>| match host.image {
        Some(_) => Some(operand(&host.outside(part(places.get(path)?)?))),
        None => Some(operand(path)),
    };
    let name = |path| resolved(path, |place| place.name.as_ref());
    let target = |path| resolved(path, |place| place.target.as_ref());
    Some(match action {
        Action::Delete(Source::File(path)) => format!("{sudo}rm {}", name(path)?),
        Action::Disable(Source::File(path)) => {
            let aside = match places.get(path) {
                Some(place) if host.image.is_some() => host.outside(&place.aside),
                Some(place) => path.parent().join(place.aside.file_name()),
                None => path.with_suffix(DISABLED),
            };
            format!("{sudo}mv {} {}", name(path)?, operand(&aside))
        }
        Action::Rename { from, to } => {
            // `mv` would take a link to a directory as the place to move into.
            if places.get(to).is_some_and(|place| place.name != place.target) {
                return None;
            }
            format!("{sudo}mv -n {} {}", name(from)?, name(to)?)
        }
        Action::Write { file, library } => {
            format!("printf '%s\\n' {} | {sudo}tee {}", quoted(library), target(file)?)
        }
        Action::Append { file, line } => {
            format!("printf '%s\\n' {} | {sudo}tee -a {}", quoted(line), target(file)?)
        }
        Action::MakeDirectory(path) => format!("{sudo}mkdir -p {}", target(path)?),
        Action::MakeReadable(path) => format!("{sudo}chmod a+rX {}", target(path)?),
        Action::Set(name, Some(value)) => format!("export {name}={}", quoted(value)),
        Action::Set(name, None) => format!("unset {name}"),
        Action::SetToNewDirectory(name, base) => {
            format!("export {name}=\"$(mktemp -d -p {})\"", operand(base))
        }
        Action::SetLimit(resource, value) => {
            let known = limits::of(*resource);
            let subject = &evidence.subject;
            let hard = subject.limits.get(resource).and_then(|limit| limit.hard);
            let is_past_hard = hard.is_some_and(|hard| value.is_none_or(|value| value > hard));
            let number =
                |unit: u64| value.map_or("unlimited".into(), |value| (value / unit).to_string());
            // A shell cannot raise its own hard limit without root, but root can do so for it.
            if is_past_hard && !subject.account.can_raise_limits {
                format!("{sudo}prlimit --pid $$ --{}={}", known.short_name, number(1))
            } else if is_past_hard {
                format!("ulimit -{} {}", known.option, number(known.unit))
            } else {
                format!("ulimit -S -{} {}", known.option, number(known.unit))
            }
        }
        Action::AsUser(words) => joined(words),
        Action::AsRoot(words) => match &host.image {
            Some(image) => format!("{sudo}chroot {} {}", operand(image), joined(words)),
            None => format!("{sudo}{}", joined(words)),
        },
        Action::Delete(_) | Action::Disable(_) | Action::Enable(_) | Action::SetInUnit(..) => {
            return None;
        }
    })
}

fn joined(words: &[OsText]) -> String {
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}

/// A path as a word that no program takes for an option.
fn operand(path: &OsText) -> String {
    if path.as_str().starts_with('-') {
        quoted(&OsText::from(".").join(path))
    } else {
        quoted(path)
    }
}

/// One word, itself printable, that a POSIX shell reads back as exactly `word`.
pub fn quoted(word: &OsText) -> String {
    if word.is_printable()
        && let Ok(quoted) = shlex::try_quote(word.as_str())
    {
        return quoted.into_owned();
    }
    let mut escaped = String::new();
    for byte in word.to_bytes() {
        if byte.is_ascii_alphanumeric() || b"/._".contains(&byte) {
            escaped.push(byte.into());
        } else {
            escaped += &format!("\\{byte:03o}");
        }
    }
    format!("\"$(printf '{escaped}')\"")
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use picocl_diag_model::text::printable;

    #[test]
    fn a_shell_reads_quoted_words_back_exactly() {
        let words: [&[u8]; 5] = [
            b"/a b.icd",
            b"$(id);'\"`x`!*",
            b"-a\nb\x1b%s\\n.icd",
            b"\xff\xfe.icd",
            "库.so".as_bytes(),
        ];
        for word in words {
            let quoted = quoted(&OsText::from_bytes(word));
            assert_eq!(printable(&quoted), quoted);
            let script = format!("printf %s {quoted}");
            let echo = std::process::Command::new("sh").args(["-c", &script]).output();
            assert_eq!(echo.unwrap().stdout, word);
        }
    }
}
