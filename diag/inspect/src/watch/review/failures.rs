//! What a call's error says about its file.

use super::contents::is_empty_directory;
use super::{Visit, is_kernels, is_node, resolved};
use crate::collect::root::Root;
use crate::watch::calls::Use;
use crate::watch::record::{Failure, error_name, is_library};
use picocl_diag_model::OsText;
use picocl_diag_model::run::{FileKind, Problem};
use rustix::process;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// What the run wanted the file as.
pub fn kind(visit: &Visit) -> FileKind {
    let (path, purpose) = (&visit.path, visit.sighting.failure.map(|failure| failure.purpose));
    let asks_to_run = matches!(purpose, Some(Use::Ask(rights)) if rights & libc::X_OK != 0 && rights & libc::W_OK == 0);
    let is_in_bin = path.parent().is_some_and(|it| it.ends_with("bin") || it.ends_with("sbin"));
    if purpose == Some(Use::Connect) {
        FileKind::Socket
    } else if visit.is_scratch || path.is_dir() {
        FileKind::Data
    } else if is_node(path) {
        FileKind::Node
    } else if is_kernels(path) {
        FileKind::Data
    } else if is_library(path) || purpose == Some(Use::Load) {
        FileKind::Library
    } else if visit.sighting.was_run
        || purpose == Some(Use::Run)
        || asks_to_run
        || (is_in_bin && matches!(purpose, Some(Use::Look | Use::Ask(_))))
    {
        FileKind::Program
    } else {
        FileKind::Data
    }
}

/// What kept the run from using the file, if anything did.
pub fn problem(root: &Root, visit: &Visit) -> Option<Problem> {
    let Some(failure) = visit.sighting.failure else { return visit.contents.problem.clone() };
    let (path, name) = (&visit.path, error_name(failure.error).to_owned());
    let is_writing = match failure.purpose {
        Use::Create | Use::Write => true,
        Use::Open(rights) | Use::Ask(rights) => rights & libc::W_OK != 0,
        _ => false,
    };
    let is_refused = matches!(failure.error, libc::EACCES | libc::EPERM);
    Some(match failure.error {
        libc::ENOSPC | libc::EDQUOT if !is_node(path) => Problem::NoSpace,
        _ if is_refused && failure.purpose == Use::Load => Problem::Forbidden(name),
        _ if visit.is_scratch => return None,
        _ if failure.is_contention() => Problem::Locked,
        libc::EISDIR => Problem::Damaged("it is a directory".into()),
        libc::ENOEXEC | libc::ELIBBAD => {
            let unknown = Problem::Damaged("it is not a program that this machine can run".into());
            visit.contents.problem.clone().unwrap_or(unknown)
        }
        _ if failure.purpose == Use::Create && !is_node(path) => Problem::NotWritable(name),
        _ if failure.is_miss() => return absence(root, visit, failure),
        _ if is_writing && !is_node(path) => Problem::NotWritable(name),
        libc::EACCES if failure.purpose.is_by_path() && !is_permitted(path, failure.purpose) => {
            Problem::Denied(root.denial(path))
        }
        _ if is_refused => Problem::Forbidden(name),
        _ => Problem::Failed(name),
    })
}

fn absence(root: &Root, visit: &Visit, failure: Failure) -> Option<Problem> {
    if root.exists(&visit.path) {
        // Otherwise it has been made since, or a stand-in did not show it.
        let reason = "the interpreter that it names is missing";
        return (failure.purpose == Use::Run).then(|| Problem::Damaged(reason.into()));
    }
    // What the run made and removed again is its own business.
    (!visit.sighting.was_written).then(|| missing(&resolved(root, &visit.path)))
}

/// The problem of a file that does not exist.
pub fn missing(path: &Path) -> Problem {
    let is_hollow = |directory: &&Path| !directory.exists() || is_empty_directory(directory);
    let gap = path.ancestors().skip(1).take_while(is_hollow).last();
    let gap = gap.filter(|_| path.is_absolute() && path.components().count() > 1);
    Problem::Missing { gap: gap.map(OsText::from), elsewhere: None, needed_by: None }
}

/// Whether the permission bits of the file, and of the way to it, allow this use.
#[expect(clippy::disallowed_methods, reason = "a child's own process is the subject")]
fn is_permitted(path: &Path, purpose: Use) -> bool {
    let wanted = match purpose {
        Use::Open(rights) | Use::Ask(rights) => rights,
        Use::Run => libc::X_OK,
        Use::Connect => libc::W_OK,
        _ => 0,
    } as u32;
    // The deepest part that can be looked at is the file, or the directory that shuts the way.
    let mut parts = path.ancestors();
    let Some((part, found)) = parts.find_map(|part| Some((part, part.metadata().ok()?))) else {
        return false;
    };
    if part != path {
        return false;
    }
    let mut groups = process::getgroups().unwrap_or_default();
    groups.push(process::getegid());
    let shift = if found.uid() == process::geteuid().as_raw() {
        6
    } else if groups.iter().any(|group| group.as_raw() == found.gid()) {
        3
    } else {
        0
    };
    (found.mode() >> shift) & wanted == wanted
}
