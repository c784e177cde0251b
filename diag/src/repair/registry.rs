//! Changes to registry values, on Windows. A value that is set aside lives on in the journal.

use super::progress::Progress;
use crate::text::shown;
use anyhow::Result;
use picocl_diag_inspect::registry_access;
use picocl_diag_model::action::Action;
use picocl_diag_model::facts::{RegistryKey, Source};
use serde::{Deserialize, Serialize};
use windows_registry::{Key, LOCAL_MACHINE, Type};

/// A value's type and bytes, if it exists.
type Data = Option<(u32, Vec<u8>)>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    key: String,
    name: String,
    view: u8,
    original: Data,
    new: Data,
}

impl Change {
    /// The changes that carry out an action. It has none if it is not about the registry.
    pub fn for_action(action: &Action) -> Result<Vec<Self>> {
        let (value, new) = match action {
            Action::Delete(Source::Registry(value)) => (value, None),
            Action::Enable(value) => (value, Some((Type::U32.into(), vec![0; 4]))),
            _ => return Ok(Vec::new()),
        };
        let (key, name) = (value.key.path().into(), value.name.as_str().into());
        let change = Self { key, name, view: value.view, original: None, new };
        Ok(vec![Self { original: change.read(), ..change }])
    }

    /// What it changes. Two changes to one target cannot both be made.
    pub fn target(&self) -> String {
        format!("HKLM\\{} ({}-bit view): {}", shown(&self.key), self.view, shown(&self.name))
    }

    /// The DLL that the loader opens from then on, if it registers one.
    pub fn registers(&self) -> Option<&str> {
        self.new.is_some().then_some(&self.name)
    }

    pub fn progress(&self) -> Result<Progress> {
        Ok(Progress::of(&self.read(), &self.original, &self.new))
    }

    /// Whether a repair could have made it: they change the Vendors key and no other.
    pub fn is_plausible(&self) -> bool {
        self.key == RegistryKey::Vendors.path() && [32, 64].contains(&self.view)
    }

    pub fn is_permitted(&self) -> bool {
        self.open(true).is_ok()
    }

    pub fn apply(&self) -> Result<()> {
        self.put(&self.new)
    }

    pub fn revert(&self) -> Result<()> {
        self.put(&self.original)
    }

    /// A value is written in one step, so an interrupted attempt leaves nothing to remove.
    pub fn tidy(&self) {}

    fn open(&self, for_writing: bool) -> windows_registry::Result<Key> {
        let mut options = LOCAL_MACHINE.options();
        options.read().access(registry_access(self.view));
        if for_writing {
            options.write();
        }
        options.open(&self.key)
    }

    fn read(&self) -> Data {
        let value = self.open(false).and_then(|key| key.get_value(&self.name)).ok()?;
        Some((value.ty().into(), value.to_vec()))
    }

    fn put(&self, data: &Data) -> Result<()> {
        let key = self.open(true)?;
        Ok(match data {
            Some((kind, bytes)) => key.set_bytes(&self.name, (*kind).into(), bytes),
            None => key.remove_value(&self.name),
        }?)
    }
}

impl std::fmt::Display for Change {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.new {
            Some(_) => write!(f, "set {} to a REG_DWORD of 0", self.target()),
            None => write!(f, "move {} into the journal", self.target()),
        }
    }
}
