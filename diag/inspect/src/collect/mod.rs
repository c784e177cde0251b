//! Reading the *facts*: what the machine's files and settings say. No driver is loaded or run.

#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;

#[cfg(unix)]
pub use system::is_public;
pub use system::{add_footing, add_owners, files_below, read, shared_room};
#[cfg(target_os = "linux")]
pub use system::{elf, linker, packages, root, shipped};

use picocl_diag_model::OsText;
use picocl_diag_model::facts::LayerEntry;
use picocl_diag_model::knowledge::Cache;
use picocl_diag_model::subject::Environment;
use picocl_diag_model::text::contains;

/// What is left of the limits that the subject's processes share. `None` is no limit.
#[derive(Default)]
pub struct SharedRoom {
    /// Processes and threads.
    pub tasks: Option<u64>,
    /// Bytes of memory.
    pub memory: Option<u64>,
}

/// How much to read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// What the machine is and what confines the subject: enough to word a fix.
    Surroundings,
    /// The loader and the registrations: enough to reach the drivers.
    Registrations,
    /// Also dependency trees, drivers that are not in use, and hardware: enough to explain faults.
    Everything,
}

/// The variable that chooses the directory which a driver has to write to, and that directory: the
/// one that holds its kernels, or else the one in which it would make that.
pub fn cache_directory(cache: &Cache, environment: &Environment) -> Option<(&'static str, OsText)> {
    let exists = |path: &OsText| path.is_absolute() && path.to_path().symlink_metadata().is_ok();
    let kernels = cache.kernels(environment).filter(|(_, path)| exists(path));
    kernels.or_else(|| cache.directory(environment))
}

/// The function that the loader with these bytes starts a layer with.
fn layer_entry_of(loader: &[u8]) -> LayerEntry {
    let newer = LayerEntry::WithProperties;
    if contains(loader, &newer.name().to_string_lossy()) { newer } else { LayerEntry::Plain }
}
