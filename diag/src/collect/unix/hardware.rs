//! Finding GPUs in sysfs, and whether this user can open their nodes.

use super::accounts;
use super::root::Root;
use crate::facts::{Access, Binding, Gpu, Hardware, Node};
use crate::known::vendors::{self, Vendor};
use crate::text::{printable, shown};
use rustix::fs::{self};
use rustix::io::Errno;
use rustix::process;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub fn read(root: &Root) -> Hardware {
    let on_pci =
        root.glob("/sys/bus/pci/devices/*").into_iter().filter_map(|device| pci_gpu(root, &device));
    let in_tree = root
        .glob("/sys/bus/platform/devices/*")
        .into_iter()
        .filter_map(|device| platform_gpu(root, &device));
    let mut gpus: Vec<_> = on_pci.chain(in_tree).collect();
    let nvidia_module = nvidia_module(root);
    // Some sandboxes show the nodes and hide the bus.
    for vendor in vendors::ALL {
        let is_loaded = *vendor == vendors::NVIDIA && nvidia_module.is_some();
        let witness = vendor.nodes.first().filter(|node| is_loaded || root.exists(node));
        if let Some(node) = witness.filter(|_| gpus.iter().all(|gpu| gpu.vendor != vendor)) {
            let nodes = nodes(root, vendor, None);
            gpus.push(Gpu {
                vendor,
                address: node.to_string(),
                device_id: None,
                binding: Binding::Unknown,
                nodes,
            });
        }
    }
    let is_setuid =
        root.metadata("/usr/bin/nvidia-modprobe").is_ok_and(|helper| helper.mode() & 0o4000 != 0);
    let may_gain_rights =
        root.text("/proc/self/status").is_none_or(|status| !status.contains("NoNewPrivs:\t1"));
    let is_partitioned = |vendor: &&Vendor| {
        vendor.partitions.as_ref().is_some_and(|partitions| !root.glob(partitions.files).is_empty())
    };
    let partitioned = vendors::ALL.into_iter().filter(is_partitioned).map(|it| it.name).collect();
    Hardware { gpus, nvidia_module, nvidia_helper_works: is_setuid && may_gain_rights, partitioned }
}

fn pci_gpu(root: &Root, device: &Path) -> Option<Gpu> {
    const DISPLAY: u32 = 0x03;
    const ACCELERATOR: u32 = 0x12;
    let number =
        |name| u32::from_str_radix(root.text(device.join(name))?.trim_start_matches("0x"), 16).ok();
    let class = number("class")
        .map(|class| class >> 16)
        .filter(|class| [DISPLAY, ACCELERATOR].contains(class))?;
    let vendor = vendors::ALL
        .into_iter()
        .find(|vendor| vendor.pci_id.is_some() && vendor.pci_id == number("vendor"))?;
    // A virtual function with no driver is waiting for a guest.
    if root.link(&device.join("physfn")).is_some() && root.link(&device.join("driver")).is_none() {
        return None;
    }
    // Intel's accelerators are neural processors, which have no OpenCL.
    (class == DISPLAY || *vendor != vendors::INTEL)
        .then(|| gpu(root, vendor, device, number("device")))?
}

fn platform_gpu(root: &Root, device: &Path) -> Option<Gpu> {
    let compatible = root.text(device.join("of_node/compatible"))?;
    // Adreno's power controller shares the GPU's prefix.
    let is_gpu = |name: &str, start: &str| {
        name.starts_with(start) && !name.contains("-gmu") && !name.contains("-smmu")
    };
    let fits = |vendor: &&Vendor| {
        vendor.compatible.iter().any(|start| compatible.split('\0').any(|name| is_gpu(name, start)))
    };
    gpu(root, vendors::ALL.into_iter().find(fits)?, device, None)
}

