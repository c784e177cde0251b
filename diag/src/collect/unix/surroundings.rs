//! What a driver needs around it: no confinement, directories to write to, and a linker.

use super::root::Root;
use crate::facts::{BadCache, Confinement, Host};
use rustix::fs::{self, Access};
use std::path::{Path, PathBuf};

pub fn read(root: &Root, host: &mut Host) {
    host.container = container(root, host);
    host.confinement = confinement(root, host);
    if root.image.is_none() {
        host.bad_caches = bad_caches(host);
        host.scratch = ["/var/tmp".into(), std::env::temp_dir(), "/tmp".into(), "/dev/shm".into()]
            .into_iter()
            .find(|place| place.is_absolute() && place.is_dir() && objection(place).is_none());
        let has_linker = |directory: &PathBuf| directory.join("ld").is_file();
        host.lacks_linker = !host
            .variables
            .get("PATH")
            .iter()
            .flat_map(std::env::split_paths)
            .any(|path| has_linker(&path));
        host.linker_directory =
            ["/usr/bin", "/usr/local/bin"].map(PathBuf::from).into_iter().find(has_linker);
    }
}

fn container(root: &Root, host: &Host) -> Option<String> {
    const MARKS: [(&str, &str); 5] = [
        ("/var/run/secrets/kubernetes.io", "kubernetes"),
        ("/.dockerenv", "docker"),
        ("/run/.containerenv", "podman"),
        ("/.singularity.d", "apptainer"),
        ("/dev/.lxc", "lxc"),
    ];
    if let Some((_, manager)) = MARKS.iter().find(|(mark, _)| root.exists(mark)) {
        return Some(manager.to_string());
    }
    // A manager sets the variable for the first process, and systemd copies it to the file.
    let declared = host.non_empty("container").map(crate::text::shown);
    let stored = || root.text("/run/systemd/container").map(crate::text::printable);
    // These two are confinements, with findings of their own.
    declared.or_else(stored).filter(|manager| !["wsl", "flatpak"].contains(&&**manager))
}

fn confinement(root: &Root, host: &Host) -> Option<Confinement> {
    let says = |file: &str, word: &str| {
        root.text(file).is_some_and(|text| text.to_lowercase().contains(word))
    };
    let is_wsl = root.exists("/dev/dxg")
        || says("/proc/sys/kernel/osrelease", "microsoft")
        || says("/proc/version", "microsoft");
    let trees = ["/proc/device-tree/compatible", "/sys/firmware/devicetree/base/compatible"];
    if root.exists("/.flatpak-info") {
        Some(Confinement::Flatpak)
    } else if host.variables.contains_key("SNAP") {
        Some(Confinement::Snap)
    } else if is_wsl && !root.glob("/usr/lib/wsl/lib/libcuda.so*").is_empty() {
        Some(Confinement::NvidiaOnWsl)
    } else {
        (root.exists("/etc/nv_tegra_release")
            || trees.iter().any(|tree| says(tree, "nvidia,tegra")))
        .then_some(Confinement::Jetson)
    }
}

fn bad_caches(host: &Host) -> Vec<BadCache> {
    let (name, path) = host.pocl_cache();
    let cache = (name, if name == "HOME" { "XDG_CACHE_HOME" } else { name }, path);
    let temporary = ("TMPDIR", "TMPDIR", std::env::temp_dir());
    let judge = |(chosen_by, remedy, path): (_, _, PathBuf)| {
        Some(BadCache { reason: objection(&path)?, chosen_by, remedy, path })
    };
    [cache, temporary].into_iter().filter_map(judge).collect()
}

/// Why compiled kernels cannot be kept in `directory`, found without writing anything.
pub fn objection(directory: &Path) -> Option<String> {
    if directory.as_os_str().is_empty() {
        return Some("an empty value names no directory".into());
    }
    let directory = std::path::absolute(directory).ok()?;
    let nearest = directory.ancestors().find(|path| path.exists())?;
    let name = crate::text::shown(nearest);
    if !nearest.is_dir() {
        Some(format!("{name} is not a directory"))
    } else if let Err(error) =
        fs::accessat(fs::CWD, nearest, Access::WRITE_OK | Access::EXEC_OK, super::AS_EFFECTIVE_USER)
    {
        Some(format!("{name} is not writable: {}", std::io::Error::from(error)))
    } else {
        let volume = fs::statvfs(nearest).ok()?;
        #[cfg(target_os = "linux")]
        if volume.f_flag.contains(fs::StatVfsMountFlags::NOEXEC) {
            return Some(format!("{name} is mounted noexec"));
        }
        (volume.f_blocks > 0 && volume.f_bavail == 0).then(|| format!("{name} is full"))
    }
}
