//! An account as the subject.

use super::entering::Identity;
use anyhow::{Context, Result, ensure};
use nix::unistd::{Group, Uid, User, getgrouplist};
use picocl_diag_model::text::printable;
use picocl_diag_model::{OsText, Subject, variables};
use std::ffi::CString;

/// The search path that `login` gives where nothing sets another.
const LOGIN_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

/// The account with this name or number, as a new login has it before its profile is read.
pub fn read(name: &str, caller: &Subject) -> Result<(Subject, Identity)> {
    let user = user(name).with_context(|| format!("there is no account `{name}`"))?;
    ensure!(
        caller.account.is_privileged || caller.account.user == user.uid.as_raw(),
        "only root can take on the account `{name}`"
    );
    let mut subject = Subject { limits: caller.limits.clone(), ..Subject::default() };
    subject.account.name = printable(&user.name);
    subject.directory = if user.dir.is_dir() { OsText::from(&user.dir) } else { "/".into() };
    let settings: [(&str, OsText); 5] = [
        (variables::HOME, (&user.dir).into()),
        (variables::PATH, LOGIN_PATH.into()),
        ("SHELL", (&user.shell).into()),
        ("USER", user.name.as_str().into()),
        ("LOGNAME", user.name.as_str().into()),
    ];
    subject.environment.0.extend(settings.map(|(name, value)| (name.into(), Some(value))));
    let identity = Identity {
        user: user.uid.as_raw(),
        group: user.gid.as_raw(),
        groups: groups(&user)?,
        capabilities: if user.uid.is_root() { u64::MAX } else { 0 },
    };
    Ok((subject, identity))
}

/// The account with this name, or else with this number.
pub fn user(name: &str) -> Option<User> {
    let by_number = || User::from_uid(Uid::from_raw(name.parse().ok()?)).ok()?;
    User::from_name(name).ok()?.or_else(by_number)
}

/// All the groups that a new login of this account is in.
pub fn groups(user: &User) -> Result<Vec<u32>> {
    let groups = getgrouplist(&CString::new(&*user.name)?, user.gid)?;
    Ok(groups.iter().map(|group| group.as_raw()).collect())
}

/// The number of the group with this name.
pub fn group_id(name: &str) -> Option<u32> {
    Some(Group::from_name(name).ok()??.gid.as_raw())
}
