//! Finding the known vendors' GPUs in sysfs, and the state of their kernel drivers.
//!
//! A *render node* is a GPU's file in `/dev/dri`. Some vendors have nodes of their own as well.

use super::nodes;
use super::root::Root;
use picocl_diag_model::OsText;
use picocl_diag_model::facts::{Binding, Gpu, Hardware, Node, VendorState};
use picocl_diag_model::knowledge::{Gpus, Knowledge, Restriction, Vendor};
use picocl_diag_model::subject::Account;
use picocl_diag_model::text::printable;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

/// The PCI classes that a GPU may have.
const DISPLAY: u32 = 0x03;
const ACCELERATOR: u32 = 0x12;

/// Reads the GPUs, with their nodes as this account meets them.
pub fn read(root: &Root, account: &Account, knowledge: &Knowledge) -> Hardware {
    let finder = Finder { root, account, knowledge };
    let mut hardware = Hardware::default();
    for device in root.glob("/sys/bus/pci/devices/*") {
        hardware.gpus.extend(finder.on_pci_bus(&device));
    }
    for device in root.glob("/sys/bus/platform/devices/*") {
        hardware.gpus.extend(finder.in_device_tree(&device));
    }
    for vendor in knowledge.vendors {
        let state = vendor_state(root, vendor);
        if hardware.gpus.iter().all(|gpu| gpu.vendor != vendor.name) {
            hardware.gpus.extend(finder.without_bus(vendor, &state));
        }
        if state != VendorState::default() {
            hardware.vendors.insert(vendor.name.into(), state);
        }
    }
    hardware
}

struct Finder<'a> {
    root: &'a Root,
    account: &'a Account,
    knowledge: &'a Knowledge,
}

impl Finder<'_> {
    /// The name of each vendor that makes GPUs, with what is known about them.
    fn makers(&self) -> impl Iterator<Item = (&'static str, &'static Gpus)> {
        self.knowledge
            .vendors
            .iter()
            .filter_map(|vendor| Some((vendor.name, vendor.gpus.as_ref()?)))
    }

    fn on_pci_bus(&self, device: &Path) -> Option<Gpu> {
        let number = |name| {
            let text = self.root.text(device.join(name))?;
            u32::from_str_radix(text.trim_start_matches("0x"), 16).ok()
        };
        let class = number("class")? >> 16;
        if class != DISPLAY && class != ACCELERATOR {
            return None;
        }
        let vendor_id = number("vendor")?;
        let (vendor, known) = self.makers().find(|(_, known)| known.pci_id == Some(vendor_id))?;
        if class == ACCELERATOR && !known.has_accelerators {
            return None;
        }
        // A virtual function with no driver is waiting for a guest.
        let has_link = |name| self.root.link(&device.join(name)).is_some();
        if has_link("physfn") && !has_link("driver") {
            return None;
        }
        Some(self.describe(vendor, known, device, number("device")))
    }

    fn in_device_tree(&self, device: &Path) -> Option<Gpu> {
        let compatible = self.root.text(device.join("of_node/compatible"))?;
        let is_gpu = |name: &str, known: &Gpus| {
            known.compatible.iter().any(|start| name.starts_with(start))
                && !known.not_compatible.iter().any(|part| name.contains(part))
        };
        let (vendor, known) = self
            .makers()
            .find(|(_, known)| compatible.split('\0').any(|name| is_gpu(name, known)))?;
        Some(self.describe(vendor, known, device, None))
    }

    /// Some sandboxes hide the bus, and show only a GPU's nodes or its kernel module.
    fn without_bus(&self, vendor: &Vendor, state: &VendorState) -> Option<Gpu> {
        let known = vendor.gpus.as_ref()?;
        let first_node = known.nodes.first()?;
        if state.module_release.is_none() && !self.root.exists(first_node) {
            return None;
        }
        Some(Gpu {
            vendor: vendor.name.into(),
            address: first_node.to_string(),
            device_id: None,
            binding: Binding::Unknown,
            nodes: self.with_access(self.runtime_nodes(known, None)),
        })
    }

    fn describe(&self, vendor: &str, known: &Gpus, device: &Path, device_id: Option<u32>) -> Gpu {
        let last_name =
            |path: &Path| OsText::from(path.file_name().unwrap_or_default()).to_string();
        let driver = self.root.link(&device.join("driver")).map(|driver| last_name(&driver));
        let render_node = self.render_node(device);
        let nodes = match &driver {
            // Mesa's kernel drivers have a render node and none of the vendor's own.
            Some(name) if !known.kernel_drivers.contains(&name.as_str()) => {
                render_node.into_iter().collect()
            }
            _ => self.runtime_nodes(known, render_node),
        };
        let binding = match driver {
            Some(name) if name.starts_with("vfio") || name == "pci-stub" => Binding::Reserved(name),
            Some(name) => Binding::Bound(name),
            None => Binding::Unbound,
        };
        Gpu {
            vendor: vendor.into(),
            address: last_name(device),
            device_id,
            binding,
            nodes: self.with_access(nodes),
        }
    }

    fn render_node(&self, device: &Path) -> Option<PathBuf> {
        let names = self.root.list(&device.join("drm")).ok()?;
        let name = names.iter().find(|name| name.as_encoded_bytes().starts_with(b"renderD"))?;
        Some(Path::new("/dev/dri").join(name))
    }

    /// The nodes that the vendor's own runtime opens.
    fn runtime_nodes(&self, known: &Gpus, render_node: Option<PathBuf>) -> Vec<PathBuf> {
        let mut paths = Vec::new();
        if known.uses_render_node {
            let any = || self.root.glob("/dev/dri/renderD*").into_iter().next();
            paths.push(render_node.or_else(any).unwrap_or("/dev/dri/renderD128".into()));
        }
        paths.extend(known.nodes.iter().map(PathBuf::from));
        if let Some(start) = known.numbered_nodes {
            for path in self.root.glob(&format!("{start}*")) {
                if path.to_string_lossy().trim_start_matches(start).parse::<u32>().is_ok() {
                    paths.push(path);
                }
            }
        }
        paths
    }

    fn with_access(&self, paths: Vec<PathBuf>) -> Vec<Node> {
        let node = |path: PathBuf| Node {
            access: nodes::access(self.root, self.account, &path),
            path: path.into(),
        };
        paths.into_iter().map(node).collect()
    }
}

