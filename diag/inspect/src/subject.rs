//! Reading the subject from this process. No other code in the parent asks the process about itself.

#![expect(clippy::disallowed_methods, reason = "this is where the subject comes from")]

use crate::os::variable_name;
use picocl_diag_model::Subject;
use picocl_diag_model::subject::Environment;

/// The account, variables, working directory and limits of this process.
pub fn this_process() -> Subject {
    let mut environment = Environment::default();
    for (name, value) in std::env::vars_os() {
        environment.0.insert(variable_name(name).into(), Some(value.into()));
    }
    Subject {
        account: system::account(),
        environment,
        directory: std::env::current_dir().unwrap_or_default().into(),
        limits: system::limits(),
        program: None,
    }
}

#[cfg(unix)]
mod system {
    use nix::unistd::User;
    use picocl_diag_model::subject::{Account, Limit, Resource};
    use picocl_diag_model::text::printable;
    use rustix::process::{self, Resource as Rlimit};
    use std::collections::BTreeMap;
    use std::path::Path;

    const RESOURCES: [(Resource, Rlimit); 8] = [
        (Resource::AddressSpace, Rlimit::As),
        (Resource::Data, Rlimit::Data),
        (Resource::Stack, Rlimit::Stack),
        (Resource::LockedMemory, Rlimit::Memlock),
        (Resource::FileSize, Rlimit::Fsize),
        (Resource::OpenFiles, Rlimit::Nofile),
        (Resource::Tasks, Rlimit::Nproc),
        (Resource::ProcessorTime, Rlimit::Cpu),
    ];

    pub fn account() -> Account {
        let user = process::geteuid();
        let name = match User::from_uid(user.as_raw().into()) {
            Ok(Some(known)) => printable(known.name),
            _ => user.as_raw().to_string(),
        };
        let groups = process::getgroups().unwrap_or_default();
        Account {
            name,
            user: user.as_raw(),
            group: process::getegid().as_raw(),
            groups: groups.iter().map(|group| group.as_raw()).collect(),
            is_privileged: user.is_root(),
            can_raise_limits: false,
        }
    }

    pub fn limits() -> BTreeMap<Resource, Limit> {
        let mut limits = BTreeMap::new();
        for (resource, rlimit) in RESOURCES {
            let limit = process::getrlimit(rlimit);
            if let Some(soft) = limit.current {
                limits.insert(resource, Limit { soft, hard: limit.maximum });
            }
        }
        if let Some(most) = most_tasks_in_control_group() {
            let tasks = limits.entry(Resource::Tasks).or_insert(Limit { soft: most, hard: None });
            tasks.soft = tasks.soft.min(most);
            tasks.hard = Some(tasks.hard.unwrap_or(most).min(most));
        }
        limits
    }

    /// The tightest `pids.max` of our control group and those above it.
    fn most_tasks_in_control_group() -> Option<u64> {
        let memberships = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
        let own_group = memberships.lines().find_map(|line| line.strip_prefix("0::/"));
        let limit_of = |group: &Path| {
            let file = Path::new("/sys/fs/cgroup").join(group).join("pids.max");
            std::fs::read_to_string(file).ok()?.trim().parse().ok()
        };
        Path::new(own_group.unwrap_or_default()).ancestors().filter_map(limit_of).min()
    }
}

#[cfg(windows)]
mod system {
    use picocl_diag_model::OsText;
    use picocl_diag_model::subject::{Account, Limit, Resource};
    use std::collections::BTreeMap;

    #[allow(unsafe_code)]
    pub fn account() -> Account {
        let name = OsText::from(std::env::var_os("USERNAME").unwrap_or_default());
        // SAFETY: it takes no arguments and has no precondition.
        let is_privileged = unsafe { windows_sys::Win32::UI::Shell::IsUserAnAdmin() } != 0;
        Account { name: name.to_string(), is_privileged, ..Account::default() }
    }

    /// Windows puts no such limits on a process.
    pub fn limits() -> BTreeMap<Resource, Limit> {
        BTreeMap::new()
    }
}
