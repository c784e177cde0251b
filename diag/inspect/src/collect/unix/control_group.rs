//! The subject's control group: its limits, and the systemd service that it may belong to.

use super::root::Root;
use picocl_diag_model::facts::Service;
use picocl_diag_model::subject::Environment;
use std::path::{Path, PathBuf};

/// Where the hierarchies are mounted.
const MOUNT: &str = "/sys/fs/cgroup";

/// systemd sets this for a service, and all that the service starts inherits it.
const INVOCATION: &str = "INVOCATION_ID";

/// The first version of control groups writes "no limit" as a number above this one.
const UNLIMITED: u64 = 1 << 62;

/// The groups that the subject is in, one for each hierarchy.
pub struct Groups<'a> {
    root: &'a Root,
    memberships: String,
}

impl<'a> Groups<'a> {
    pub fn read(root: &'a Root) -> Self {
        Self { root, memberships: root.text("/proc/self/cgroup").unwrap_or_default() }
    }

    /// The most processes and threads that the group may have.
    pub fn most_tasks(&self) -> Option<u64> {
        self.tightest("pids", "pids.max").or_else(|| self.tightest("", "pids.max"))
    }

    /// How many of those it does not have yet.
    pub fn free_tasks(&self) -> Option<u64> {
        let free = |group: PathBuf| {
            let used = self.number(&group, "pids.current").unwrap_or(0);
            Some(self.number(&group, "pids.max")?.saturating_sub(used))
        };
        self.directories("pids").chain(self.directories("")).filter_map(free).min()
    }

    /// The most memory that it may use.
    pub fn most_memory(&self) -> Option<u64> {
        self.tightest("memory", "memory.limit_in_bytes").or_else(|| self.tightest("", "memory.max"))
    }

    /// The service that the subject is. A shell that a service started for a person is none.
    pub fn service(&self, environment: &Environment, is_container: bool) -> Option<Service> {
        if !environment.has(INVOCATION) || environment.has("SSH_CONNECTION") {
            return None;
        }
        let has_private_devices = has_private_devices(self.root, is_container);
        let group = self.group("name=systemd").or_else(|| self.group("")).unwrap_or_default();
        let units: Vec<_> = group.split('/').filter(|name| is_unit(name)).collect();
        let has_terminal = has_terminal(self.root);
        let unit = match units[..] {
            // A scope holds a login, a desktop application or a container.
            [.., unit] if unit.ends_with(".scope") => return None,
            // Only the unit can give back the devices that it hides, even to a shell inside it.
            [unit] if has_private_devices || !has_terminal => Some(unit.into()),
            _ if has_terminal => return None,
            // A desktop starts some applications as services of the account's own manager.
            [_, .., unit] if unit.starts_with("app-") => return None,
            _ => None,
        };
        Some(Service { unit, has_private_devices })
    }

    /// The subject's group in the hierarchy of this controller. The unified one has no name.
    fn group(&self, controller: &str) -> Option<&str> {
        self.memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            controllers.split(',').any(|name| name == controller).then_some(group)
        })
    }

    /// The lowest number in this file of the subject's group and those above it.
    fn tightest(&self, controller: &str, file: &str) -> Option<u64> {
        self.directories(controller).filter_map(|group| self.number(&group, file)).min()
    }

    /// The directories of the subject's group and of those above it.
    fn directories(&self, controller: &str) -> impl Iterator<Item = PathBuf> {
        let group = self.group(controller).unwrap_or_default().trim_start_matches('/');
        let top = Path::new(MOUNT).join(controller);
        Path::new(group).ancestors().map(move |group| top.join(group))
    }

    fn number(&self, group: &Path, file: &str) -> Option<u64> {
        self.root.text(group.join(file))?.parse().ok().filter(|&number| number < UNLIMITED)
    }
}

fn is_unit(name: &str) -> bool {
    name.ends_with(".service") || name.ends_with(".scope")
}

/// Whether the subject has a controlling terminal.
fn has_terminal(root: &Root) -> bool {
    let status = root.text("/proc/self/stat").unwrap_or_default();
    // The program's name comes before the other fields, and may hold anything.
    let fields = status.rsplit(')').next().unwrap_or_default();
    fields.split_whitespace().nth(4).is_some_and(|device| device != "0")
}

/// Whether `/dev` is one that was made for the service, in place of the kernel's.
fn has_private_devices(root: &Root, is_container: bool) -> bool {
    let mounts = root.text("/proc/self/mounts").unwrap_or_default();
    let mut rows = mounts.lines().rev().map(|line| line.split(' ').collect::<Vec<_>>());
    match rows.find(|row| row.get(1) == Some(&"/dev")).as_deref() {
        // A container's own `/dev` is of the same kind, but systemd makes a private one read-only.
        Some([_, _, "tmpfs", options, ..]) => !is_container || options.starts_with("ro,"),
        _ => false,
    }
}
