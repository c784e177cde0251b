//! A probe as the host sees it, and the two pipes between them.
//!
//! No handle is inheritable, since any process that another thread starts would get it too. The
//! probe takes copies of its ends out of the host.

use super::launch::{Launched, launch};
use super::{Handle, last_error};
use crate::guard::system::Heard;
use crate::guard::{Reason, probe};
use core::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::Storage::FileSystem::{ReadFile, WriteFile};
use windows_sys::Win32::System::JobObjects::TerminateJobObject;
use windows_sys::Win32::System::Pipes::{CreatePipe, PeekNamedPipe};
use windows_sys::Win32::System::Threading::*;

/// The bytes that a pipe holds. It is far more than the host ever sends, so the host never waits.
const PIPE_SIZE: u32 = 256 << 10;

/// How many milliseconds a killed probe gets to go, before it is left to the system.
const PATIENCE: u32 = 100;

/// The exit status of a probe that has said all, and whose DLLs have all been detached.
const FINISHED: u32 = u32::from_be_bytes(*b"pCLf");
/// The exit status of a probe that may not take handles from the host.
pub(super) const SHUT_OUT: u32 = u32::from_be_bytes(*b"pCLs");

/// A running probe.
pub(in crate::guard) struct Child {
    launched: Launched,
    orders: Pipe,
    reports: Pipe,
    has_finished: core::cell::Cell<bool>,
}

impl Child {
    /// Starts a process that runs [`probe::run`], or gives the system's error.
    pub(in crate::guard) fn spawn() -> Result<Self, i32> {
        let (orders, reports) = (Pipe::new()?, Pipe::new()?);
        let launched = launch(Channel { orders: orders.reader.0, reports: reports.writer.0 })?;
        Ok(Self { launched, orders, reports, has_finished: false.into() })
    }

    pub(in crate::guard) fn send(&self, bytes: &[u8]) {
        write(self.orders.writer.0, bytes);
    }

    /// Fills `message` if one has come. It does not wait.
    pub(in crate::guard) fn receive(&self, message: &mut [u8]) -> Heard {
        // This is asked first, so that no message can come between the two answers.
        let status = self.status();
        if status == Some(FINISHED)
            && self.reports.waiting() == 0
            && !self.has_finished.replace(true)
        {
            // Nothing of a probe runs after its DLLs are detached, so the host says this for it.
            probe::say_finished(Channel { orders: null_mut(), reports: self.reports.writer.0 });
        }
        if self.reports.waiting() >= message.len() && read(self.reports.reader.0, message) {
            return Heard::Message;
        }
        Heard::Ended(match status {
            None => return Heard::Nothing,
            Some(FINISHED) => Reason::Exited(0),
            Some(SHUT_OUT) => Reason::NoChild(ERROR_ACCESS_DENIED as i32),
            // A process that dies of an exception has its code as the exit status.
            Some(code @ 0x8000_0000..0xF000_0000) => Reason::Crashed(code as i32),
            Some(status) => Reason::Exited(status as i32),
        })
    }

    /// Has the probe killed, and does not wait for that.
    pub(in crate::guard) fn stop(&self) {
        // SAFETY: the handle must be a job object, and we own it.
        unsafe { TerminateJobObject(self.launched.job.0, 1) };
    }

    /// The exit status, once the process has ended.
    fn status(&self) -> Option<u32> {
        let (process, mut status) = (self.launched.process.0, 0);
        // SAFETY: the handle must be a process, and we own it. The status is writable.
        let has_ended = unsafe {
            WaitForSingleObject(process, 0) == WAIT_OBJECT_0
                && GetExitCodeProcess(process, &raw mut status) != 0
        };
        has_ended.then_some(status)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
        // SAFETY: the handle must be open, and we own it.
        unsafe { WaitForSingleObject(self.launched.process.0, PATIENCE) };
    }
}

/// Sleeps for a moment, since Windows cannot wait on anonymous pipes.
pub(in crate::guard) fn wait(children: &[Option<Child>], milliseconds: u64) {
    let pause = if children.is_empty() { milliseconds } else { milliseconds.min(1) };
    // SAFETY: this has no precondition.
    unsafe { Sleep(pause as u32) };
}

/// The probe's ends of the pipes.
#[derive(Clone, Copy)]
pub(in crate::guard) struct Channel {
    pub(super) orders: HANDLE,
    pub(super) reports: HANDLE,
}

impl Channel {
    /// Copies the handles that have these values in the host.
    pub(super) fn taken_from(self, host: u32) -> Option<Self> {
        // SAFETY: this has no precondition. A failure gives null, which the next call refuses.
        let host = Handle(unsafe { OpenProcess(PROCESS_DUP_HANDLE, FALSE, host) });
        let take = |handle| {
            let (mut copy, access) = (null_mut(), DUPLICATE_SAME_ACCESS);
            // SAFETY: the system checks both handles, and `copy` is writable.
            let result = unsafe {
                DuplicateHandle(
                    host.0,
                    handle,
                    GetCurrentProcess(),
                    &raw mut copy,
                    0,
                    FALSE,
                    access,
                )
            };
            (result != 0).then_some(copy)
        };
        Some(Self { orders: take(self.orders)?, reports: take(self.reports)? })
    }

    pub(in crate::guard) fn send(self, bytes: &[u8]) {
        write(self.reports, bytes);
    }

    /// Waits for a message, and says whether it filled `message`.
    pub(in crate::guard) fn receive(self, message: &mut [u8]) -> bool {
        read(self.orders, message)
    }

    /// There is nothing to prepare: the host learns it from the exit status.
    pub(in crate::guard) fn say_after_exit_handlers(self) {}

    /// Detaches the driver's DLLs, which runs their exit handlers, and ends the process.
    pub(in crate::guard) fn exit(self) -> ! {
        // SAFETY: this has no precondition.
        unsafe { ExitProcess(FINISHED) }
    }
}

struct Pipe {
    reader: Handle,
    writer: Handle,
}

impl Pipe {
    fn new() -> Result<Self, i32> {
        let (mut reader, mut writer) = (null_mut(), null_mut());
        // SAFETY: both results are writable.
        if unsafe { CreatePipe(&raw mut reader, &raw mut writer, null(), PIPE_SIZE) } == 0 {
            return Err(last_error());
        }
        Ok(Self { reader: Handle(reader), writer: Handle(writer) })
    }

    /// How many bytes can be read without waiting.
    fn waiting(&self) -> usize {
        let mut count = 0;
        // SAFETY: the handle must be open, and we own it. With no buffer, only `count` is written.
        unsafe {
            PeekNamedPipe(self.reader.0, null_mut(), 0, null_mut(), &raw mut count, null_mut())
        };
        count as usize
    }
}

fn write(pipe: HANDLE, bytes: &[u8]) {
    // SAFETY: the pointer must have that many readable bytes, as a slice does.
    unsafe { WriteFile(pipe, bytes.as_ptr(), bytes.len() as u32, &mut 0, null_mut()) };
}

/// Fills all of `rest`, and says whether it did.
fn read(pipe: HANDLE, mut rest: &mut [u8]) -> bool {
    while !rest.is_empty() {
        let (room, mut count) = (rest.len() as u32, 0);
        // SAFETY: the pointer must have that many writable bytes, as a slice does.
        if unsafe { ReadFile(pipe, rest.as_mut_ptr(), room, &raw mut count, null_mut()) } == 0 {
            return false;
        }
        rest = rest.get_mut(count as usize..).unwrap_or_default();
    }
    true
}
