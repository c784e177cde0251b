//! Whether a DLL that is missing here and now may be there for another account, or later.

use crate::facts::{Elsewhere, Footing, Named};
use std::path::{Component, Path, PathBuf};

pub fn of(named: Option<&Named>) -> Footing {
    let missing = named.filter(|named| named.found.is_none());
    let elsewhere = missing.and_then(|named| elsewhere(named.name.as_ref()));
    Footing { elsewhere, ..Footing::default() }
}

fn elsewhere(name: &Path) -> Option<Elsewhere> {
    if !matches!(name.components().next(), Some(Component::Prefix(_))) {
        return Some(Elsewhere::SearchPath);
    }
    // A share may be offline, and each account maps its own drives.
    let volume: PathBuf = name.components().take(2).collect();
    (!volume.exists()).then_some(Elsewhere::Mount(volume))
}
