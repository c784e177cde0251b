//! The drivers that present display adapters, or their software components, name.

#![allow(unsafe_code)]

use super::registry::Key;
use super::{Name, Origin, TooLong, length_of, until_nul, wide};
use core::ptr::null_mut;
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::*;
use windows_sys::Win32::System::Registry::{KEY_QUERY_VALUE, REG_MULTI_SZ, REG_SZ};

const DISPLAY_CLASS: [u16; 39] = wide("{4d36e968-e325-11ce-bfc1-08002be10318}");
const COMPONENT_CLASS: [u16; 39] = wide("{5c4c3332-344d-483c-8739-259e934c9cc8}");

pub(super) fn drivers(
    is_wow: bool,
    list: &mut [u16],
    room: &mut [u16],
    visit: &mut dyn FnMut(Origin<'_>, Name<'_>),
) {
    let value = if is_wow { "OpenCLDriverNameWow" } else { "OpenCLDriverName" };
    let flags = CM_GETIDLIST_FILTER_CLASS | CM_GETIDLIST_FILTER_PRESENT;
    list.fill(0);
    // SAFETY: the filter must end in NUL, as `wide` leaves it, and the list has the length given.
    let result = unsafe {
        CM_Get_Device_ID_ListW(DISPLAY_CLASS.as_ptr(), list.as_mut_ptr(), length_of(list), flags)
    };
    match result {
        CR_SUCCESS => {}
        CR_BUFFER_SMALL => return visit(Origin::Adapter { value, id: &[] }, Err(TooLong)),
        _ => return,
    }
    for id in list.split(|&unit| unit == 0).take_while(|id| !id.is_empty()) {
        // SAFETY: the ID must end in NUL, as each does in the list, and `node` is writable.
        let Some(adapter) = Node::found(|node| unsafe {
            CM_Locate_DevNodeW(node, id.as_ptr(), CM_LOCATE_DEVNODE_NORMAL)
        }) else {
            continue;
        };
        let components = adapter.children().filter(|child| child.is_component());
        for node in [adapter].into_iter().chain(components).filter(|node| node.is_ready()) {
            if let Some(name) = node.driver(value, room) {
                visit(Origin::Adapter { value, id }, name);
                break;
            }
        }
    }
}

/// A device in the Configuration Manager's tree. The manager checks the number at each call.
#[derive(Clone, Copy)]
struct Node(u32);

impl Node {
    fn found(lookup: impl FnOnce(*mut u32) -> CONFIGRET) -> Option<Self> {
        let mut node = 0;
        (lookup(&raw mut node) == CR_SUCCESS).then_some(Self(node))
    }

    fn children(self) -> impl Iterator<Item = Self> {
        // SAFETY: `node` is writable.
        let first = Self::found(|node| unsafe { CM_Get_Child(node, self.0, 0) });
        core::iter::successors(first, |child| {
            // SAFETY: `node` is writable.
            Self::found(|node| unsafe { CM_Get_Sibling(node, child.0, 0) })
        })
    }

    /// The loader passes over a device that awaits a reboot.
    fn is_ready(self) -> bool {
        let (mut status, mut problem) = (0, 0);
        // SAFETY: both results are writable.
        let is_known =
            unsafe { CM_Get_DevNode_Status(&raw mut status, &raw mut problem, self.0, 0) }
                == CR_SUCCESS;
        is_known
            && status & DN_NEED_RESTART == 0
            && !(status & DN_HAS_PROBLEM != 0 && problem == CM_PROB_NEED_RESTART)
    }

    fn is_component(self) -> bool {
        let mut class = [0u16; COMPONENT_CLASS.len()];
        let mut size = size_of_val(&class) as u32;
        // SAFETY: Windows writes at most `size` bytes, the size of `class`.
        let result = unsafe {
            CM_Get_DevNode_Registry_PropertyW(
                self.0,
                CM_DRP_CLASSGUID,
                null_mut(),
                class.as_mut_ptr().cast(),
                &raw mut size,
                0,
            )
        };
        let lower_case =
            |unit| u8::try_from(unit).map_or(unit, |it| it.to_ascii_lowercase().into());
        result == CR_SUCCESS && class.map(lower_case) == COMPONENT_CLASS
    }

    fn driver<'r>(self, value: &str, room: &'r mut [u16]) -> Option<Name<'r>> {
        let mut raw = null_mut();
        // SAFETY: `raw` is writable.
        let result = unsafe {
            CM_Open_DevNode_Key(
                self.0,
                KEY_QUERY_VALUE,
                0,
                RegDisposition_OpenExisting,
                &raw mut raw,
                CM_REGISTRY_SOFTWARE,
            )
        };
        if result != CR_SUCCESS {
            return None;
        }
        // SAFETY: the name must end in NUL, as `wide` leaves it.
        let (kind, length) = unsafe { Key(raw).read(wide::<32>(value).as_ptr(), room) }?;
        let name = length.map(|length| until_nul(room.get(..length).unwrap_or_default()));
        (matches!(kind, REG_SZ | REG_MULTI_SZ) && name != Ok(&[])).then_some(name)
    }
}
