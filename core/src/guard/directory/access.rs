//! Who may write a file on Windows, and how to make one that only this account may.

#![allow(unsafe_code)]

use crate::recipe::Hash;
use core::{ptr, slice};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Security::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// The rights to change a file, or the files in a directory, or to gain those rights.
const CHANGES: u32 = FILE_WRITE_DATA
    | FILE_APPEND_DATA
    | FILE_DELETE_CHILD
    | DELETE
    | WRITE_DAC
    | WRITE_OWNER
    | GENERIC_WRITE
    | GENERIC_ALL;

/// The kinds of entry in an access list that have a right and then an account.
const ALLOWS: u8 = 0;
const DENIES: u8 = 1;

/// This process's account, as the bytes of its security identifier.
#[derive(Debug)]
pub(crate) struct Account([u32; 17]);

impl Account {
    pub(crate) fn current() -> Option<Self> {
        let (mut account, mut token) = (Self([0; 17]), ptr::null_mut());
        let (mut user, mut size) = ([0_usize; 32], 0);
        // SAFETY: each call is given the size of what it writes to. After a success `user`, which is
        // aligned for it, starts with a `TOKEN_USER`.
        unsafe {
            if OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token) == 0 {
                return None;
            }
            let (place, room) = (user.as_mut_ptr().cast(), size_of_val(&user) as u32);
            let is_read = GetTokenInformation(token, TokenUser, place, room, &raw mut size) != 0;
            CloseHandle(token);
            if !is_read {
                return None;
            }
            let identifier = (*place.cast::<TOKEN_USER>()).User.Sid;
            CopySid(size_of_val(&account.0) as u32, account.0.as_mut_ptr().cast(), identifier);
        }
        Some(account)
    }

    fn identifier(&self) -> PSID {
        self.0.as_ptr().cast_mut().cast()
    }

    /// A number that tells this account from the others.
    pub(crate) fn number(&self) -> u64 {
        // SAFETY: the bytes must be initialised and inside `self`; both hold.
        let bytes = unsafe { slice::from_raw_parts(self.0.as_ptr().cast(), size_of_val(&self.0)) };
        Hash::START.and(bytes).0
    }

    /// Lends `create` the attributes of a file or directory that is closed to other accounts.
    pub(super) fn privately<T>(&self, create: impl FnOnce(&SECURITY_ATTRIBUTES) -> T) -> T {
        const INHERITED: u32 = OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE;
        let (mut list, mut descriptor) = ([0_u32; 32], SECURITY_DESCRIPTOR::default());
        let (room, list) = (size_of_val(&list) as u32, list.as_mut_ptr().cast());
        let descriptor = (&raw mut descriptor).cast();
        // SAFETY: the list has room for the longest identifier, and it and the descriptor outlive
        // `create`.
        unsafe {
            InitializeAcl(list, room, ACL_REVISION);
            AddAccessAllowedAceEx(
                list,
                ACL_REVISION,
                INHERITED,
                FILE_ALL_ACCESS,
                self.identifier(),
            );
            InitializeSecurityDescriptor(descriptor, 1);
            SetSecurityDescriptorDacl(descriptor, TRUE, list, FALSE);
            SetSecurityDescriptorControl(descriptor, SE_DACL_PROTECTED, SE_DACL_PROTECTED);
        }
        create(&SECURITY_ATTRIBUTES {
            nLength: size_of::<SECURITY_ATTRIBUTES>() as u32,
            lpSecurityDescriptor: descriptor,
            bInheritHandle: FALSE,
        })
    }

    /// Whether only this account, the system and the administrators can change an open file.
    #[inline(never)] // Keeps the storage off the callers' frames.
    pub(super) fn trusts(&self, file: HANDLE) -> bool {
        const WANTED: u32 = OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION;
        let (mut storage, mut size) = ([0_u32; 1024], 0);
        let (room, descriptor) = (size_of_val(&storage) as u32, storage.as_mut_ptr().cast());
        let (mut owner, mut list) = (ptr::null_mut(), ptr::null_mut());
        let (mut is_present, mut is_default) = (0, 0);
        // SAFETY: the first call is given the size of the storage, and the later ones point into
        // what it wrote there. An entry's account is read only from the kind that has one.
        unsafe {
            if GetKernelObjectSecurity(file, WANTED, descriptor, room, &raw mut size) == 0 {
                return false;
            }
            GetSecurityDescriptorOwner(descriptor, &raw mut owner, &raw mut is_default);
            GetSecurityDescriptorDacl(
                descriptor,
                &raw mut is_present,
                &raw mut list,
                &raw mut is_default,
            );
            // With no list, as on FAT, everyone may do anything.
            if owner.is_null() || list.is_null() || !self.is_trusted(owner) {
                return false;
            }
            (0..(*list).AceCount).all(|index| {
                let mut entry = ptr::null_mut();
                if GetAce(list, index.into(), &raw mut entry) == 0 {
                    return false;
                }
                let entry = entry.cast::<ACCESS_ALLOWED_ACE>();
                match (*entry).Header.AceType {
                    DENIES => true,
                    _ if u32::from((*entry).Header.AceFlags) & INHERIT_ONLY_ACE != 0 => true,
                    _ if (*entry).Mask & CHANGES == 0 => true,
                    ALLOWS => self.is_trusted((&raw mut (*entry).SidStart).cast()),
                    _ => false,
                }
            })
        }
    }

    /// # Safety
    /// `identifier` must point to a valid security identifier.
    unsafe fn is_trusted(&self, identifier: PSID) -> bool {
        let known = [WinLocalSystemSid, WinBuiltinAdministratorsSid, WinCreatorOwnerRightsSid];
        // SAFETY: the caller vouches for theirs, and ours was copied from the system.
        unsafe {
            EqualSid(identifier, self.identifier()) != 0
                || known.into_iter().any(|kind| IsWellKnownSid(identifier, kind) != 0)
        }
    }
}
