//! Users and groups: from the name service on this machine, and from its own files in an image.

use super::root::Root;
use crate::text::printable;
use nix::unistd::{self, Gid, Uid};

pub struct Group {
    pub name: String,
    /// Whether the account database has the user in it, which a login may predate.
    pub has_user: bool,
    /// Whether it is in `/etc/group`, where `usermod` can change it.
    pub is_local: bool,
}

/// The user's name, or the number if there is none.
pub fn user_name(root: &Root, id: u32) -> String {
    let name = match root.image {
        Some(_) => row(root, "/etc/passwd", id).map(|fields| fields[0].clone()),
        None => unistd::User::from_uid(Uid::from_raw(id)).ok().flatten().map(|user| user.name),
    };
    printable(name.unwrap_or(id.to_string()))
}

/// The group with this number, as it concerns the user called `user`.
pub fn group(root: &Root, id: u32, user: &str) -> Option<Group> {
    let local = row(root, "/etc/group", id);
    let is_local = local.is_some();
    let (name, members) = if root.image.is_some() {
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
