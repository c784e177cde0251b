//! Users and groups: from the name service on this machine, and from its own files in an image.

use super::root::Root;
use nix::unistd::{self, Gid};
use picocl_diag_model::Subject;
use picocl_diag_model::subject::Resource;
use picocl_diag_model::text::printable;
use std::os::unix::fs::MetadataExt;

pub struct Group {
    pub name: String,
    /// Whether the account database has the user in it, which a login may predate.
    pub has_user: bool,
    /// Whether it is in `/etc/group`, where `usermod` can change it.
    pub is_local: bool,
}

/// An image's name for a user, or the number if it has none.
pub fn name_in_image(root: &Root, id: u32) -> String {
    match row(root, "/etc/passwd", id) {
        Some(fields) => printable(&fields[0]),
        None => id.to_string(),
    }
}

/// The group with this number, as it concerns the user called `user`.
pub fn group(root: &Root, id: u32, user: &str) -> Option<Group> {
    let local = row(root, "/etc/group", id);
    let is_local = local.is_some();
    let (name, members) = if root.is_image() {
        let fields = local?;
        (fields[0].clone(), fields.get(3)?.split(',').map(String::from).collect())
    } else {
        let group = unistd::Group::from_gid(Gid::from_raw(id)).ok()??;
        (group.name, group.mem)
    };
    let has_user = members.iter().any(|member| member == user);
    Some(Group { name: printable(name), has_user, is_local })
}

/// The fields of the row for `id` in `/etc/passwd` or `/etc/group`.
fn row(root: &Root, file: &str, id: u32) -> Option<Vec<String>> {
    let text = root.text(file)?;
    let mut rows = text.lines().map(|line| line.split(':').map(String::from).collect::<Vec<_>>());
    rows.find(|row| row.get(2) == Some(&id.to_string()))
}

/// How many more processes and threads the subject's account may have, if that could run short.
pub fn free_tasks(root: &Root, subject: &Subject) -> Option<u64> {
    /// Under a higher limit, counting would cost more than it could save.
    const PLENTY: u64 = 1 << 14;
    let most = subject.limits.get(&Resource::Tasks).filter(|limit| limit.soft < PLENTY)?.soft;
    let mut used = 0;
    for process in root.glob("/proc/[0-9]*") {
        if let Ok(threads) = root.metadata(process.join("task"))
            && threads.uid() == subject.account.user
        {
            // A directory has two links more than it has directories in it.
            used += threads.nlink().saturating_sub(2);
        }
    }
    Some(most.saturating_sub(used))
}
