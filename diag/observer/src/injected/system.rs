//! System calls. They are made directly, so the program's `errno` stays as it is.

use core::arch::asm;
use core::ffi::CStr;

/// A call's number on x86-64, on 64-bit Arm and on 32-bit Arm.
const fn number(x86_64: usize, aarch64: usize, arm: usize) -> usize {
    if cfg!(target_arch = "x86_64") {
        x86_64
    } else if cfg!(target_arch = "aarch64") {
        aarch64
    } else {
        arm
    }
}

const READ: usize = number(0, 63, 3);
const CLOSE: usize = number(3, 57, 6);
const MMAP: usize = number(9, 222, 192);
const MPROTECT: usize = number(10, 226, 125);
const MUNMAP: usize = number(11, 215, 91);
const PWRITE: usize = number(18, 68, 181);
const MSYNC: usize = number(26, 227, 144);
const NANOSLEEP: usize = number(35, 101, 162);
const GETPID: usize = number(39, 172, 20);
const EXECVE: usize = number(59, 221, 11);
const FLOCK: usize = number(73, 32, 143);
const GETCWD: usize = number(79, 17, 183);
const GETEUID: usize = number(107, 175, 201);
const GETEGID: usize = number(108, 177, 202);
const GETPPID: usize = number(110, 173, 64);
const GETGROUPS: usize = number(115, 158, 205);
const GETTID: usize = number(186, 178, 224);
const CLOCK_GETTIME: usize = number(228, 113, 263);
const TGKILL: usize = number(234, 131, 268);
const OPENAT: usize = number(257, 56, 322);
const UNLINKAT: usize = number(263, 35, 328);
const READLINKAT: usize = number(267, 78, 332);
const FACCESSAT: usize = number(269, 48, 334);
const PRLIMIT: usize = number(302, 261, 369);
const STATX: usize = number(332, 291, 397);

const AT_FDCWD: usize = -100_isize as usize;
const O_RDWR: usize = 2;
const O_CREAT_EXCL: usize = 0o300;
const O_CLOEXEC: usize = 0o2_000_000;
const O_LARGEFILE: usize = number(0, 0, 0o400_000);
const MAP_SHARED: usize = 1;
const MAP_PRIVATE_ANONYMOUS: usize = 0x22;
const MAP_FIXED: usize = 0x10;
const ESRCH: usize = 3;

pub const READABLE: usize = 1;
pub const WRITABLE: usize = 2;
pub const EXECUTABLE: usize = 4;

/// Makes a call, and returns its result or its error's number.
///
/// # Safety
/// The arguments must be sound for that call.
unsafe fn call<const N: usize>(number: usize, given: [usize; N]) -> Result<usize, usize> {
    let [a, b, c, d, e, f] = core::array::from_fn(|at| given.get(at).copied().unwrap_or(0));
    let result: usize;
    // SAFETY: the registers must be those of the kernel's convention, and are.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("syscall", inlateout("rax") number => result, in("rdi") a, in("rsi") b, in("rdx") c,
            in("r10") d, in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("svc 0", in("x8") number, inlateout("x0") a => result, in("x1") b, in("x2") c,
            in("x3") d, in("x4") e, in("x5") f, options(nostack));
        #[cfg(target_arch = "arm")]
        asm!("push {{r7}}", "mov r7, r12", "svc 0", "pop {{r7}}", in("r12") number,
            inlateout("r0") a => result, in("r1") b, in("r2") c, in("r3") d, in("r4") e, in("r5") f);
    }
    if result > -4096_isize as usize { Err(result.wrapping_neg()) } else { Ok(result) }
}

/// A number that tells this thread from every other that is alive, at no cost.
#[inline(always)]
pub fn thread_pointer() -> usize {
    let pointer: usize;
    // SAFETY: the thread must have its pointer, which the linker sets before it loads this library.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov {}, fs:0", out(reg) pointer, options(nostack, readonly, preserves_flags));
        #[cfg(target_arch = "aarch64")]
        asm!("mrs {}, tpidr_el0", out(reg) pointer, options(nostack, nomem, preserves_flags));
        #[cfg(target_arch = "arm")]
        asm!("mrc p15, 0, {}, c13, c0, 3", out(reg) pointer, options(nostack, nomem, preserves_flags));
    }
    pointer
}

