//! Why a driver or a device was passed over, and why there may be none to use.

use super::text::Text;
use crate::registrations::Skip;
use crate::{Call, Status};
use core::fmt;

/// Why a driver or a device was not chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Reason {
    /// The library cannot be loaded. [`PassedOver::detail`] has the system's words.
    NotLoadable,
    /// The library is not an OpenCL driver.
    NotADriver,
    /// The driver lists no device.
    NoDevices,
    /// The driver crashed, with this signal or Windows exception code.
    Crashed(i32),
    /// The driver ended the process, with this status.
    Exited(i32),
    /// The driver did not finish in the time that it could be given.
    TimedOut,
    /// This call failed, or with [`Status::SUCCESS`] gave an answer that cannot be used.
    Failed(Call, Status),
    /// The device computed wrong results.
    WrongResults,
    /// The device cannot build from source, so it cannot be proven to work.
    NoCompiler,
    /// The device does not meet the application's needs.
    Unsuitable,
    /// A device that ranks at least as high passed first.
    Outranked,
    /// The device passed in a child process, but the application finds another in its place.
    Changed,
    /// No child process could be started, for the system's error of this number.
    NoChild(i32),
    /// The registration gives no driver. [`PassedOver::library`] is then its file or variable.
    Registration(Skip),
}

/// A driver, or one device of it, that was not chosen.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PassedOver {
    pub(super) reason: Code,
    pub(super) library: Text,
    pub(super) detail: Text,
}

/// A [`Reason`] as numbers, of which any are valid, so that it can cross a socket or be stored.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Code {
    kind: u16,
    call: u16,
    number: i32,
}

impl PassedOver {
    /// Why it was not chosen.
    pub fn reason(&self) -> Reason {
        self.reason.reason()
    }

    /// The driver's library, as it is registered.
    pub fn library(&self) -> &str {
        self.library.as_str()
    }

    /// The device's name, or for [`Reason::NotLoadable`] the system's message. It is empty if the
    /// driver named no device. Like the library, it is cut at 127 bytes and then ends in `...`.
    pub fn detail(&self) -> &str {
        self.detail.as_str()
    }
}

impl Reason {
    #[inline(always)]
    pub(super) const fn code(self) -> Code {
        let (kind, call, number) = match self {
            Self::NotLoadable => (0, 0, 0),
            Self::NotADriver => (1, 0, 0),
            Self::NoDevices => (2, 0, 0),
            Self::Crashed(signal) => (3, 0, signal),
            Self::Exited(status) => (4, 0, status),
            Self::TimedOut => (5, 0, 0),
            Self::Failed(call, status) => (6, call as u16, status.0),
            Self::WrongResults => (7, 0, 0),
            Self::NoCompiler => (8, 0, 0),
            Self::Unsuitable => (9, 0, 0),
            Self::Outranked => (10, 0, 0),
            Self::Changed => (11, 0, 0),
            Self::NoChild(error) => (12, 0, error),
            Self::Registration(why) => (13, 0, why as i32),
        };
        Code { kind, call, number }
    }
}

impl Code {
    pub(super) fn reason(self) -> Reason {
        match (self.kind, Call::ALL.get(usize::from(self.call))) {
            (0, _) => Reason::NotLoadable,
            (2, _) => Reason::NoDevices,
            (3, _) => Reason::Crashed(self.number),
            (4, _) => Reason::Exited(self.number),
            (5, _) => Reason::TimedOut,
            (6, Some(&call)) => Reason::Failed(call, Status(self.number)),
            (7, _) => Reason::WrongResults,
            (8, _) => Reason::NoCompiler,
            (9, _) => Reason::Unsuitable,
            (10, _) => Reason::Outranked,
            (11, _) => Reason::Changed,
            (12, _) => Reason::NoChild(self.number),
            (13, _) => Reason::Registration(match self.number {
                why if why == Skip::Empty as i32 => Skip::Empty,
                why if why == Skip::Utf16 as i32 => Skip::Utf16,
                why if why == Skip::WrongType as i32 => Skip::WrongType,
                why if why == Skip::Loader as i32 => Skip::Loader,
                why if why == Skip::Misdirected as i32 => Skip::Misdirected,
                why if why == Skip::TooLong as i32 => Skip::TooLong,
                why if why == Skip::TooMany as i32 => Skip::TooMany,
                _ => Skip::Unreadable,
            }),
            _ => Reason::NotADriver,
        }
    }
}

