//! Starting a probe's process on Windows, which has no `fork`.
//!
//! The host's own executable starts again, and [`entry`](super::entry) takes it over before any of
//! the host's constructors runs. Where the guard is part of a DLL, the executable is not ours, so
//! the system's `rundll32.exe` loads that DLL instead.

use super::entry::{self, EXPORT, FLAG, MARK};
use super::library::module_holding;
use super::{Channel, Handle, last_error};
use crate::registrations::NAME_ROOM;
use core::ptr::{null, null_mut};
use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;
use windows_sys::Win32::System::Threading::*;

/// A process, and the job object that kills it and all that it started when the handle closes,
/// even if that is because the host has died.
pub(super) struct Launched {
    pub(super) process: Handle,
    pub(super) job: Handle,
}

/// Starts a process that will take `channel` from this one. An error is the system's.
pub(super) fn launch(channel: Channel) -> Result<Launched, i32> {
    let (mut program, mut line) = (Line::new(), Line::new());
    command(&mut program, &mut line)?;
    let job = job()?;

    let mut attributes = [0_usize; 32];
    let mut size = size_of_val(&attributes);
    let startup = STARTUPINFOEXW {
        StartupInfo: STARTUPINFOW {
            cb: size_of::<STARTUPINFOEXW>() as u32,
            // With null standard handles, a driver cannot print into the host's output.
            dwFlags: STARTF_USESTDHANDLES | STARTF_USESHOWWINDOW | STARTF_FORCEOFFFEEDBACK,
            dwX: MARK,
            // SAFETY: this has no precondition.
            dwY: unsafe { GetCurrentProcessId() },
            // Only 32 bits of a handle count.
            dwXSize: channel.orders as u32,
            dwYSize: channel.reports as u32,
            ..STARTUPINFOW::default()
        },
        lpAttributeList: attributes.as_mut_ptr().cast(),
    };
    let (list, mut started) = (startup.lpAttributeList, PROCESS_INFORMATION::default());
    let (join, jobs) = (PROC_THREAD_ATTRIBUTE_JOB_LIST as usize, [job.0]);
    // SAFETY: the list has the size given and is used only once it is initialised, and `jobs`
    // outlives it. Both texts end in NUL. After a success the two handles are new, and ours.
    unsafe {
        if InitializeProcThreadAttributeList(list, 1, 0, &raw mut size) == 0 {
            return Err(last_error());
        }
        let (value, length) = (jobs.as_ptr().cast(), size_of_val(&jobs));
        let is_started =
            UpdateProcThreadAttribute(list, 0, join, value, length, null_mut(), null()) != 0
                && CreateProcessW(
                    program.as_ptr(),
                    line.as_mut_ptr(),
                    null(),
                    null(),
                    FALSE,
                    CREATE_NO_WINDOW | EXTENDED_STARTUPINFO_PRESENT,
                    null(),
                    null(),
                    (&raw const startup).cast(),
                    &raw mut started,
                ) != 0;
        let error = last_error();
        DeleteProcThreadAttributeList(list);
        if !is_started {
            return Err(error);
        }
        CloseHandle(started.hThread);
    }
    Ok(Launched { process: Handle(started.hProcess), job })
}

type Line = heapless::Vec<u16, NAME_ROOM>;

/// Fills in the program's path and its command line, each with a NUL.
fn command(program: &mut Line, line: &mut Line) -> Result<(), i32> {
    let module = module_holding(command as *const _).ok_or_else(last_error)?;
    // SAFETY: the path has the room given.
    let own_path = |path, room| unsafe { GetModuleFileNameW(module, path, room) };
    if entry::is_in_executable() {
        // Without the constructor, the new process would run the application itself.
        if !entry::has_constructor_run() {
            return Err(ERROR_NOT_SUPPORTED as i32);
        }
        append_path(program, own_path)?;
        append(line, &["\""])?;
        append_path(line, own_path)?;
        append(line, &["\" ", FLAG, "\0"])?;
        return append(program, &["\0"]);
    }
    // SAFETY: the module is loaded, and the name ends in NUL.
    if unsafe { GetProcAddress(module, EXPORT.as_ptr().cast()) }.is_none() {
        return Err(ERROR_PROC_NOT_FOUND as i32);
    }
    // SAFETY: the path has the room given.
    append_path(program, |path, room| unsafe { GetSystemDirectoryW(path, room) })?;
    append(program, &["\\rundll32.exe\0"])?;
    append(line, &["rundll32.exe \""])?;
    append_path(line, own_path)?;
    append(line, &["\",", EXPORT.to_str().unwrap_or_default(), "\0"])
}

const TOO_LONG: i32 = ERROR_FILENAME_EXCED_RANGE as i32;

fn append(line: &mut Line, parts: &[&str]) -> Result<(), i32> {
    let mut bytes = parts.iter().flat_map(|part| part.bytes());
    bytes.try_for_each(|byte| line.push(byte.into())).or(Err(TOO_LONG))
}

/// Appends the path that `fill` writes, given a buffer and its length.
fn append_path(line: &mut Line, fill: impl Fn(*mut u16, u32) -> u32) -> Result<(), i32> {
    let mut room = [0; NAME_ROOM];
    match fill(room.as_mut_ptr(), NAME_ROOM as u32) as usize {
        0 => Err(last_error()),
        NAME_ROOM.. => Err(TOO_LONG),
        length => line.extend_from_slice(room.get(..length).unwrap_or_default()).or(Err(TOO_LONG)),
    }
}

fn job() -> Result<Handle, i32> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    let (class, size) = (JobObjectExtendedLimitInformation, size_of_val(&limits) as u32);
    // SAFETY: the limits have the type and size of their class.
    unsafe {
        let job = Handle(CreateJobObjectW(null(), null()));
        if job.0.is_null()
            || SetInformationJobObject(job.0, class, (&raw const limits).cast(), size) == 0
        {
            return Err(last_error());
        }
        Ok(job)
    }
}
