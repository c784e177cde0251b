//! The state directory's system calls on Windows. The directory stays open, which keeps anyone from
//! renaming it or its parents, so its path goes on naming the directory that was judged.

#![allow(unsafe_code)]

use super::access::Account;
use super::{Facts, Name, NoLock};
use core::{ffi::CStr, num::NonZeroUsize, ptr};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::OVERLAPPED;
use windows_sys::Win32::System::SystemInformation::GetSystemTimeAsFileTime;

const SHARED: u32 = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
/// The upper half of the locked byte's offset. A locked byte cannot be read, so it is far past the
/// end of any file.
const LOCKED_BYTE: u32 = 0x4000_0000;

/// A path in UTF-16, with zeros after it.
#[derive(Clone, Debug)]
struct Path {
    units: [u16; 1024],
    length: usize,
}

impl Path {
    const EMPTY: Self = Self { units: [0; 1024], length: 0 };

    fn push(&mut self, unit: u16) -> Option<()> {
        if unit == 0 || self.length + 1 >= self.units.len() {
            return None;
        }
        *self.units.get_mut(self.length)? = unit;
        self.length += 1;
        Some(())
    }

    fn join(&self, name: &CStr) -> Option<Self> {
        let mut joined = self.clone();
        if !self.units.get(..self.length)?.ends_with(&[b'\\'.into()]) {
            joined.push(b'\\'.into())?;
        }
        name.to_bytes().iter().try_for_each(|&byte| joined.push(byte.into()))?;
        Some(joined)
    }

    fn as_ptr(&self) -> *const u16 {
        self.units.as_ptr()
    }
}

/// An open handle.
#[derive(Debug)]
pub(super) struct File(HANDLE);

// SAFETY: a file's handle must be usable from any thread, and is.
unsafe impl Send for File {}
// SAFETY: calls on one handle must be able to overlap, and the system orders them.
unsafe impl Sync for File {}

#[derive(Debug)]
pub(super) struct Folder {
    held: File,
    /// It is absolute and has no links, so a change of working directory does not move it.
    path: Path,
    account: Account,
}

/// Windows has no limit on a process's file sizes.
pub(super) fn may_write(_size: usize) -> bool {
    true
}

impl Folder {
    pub(super) fn open(path: &[u8]) -> Option<Self> {
        let (account, mut named) = (Account::current()?, Path::EMPTY);
        for unit in core::str::from_utf8(path).ok()?.encode_utf16() {
            if unit == b'\\'.into() || unit == b'/'.into() {
                create_directory(&named, &account);
            }
            named.push(unit)?;
        }
        let named = Self::open_or_create(&named, account, 0)?;
        if named.account.trusts(named.held.0) {
            return Some(named);
        }
        let inside = named.path.join(&Name::new("picocl-account-", named.account.number()))?;
        let private = Self::open_or_create(&inside, named.account, FILE_FLAG_OPEN_REPARSE_POINT)?;
        private.account.trusts(private.held.0).then_some(private)
    }

    fn open_or_create(named: &Path, account: Account, flags: u32) -> Option<Self> {
        create_directory(named, &account);
        let (sharing, flags) = (SHARED & !FILE_SHARE_DELETE, flags | FILE_FLAG_BACKUP_SEMANTICS);
        let held = File::open(named, &account, GENERIC_READ, sharing, OPEN_EXISTING, flags)?;
        let kind = held.information()?.dwFileAttributes;
        if kind & FILE_ATTRIBUTE_DIRECTORY == 0
            || (flags & FILE_FLAG_OPEN_REPARSE_POINT != 0
                && kind & FILE_ATTRIBUTE_REPARSE_POINT != 0)
        {
            return None;
        }
        let mut path = Path::EMPTY;
        let room = path.units.len() as u32;
        // SAFETY: the call is given the number of units that it may write.
        let length = unsafe { GetFinalPathNameByHandleW(held.0, path.units.as_mut_ptr(), room, 0) };
        path.length = length as usize;
        (1..room).contains(&length).then_some(Self { held, path, account })
    }

    pub(super) fn open_to_read(&self, name: &CStr) -> Option<(File, Facts)> {
        self.trusted(self.open_file(name, GENERIC_READ, OPEN_EXISTING)?)
    }

    pub(super) fn open_to_write(&self, name: &CStr) -> Option<(File, Facts)> {
        let open = || self.open_file(name, GENERIC_READ | GENERIC_WRITE, OPEN_ALWAYS);
        self.trusted(open()?).or_else(|| {
            self.remove(name);
            self.trusted(open()?)
        })
    }

    fn open_file(&self, name: &CStr, access: u32, creation: u32) -> Option<File> {
        let path = self.path.join(name)?;
        File::open(&path, &self.account, access, SHARED, creation, FILE_FLAG_OPEN_REPARSE_POINT)
    }

    fn trusted(&self, file: File) -> Option<(File, Facts)> {
        let information = file.information()?;
        let is_link = information.dwFileAttributes & FILE_ATTRIBUTE_REPARSE_POINT != 0;
        (!is_link && self.account.trusts(file.0)).then_some((file, facts_of(&information)))
    }

    pub(super) fn facts(&self, name: &CStr) -> Option<Facts> {
        self.open_file(name, FILE_READ_ATTRIBUTES, OPEN_EXISTING)?.facts()
    }

    pub(super) fn rename(&self, from: &CStr, to: &CStr) -> bool {
        let (Some(from), Some(to)) = (self.path.join(from), self.path.join(to)) else {
            return false;
        };
        // SAFETY: both paths must end in NUL, and do.
        unsafe { MoveFileExW(from.as_ptr(), to.as_ptr(), MOVEFILE_REPLACE_EXISTING) != 0 }
    }