fn vendor_state(root: &Root, vendor: &Vendor) -> VendorState {
    let mut state = VendorState::default();
    if let Some(restriction) = vendor.runtime.absent_on.iter().find(|it| applies(root, it)) {
        state.absent_on = Some(restriction.system.into());
    }
    let Some(known) = &vendor.gpus else { return state };
    state.module_release = module_release(root, known);
    if let Some([program, ..]) = known.node_helper {
        state.node_helper_works = runs_as_root(root, program);
    }
    if let Some(partitions) = &known.partitions {
        state.is_partitioned = !root.glob(partitions.files).is_empty();
    }
    state
}

/// Whether this system shows one of a restriction's signs.
fn applies(root: &Root, restriction: &Restriction) -> bool {
    restriction.signs.iter().any(|(pattern, wanted)| {
        let holds_it =
            |file| root.text(file).is_some_and(|text| text.to_lowercase().contains(wanted));
        root.glob(pattern).into_iter().any(|file| wanted.is_empty() || holds_it(file))
    })
}

/// The first word that looks like a version, on the first line of the module's file.
fn module_release(root: &Root, known: &Gpus) -> Option<String> {
    let is_version =
        |word: &&str| word.contains('.') && word.chars().all(|c| c.is_ascii_digit() || c == '.');
    let text = known.module_release_files.iter().find_map(|file| root.text(file))?;
    text.lines().next()?.split_whitespace().find(is_version).map(printable)
}

/// Whether a system program has root's rights, whoever starts it from here.
fn runs_as_root(root: &Root, program: &str) -> bool {
    let file = root.metadata(Path::new("/usr/bin").join(program));
    let is_setuid = file.is_ok_and(|file| file.mode() & 0o4000 != 0);
    let status = || root.text("/proc/self/status").unwrap_or_default();
    is_setuid && !status().contains("NoNewPrivs:\t1")
}
