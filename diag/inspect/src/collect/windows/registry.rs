//! The values of the loader's registry keys, as it reads them.

use crate::os::registry_access;
use picocl_diag_model::OsText;
use picocl_diag_model::facts::{
    Effect, Flaw, FlawKind, RegistryKey, RegistryValue, Source, Standing,
};
use windows_registry::Type;

/// The view, in bits, that programs of our word size get; and the other one.
pub const OWN_VIEW: u8 = usize::BITS as u8;
pub const OTHER_VIEW: u8 = 96 - OWN_VIEW;

/// The loader's buffers for a value's data and name. One that does not fit ends its scan.
const DATA_ROOM: usize = 4;
const NAME_ROOM: usize = 1024;

/// A registration whose DLL has not been looked for yet.
pub struct Registration {
    pub source: Source,
    /// The DLL that it names.
    pub name: OsText,
    pub standing: Standing,
    pub flaw: Option<Flaw>,
}

/// The values of a key in one view, in the loader's order.
pub fn values(key: RegistryKey, view: u8) -> Vec<Registration> {
    let mut options = windows_registry::LOCAL_MACHINE.options();
    let Ok(opened) = options.read().access(registry_access(view)).open(key.path()) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    let mut is_blocked = false;
    for (name, value) in opened.values().into_iter().flatten() {
        let is_number = value.ty() == Type::U32;
        let standing = if view != OWN_VIEW {
            Standing::OtherView
        } else if is_blocked {
            Standing::Blocked
        } else if is_number && value.iter().any(|&byte| byte != 0) {
            Standing::Disabled
        } else {
            Standing::Read
        };
        let ends_scan = value.len() > DATA_ROOM || name.len() >= NAME_ROOM;
        is_blocked |= ends_scan;
        let mut flaw = None;
        if !is_number || ends_scan {
            let kind = FlawKind::WrongType { found: type_name(value.ty()).into(), ends_scan };
            flaw = Some(Flaw { kind, effect: Effect::Skips });
        }
        let name = OsText::from_bytes(name.as_bytes());
        let source = Source::Registry(RegistryValue { key, name: name.clone(), view });
        found.push(Registration { source, name, standing, flaw });
    }
    found
}

fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::U32 => "REG_DWORD with an overlong name",
        Type::U64 => "REG_QWORD",
        Type::String => "REG_SZ",
        Type::ExpandString => "REG_EXPAND_SZ",
        Type::MultiString => "REG_MULTI_SZ",
        _ => "REG_BINARY or the like",
    }
}