    pub(super) fn remove(&self, name: &CStr) -> bool {
        // SAFETY: the path must end in NUL, and does.
        self.path.join(name).is_some_and(|path| unsafe { DeleteFileW(path.as_ptr()) != 0 })
    }

    pub(super) fn list(&self, visit: &mut dyn FnMut(&[u8])) {
        let Some(pattern) = self.path.join(c"picocl-*") else { return };
        let mut found = WIN32_FIND_DATAW::default();
        // SAFETY: the pattern ends in NUL, each call writes one entry, and the search is closed once.
        unsafe {
            let search = FindFirstFileW(pattern.as_ptr(), &raw mut found);
            if search == INVALID_HANDLE_VALUE {
                return;
            }
            loop {
                // Our names are ASCII, and no other may be taken for one of them.
                let name = found.cFileName.map(|unit| u8::try_from(unit).unwrap_or(b'?'));
                visit(CStr::from_bytes_until_nul(&name).unwrap_or_default().to_bytes());
                if FindNextFileW(search, &raw mut found) == 0 {
                    break;
                }
            }
            FindClose(search);
        }
    }
}

fn create_directory(path: &Path, account: &Account) {
    // SAFETY: the path must end in NUL and the attributes be valid; both hold.
    account.privately(|attributes| unsafe { CreateDirectoryW(path.as_ptr(), attributes) });
}

fn facts_of(information: &BY_HANDLE_FILE_INFORMATION) -> Facts {
    let joined = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let written = information.ftLastWriteTime;
    Facts {
        size: joined(information.nFileSizeHigh, information.nFileSizeLow),
        used: joined(written.dwHighDateTime, written.dwLowDateTime),
        identity: joined(information.nFileIndexHigh, information.nFileIndexLow),
    }
}

impl File {
    fn open(
        path: &Path,
        account: &Account,
        access: u32,
        sharing: u32,
        creation: u32,
        flags: u32,
    ) -> Option<Self> {
        // SAFETY: the path must end in NUL and the attributes be valid; both hold.
        Self::from(account.privately(|attributes| unsafe {
            CreateFileW(
                path.as_ptr(),
                access,
                sharing,
                attributes,
                creation,
                flags,
                ptr::null_mut(),
            )
        }))
    }

    fn from(handle: HANDLE) -> Option<Self> {
        if handle == INVALID_HANDLE_VALUE { None } else { Some(Self(handle)) }
    }

    fn information(&self) -> Option<BY_HANDLE_FILE_INFORMATION> {
        let mut information = BY_HANDLE_FILE_INFORMATION::default();
        // SAFETY: the call writes one such structure, and is given one.
        let is_read = unsafe { GetFileInformationByHandle(self.0, &raw mut information) != 0 };
        is_read.then_some(information)
    }

    pub(super) fn facts(&self) -> Option<Facts> {
        self.information().as_ref().map(facts_of)
    }

    pub(super) fn read(&self, storage: &mut [u8]) -> Option<NonZeroUsize> {
        let (room, mut count) = (u32::try_from(storage.len()).unwrap_or(u32::MAX), 0);
        // SAFETY: the pointer must have that many writable bytes, and has at least as many.
        unsafe { ReadFile(self.0, storage.as_mut_ptr(), room, &raw mut count, ptr::null_mut()) };
        NonZeroUsize::new(count as usize)
    }

    pub(super) fn write(&self, bytes: &[u8]) -> Option<NonZeroUsize> {
        let (size, mut count) = (u32::try_from(bytes.len()).unwrap_or(u32::MAX), 0);
        // SAFETY: the pointer must have that many readable bytes, and has at least as many.
        unsafe { WriteFile(self.0, bytes.as_ptr(), size, &raw mut count, ptr::null_mut()) };
        NonZeroUsize::new(count as usize)
    }

    pub(super) fn resize(&self, size: u8) -> bool {
        let end = FILE_END_OF_FILE_INFO { EndOfFile: size.into() };
        let (place, length) = ((&raw const end).cast(), size_of_val(&end) as u32);
        // SAFETY: the structure must be the one of that class, and is.
        unsafe { SetFileInformationByHandle(self.0, FileEndOfFileInfo, place, length) != 0 }
    }

    pub(super) fn touch(&self) {
        let mut now = FILETIME::default();
        // SAFETY: the time is written and then read, and a null time stays as it is.
        unsafe {
            if let Some(file) = Self::from(ReOpenFile(self.0, FILE_WRITE_ATTRIBUTES, SHARED, 0)) {
                GetSystemTimeAsFileTime(&raw mut now);
                SetFileTime(file.0, ptr::null(), ptr::null(), &raw const now);
            }
        }
    }

    pub(super) fn try_lock(&self) -> Result<(), NoLock> {
        const KIND: u32 = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
        let mut place = OVERLAPPED::default();
        place.Anonymous.Anonymous.OffsetHigh = LOCKED_BYTE;
        // SAFETY: `place` must outlive the request, which ends with the call.
        unsafe {
            match LockFileEx(self.0, KIND, 0, 1, 0, &raw mut place) {
                0 if GetLastError() == ERROR_LOCK_VIOLATION => Err(NoLock::Held),
                0 => Err(NoLock::Impossible),
                _ => Ok(()),
            }
        }
    }

    pub(super) fn unlock(&self) {
        // SAFETY: the call takes no pointers.
        unsafe { UnlockFile(self.0, 0, LOCKED_BYTE, 1, 0) };
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the handle must be ours to close, and is.
        unsafe { CloseHandle(self.0) };
    }
}
