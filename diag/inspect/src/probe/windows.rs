//! Starting and stopping a child on Windows. It joins a job object, which kills it and all that it
//! started when our handle closes, for any reason. Its stdin is the pipe that it reports on.

#![allow(unsafe_code)]

use super::environment::Launch;
use crate::os::{ORDER_FILE, SWEEPER_FLAG, remove_when_free, variable_name};
use crate::protocol::{CHILD_FLAG, DIRECTORY_PREFIX};
use picocl_diag_model::run::Ending;
use std::cell::OnceCell;
use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, HandleOrNull, OwnedHandle};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::ptr::null_mut;
use std::time::{Duration, Instant, SystemTime};
use windows_registry::HSTRING;
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;
use windows_sys::Win32::System::JobObjects::*;
use windows_sys::Win32::System::Pipes::{CreatePipe, PeekNamedPipe};
use windows_sys::Win32::System::Threading::{CREATE_NEW_PROCESS_GROUP, DETACHED_PROCESS};

/// The variables that name where drivers keep caches and temporary files.
const WRITTEN_TO: [&str; 4] = ["TEMP", "TMP", "LOCALAPPDATA", "APPDATA"];

/// The bytes that a pipe holds.
const PIPE_SIZE: u32 = 1 << 20;

/// Starts children.
#[derive(Default)]
pub struct Launcher {
    session: OnceCell<Session>,
}

/// What all children of a launcher share.
struct Session {
    own_path: PathBuf,
    /// Windows lets a running program be renamed and replaced, but not while this is open.
    _own_file: File,
    /// How the names of their directories start.
    prefix: String,
    sweeper: std::process::Child,
}

/// A child that has been started.
pub struct Child {
    process: std::process::Child,
    job_object: OwnedHandle,
    directory: tempfile::TempDir,
    channel: PipeReader,
    output: PipeReader,
}

impl Launcher {
    /// Starts a child.
    pub fn spawn(&self, launch: Launch) -> io::Result<Child> {
        let Launch { order, mut variables, .. } = launch;
        let session = match self.session.get() {
            Some(session) => session,
            None => {
                let session = Session::start()?;
                self.session.get_or_init(|| session)
            }
        };
        let directory = tempfile::Builder::new().prefix(&session.prefix).tempdir()?;
        std::fs::write(directory.path().join(ORDER_FILE), serde_json::to_vec(&order)?)?;
        let name = directory.path().file_name().unwrap_or_default();
        let job_object = job_object(&name.into())?;
        let (channel, reporting) = pipe()?;
        let (output, printing) = pipe()?;

        let of_vendors = order.driver_directories.iter().map(|it| it.variable.as_str());
        for name in WRITTEN_TO.into_iter().chain(of_vendors) {
            // A directory that is missing stays so, because programs meet it too.
            let value = variables.get_mut(&variable_name(name));
            if let Some(value) = value.filter(|value| Path::new(value).is_dir()) {
                *value = directory.path().into();
            }
        }
        let process = Command::new(&session.own_path)
            .arg(CHILD_FLAG)
            .arg(name)
            .env_clear()
            .envs(variables)
            .current_dir(&directory)
            .stdin(reporting)
            .stdout(printing.try_clone()?)
            .stderr(printing)
            .spawn()?;
        Ok(Child { process, job_object, directory, channel, output })
    }
}

impl Session {
    fn start() -> io::Result<Self> {
        let own_path = std::env::current_exe()?;
        let _own_file = File::options().read(true).share_mode(FILE_SHARE_READ).open(&own_path)?;
        let nanos = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().subsec_nanos();
        let prefix = format!("{DIRECTORY_PREFIX}{}-{nanos:x}-", std::process::id());
        // Away from our console, neither Ctrl-C nor closing the window ends it.
        let sweeper = Command::new(&own_path)
            .args([SWEEPER_FLAG, &prefix])
            .creation_flags(CREATE_NEW_PROCESS_GROUP | DETACHED_PROCESS)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        Ok(Self { own_path, _own_file, prefix, sweeper })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Waiting closes its stdin first, which is its cue.
        let _ = self.sweeper.wait();
    }
}

impl Child {
    /// Kills the child and all its descendants.
    pub fn stop(&mut self) {
        // SAFETY: the handle must be a job object, and we own it.
        unsafe { TerminateJobObject(self.job_object.as_raw_handle(), 1) };
        // It may not have joined the job object yet.
        let _ = self.process.kill();
    }

