//! Finding the other processes that use a device which refused a context.

use picocl_diag_model::facts::Gpu;
use picocl_diag_model::knowledge::Knowledge;
use picocl_diag_model::run::{Device, DeviceKind, Outcome, Phase};
use picocl_diag_model::{Evidence, OsText};
use std::collections::HashSet;
use std::path::{Path, PathBuf};

/// How the names of the nodes start that any program may have open.
const COMMON_NODES: [&str; 9] =
    ["null", "zero", "full", "random", "urandom", "tty", "pts", "ptmx", "console"];

/// Adds the holders of each such device, among the processes that this one may look into.
pub fn add(evidence: &mut Evidence, knowledge: &Knowledge) {
    let gpus = &evidence.facts.hardware.gpus;
    for driver in &mut evidence.drivers {
        let platforms = driver.run.iter_mut().flat_map(|run| &mut run.platforms);
        let mut devices: Vec<_> = platforms.flat_map(|platform| &mut platform.devices).collect();
        devices.retain(|device| refused_a_context(device));
        if devices.is_empty() {
            continue;
        }
        let mut holders = vec![Vec::new(); devices.len()];
        for (id, directory) in other_processes() {
            let nodes = open_nodes(&directory);
            let uses_driver =
                !nodes.is_empty() && has_loaded(&directory, driver.library.real.as_ref());
            for (device, holders) in devices.iter().zip(&mut holders) {
                let is_held =
                    |gpu: &Gpu| could_be(gpu, device, knowledge) && computes_on(gpu, &nodes);
                if uses_driver || gpus.iter().any(is_held) {
                    holders.push(id);
                }
            }
        }
        for (device, holders) in devices.into_iter().zip(holders) {
            device.holders = holders;
        }
    }
}

/// Whether a device is a GPU of this one's vendor. Which of them it is cannot be told.
fn could_be(gpu: &Gpu, device: &Device, knowledge: &Knowledge) -> bool {
    let vendor = knowledge.vendors.iter().find(|vendor| vendor.name == gpu.vendor);
    let id = vendor.and_then(|vendor| vendor.gpus.as_ref()?.pci_id);
    device.claims(DeviceKind::Gpu) && id == Some(device.vendor_id)
}

fn refused_a_context(device: &Device) -> bool {
    matches!(&device.outcome, Outcome::Failed { error, .. } if error.phase() == Phase::Context)
}

fn other_processes() -> impl Iterator<Item = (u32, PathBuf)> {
    let entries = std::fs::read_dir("/proc").into_iter().flatten().flatten();
    let processes =
        entries.filter_map(|it| Some((it.file_name().to_str()?.parse().ok()?, it.path())));
    processes.filter(|(id, _)| *id != std::process::id())
}

/// The nodes of hardware that a process has open.
fn open_nodes(process: &Path) -> HashSet<PathBuf> {
    let is_hardware = |path: &PathBuf| {
        let name = path.to_str().and_then(|path| path.strip_prefix("/dev/"));
        name.is_some_and(|name| {
            !name.starts_with("shm/") && !COMMON_NODES.iter().any(|it| name.starts_with(it))
        })
    };
    let descriptors = std::fs::read_dir(process.join("fd")).into_iter().flatten().flatten();
    descriptors.filter_map(|it| it.path().read_link().ok()).filter(is_hardware).collect()
}

/// Computing takes all of a GPU's nodes. A display server or a monitor has only some open, which
/// tells them apart only where there are several.
fn computes_on(gpu: &Gpu, open: &HashSet<PathBuf>) -> bool {
    gpu.nodes.len() > 1 && gpu.nodes.iter().all(|node| open.contains(&node.path.to_path()))
}

fn has_loaded(process: &Path, library: Option<&OsText>) -> bool {
    let (Some(library), Ok(maps)) = (library, std::fs::read(process.join("maps"))) else {
        return false;
    };
    let name = library.to_bytes();
    maps.split(|&byte| byte == b'\n').any(|row| row.ends_with(&name))
}