fn gpu(root: &Root, vendor: &'static Vendor, device: &Path, device_id: Option<u32>) -> Option<Gpu> {
    let driver = root.link(&device.join("driver")).and_then(|driver| driver.file_name().map(shown));
    let is_render = |name: &std::ffi::OsString| name.as_encoded_bytes().starts_with(b"renderD");
    let render = root.list(&device.join("drm")).unwrap_or_default().into_iter().find(is_render);
    let render = render.map(|name| Path::new("/dev/dri").join(name));
    let nodes = match &driver {
        // Mesa's kernel drivers have a render node and none of the vendor's own.
        Some(driver) if !vendor.kernel_drivers.contains(&driver.as_str()) => {
            render.into_iter().map(|path| node(root, path)).collect()
        }
        _ => nodes(root, vendor, render),
    };
    Some(Gpu {
        vendor,
        address: shown(device.file_name()?),
        device_id,
        binding: driver.map_or(Binding::Unbound, Binding::Bound),
        nodes,
    })
}

fn nodes(root: &Root, vendor: &Vendor, render: Option<PathBuf>) -> Vec<Node> {
    let any_render = || {
        root.glob("/dev/dri/renderD*").into_iter().next().unwrap_or("/dev/dri/renderD128".into())
    };
    let render = vendor.uses_render_node.then(|| render.unwrap_or_else(any_render));
    let mut paths: Vec<_> =
        render.into_iter().chain(vendor.nodes.iter().map(PathBuf::from)).collect();
    if *vendor == vendors::NVIDIA {
        let is_numbered =
            |path: &PathBuf| shown(path).trim_start_matches("/dev/nvidia").parse::<u32>().is_ok();
        paths.extend(root.glob("/dev/nvidia*").into_iter().filter(is_numbered));
    }
    paths.into_iter().map(|path| node(root, path)).collect()
}

/// Asks the kernel without opening the node, which would wake the GPU or hang on a stuck one.
fn node(root: &Root, path: PathBuf) -> Node {
    let (located, file) = match (root.locate(&path), root.metadata(&path)) {
        (Ok(located), Ok(file)) => (located, file),
        (_, Err(error)) if error.kind() == std::io::ErrorKind::PermissionDenied => {
            return Node { path, access: Access::Forbidden };
        }
        _ => return Node { path, access: Access::Missing },
    };
    let allows = |bits: u32| file.mode() & bits == bits;
    let mut groups =
        process::getgroups().unwrap_or_default().into_iter().chain([process::getegid()]);
    let in_group = groups.any(|gid| gid.as_raw() == file.gid());
    let by_mode = process::geteuid().is_root()
        || process::geteuid().as_raw() == file.uid()
        || in_group
        || allows(0o006);
    // Asked only when it matters, because a directory service can be slow.
    let group = || {
        accounts::group(root, file.gid(), &accounts::user_name(root, process::geteuid().as_raw()))
    };

    let wanted = fs::Access::READ_OK | fs::Access::WRITE_OK;
    let access = match fs::accessat(fs::CWD, &located, wanted, super::AS_EFFECTIVE_USER) {
        Ok(()) if !by_mode => group().map_or(Access::Granted, |it| Access::ThroughAcl(it.name)),
        // An image may be mounted read-only.
        Ok(()) | Err(Errno::ROFS) => Access::Granted,
        Err(Errno::ACCESS) if !allows(0o060) => Access::OwnerOnly(file.mode() & 0o777),
        Err(Errno::ACCESS) if !in_group => match group() {
            None => Access::UnnamedGroup(file.gid()),
            Some(group) if group.has_user => Access::StaleLogin(group.name),
            Some(group) if group.is_local => Access::NotInGroup(group.name),
            Some(group) => Access::NotInRemoteGroup(group.name),
        },
        Err(_) => Access::Forbidden,
    };
    Node { path, access }
}

fn nvidia_module(root: &Root) -> Option<String> {
    let is_version =
        |word: &&str| word.contains('.') && word.chars().all(|c| c.is_ascii_digit() || c == '.');
    let text = root
        .text("/proc/driver/nvidia/version")
        .or_else(|| root.text("/sys/module/nvidia/version"))?;
    text.lines().next()?.split_whitespace().find(is_version).map(printable)
}
