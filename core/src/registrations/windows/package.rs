//! Microsoft's OpenCLOn12, which comes as an app package and has no registry value.

#![allow(unsafe_code)]

use super::{Name, TooLong, length_of, until_nul, wide};
use core::mem::transmute;
use core::ptr::null_mut;
use windows_sys::Win32::Foundation::{ERROR_INSUFFICIENT_BUFFER, ERROR_SUCCESS};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleA, GetProcAddress};

/// The family name of the OpenCL, OpenGL and Vulkan Compatibility Pack.
pub const PACKAGE_FAMILY: &str = "Microsoft.D3DMappingLayers_8wekyb3d8bbwe";

/// The package's DLL for this processor.
const DLL: &str = if cfg!(target_arch = "x86_64") {
    r"\x64\OpenCLOn12.dll"
} else if cfg!(target_arch = "aarch64") {
    r"\arm64\OpenCLOn12.dll"
} else if cfg!(target_arch = "arm") {
    r"\arm\OpenCLOn12.dll"
} else {
    r"\x86\OpenCLOn12.dll"
};

type Function = unsafe extern "system" fn() -> isize;
type ListPackages =
    unsafe extern "system" fn(*const u16, *mut u32, *mut *mut u16, *mut u32, *mut u16) -> u32;
type PackagePath = unsafe extern "system" fn(*const u16, *mut u32, *mut u16) -> u32;

pub(super) fn driver<'r>(text: &mut [u16], path: &'r mut [u16]) -> Option<Name<'r>> {
    let mut names = [null_mut(); 64];
    let (mut count, mut text_room, mut path_room) =
        (names.len() as u32, length_of(text), length_of(path));
    // SAFETY: the functions must have these signatures, which Windows documents; they are looked up
    // because older systems lack them. Each buffer has the length given, and the first name points
    // into `text`.
    let result = unsafe {
        let kernel = GetModuleHandleA(c"kernel32.dll".as_ptr().cast());
        let list = GetProcAddress(kernel, c"GetPackagesByPackageFamily".as_ptr().cast())?;
        let locate = GetProcAddress(kernel, c"GetPackagePathByFullName".as_ptr().cast())?;
        let listed = transmute::<Function, ListPackages>(list)(
            wide::<48>(PACKAGE_FAMILY).as_ptr(),
            &raw mut count,
            names.as_mut_ptr(),
            &raw mut text_room,
            text.as_mut_ptr(),
        );
        match listed {
            ERROR_SUCCESS if count == 0 => return None,
            ERROR_SUCCESS => {
                let locate = transmute::<Function, PackagePath>(locate);
                locate(names[0], &raw mut path_room, path.as_mut_ptr())
            }
            failure => failure,
        }
    };
    match result {
        ERROR_SUCCESS => Some(append_dll(path).ok_or(TooLong)),
        ERROR_INSUFFICIENT_BUFFER => Some(Err(TooLong)),
        _ => None,
    }
}

fn append_dll(room: &mut [u16]) -> Option<&[u16]> {
    let start = until_nul(room).len();
    let path = room.get_mut(..start + DLL.len())?;
    for (slot, byte) in path.iter_mut().skip(start).zip(DLL.bytes()) {
        *slot = byte.into();
    }
    Some(path)
}