/// The most entries in a list of what was passed over.
pub const MOST_PASSED_OVER: usize = 16;

/// What was passed over, in the order in which the guard learned of it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct List {
    /// It also counts the entries that found no room.
    count: u64,
    entries: [PassedOver; MOST_PASSED_OVER],
}

impl List {
    pub(super) fn entries(&self) -> &[PassedOver] {
        self.entries.get(..self.count as usize).unwrap_or(&self.entries)
    }

    pub(super) fn left_out(&self) -> usize {
        (self.count as usize).saturating_sub(MOST_PASSED_OVER)
    }

    #[inline(never)]
    pub(super) fn add(&mut self, library: &[u8], detail: &[u8], reason: Code) {
        if let Some(entry) = self.entries.get_mut(self.count as usize) {
            entry.reason = reason;
            entry.library.set(library);
            entry.detail.set(detail);
        }
        self.count += 1;
    }
}

/// Why the application has to run without OpenCL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cause {
    /// No driver is registered, and the system has no OpenCL library with devices of its own.
    NoOpenCl,
    /// Every driver and device was passed over.
    NoWorkingDevice,
    /// A [`Wish`](super::Wish) has more than 1,024 bytes of extension names.
    WishTooLong,
}

/// There is no device to use. Its `Display` gives the cause, and a line for each thing passed over.
#[derive(Clone)]
pub struct Unavailable {
    pub(super) cause: Cause,
    pub(super) passed_over: List,
}

impl Unavailable {
    /// Why there is no device.
    pub fn cause(&self) -> Cause {
        self.cause
    }

    /// The first [`MOST_PASSED_OVER`] drivers and devices that were passed over.
    pub fn passed_over(&self) -> &[PassedOver] {
        self.passed_over.entries()
    }

    /// How many more were passed over.
    pub fn left_out(&self) -> usize {
        self.passed_over.left_out()
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (words, number) = match *self {
            Self::NotLoadable => ("cannot be loaded", None),
            Self::NotADriver => ("is not an OpenCL driver", None),
            Self::NoDevices => ("has no device", None),
            Self::Crashed(code) if cfg!(windows) => return write!(f, "crashed with {code:#X}"),
            Self::Crashed(signal) => ("crashed with signal ", Some(signal)),
            Self::Exited(status) => ("ended the process with status ", Some(status)),
            Self::TimedOut => ("did not finish in time", None),
            Self::Failed(call, Status::SUCCESS) => return write!(f, "gave no answer to {call}"),
            Self::Failed(call, status) => return write!(f, "failed {call} with {status}"),
            Self::WrongResults => ("computed wrong results", None),
            Self::NoCompiler => ("has no compiler", None),
            Self::Unsuitable => ("does not meet the needs", None),
            Self::Outranked => ("ranks no higher than the chosen device", None),
            Self::Changed => ("is not there in the application", None),
            Self::NoChild(error) => ("was not tried: no child process, OS error ", Some(error)),
            Self::Registration(why) => return why.fmt(f),
        };
        f.write_str(words)?;
        number.map_or(Ok(()), |number| write!(f, "{number}"))
    }
}

impl fmt::Display for PassedOver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.library())?;
        if !self.detail().is_empty() {
            for part in [" (", self.detail(), ")"] {
                f.write_str(part)?;
            }
        }
        write!(f, " {}", self.reason())
    }
}

impl fmt::Display for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.cause {
            Cause::NoOpenCl => "no OpenCL driver is installed",
            Cause::NoWorkingDevice => "no suitable OpenCL device works",
            Cause::WishTooLong => "a wish has more than 1024 bytes of extensions",
        })?;
        for entry in self.passed_over() {
            write!(f, "\n  {entry}")?;
        }
        match self.left_out() as i32 {
            0 => Ok(()),
            more => write!(f, "\n  and {more} more"),
        }
    }
}

impl fmt::Debug for PassedOver {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Unavailable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for Unavailable {}
