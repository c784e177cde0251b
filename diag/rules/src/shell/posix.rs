//! Commands for a POSIX shell.

use crate::knowledge::limits;
use picocl_diag_model::action::{Action, DISABLED};
use picocl_diag_model::facts::{Place, Source};
use picocl_diag_model::subject::Resource;
use picocl_diag_model::{Evidence, OsText};

/// What goes before a command that needs root.
pub fn sudo(evidence: &Evidence) -> &'static str {
    let is_privileged = match &evidence.visit {
        Some(visit) => visit.is_caller_privileged,
        None => evidence.subject.account.is_privileged,
    };
    if is_privileged { "" } else { "sudo " }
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
        Action::SetLimit(resource, value) => set_limit(*resource, *value, evidence)?,
        Action::AllowInProfile(call) => super::seccomp::command(call)?,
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

/// The command that changes a limit of the shell that it is pasted in, if any can.
fn set_limit(resource: Resource, value: Option<u64>, evidence: &Evidence) -> Option<String> {
    let (known, subject) = (limits::of(resource), &evidence.subject);
    let hard = subject.limits.get(&resource).and_then(|limit| limit.hard);
    let is_past_hard = hard.is_some_and(|hard| value.is_none_or(|value| value > hard));
    let number = |unit: u64| value.map_or("unlimited".into(), |value| (value / unit).to_string());
    if is_past_hard && !subject.account.can_raise_limits {
        // Root can raise a shell's hard limit for it, unless root lacks that right here too.
        if subject.account.is_privileged || evidence.facts.surroundings.container.is_some() {
            return None;
        }
        return Some(format!("sudo prlimit --pid $$ --{}={}", known.short_name, number(1)));
    }
    let which = if is_past_hard { "" } else { "-S " };
    let ulimit = |option| format!("ulimit {which}-{option} {}", number(known.unit));
    Some(match resource {
        // Shells disagree on the option for the one, and on the unit of the other.
        Resource::Tasks => format!("{} 2>/dev/null || {}", ulimit(known.option), ulimit('p')),
        Resource::FileSize if value.is_some() => {
            let soft_only = if is_past_hard { "" } else { ":" };
            format!("prlimit --pid $$ --{}={}{soft_only}", known.short_name, number(1))
        }
        _ => ulimit(known.option),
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
    #[cfg(target_os = "linux")]
    fn a_limit_comes_out_the_same_in_every_shell() {
        use Resource::*;
        for resource in
            [AddressSpace, Data, Stack, LockedMemory, FileSize, OpenFiles, Tasks, ProcessorTime]
        {
            let known = limits::of(resource);
            let value = match resource {
                AddressSpace | Data => 1 << 32,
                Stack => 4 << 20,
                LockedMemory | FileSize => 32 << 10,
                OpenFiles | Tasks | ProcessorTime => 1000,
            };
            for hard in [None, Some(value - 1)] {
                let mut evidence = Evidence::default();
                evidence.subject.account.can_raise_limits = true;
                let limit = picocl_diag_model::subject::Limit { soft: 1, hard };
                evidence.subject.limits.insert(resource, limit);
                let line = set_limit(resource, Some(value), &evidence).unwrap();
                let script = format!(
                    "{line}\nexec prlimit --{} --noheadings -o SOFT,HARD",
                    known.short_name
                );
                for shell in ["sh", "bash"] {
                    let output = std::process::Command::new(shell).args(["-c", &script]).output();
                    let printed = String::from_utf8(output.unwrap().stdout).unwrap();
                    let is_set: Vec<_> =
                        printed.split_whitespace().map(|it| it == value.to_string()).collect();
                    assert_eq!(is_set, [true, hard.is_some()], "{shell}: {line}: {printed}");
                }
            }
        }
    }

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
