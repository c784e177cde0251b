//! Who may change a file or directory, on Windows.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;
use windows_sys::Win32::Foundation::{GENERIC_ALL, GENERIC_WRITE, HANDLE, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertStringSecurityDescriptorToSecurityDescriptorW, GetNamedSecurityInfoW, SDDL_REVISION_1,
    SE_FILE_OBJECT,
};
use windows_sys::Win32::Security::{
    ACCESS_ALLOWED_ACE, ACL, DACL_SECURITY_INFORMATION, EqualSid, GetAce, GetTokenInformation,
    INHERIT_ONLY_ACE, IsWellKnownSid, OWNER_SECURITY_INFORMATION,
    PROTECTED_DACL_SECURITY_INFORMATION, PSID, SECURITY_ATTRIBUTES, SetFileSecurityW, TOKEN_USER,
    TokenUser, WinBuiltinAdministratorsSid, WinCreatorOwnerRightsSid, WinLocalSystemSid,
};
use windows_sys::Win32::Storage::FileSystem::{
    CreateDirectoryW, DELETE, FILE_APPEND_DATA, FILE_DELETE_CHILD, FILE_WRITE_DATA, WRITE_DAC,
    WRITE_OWNER,
};

/// Full control for the system and the administrators, passed on to the contents; nothing inherited.
const ADMINISTRATORS_ONLY: &str = "D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)";

/// The rights with which contents can be changed, added or replaced.
const CHANGING: u32 = FILE_WRITE_DATA
    | FILE_APPEND_DATA
    | FILE_DELETE_CHILD
    | DELETE
    | WRITE_DAC
    | WRITE_OWNER
    | GENERIC_WRITE
    | GENERIC_ALL;

/// The types of access control entry that deny. Every other type in a DACL may grant.
const DENYING: [u8; 4] = [1, 6, 10, 12];

/// The handle that always stands for this process's token.
const OWN_TOKEN: HANDLE = -4_isize as HANDLE;

/// Who, other than the system, the administrators and this account, has power over a file.
pub struct Outsiders {
    pub own_it: bool,
    pub may_change_it: bool,
}

/// A security descriptor that Windows allocated.
struct Descriptor(*mut c_void);

impl Descriptor {
    fn administrators_only() -> io::Result<Self> {
        let (text, mut descriptor) = (wide(ADMINISTRATORS_ONLY.as_ref()), null_mut());
        // SAFETY: the text must end in a NUL, which `wide` adds; the size may be left out.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &raw mut descriptor,
                null_mut(),
            )
        })?;
        Ok(Self(descriptor))
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: it must come from `LocalAlloc`, as both calls that make one promise.
        unsafe { LocalFree(self.0) };
    }
}

/// Makes a directory that, from its first moment, only administrators can enter.
pub fn create_protected(directory: &Path) -> io::Result<()> {
    let descriptor = Descriptor::administrators_only()?;
    let attributes = SECURITY_ATTRIBUTES {
        nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
        lpSecurityDescriptor: descriptor.0,
        bInheritHandle: 0,
    };
    // SAFETY: the name must end in a NUL, which `wide` adds; the descriptor outlives the call.
    check(unsafe { CreateDirectoryW(wide(directory).as_ptr(), &raw const attributes) })
}

/// Closes an existing directory to all but administrators. Its contents keep their own rights.
pub fn protect(directory: &Path) -> io::Result<()> {
    let descriptor = Descriptor::administrators_only()?;
    let parts = DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION;
    // SAFETY: the name must end in a NUL, which `wide` adds; the descriptor outlives the call.
    check(unsafe { SetFileSecurityW(wide(directory).as_ptr(), parts, descriptor.0) })
}

pub fn outsiders(path: &Path) -> io::Result<Outsiders> {
    let (mut owner, mut list, mut descriptor) = (null_mut(), null_mut::<ACL>(), null_mut());
    // SAFETY: the name must end in a NUL, which `wide` adds; parts not asked for may be null.
    let status = unsafe {
        GetNamedSecurityInfoW(
            wide(path).as_ptr(),
            SE_FILE_OBJECT,
            OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
            &raw mut owner,
            null_mut(),
            &raw mut list,
            null_mut(),
            &raw mut descriptor,
        )
    };
    if status != 0 {
        return Err(io::Error::from_raw_os_error(status as i32));
    }
    // `owner` and `list` point into it.
    let _descriptor = Descriptor(descriptor);

    // A `TOKEN_USER` and, after it, an identifier of at most 68 bytes.
    let (mut token, mut size) = ([0_usize; 32], 0);
    // SAFETY: the buffer must have the stated size, and is aligned for the pointer in it.
    check(unsafe {
        let room = size_of_val(&token) as u32;
        GetTokenInformation(OWN_TOKEN, TokenUser, token.as_mut_ptr().cast(), room, &raw mut size)
    })?;
    // SAFETY: the call has just written a `TOKEN_USER` there.
    let us = unsafe { (*token.as_ptr().cast::<TOKEN_USER>()).User.Sid };
    let insiders = [WinLocalSystemSid, WinBuiltinAdministratorsSid, WinCreatorOwnerRightsSid];
    // SAFETY: identifiers must be valid. Each comes from the descriptor or the token, which live on.
    let is_insider = |who: PSID| unsafe {
        EqualSid(who, us) != 0 || insiders.iter().any(|&kind| IsWellKnownSid(who, kind) != 0)
    };

    // With no list at all, everyone may do everything.
    let mut may_change_it = list.is_null();
    // SAFETY: the list is read only if there is one, and its descriptor lives on.
    let count = unsafe { list.as_ref() }.map_or(0, |list| list.AceCount);
    for index in 0..u32::from(count) {
        let mut entry = null_mut();
        // SAFETY: the list must be valid, and came from Windows.
        check(unsafe { GetAce(list, index, &raw mut entry) })?;
        let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
        // SAFETY: every type of entry starts with a header and a mask.
        let (header, mask) = unsafe { ((*entry).Header, (*entry).Mask) };
        let applies = u32::from(header.AceFlags) & INHERIT_ONLY_ACE == 0;
        if applies && mask & CHANGING != 0 && !DENYING.contains(&header.AceType) {
            // SAFETY: in type 0, the plain grant, the identifier starts at this field.
            let is_ours =
                header.AceType == 0 && is_insider(unsafe { &raw mut (*entry).SidStart }.cast());
            may_change_it |= !is_ours;
        }
    }
    Ok(Outsiders { own_it: owner.is_null() || !is_insider(owner), may_change_it })
}

fn wide(text: &Path) -> Vec<u16> {
    text.as_os_str().encode_wide().chain([0]).collect()
}

fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
