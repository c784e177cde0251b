//! Whether a DLL that is missing here and now may be there for another account, or later.

use picocl_diag_model::facts::{Elsewhere, Footing, Named};
use std::path::{Component, Path, PathBuf};

pub fn of(named: &Named) -> Footing {
    let elsewhere = if named.found.is_none() { elsewhere(&named.name.to_path()) } else { None };
    Footing { elsewhere, ..Footing::default() }
}

fn elsewhere(name: &Path) -> Option<Elsewhere> {
    if !matches!(name.components().next(), Some(Component::Prefix(_))) {
        return Some(Elsewhere::SearchPath);
    }
    // A share may be offline, and each account maps its own drives.
    let volume: PathBuf = name.components().take(2).collect();
    if volume.exists() { None } else { Some(Elsewhere::Mount(volume.into())) }
}
