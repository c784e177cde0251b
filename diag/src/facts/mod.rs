//! What the machine's files say, before anything is run. Plain data.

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

use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct Facts {
    pub host: Host,
    /// Every `libOpenCL`, in search order. Programs get the first.
    pub loaders: Vec<Loader>,
    /// Whether `libOpenCL.so` exists beside the versioned name.
    pub has_unversioned_loader: bool,
    pub search: Search,
    pub entries: Vec<Entry>,
    /// Each library that an entry names, once, and then the known drivers that none names.
    pub drivers: Vec<Library>,
    /// The layers that the loader is told to load, in its order.
    pub layers: Vec<Layer>,
    pub hardware: Hardware,
}

impl Facts {
    /// The loader that programs get.
    pub fn loader(&self) -> Option<&Loader> {
        self.loaders.first()
    }
}