macro_rules! identities {
    ($($name:ident = $number:ident),*) => {$(
        pub fn $name() -> u32 {
            // SAFETY: the call has no arguments.
            unsafe { call($number, []) }.unwrap_or(0) as u32
        }
    )*};
}
identities!(process = GETPID, parent = GETPPID, thread = GETTID, user = GETEUID, group = GETEGID);

/// The further groups, at four bytes each.
pub fn groups(room: &mut [u8]) -> &[u8] {
    // SAFETY: there must be room for that many groups, and is.
    let count = unsafe { call(GETGROUPS, [room.len() / 4, room.as_mut_ptr() as usize]) };
    room.get(..count.unwrap_or(0) * 4).unwrap_or_default()
}

/// Nanoseconds since 1970.
pub fn now() -> u64 {
    let mut time = [0_usize; 2];
    // SAFETY: the pointer must be to two words that may be written, and is.
    let _ = unsafe { call(CLOCK_GETTIME, [0, &raw mut time as usize]) };
    time[0] as u64 * 1_000_000_000 + time[1] as u64
}

/// Lets other threads run, those of a lower priority too.
pub fn pause() {
    let time = [0_usize, 20_000];
    // SAFETY: the pointer must be to two words, and is.
    let _ = unsafe { call(NANOSLEEP, [&raw const time as usize]) };
}

/// Sends a signal to a thread of this process, and returns whether there is such a thread.
pub fn signal(thread: u32, signal: i32) -> bool {
    // SAFETY: the call takes no pointer.
    unsafe { call(TGKILL, [process() as usize, thread as usize, signal as usize]) != Err(ESRCH) }
}

/// The soft and the hard limit on a resource.
pub fn limit(resource: usize) -> Option<[u64; 2]> {
    let mut limit = [0_u64; 2];
    // SAFETY: the pointer must be to two numbers that may be written, and is.
    unsafe { call(PRLIMIT, [0, resource, 0, &raw mut limit as usize]) }.ok()?;
    Some(limit)
}

/// The working directory, or nothing if it has none.
pub fn directory(room: &mut [u8]) -> &[u8] {
    // SAFETY: there must be that much room, and is.
    let length = unsafe { call(GETCWD, [room.as_mut_ptr() as usize, room.len()]) };
    room.get(..length.unwrap_or(0).saturating_sub(1)).unwrap_or_default()
}

/// Where a link leads.
pub fn read_link<'a>(path: &CStr, room: &'a mut [u8]) -> Option<&'a [u8]> {
    let arguments = [AT_FDCWD, path.as_ptr() as usize, room.as_mut_ptr() as usize, room.len()];
    // SAFETY: the path must be a string and there must be that much room, as the types ensure.
    room.get(..unsafe { call(READLINKAT, arguments) }.ok()?)
}

pub fn exists(path: &CStr) -> bool {
    has_access(path, 0)
}

pub fn may_read(path: &CStr) -> bool {
    has_access(path, 4)
}

pub fn may_write(path: &CStr) -> bool {
    has_access(path, 2)
}

/// A file's owner, and its mode.
pub fn owner_and_mode(path: &CStr) -> Option<(u32, u32)> {
    const MODE_AND_OWNER: usize = 0xa;
    let mut status = [0_u32; 64];
    let arguments = [AT_FDCWD, path.as_ptr() as usize, 0, MODE_AND_OWNER, &raw mut status as usize];
    // SAFETY: the path must be a string and there must be room for a `struct statx`, and is.
    unsafe { call(STATX, arguments) }.ok()?;
    Some((status[5], status[7]))
}

/// It judges by the real account, without the capabilities that a new program would lose.
fn has_access(path: &CStr, access: usize) -> bool {
    // SAFETY: the path must be a string, and is.
    unsafe { call(FACCESSAT, [AT_FDCWD, path.as_ptr() as usize, access]) }.is_ok()
}

pub fn remove(path: &CStr) {
    // SAFETY: the path must be a string, and is.
    let _ = unsafe { call(UNLINKAT, [AT_FDCWD, path.as_ptr() as usize, 0]) };
}

/// Turns into another program, and returns only if that fails.
///
/// # Safety
/// Both lists must be of strings, and end in a null.
pub unsafe fn execute(path: &CStr, arguments: *const usize, variables: *const usize) {
    // SAFETY: the caller vouches for the lists.
    let _ =
        unsafe { call(EXECVE, [path.as_ptr() as usize, arguments as usize, variables as usize]) };
}

