//! The values of the loader's registry keys, as registrations.

use crate::os::registry_access;
use picocl::registrations::windows::{self as rules, Name, Value};
use picocl_diag_model::OsText;
use picocl_diag_model::facts::{
    Effect, Flaw, FlawKind, RegistryKey, RegistryValue, Source, Standing,
};
use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use windows_registry::Type;

/// The view, in bits, that programs of our word size get; and the other one.
pub const OWN_VIEW: u8 = usize::BITS as u8;
pub const OTHER_VIEW: u8 = 96 - OWN_VIEW;

/// Enough UTF-16 units for any path, and for the name of any value.
pub const ROOM: usize = 32 << 10;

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
    let mut found = Vec::new();
    rules::values(key.path(), registry_access(view), &mut vec![0; ROOM], &mut |value, name| {
        found.push(registration(key, view, value, text_of(name)));
    });
    found
}

pub fn registration(key: RegistryKey, view: u8, value: Value, name: OsText) -> Registration {
    let standing = if view != OWN_VIEW {
        Standing::OtherView
    } else if value.is_blocked {
        Standing::Blocked
    } else if value.is_nonzero {
        Standing::Disabled
    } else {
        Standing::Read
    };
    let mut flaw = None;
    if !value.is_well_formed() {
        let found = type_name(value.kind.into()).into();
        let kind = FlawKind::WrongType { found, ends_scan: value.ends_scan };
        flaw = Some(Flaw { kind, effect: Effect::Skips });
    }
    let source = Source::Registry(RegistryValue { key, name: name.clone(), view });
    Registration { source, name, standing, flaw }
}

/// A name that does not fit in [`ROOM`] is no path, and so names nothing.
pub fn text_of(name: Name<'_>) -> OsText {
    OsString::from_wide(name.unwrap_or_default()).into()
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
