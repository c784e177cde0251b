//! A `libOpenCL`, and the rules that it reads registrations by.

use super::{Library, Source};
use crate::OsText;
use serde::{Deserialize, Serialize};
use std::ffi::CStr;

/// An OpenCL library that a program could get.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Loader {
    /// Its file.
    pub library: Library,
    /// Whose rules it follows.
    pub kind: LoaderKind,
    /// What its vendor calls it, if it is a vendor's copy of an early Khronos loader.
    pub shipped_as: Option<String>,
    /// Where it looks for `.icd` files when no variable says otherwise.
    pub vendors: OsText,
    /// Where it looks for `.lay` files, if it does.
    pub layers: Option<OsText>,
    /// The variables that it obeys.
    pub variables: Vec<String>,
    /// Whether it descends into subdirectories, as conda-forge's build does.
    pub recursive: bool,
    /// The function that it starts a layer with.
    pub layer_entry: LayerEntry,
    /// Whether the subject's program brings it, so that the ordinary search does not lead to it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_programs_own: bool,
    /// The conda environment that it lies in, and whose vendors directory it reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conda_prefix: Option<OsText>,
    /// The directory in its Python package that it reads after any other directory.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wheel_vendors: Option<OsText>,
}

/// The kinds of OpenCL library.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LoaderKind {
    /// The loader of most Linux distributions.
    OclIcd,
    /// The Khronos Group's.
    Khronos,
    /// A Khronos release from before June 2020, as vendors still ship it.
    EarlyKhronos,
    /// Not a loader: one vendor's whole implementation.
    #[default]
    Vendor,
    /// Not a loader: it passes calls to the host's OpenCL.
    Wine,
}

/// A function that starts a layer. A loader skips a layer that lacks the one that it calls.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum LayerEntry {
    /// The first one.
    #[default]
    Plain,
    /// The Khronos loader's, since May 2026.
    WithProperties,
}

/// A library that the loader puts between programs and drivers.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Layer {
    /// Where it is named.
    pub source: Source,
    /// Its file.
    pub library: Library,
}

impl Loader {
    /// Whether it obeys this variable.
    pub fn reads(&self, variable: &str) -> bool {
        self.variables.iter().any(|known| known == variable)
    }

    /// Whether an entry belongs to its conda environment or its package, and not to the system.
    pub fn has_private(&self, source: &Source) -> bool {
        let mut directories = self.conda_prefix.iter().chain(&self.wheel_vendors);
        source.file().is_some_and(|file| directories.any(|directory| file.is_within(directory)))
    }

    /// What to call it in a sentence.
    pub fn name(&self) -> &str {
        match self.kind {
            LoaderKind::OclIcd => "ocl-icd",
            LoaderKind::Khronos => "Khronos loader",
            LoaderKind::EarlyKhronos => {
                self.shipped_as.as_deref().unwrap_or("an early Khronos loader")
            }
            LoaderKind::Vendor => "a vendor's own library",
            LoaderKind::Wine => "Wine's bridge to the host's OpenCL",
        }
    }
}

impl LoaderKind {
    /// Whether it reads registrations.
    pub fn is_icd_loader(self) -> bool {
        !matches!(self, Self::Vendor | Self::Wine)
    }

    /// Whether it is some release of the Khronos loader.
    pub fn follows_khronos(self) -> bool {
        matches!(self, Self::Khronos | Self::EarlyKhronos)
    }
}

impl LayerEntry {
    /// The function's symbol.
    pub fn name(self) -> &'static CStr {
        match self {
            Self::Plain => c"clInitLayer",
            Self::WithProperties => c"clInitLayerWithProperties",
        }
    }
}
