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
        ..Subject::default()
    }
}

#[cfg(unix)]
mod system {
    use crate::os::{RESOURCES, own_limit};
    use nix::unistd::{User, getegid, geteuid};
    use picocl_diag_model::subject::{Account, Limit, Resource};
    use picocl_diag_model::text::printable;
    use rustix::process;
    use std::collections::BTreeMap;

    pub fn account() -> Account {
        let user = geteuid();
        let name = match User::from_uid(user) {
            Ok(Some(known)) => printable(known.name),
            _ => user.as_raw().to_string(),
        };
        let groups = process::getgroups().unwrap_or_default();
        Account {
            name,
            user: user.as_raw(),
            group: getegid().as_raw(),
            groups: groups.iter().map(|group| group.as_raw()).collect(),
            is_privileged: user.is_root(),
            can_raise_limits: can_raise_limits(),
        }
    }

    pub fn limits() -> BTreeMap<Resource, Limit> {
        let mut limits = BTreeMap::new();
        for (resource, rlimit) in RESOURCES {
            if let Some(limit) = own_limit(rlimit)
                && let Some(soft) = limit.current
            {
                limits.insert(resource, Limit { soft, hard: limit.maximum });
            }
        }
        limits
    }

    /// Tries it, on a limit that means nothing to drivers, and puts that back. Neither the user ID
    /// nor the capabilities tell: inside a user namespace root has them all, to no effect.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    fn can_raise_limits() -> bool {
        use rustix::process::Resource::{Msgqueue, Nice, Rtprio, Sigpending};
        for rlimit in [Msgqueue, Sigpending, Nice, Rtprio] {
            if let Some(before) = own_limit(rlimit)
                && before.maximum.is_some()
            {
                let raised = process::Rlimit { maximum: None, ..before };
                return process::setrlimit(rlimit, raised).is_ok()
                    && process::setrlimit(rlimit, before).is_ok();
            }
        }
        false
    }

    #[cfg(not(any(target_os = "linux", target_os = "android")))]
    fn can_raise_limits() -> bool {
        geteuid().is_root()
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
