//! The state directory's system calls on Unix. Every file is reached through the directory's
//! descriptor, so the path is resolved and judged once.

#![allow(unsafe_code)]

use super::{Facts, Name, NoLock};
use crate::guard::wire::{copy, until_nul};
use core::ffi::{CStr, c_int, c_uint};
use core::{mem::MaybeUninit, num::NonZeroUsize, ptr};
// On 32-bit glibc the plain calls fail on file systems with large inode numbers.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
use libc::{fstat, fstatat, readdir, stat};
#[cfg(all(target_os = "linux", target_env = "gnu"))]
use libc::{fstat64 as fstat, fstatat64 as fstatat, readdir64 as readdir, stat64 as stat};

const WRITABLE_BY_OTHERS: u32 = 0o022;

/// An open descriptor.
#[derive(Debug)]
pub(super) struct File(c_int);

#[derive(Debug)]
pub(super) struct Folder(File);

fn account() -> libc::uid_t {
    // SAFETY: the call has no preconditions.
    unsafe { libc::geteuid() }
}

#[allow(clippy::useless_conversion, reason = "the mode's width depends on the system")]
fn is_trusted(status: &stat, kind: libc::mode_t) -> bool {
    let mode = u32::from(status.st_mode);
    mode & (u32::from(libc::S_IFMT) | WRITABLE_BY_OTHERS) == u32::from(kind)
        && (status.st_uid == 0 || status.st_uid == account())
}

#[allow(clippy::unnecessary_cast, reason = "the fields' widths depend on the system")]
fn facts_of(status: &stat) -> Facts {
    let seconds = status.st_mtime as u64;
    let used = seconds.wrapping_mul(1_000_000_000).wrapping_add(status.st_mtime_nsec as u64);
    Facts { size: status.st_size as u64, used, identity: status.st_ino as u64 }
}

/// Whether a file may have this size. Writing past the process's limit raises `SIGXFSZ`.
#[allow(clippy::unnecessary_cast, reason = "the limit's width depends on the system")]
pub(super) fn may_write(size: usize) -> bool {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the call writes one `rlimit`, and is given one.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &raw mut limit) };
    size as u64 <= limit.rlim_cur as u64
}

impl Folder {
    pub(super) fn open(path: &[u8]) -> Option<Self> {
        let named = Self::open_or_create(path)?;
        let status = named.status()?;
        if is_trusted(&status, libc::S_IFDIR) {
            return Some(Self(named));
        }
        #[allow(clippy::useless_conversion, reason = "the mode's width depends on the system")]
        if u32::from(status.st_mode) & WRITABLE_BY_OTHERS == 0 {
            // It is another account's own, which not even root should write in.
            return None;
        }
        let name = Name::new("picocl-account-", account().into());
        // SAFETY: the name must end in NUL, and does.
        unsafe { libc::mkdirat(named.0, name.as_ptr(), 0o700) };
        let private = File::open(named.0, &name, libc::O_DIRECTORY | libc::O_NOFOLLOW)?;
        is_trusted(&private.status()?, libc::S_IFDIR).then_some(Self(private))
    }

    #[inline(never)] // Keeps the storage off the callers' frames.
    fn open_or_create(path: &[u8]) -> Option<File> {
        let mut storage = [0; libc::PATH_MAX as usize];
        copy(&mut storage, path);
        // The path is too long, or has a NUL in it.
        if until_nul(&storage).count_bytes() != path.len() {
            return None;
        }
        let open =
            |storage: &[u8]| File::open(libc::AT_FDCWD, until_nul(storage), libc::O_DIRECTORY);
        if let Some(existing) = open(&storage) {
            return Some(existing);
        }
        for end in 1..=path.len() {
            let separator = *storage.get(end)?;
            if separator == b'/' || separator == 0 {
                *storage.get_mut(end)? = 0;
                // SAFETY: the path must end in NUL, and was just ended.
                unsafe { libc::mkdirat(libc::AT_FDCWD, storage.as_ptr().cast(), 0o700) };
                *storage.get_mut(end)? = separator;
            }
        }
        open(&storage)
    }

    pub(super) fn open_to_read(&self, name: &CStr) -> Option<(File, Facts)> {
        self.open_trusted(name, libc::O_RDONLY)
    }

    pub(super) fn open_to_write(&self, name: &CStr) -> Option<(File, Facts)> {
        if self.status(name).is_some_and(|status| !is_trusted(&status, libc::S_IFREG)) {
            self.remove(name);
        }
        self.open_trusted(name, libc::O_RDWR | libc::O_CREAT)
    }

    fn open_trusted(&self, name: &CStr, access: c_int) -> Option<(File, Facts)> {
        // Opening a FIFO would otherwise wait for its other end.
        let flags = access | libc::O_NOFOLLOW | libc::O_NONBLOCK | libc::O_NOCTTY;
        let file = File::open(self.0.0, name, flags)?;
        let status = file.status()?;
        is_trusted(&status, libc::S_IFREG).then_some((file, facts_of(&status)))
    }

