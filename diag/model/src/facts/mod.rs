//! What the machine's files say, before anything is run.

mod footing;
mod hardware;
mod host;
mod library;
mod loader;
mod registration;

pub use footing::*;
pub use hardware::*;
pub use host::*;
pub use library::*;
pub use loader::*;
pub use registration::*;

use crate::OsText;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// All that is read from files, as the subject would find it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    /// The machine.
    pub host: Host,
    /// What drivers need around them.
    pub surroundings: Surroundings,
    /// Every `libOpenCL`, in search order. Programs get the first.
    pub loaders: Vec<Loader>,
    /// Whether the loader is found as `libOpenCL.so.1`, and `libOpenCL.so` does not exist.
    pub lacks_unversioned_loader: bool,
    /// Where the loader looks for entries.
    pub search: Search,
    /// Every registration, and what was meant as one.
    pub entries: Vec<Entry>,
    /// Each library that an entry names, once, and then the known drivers that none names.
    pub libraries: Vec<Library>,
    /// The layers that the loader is told to load, in its order.
    pub layers: Vec<Layer>,
    /// The GPUs and their kernel drivers.
    pub hardware: Hardware,
    /// Where commands act on each path that a fix may change.
    pub places: BTreeMap<OsText, Place>,
    /// The package of each file that an error or a warning is about, if it has one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub owners: BTreeMap<OsText, Owner>,
}

impl Facts {
    /// The loader that programs get.
    pub fn loader(&self) -> Option<&Loader> {
        self.loaders.first()
    }
}
