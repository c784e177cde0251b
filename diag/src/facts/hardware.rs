//! GPUs, their kernel drivers and their device nodes.

use crate::known::vendors::{Generation, Integrated, Vendor};
use serde::Serialize;
use std::path::PathBuf;

#[derive(Debug, Default, Serialize)]
pub struct Hardware {
    pub gpus: Vec<Gpu>,
    /// The version of NVIDIA's loaded kernel module.
    pub nvidia_module: Option<String>,
    /// Whether any program can have `nvidia-modprobe` create NVIDIA's missing nodes.
    pub nvidia_helper_works: bool,
    /// The vendors that have a GPU divided into partitions.
    pub partitioned: Vec<&'static str>,
}

#[derive(Debug, Serialize)]
pub struct Gpu {
    pub vendor: &'static Vendor,
    /// Its PCI address, its name in the device tree, or the node that gave it away.
    pub address: String,
    pub device_id: Option<u32>,
    pub binding: Binding,
    pub nodes: Vec<Node>,
}

#[derive(Debug, PartialEq, Eq, Serialize)]
pub enum Binding {
    Bound(String),
    Unbound,
    /// The GPU is not in sysfs.
    Unknown,
}

#[derive(Debug, Serialize)]
pub struct Node {
    pub path: PathBuf,
    pub access: Access,
}

/// Whether this user can open a node for reading and writing.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub enum Access {
    Granted,
    Missing,
    /// A device cgroup or a security policy refuses it.
    Forbidden,
    /// Only its owner may; this is its mode.
    OwnerOnly(u32),
    /// It is for this group, which the account is not in.
    NotInGroup(String),
    /// It is for this group, which the account is not in and which a directory service keeps.
    NotInRemoteGroup(String),
    /// The account joined this group after this login began.
    StaleLogin(String),
    /// It is for a group that has no name here, as in a container.
    UnnamedGroup(u32),
    /// Only an ACL lets this user in, as at the console. It is for this group.
    ThroughAcl(String),
}

impl Hardware {
    /// The GPUs of this one's vendor, itself included.
    pub fn like<'h>(&'h self, gpu: &'h Gpu) -> impl Iterator<Item = &'h Gpu> {
        self.gpus.iter().filter(|other| other.vendor == gpu.vendor)
    }
}

impl Gpu {
    /// Whether it is reserved for a virtual machine.
    pub fn is_passed_through(&self) -> bool {
        matches!(&self.binding, Binding::Bound(name) if name.starts_with("vfio") || name == "pci-stub")
    }

    /// Whether it is bound to a kernel driver that its vendor's runtime works with.
    pub fn has_own_driver(&self) -> bool {
        matches!(&self.binding, Binding::Bound(name) if self.vendor.kernel_drivers.contains(&name.as_str()))
    }

    pub fn has_node(&self, access: &Access) -> bool {
        self.nodes.iter().any(|node| node.access == *access)
    }

    /// Whether it is part of the processor, and so here whether or not anyone wants to compute on it.
    pub fn is_integrated(&self) -> bool {
        match self.vendor.integrated {
            Integrated::None => false,
            Integrated::All => true,
            Integrated::At(address) => self.address.ends_with(address),
            Integrated::WithDeviceIds(ranges) => {
                self.device_id.is_some_and(|id| ranges.iter().any(|range| range.contains(&id)))
            }
        }
    }

    /// Its generation, if the vendor's current runtime does not serve that.
    pub fn old_generation(&self) -> Option<&'static Generation> {
        let family = self.device_id? >> 8;
        self.vendor.old_generations.iter().find(|old| old.families.contains(&family))
    }

    /// What `RUSTICL_ENABLE` must name, if Mesa can use it under its present kernel driver.
    pub fn mesa_driver(&self) -> Option<&'static str> {
        let Binding::Bound(bound) = &self.binding else { return None };
        let (_, name) = self.vendor.mesa_drivers.iter().find(|(kernel, _)| kernel == bound)?;
        Some(name)
    }
}

impl std::fmt::Display for Gpu {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} GPU at {}", self.vendor.name, self.address)
    }
}