/// Whether anything is mapped at the page that starts here.
pub fn is_mapped(page: usize) -> bool {
    const WITHOUT_WAITING: usize = 1;
    // SAFETY: in this mode the call changes nothing.
    unsafe { call(MSYNC, [page, 1, WITHOUT_WAITING]) }.is_ok()
}

/// Sets what may be done with some pages, and returns whether that was allowed.
///
/// # Safety
/// It must take away nothing that their users need.
pub unsafe fn protect(start: usize, length: usize, access: usize) -> bool {
    // SAFETY: the caller vouches for it.
    unsafe { call(MPROTECT, [start, length, access]) }.is_ok()
}

/// Puts private zeros in place of a mapping.
///
/// # Safety
/// The mapping must be this library's own, and zeros must be valid in it.
pub unsafe fn blank(start: usize, length: usize) {
    let flags = MAP_PRIVATE_ANONYMOUS | MAP_FIXED;
    // SAFETY: the caller vouches for it.
    let _ = unsafe { call(MMAP, [start, length, READABLE | WRITABLE, flags, usize::MAX]) };
}

/// Zeroed memory, for what is too large for a program's stack. It starts at a page.
pub struct Memory {
    start: usize,
    length: usize,
}

impl Memory {
    pub fn new(length: usize) -> Option<Self> {
        let arguments = [0, length, READABLE | WRITABLE, MAP_PRIVATE_ANONYMOUS, usize::MAX];
        // SAFETY: a mapping at no fixed address replaces nothing.
        Some(Self { start: unsafe { call(MMAP, arguments) }.ok()?, length })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the bytes must be mapped and ours alone, and are until this is dropped.
        unsafe { core::slice::from_raw_parts_mut(self.start as *mut u8, self.length) }
    }

    pub fn words(&mut self) -> &mut [usize] {
        let count = self.length / size_of::<usize>();
        // SAFETY: as for the bytes, and a page is aligned for words.
        unsafe { core::slice::from_raw_parts_mut(self.start as *mut usize, count) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: nothing may still refer to the mapping, and each borrow has ended.
        let _ = unsafe { call(MUNMAP, [self.start, self.length]) };
    }
}

/// An open file.
pub struct File(usize);

impl File {
    pub fn for_reading(path: &CStr) -> Option<Self> {
        Self::open(path, 0)
    }

    pub fn for_writing(path: &CStr) -> Option<Self> {
        Self::open(path, O_RDWR)
    }

    /// Makes a new file that is closed to other accounts.
    pub fn create(path: &CStr) -> Option<Self> {
        Self::open(path, O_RDWR | O_CREAT_EXCL)
    }

    fn open(path: &CStr, flags: usize) -> Option<Self> {
        let arguments = [AT_FDCWD, path.as_ptr() as usize, flags | O_CLOEXEC | O_LARGEFILE, 0o600];
        // SAFETY: the path must be a string, and is.
        unsafe { call(OPENAT, arguments) }.ok().map(Self)
    }

    pub fn read(&self, room: &mut [u8]) -> Option<usize> {
        // SAFETY: there must be that much room, and is.
        unsafe { call(READ, [self.0, room.as_mut_ptr() as usize, room.len()]) }.ok()
    }

    /// Returns whether all was written.
    pub fn write_at(&self, offset: usize, bytes: &[u8]) -> bool {
        // On 32-bit Arm the offset takes an even register and the next one.
        let (fourth, fifth) = if cfg!(target_arch = "arm") { (0, offset) } else { (offset, 0) };
        let arguments = [self.0, bytes.as_ptr() as usize, bytes.len(), fourth, fifth];
        // SAFETY: there must be that many bytes, and are.
        unsafe { call(PWRITE, arguments) == Ok(bytes.len()) }
    }

    /// Takes a shared lock, which lasts for as long as the file is open or mapped.
    pub fn lock(&self) {
        const SHARED: usize = 1;
        // SAFETY: the call takes no pointer.
        let _ = unsafe { call(FLOCK, [self.0, SHARED]) };
    }

    /// Maps the start of the file, for good.
    pub fn map(&self, length: usize) -> Option<usize> {
        // SAFETY: a mapping at no fixed address replaces nothing.
        unsafe { call(MMAP, [0, length, READABLE | WRITABLE, MAP_SHARED, self.0]) }.ok()
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: the descriptor must be ours, and is.
        let _ = unsafe { call(CLOSE, [self.0]) };
    }
}
