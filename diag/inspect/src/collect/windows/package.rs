//! Microsoft's OpenCLOn12, which comes as an app package and has no registry value.

#![allow(unsafe_code)]

use picocl_diag_model::OsText;
use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr::null_mut;
use windows_registry::HSTRING;

const FAMILY: &str = "Microsoft.D3DMappingLayers_8wekyb3d8bbwe";

type ListPackages =
    unsafe extern "system" fn(*const u16, *mut u32, *mut *mut u16, *mut u32, *mut u16) -> u32;
type PackagePath = unsafe extern "system" fn(*const u16, *mut u32, *mut u16) -> u32;

/// Whether a loader with these contents looks for the package, as those since April 2020 do.
pub fn is_known_to(loader: &[u8]) -> bool {
    let name: Vec<u8> = FAMILY.encode_utf16().flat_map(u16::to_le_bytes).collect();
    loader.windows(name.len()).any(|window| window == name)
}

/// The package's DLL for this processor, with a description of where it is named.
pub fn driver() -> Option<(String, OsText)> {
    let (mut names, mut text, mut path) = ([null_mut(); 64], vec![0; 16 << 10], vec![0; 32 << 10]);
    let (mut count, mut text_room, mut path_room) =
        (names.len() as u32, text.len() as u32, path.len() as u32);
    // SAFETY: the functions must have these signatures, which Windows documents; they are looked up
    // because older systems lack them. Each buffer has the length given, and the first name points
    // into `text`.
    unsafe {
        let kernel = libloading::Library::new("kernel32.dll").ok()?;
        let list = kernel.get::<ListPackages>(c"GetPackagesByPackageFamily").ok()?;
        let locate = kernel.get::<PackagePath>(c"GetPackagePathByFullName").ok()?;
        let listed = list(
            HSTRING::from(FAMILY).as_ptr(),
            &raw mut count,
            names.as_mut_ptr(),
            &raw mut text_room,
            text.as_mut_ptr(),
        );
        if listed != 0 || count == 0 || locate(names[0], &raw mut path_room, path.as_mut_ptr()) != 0
        {
            return None;
        }
    }
    let directory = PathBuf::from(OsString::from_wide(path.split(|&unit| unit == 0).next()?));
    let processor = match std::env::consts::ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    Some((
        format!("the app package {FAMILY}"),
        directory.join(processor).join("OpenCLOn12.dll").into(),
    ))
}
