//! The drivers that present display adapters, or their software components, name.

#![allow(unsafe_code)]

use picocl_diag_model::OsText;
use picocl_diag_model::subject::Environment;
use picocl_diag_model::text::printable;
use std::ptr::null_mut;
use windows_registry::{HSTRING, Key, Type};
use windows_sys::Win32::Devices::DeviceAndDriverInstallation::*;
use windows_sys::Win32::System::Registry::KEY_QUERY_VALUE;

const DISPLAY_CLASS: &str = "{4d36e968-e325-11ce-bfc1-08002be10318}";
const COMPONENT_CLASS: &str = "{5c4c3332-344d-483c-8739-259e934c9cc8}";

/// Each driver's DLL, with a description of where it is named.
pub fn drivers(environment: &Environment) -> Vec<(String, OsText)> {
    // A 32-bit process has this variable only on 64-bit Windows.
    let is_wow = environment.has("PROCESSOR_ARCHITEW6432");
    let value = if is_wow { "OpenCLDriverNameWow" } else { "OpenCLDriverName" };
    let driver_of = |id: String| {
        let adapter = Node::locate(&id)?;
        let components = adapter.children().filter(|child| {
            child.class().is_some_and(|class| class.eq_ignore_ascii_case(COMPONENT_CLASS))
        });
        let name = [adapter]
            .into_iter()
            .chain(components)
            .filter(|node| node.is_ready())
            .find_map(|node| node.driver_value(value))?;
        Some((format!("{value} of {}", printable(&id)), name.into()))
    };
    present_adapters().into_iter().filter_map(driver_of).collect()
}

fn present_adapters() -> Vec<String> {
    let (class, flags, mut length) =
        (HSTRING::from(DISPLAY_CLASS), CM_GETIDLIST_FILTER_CLASS | CM_GETIDLIST_FILTER_PRESENT, 0);
    // SAFETY: the filter must end in NUL, as an `HSTRING` does, and the list has the length given.
    let list = unsafe {
        CM_Get_Device_ID_List_SizeW(&raw mut length, class.as_ptr(), flags);
        let mut list = vec![0; length as usize];
        CM_Get_Device_ID_ListW(class.as_ptr(), list.as_mut_ptr(), length, flags);
        list
    };
    String::from_utf16_lossy(&list)
        .split('\0')
        .filter(|id| !id.is_empty())
        .map(String::from)
        .collect()
}

/// A device in the Configuration Manager's tree. The manager checks the number at each call.
#[derive(Clone, Copy)]
struct Node(u32);

impl Node {
    fn found(lookup: impl FnOnce(*mut u32) -> CONFIGRET) -> Option<Self> {
        let mut node = 0;
        (lookup(&raw mut node) == CR_SUCCESS).then_some(Self(node))
    }

    fn locate(id: &str) -> Option<Self> {
        // SAFETY: the ID must end in NUL, as an `HSTRING` does, and `node` is writable.
        Self::found(|node| unsafe {
            CM_Locate_DevNodeW(node, HSTRING::from(id).as_ptr(), CM_LOCATE_DEVNODE_NORMAL)
        })
    }

    fn children(self) -> impl Iterator<Item = Self> {
        // SAFETY: `node` is writable.
        let first = Self::found(|node| unsafe { CM_Get_Child(node, self.0, 0) });
        std::iter::successors(first, |child| {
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

    fn class(self) -> Option<String> {
        let mut text = [0u16; 40];
        let mut size = size_of_val(&text) as u32;
        // SAFETY: Windows writes at most `size` bytes, the size of `text`.
        let result = unsafe {
            CM_Get_DevNode_Registry_PropertyW(
                self.0,
                CM_DRP_CLASSGUID,
                null_mut(),
                text.as_mut_ptr().cast(),
                &raw mut size,
                0,
            )
        };
        (result == CR_SUCCESS)
            .then(|| String::from_utf16_lossy(&text).trim_end_matches('\0').into())
    }

    fn driver_value(self, name: &str) -> Option<String> {
        let mut raw = null_mut();
        // SAFETY: on success `raw` is a new key handle, which the `Key` then owns.
        let key = unsafe {
            let result = CM_Open_DevNode_Key(
                self.0,
                KEY_QUERY_VALUE,
                0,
                RegDisposition_OpenExisting,
                &raw mut raw,
                CM_REGISTRY_SOFTWARE,
            );
            (result == CR_SUCCESS).then(|| Key::from_raw(raw))?
        };
        let value = key
            .get_value(name)
            .ok()
            .filter(|value| matches!(value.ty(), Type::String | Type::MultiString))?;
        String::from_utf16_lossy(value.as_wide())
            .split('\0')
            .next()
            .filter(|path| !path.is_empty())
            .map(String::from)
    }
}
