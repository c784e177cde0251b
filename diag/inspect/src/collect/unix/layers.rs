//! The layers that a loader is told to load.

use super::linker::Linker;
use super::{dependencies, icd_text, loaders};
use crate::os::os_string;
use picocl::registrations::text;
use picocl_diag_model::facts::{Layer, Loader, Source};
use picocl_diag_model::{OsText, variables};
use std::ffi::OsStr;

/// The `.lay` files in the order of their names, and then the variable's list.
pub fn read(linker: &Linker<'_>, loader: &Loader) -> Vec<Layer> {
    let obeyed = |name| if loader.reads(name) { linker.environment.non_empty(name) } else { None };
    let mut layers = Vec::new();
    let mut add = |source, name: &OsStr| {
        if !name.is_empty() {
            let library =
                dependencies::inspect(linker, name, &linker.program.loaders_asker.inherited());
            layers.push(Layer { source, library });
        }
    };
    if let Some(directory) = obeyed(variables::LAYER_PATH).or(loader.layers.as_ref()) {
        let directory = directory.to_path();
        for name in linker.root.list(&directory).unwrap_or_default() {
            let file = directory.join(name);
            if file.extension() == Some("lay".as_ref()) {
                let content = linker.root.read(&file, icd_text::CONTENT_LIMIT).unwrap_or_default();
                let library = text::as_read(&content, loaders::dialect(Some(loader)));
                add(Source::File(OsText::from(file)), &os_string(library));
            }
        }
    }
    if let Some(list) = obeyed(variables::LAYERS) {
        for name in list.items(':') {
            add(Source::Variable(variables::LAYERS.into(), name.clone()), &name.to_os_string());
        }
    }
    layers
}