    /// Appends what the child has sent and printed. Returns its ending once that is all of it.
    pub fn exchange(&mut self, sent: &mut Vec<u8>, printed: &mut Vec<u8>) -> Option<Ending> {
        let status = self.process.try_wait().ok().flatten();
        for (pipe, bytes) in [(&self.channel, sent), (&self.output, printed)] {
            let _ = pipe.take(available(pipe).unwrap_or(0).into()).read_to_end(bytes);
        }
        status.map(|status| ending(status.code().unwrap_or(-1)))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.stop();
        remove_when_free(self.directory.path());
    }
}

/// Waits until one of the children may have something to exchange, or for `longest`. Windows cannot
/// wait on anonymous pipes, so this looks at them every millisecond.
pub fn wait<'c>(
    children: impl Iterator<Item = &'c Child> + Clone,
    longest: Duration,
) -> io::Result<()> {
    let started = Instant::now();
    let has_news =
        |child: &Child| available(&child.channel) != Some(0) || available(&child.output) > Some(0);
    loop {
        std::thread::sleep(Duration::from_millis(1));
        if children.clone().any(has_news) || started.elapsed() >= longest {
            return Ok(());
        }
    }
}

/// A pipe that is large enough for a child not to wait on our looking.
fn pipe() -> io::Result<(PipeReader, OwnedHandle)> {
    let (mut reader, mut writer) = (null_mut(), null_mut());
    // SAFETY: each handle must be open and have no other owner, as both are after a success.
    unsafe {
        if CreatePipe(&raw mut reader, &raw mut writer, std::ptr::null(), PIPE_SIZE) == 0 {
            return Err(io::Error::last_os_error());
        }
        Ok((PipeReader::from_raw_handle(reader), OwnedHandle::from_raw_handle(writer)))
    }
}

/// How many bytes can be read without waiting, or `None` once the pipe is closed and empty.
fn available(pipe: &PipeReader) -> Option<u32> {
    let mut count = 0;
    // SAFETY: the handle must be open, and is borrowed. With no buffer, only `count` is written.
    let is_open = unsafe {
        PeekNamedPipe(pipe.as_raw_handle(), null_mut(), 0, null_mut(), &raw mut count, null_mut())
    };
    (is_open != 0).then_some(count)
}

fn job_object(name: &HSTRING) -> io::Result<OwnedHandle> {
    let mut limits = JOBOBJECT_EXTENDED_LIMIT_INFORMATION::default();
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    // SAFETY: the name must end in NUL, as an `HSTRING` does; the result is null or a new handle.
    // The limits have the type and size of their class.
    unsafe {
        let created =
            HandleOrNull::from_raw_handle(CreateJobObjectW(std::ptr::null(), name.as_ptr()));
        let handle = OwnedHandle::try_from(created).map_err(|_| io::Error::last_os_error())?;
        let set = SetInformationJobObject(
            handle.as_raw_handle(),
            JobObjectExtendedLimitInformation,
            (&raw const limits).cast(),
            size_of_val(&limits) as u32,
        );
        if set == 0 { Err(io::Error::last_os_error()) } else { Ok(handle) }
    }
}

/// A process that dies of an exception has its code as the exit status.
pub fn ending(code: i32) -> Ending {
    use windows_sys::Win32::Foundation::*;
    Ending::Killed(match code {
        STATUS_ACCESS_VIOLATION => "EXCEPTION_ACCESS_VIOLATION".into(),
        STATUS_IN_PAGE_ERROR => "EXCEPTION_IN_PAGE_ERROR".into(),
        STATUS_ILLEGAL_INSTRUCTION => "EXCEPTION_ILLEGAL_INSTRUCTION".into(),
        STATUS_INTEGER_DIVIDE_BY_ZERO => "EXCEPTION_INT_DIVIDE_BY_ZERO".into(),
        STATUS_STACK_OVERFLOW => "EXCEPTION_STACK_OVERFLOW".into(),
        STATUS_BREAKPOINT => "EXCEPTION_BREAKPOINT".into(),
        STATUS_HEAP_CORRUPTION => "STATUS_HEAP_CORRUPTION".into(),
        STATUS_STACK_BUFFER_OVERRUN => "STATUS_STACK_BUFFER_OVERRUN (as abort raises)".into(),
        ..-0xFFFF => format!("exception {code:#010x}"),
        _ => return Ending::Exited(code),
    })
}
