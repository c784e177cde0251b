//! Actions as commands for a POSIX shell.

use super::{Action, disabled};
use crate::facts::{Host, Place, Source};
use crate::text::quoted;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

pub fn command(action: &Action, host: &Host) -> Option<String> {
    let sudo = if host.privileged { "" } else { "sudo " };
    // The shell would follow an image's absolute links out of the image, so it gets none to follow.
    let resolved = |path: &Path, part: fn(&Place) -> Option<&PathBuf>| match host.image {
        Some(_) => Some(quoted(host.outside(part(host.places.get(path)?)?))),
        None => Some(quoted(path)),
    };
    let name = |path: &Path| resolved(path, |place| place.name.as_ref());
    let target = |path: &Path| resolved(path, |place| place.target.as_ref());
    let chroot =
        host.image.as_ref().map(|image| format!("chroot {} ", quoted(image))).unwrap_or_default();
    let as_root = |command: &str| format!("{sudo}{chroot}{command}");
    Some(match action {
        Action::Delete(Source::File(path)) => format!("{sudo}rm {}", name(path)?),
        Action::Disable(Source::File(path)) => {
            let aside = match host.places.get(path) {
                Some(place) if host.image.is_some() => host.outside(&place.aside),
                Some(place) => path.with_file_name(place.aside.file_name()?),
                None => disabled(path),
            };
            format!("{sudo}mv {} {}", name(path)?, quoted(aside))
        }
        Action::Rename { from, to } => {
            // `mv` would take a link to a directory as the place to move into.
            let destination = host.places.get(to);
            if destination.is_some_and(|place| place.name != place.target) {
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
        Action::Set(name, value) => assignment(name, value.as_ref()),
        Action::AsUser(command) => command.clone(),
        Action::AsRoot(command) => as_root(command),
        Action::Delete(Source::Variable(name, item))
        | Action::Disable(Source::Variable(name, item)) => {
            assignment(name, host.without(name, item).as_ref())
        }
        Action::Delete(_) | Action::Disable(_) | Action::Enable(_) => return None,
        Action::Install(package) => as_root(&package.install(host)?),
    })
}

fn assignment(name: &str, value: Option<&OsString>) -> String {
    value
        .map_or_else(|| format!("unset {name}"), |value| format!("export {name}={}", quoted(value)))
}