    fn status(&self, name: &CStr) -> Option<stat> {
        let mut status = MaybeUninit::uninit();
        // SAFETY: the name must end in NUL, and does. The call fills `status` when it returns 0.
        unsafe {
            let flags = libc::AT_SYMLINK_NOFOLLOW;
            let result = fstatat(self.0.0, name.as_ptr(), status.as_mut_ptr(), flags);
            (result == 0).then(|| status.assume_init())
        }
    }

    pub(super) fn facts(&self, name: &CStr) -> Option<Facts> {
        self.status(name).as_ref().map(facts_of)
    }

    pub(super) fn rename(&self, from: &CStr, to: &CStr) -> bool {
        // SAFETY: both names must end in NUL, and do.
        unsafe { libc::renameat(self.0.0, from.as_ptr(), self.0.0, to.as_ptr()) == 0 }
    }

    pub(super) fn remove(&self, name: &CStr) -> bool {
        // SAFETY: the name must end in NUL, and does.
        unsafe { libc::unlinkat(self.0.0, name.as_ptr(), 0) == 0 }
    }

    pub(super) fn list(&self, visit: &mut dyn FnMut(&[u8])) {
        // A descriptor of its own has a position of its own, which other threads do not move.
        let Some(listed) = File::open(self.0.0, c".", libc::O_DIRECTORY) else { return };
        // SAFETY: the stream takes over the descriptor, which is therefore not dropped here. An
        // entry's name ends in NUL, and is used only until the next entry is read.
        unsafe {
            let stream = libc::fdopendir(listed.0);
            if stream.is_null() {
                return;
            }
            core::mem::forget(listed);
            while let Some(entry) = ptr::NonNull::new(readdir(stream)) {
                visit(CStr::from_ptr((&raw const (*entry.as_ptr()).d_name).cast()).to_bytes());
            }
            libc::closedir(stream);
        }
    }
}

impl File {
    fn open(directory: c_int, name: &CStr, flags: c_int) -> Option<Self> {
        const PRIVATE: c_uint = 0o600;
        // SAFETY: the name must end in NUL, and does.
        let opened =
            unsafe { libc::openat(directory, name.as_ptr(), flags | libc::O_CLOEXEC, PRIVATE) };
        if opened < 0 { None } else { Some(Self(opened)) }
    }

    fn status(&self) -> Option<stat> {
        let mut status = MaybeUninit::uninit();
        // SAFETY: the call fills `status` when it returns 0.
        unsafe { (fstat(self.0, status.as_mut_ptr()) == 0).then(|| status.assume_init()) }
    }

    pub(super) fn facts(&self) -> Option<Facts> {
        self.status().as_ref().map(facts_of)
    }

    pub(super) fn read(&self, storage: &mut [u8]) -> Option<NonZeroUsize> {
        // SAFETY: the pointer must have that many writable bytes, as a slice does.
        let count = unsafe { libc::read(self.0, storage.as_mut_ptr().cast(), storage.len()) };
        NonZeroUsize::new(count.try_into().ok()?)
    }

    pub(super) fn write(&self, bytes: &[u8]) -> Option<NonZeroUsize> {
        // SAFETY: the pointer must have that many readable bytes, as a slice does.
        let count = unsafe { libc::write(self.0, bytes.as_ptr().cast(), bytes.len()) };
        NonZeroUsize::new(count.try_into().ok()?)
    }

    pub(super) fn resize(&self, size: u8) -> bool {
        // SAFETY: the call takes no pointers.
        unsafe { libc::ftruncate(self.0, size.into()) == 0 }
    }

    pub(super) fn touch(&self) {
        // SAFETY: a null list of times is allowed, and means now.
        unsafe { libc::futimens(self.0, ptr::null()) };
    }

    pub(super) fn try_lock(&self) -> Result<(), NoLock> {
        #[cfg(any(target_os = "android", target_os = "netbsd", target_os = "openbsd"))]
        use libc::__errno as errno;
        #[cfg(target_os = "linux")]
        use libc::__errno_location as errno;
        #[cfg(any(target_vendor = "apple", target_os = "freebsd"))]
        use libc::__error as errno;
        // SAFETY: `flock` takes no pointers, and `errno` points to this thread's own number.
        unsafe {
            match libc::flock(self.0, libc::LOCK_EX | libc::LOCK_NB) {
                0 => Ok(()),
                _ if *errno() == libc::EWOULDBLOCK => Err(NoLock::Held),
                _ => Err(NoLock::Impossible),
            }
        }
    }

    pub(super) fn unlock(&self) {
        // SAFETY: the call takes no pointers.
        unsafe { libc::flock(self.0, libc::LOCK_UN) };
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor must be ours to close, and is.
        unsafe { libc::close(self.0) };
    }
}
