//! Whoever needs OpenCL.

use crate::OsText;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The conditions under which OpenCL has to work. By default they are those of `diag`'s own shell.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Subject {
    /// Who it runs as.
    pub account: Account,
    /// Its variables.
    pub environment: Environment,
    /// Its working directory, which is empty if that has been removed.
    pub directory: OsText,
    /// Each resource that it may use only so much of.
    pub limits: BTreeMap<Resource, Limit>,
    /// The program that needs OpenCL, if one is known.
    pub program: Option<OsText>,
    /// The path of the OpenCL library that it has, if that is known and need not be searched for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub loader: Option<OsText>,
    /// The paths of the other libraries that it had loaded when it reached OpenCL, in that order.
    /// A driver that links to one of the same name gets that copy.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<OsText>,
}

/// An account. Windows has no numbers for it, so they are 0 there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Account {
    /// Its name, or its number if it has none.
    pub name: String,
    /// Its user ID.
    pub user: u32,
    /// Its group ID.
    pub group: u32,
    /// The further groups that it is in.
    pub groups: Vec<u32>,
    /// Whether it is root, or elevated.
    pub is_privileged: bool,
    /// Whether it may raise a limit past its hard value. Root in a container often may not.
    pub can_raise_limits: bool,
}

/// Variables by name. On Windows, which ignores their case, the names are in capitals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Environment(
    /// A value is `None` where it was left out of the evidence.
    pub BTreeMap<OsText, Option<OsText>>,
);

/// Something whose use a Unix process can have a limit on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Resource {
    /// Bytes of address space.
    AddressSpace,
    /// Bytes of private, writable memory.
    Data,
    /// Bytes of stack, which is also the size of each new thread's.
    Stack,
    /// Bytes of memory that is locked in place.
    LockedMemory,
    /// Bytes in one file.
    FileSize,
    /// Open files.
    OpenFiles,
    /// The account's processes and threads.
    Tasks,
    /// Seconds of processor time.
    ProcessorTime,
}

/// A limit on a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limit {
    /// The limit in force.
    pub soft: u64,
    /// How far the subject may raise it; `None` for all the way.
    pub hard: Option<u64>,
}

impl Environment {
    /// A variable's value, if it is set and was kept.
    pub fn get(&self, name: &str) -> Option<&OsText> {
        self.0.get(&name.into())?.as_ref()
    }

    /// The value of a variable that counts as unset when it is empty.
    pub fn non_empty(&self, name: &str) -> Option<&OsText> {
        self.get(name).filter(|value| !value.is_empty())
    }

    /// Whether a variable is set, to anything.
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(&name.into())
    }

    /// A variable as `NAME=value`, for a finding's evidence.
    pub fn setting(&self, name: &str) -> String {
        match self.0.get(&name.into()) {
            Some(Some(value)) => format!("{name}={value}"),
            Some(None) => format!("{name} is set"),
            None => format!("{name} is not set"),
        }
    }

    /// A copy that has the values of only those variables that are `known`. The others may hold
    /// passwords and keys.
    pub fn keeping_values(&self, known: impl Fn(&str) -> bool) -> Self {
        let mut kept = self.clone();
        for (name, value) in &mut kept.0 {
            if !known(name.as_str()) {
                *value = None;
            }
        }
        kept
    }
}
