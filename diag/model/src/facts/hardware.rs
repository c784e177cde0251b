//! GPUs, their kernel drivers and their device nodes.

use crate::OsText;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The machine's GPUs. They are read before any driver is loaded, which may create missing nodes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Hardware {
    /// Each GPU of a known vendor.
    pub gpus: Vec<Gpu>,
    /// What holds for all GPUs of a vendor, by its name, where there is anything to say.
    pub vendors: BTreeMap<String, VendorState>,
}

/// What the machine shows of one vendor's kernel driver.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct VendorState {
    /// The release of its loaded kernel module.
    pub module_release: Option<String>,
    /// Whether any program can have its helper create the missing nodes.
    pub node_helper_works: bool,
    /// Whether one of its GPUs is divided into partitions.
    pub is_partitioned: bool,
    /// The name of this system, if it is one on which the vendor offers no OpenCL.
    pub absent_on: Option<String>,
}

/// One GPU.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gpu {
    /// Its vendor's name.
    pub vendor: String,
    /// Its PCI address, its name in the device tree, or the node that gave it away.
    pub address: String,
    /// Its PCI device ID.
    pub device_id: Option<u32>,
    /// Its kernel driver.
    pub binding: Binding,
    /// The nodes that a runtime opens to use it.
    pub nodes: Vec<Node>,
}

/// Which kernel driver has a GPU.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Binding {
    /// The one of this name.
    Bound(String),
    /// This one, which only keeps it for a virtual machine.
    Reserved(String),
    /// None.
    Unbound,
    /// The GPU is not in sysfs.
    Unknown,
}

/// A device node.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Node {
    /// Where it is, or should be.
    pub path: OsText,
    /// Whether the subject can open it.
    pub access: Access,
}

/// Whether the subject can open a node for reading and writing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    /// It can.
    Granted,
    /// It can, but only through an ACL, as at the console. The node is for this group.
    ThroughAcl(String),
    /// The node does not exist.
    Missing,
    /// A device cgroup or a security policy refuses it.
    Forbidden,
    /// Only the node's owner can; this is its mode.
    OwnerOnly(u32),
    /// The node is for this group, which the account is not in.
    NotInGroup(String),
    /// The same, for a group that a directory service keeps.
    NotInRemoteGroup(String),
    /// The account joined this group after this login began.
    StaleLogin(String),
    /// The node is for a group that has no name here, as in a container.
    UnnamedGroup(u32),
}

impl Gpu {
    /// Whether one of its nodes is in this state.
    pub fn has_node(&self, access: &Access) -> bool {
        self.nodes.iter().any(|node| node.access == *access)
    }
}

impl std::fmt::Display for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} GPU at {}", self.vendor, self.address)
    }
}
