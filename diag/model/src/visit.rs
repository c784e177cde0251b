//! A visit: the diagnosis of a process, a unit or an account, made from inside its conditions.

use crate::OsText;
use crate::subject::Resource;
use serde::{Deserialize, Serialize};

/// What the caller knows about a visit. The rest of the evidence was gathered inside.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Visit {
    /// Whose conditions were taken on.
    pub whom: Whom,
    /// Whether the caller, who will paste the fixes, is root.
    pub is_caller_privileged: bool,
    /// Whether a path may name another file for the subject than for the caller, as in a container.
    #[serde(default)]
    pub has_own_files: bool,
    /// The conditions that were not taken on.
    pub gaps: Vec<Gap>,
    /// What works for the subject as it is.
    pub own: Tally,
    /// What works in the caller's shell. It is not tried once a cause has been proven without it.
    pub shell: Tally,
    /// The alterations that would each undo one way in which the subject differs from that shell.
    pub differences: Vec<Alteration>,
    /// Whether only those differences are left that the repeats proved to matter.
    #[serde(default)]
    pub is_narrowed: bool,
    /// The repeats that the rules asked for, each with what worked in it.
    pub repeats: Vec<(Repeat, Tally)>,
}

/// A subject other than `diag`'s own shell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Whom {
    /// The running process with this ID.
    Process(u32),
    /// The systemd service of this name.
    Unit(String),
    /// The account of this name.
    Account(String),
}

/// A condition of the subject's that the check did not run under.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Gap {
    /// A process's seccomp filter.
    CallFilter,
    /// A process's control group.
    ControlGroup,
    /// A process's label in a security module.
    Label(String),
    /// Its further groups, which only root can take on.
    Groups,
    /// This library, as it was before it was replaced on disk.
    Replaced(OsText),
    /// What PAM and the account's profile set.
    Login,
    /// The unit's setting of this name.
    Setting(String),
    /// The unit's setting of this name, under which `diag` itself cannot run.
    Unbearable(String),
    /// The settings that systemd has loaded, which are older than the unit's files.
    LoadedSettings,
    /// All but its files, because `diag` does not run there. This is what it said.
    AllButFiles(String),
}

/// One way to change the subject's conditions for a repeat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Alteration {
    /// The unit's setting of this name, which has this value, is left out.
    Without(String, OsText),
    /// The unit's setting of this name is switched off by a later line.
    Lift(String),
    /// The unit is given this device node.
    Node(OsText),
    /// The unit may write to this directory.
    Writable(OsText),
    /// This variable names a cache directory that systemd makes for the unit.
    Cache(String),
    /// The unit's filter allows this system call, or this group of them.
    Call(String),
    /// This variable has this value.
    Variable(String, OsText),
    /// The account is also in this group.
    Group(String),
    /// The limit on this resource is this, or with `None` there is none.
    Limit(Resource, Option<u64>),
    /// The system's loader and libraries are used in place of the process's own.
    SystemLibraries,
}

/// The visit once more.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Repeat {
    /// How its conditions differ from the subject's.
    pub alterations: Vec<Alteration>,
    /// Whether it also looks for causes, which takes longer.
    pub seeks_causes: bool,
}

/// The outcome of one check, in short.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Tally {
    /// The devices that programs get and that work.
    pub devices: Vec<WorkingDevice>,
    /// Whether some driver fails.
    pub has_failure: bool,
    /// The causes that the check found, in words.
    pub causes: Vec<String>,
    /// The narrow alterations that those causes suggest.
    pub remedies: Vec<Alteration>,
}

/// A device that programs get and that works.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkingDevice {
    /// Its name.
    pub name: String,
    /// Its driver's file.
    pub driver: OsText,
    /// Whether it is a GPU.
    pub is_gpu: bool,
}

impl Visit {
    /// What worked in a repeat, if it has been made.
    pub fn tally_of(&self, repeat: &Repeat) -> Option<&Tally> {
        self.repeats.iter().find(|(made, _)| made == repeat).map(|(_, tally)| tally)
    }
}

impl Tally {
    /// The devices here that `other` lacks. Of two with one name, it may lack one.
    pub fn beyond(&self, other: &Self) -> Vec<&WorkingDevice> {
        let mut unmatched: Vec<_> = other.devices.iter().collect();
        let mut extra = Vec::new();
        for device in &self.devices {
            let same_name = |it: &&WorkingDevice| it.name == device.name;
            match unmatched.iter().position(same_name) {
                Some(place) => drop(unmatched.swap_remove(place)),
                None => extra.push(device),
            }
        }
        extra
    }
}

impl std::fmt::Display for Whom {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Process(id) => write!(f, "process {id}"),
            Self::Unit(name) => write!(f, "unit {name}"),
            Self::Account(name) => write!(f, "account {name}"),
        }
    }
}

/// The words follow "the check did not take on".
impl std::fmt::Display for Gap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::CallFilter => f.write_str("its seccomp filter"),
            Self::ControlGroup => f.write_str("its control group's device rules and limits"),
            Self::Label(label) => write!(f, "its security label {label}"),
            Self::Groups => f.write_str("its further groups, which takes root"),
            Self::Replaced(file) => write!(f, "its copy of {file}, since replaced on disk"),
            Self::Login => f.write_str("the limits and variables that PAM and its profile set"),
            Self::Setting(name) => write!(f, "its setting {name}"),
            Self::Unbearable(name) => write!(f, "its setting {name}, under which diag cannot run"),
            Self::LoadedSettings => {
                f.write_str("the settings that systemd has loaded, which are older than its files")
            }
            Self::AllButFiles(reason) => {
                write!(f, "anything but its files, because diag cannot run there ({reason})")
            }
        }
    }
}
