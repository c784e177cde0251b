//! A `libOpenCL`, and the rules that it reads registrations by.

use super::Library;
use serde::Serialize;
use std::path::PathBuf;

#[derive(Clone, Debug, Serialize)]
pub struct Loader {
    pub library: Library,
    pub kind: LoaderKind,
    /// Where it looks for `.icd` files when no variable says otherwise.
    pub vendors: PathBuf,
    /// Where it looks for `.lay` files, if it does.
    pub layers: Option<PathBuf>,
    /// The variables that it knows.
    pub variables: Vec<&'static str>,
    /// Whether it descends into subdirectories, as conda-forge's build does.
    pub recursive: bool,
    /// The function that it starts a layer with.
    pub layer_entry: LayerEntry,
}

/// A function that starts a layer. A loader skips a layer that lacks the one that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub enum LayerEntry {
    Plain,
    /// The Khronos loader's, since May 2026.
    WithProperties,
}

impl LayerEntry {
    pub fn name(self) -> &'static std::ffi::CStr {
        match self {
            Self::Plain => c"clInitLayer",
            Self::WithProperties => c"clInitLayerWithProperties",
        }
    }

    /// The one that the loader with these bytes calls by default.
    pub fn of_loader(bytes: &[u8]) -> Self {
        let is_new = crate::text::contains(bytes, &Self::WithProperties.name().to_string_lossy());
        if is_new { Self::WithProperties } else { Self::Plain }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum LoaderKind {
    OclIcd,
    Khronos,
    /// A Khronos release from before June 2020, as vendors still ship it.
    EarlyKhronos(Shipper),
    /// Not a loader: one vendor's whole implementation.
    Vendor,
    /// Not a loader: it passes calls to the host's OpenCL.
    Wine,
}

/// Whose package a copy of the Khronos loader is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Shipper {
    Cuda,
    Rocm,
    Unknown,
}

impl LoaderKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::OclIcd => "ocl-icd",
            Self::Khronos => "Khronos loader",
            Self::EarlyKhronos(Shipper::Cuda) => "NVIDIA's loader",
            Self::EarlyKhronos(Shipper::Rocm) => "ROCm's loader",
            Self::EarlyKhronos(Shipper::Unknown) => "an early Khronos loader",
            Self::Vendor => "a vendor's own library",
            Self::Wine => "Wine's bridge to the host's OpenCL",
        }
    }

    /// Whether it reads registrations.
    pub fn is_icd_loader(self) -> bool {
        !matches!(self, Self::Vendor | Self::Wine)
    }

    pub fn follows_khronos(self) -> bool {
        matches!(self, Self::Khronos | Self::EarlyKhronos(_))
    }
}

impl Loader {
    pub fn reads(&self, variable: &str) -> bool {
        self.variables.contains(&variable)
    }
}

/// A library that the loader puts between programs and drivers.
#[derive(Debug, Serialize)]
pub struct Layer {
    pub source: super::Source,
    pub library: Library,
}
