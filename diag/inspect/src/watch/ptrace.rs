//! The requests of `ptrace(2)` that the observer makes.

#![allow(unsafe_code)]

use libc::c_long;
use rustix::process::Pid;
use std::io;

/// `PTRACE_GET_SYSCALL_INFO`, which Linux has had since 5.3 and not every C library names.
const GET_SYSCALL_INFO: c_long = 0x420e;

/// The bytes in a word of a task's memory.
pub const WORD: usize = size_of::<usize>();

/// A thread that is traced. A request fails unless it is stopped, as when it has just been killed.
#[derive(Clone, Copy)]
pub struct Tracee(pub Pid);

/// The kernel's `ptrace_syscall_info`.
#[derive(Default)]
#[repr(C)]
pub struct State {
    operation: u8,
    reserved: [u8; 3],
    /// The calling convention, which decides what the numbers of calls mean.
    pub architecture: u32,
    pub instruction: u64,
    pub stack: u64,
    details: [u64; 8],
}

/// Which side of a system call a task is stopped at.
pub enum Side {
    Entry {
        number: u64,
        arguments: [u64; 6],
    },
    /// The call's value, or its error number.
    Exit(Result<u64, i32>),
    Neither,
}

impl State {
    pub fn side(&self) -> Side {
        let [first, second, ..] = self.details;
        let [_, arguments @ .., _] = self.details;
        let is_error = second.to_ne_bytes()[0] != 0;
        match self.operation {
            1 => Side::Entry { number: first, arguments },
            2 if is_error => Side::Exit(Err((first as i32).wrapping_neg())),
            // The kernel extends the sign of a 32-bit value, although it may be an address.
            2 => Side::Exit(Ok(first as usize as u64)),
            _ => Side::Neither,
        }
    }
}

impl Tracee {
    /// Starts to trace it and all that it starts. They are killed if this process ends.
    pub fn seize(self) -> io::Result<()> {
        let options = libc::PTRACE_O_TRACESYSGOOD
            | libc::PTRACE_O_TRACECLONE
            | libc::PTRACE_O_TRACEFORK
            | libc::PTRACE_O_TRACEVFORK
            | libc::PTRACE_O_TRACEEXEC
            | libc::PTRACE_O_EXITKILL;
        self.order(libc::PTRACE_SEIZE as _, options)
    }

    pub fn interrupt(self) -> io::Result<()> {
        self.order(libc::PTRACE_INTERRUPT as _, 0)
    }

    pub fn detach(self) {
        let _ = self.order(libc::PTRACE_DETACH as _, 0);
    }

    /// Lets it run to the next side of a call, and delivers `signal` unless that is 0.
    pub fn resume(self, signal: i32) {
        let _ = self.order(libc::PTRACE_SYSCALL as _, signal);
    }

    /// Leaves it stopped until a `SIGCONT` comes, as if it were not traced.
    pub fn listen(self) {
        let _ = self.order(libc::PTRACE_LISTEN as _, 0);
    }

    pub fn state(self) -> io::Result<State> {
        let mut state = State::default();
        // SAFETY: the kernel writes at most as many bytes as it is told, and any are valid there.
        unsafe { self.request(GET_SYSCALL_INFO, size_of::<State>(), (&raw mut state).cast()) }?;
        Ok(state)
    }

    /// The task that an event is about: the new one, or the one that called `execve`.
    pub fn other_task(self) -> Option<Pid> {
        Pid::from_raw(self.fetch(libc::PTRACE_GETEVENTMSG as _, 0)? as i32)
    }

    /// A word of its memory. Reading by words needs no `/proc`, and no call that a filter may deny.
    pub fn word(self, address: u64) -> Option<usize> {
        self.fetch(libc::PTRACE_PEEKDATA as _, address as usize)
    }

    /// Changes a byte of its memory, even where it is read-only, and returns what was there.
    pub fn replace_byte(self, address: u64, byte: u8) -> Option<u8> {
        let offset = address % WORD as u64;
        let mut bytes = self.word(address - offset)?.to_ne_bytes();
        let before = std::mem::replace(&mut bytes[offset as usize], byte);
        let word = std::ptr::without_provenance_mut(usize::from_ne_bytes(bytes));
        // SAFETY: the request must write nothing through its data, which it takes for a number.
        unsafe { self.request(libc::PTRACE_POKEDATA as _, (address - offset) as usize, word) }
            .ok()?;
        Some(before)
    }

    /// The bytes from `address` on, as far as they can be read.
    pub fn bytes(self, address: u64) -> impl Iterator<Item = u8> {
        // An aligned word never reaches into a page that is not mapped.
        let offset = address % WORD as u64;
        let addresses = (address - offset..u64::MAX).step_by(WORD);
        let words = addresses.map_while(move |address| self.word(address));
        words.flat_map(usize::to_ne_bytes).skip(offset as usize)
    }

    /// Makes a request that gives one word.
    fn fetch(self, request: c_long, address: usize) -> Option<usize> {
        let mut word = 0usize;
        // SAFETY: the request may write one word, and both that come here write no more.
        unsafe { self.request(request, address, (&raw mut word).cast()) }.ok()?;
        Some(word)
    }

    /// Makes a request that takes a number.
    fn order(self, request: c_long, number: i32) -> io::Result<()> {
        // SAFETY: the request must not take its data for an address, and none that comes here does.
        unsafe { self.request(request, 0, std::ptr::without_provenance_mut(number as usize)) }
    }

    /// # Safety
    ///
    /// `data` must have room for whatever the request writes there.
    unsafe fn request(self, request: c_long, address: usize, data: *mut u8) -> io::Result<()> {
        let task = c_long::from(self.0.as_raw_nonzero().get());
        // SAFETY: only `data` may be written in this process, and the caller vouches for it.
        let status = unsafe { libc::syscall(libc::SYS_ptrace, request, task, address, data) };
        if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
    }
}
