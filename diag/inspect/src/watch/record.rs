//! What is kept of a run's calls. It has a bounded size, however many are made.

use super::calls::{Call, Use};
use super::process::Process;
use picocl_diag_model::OsText;
use picocl_diag_model::run::{FailedCall, Lack, Step};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

/// The most paths that are kept. Beyond it the older half goes, since causes come late.
const MOST_PATHS: usize = 8192;

/// The most steps that are kept, likewise.
const MOST_STEPS: usize = 4096;

/// The dynamic linker gives a library up within this many calls of mapping it.
const WHILE_LINKING: u64 = 400;

/// The calls of a run, from the moment at which its library is opened.
#[derive(Default)]
pub struct Record {
    /// The number of calls so far.
    pub position: u64,
    pub steps: Vec<(Step, u64)>,
    pub files: HashMap<Rc<Path>, Sighting>,
    pub calls: Vec<FailedCall>,
    /// The names of the calls that have succeeded.
    pub succeeded: HashSet<&'static str>,
    /// Whether the probe touched a mapping beyond the end of its file.
    pub had_bus_error: bool,
    /// Whether the next library that the probe loads is one that `diag` asked for.
    is_opening: bool,
    /// The path that the latest call on a path did not find.
    latest_miss: Option<Rc<Path>>,
}

/// What a run did with one path.
#[derive(Default)]
pub struct Sighting {
    /// The position of the last call on its name, or of the last one that failed.
    pub position: u64,
    /// The helper program that made that call.
    pub helper: Option<Rc<Path>>,
    /// The latest failure that no later success has made good.
    pub failure: Option<Failure>,
    /// Whether a call on its name succeeded.
    pub was_found: bool,
    pub was_opened: bool,
    pub was_written: bool,
    pub was_run: bool,
    pub was_mapped_as_code: bool,
    /// Whether a device answered a request.
    pub has_answered: bool,
    /// Whether reading it gave any bytes, if it was read.
    pub gave_bytes: Option<bool>,
    /// The position at which the probe itself first mapped it as code.
    pub loaded_at: Option<u64>,
    /// Whether the probe unmapped it again so soon that loading it may have failed.
    pub was_dropped: bool,
    /// The most of it that was mapped as data in one piece.
    pub mapped_bytes: u64,
    /// Whether it is a library that `diag` opened.
    pub is_entry: bool,
}

/// A call that failed on a file.
#[derive(Clone, Copy)]
pub struct Failure {
    pub call: &'static str,
    pub purpose: Use,
    pub error: i32,
}

impl Failure {
    /// Whether it says that there is no such file.
    pub fn is_miss(self) -> bool {
        matches!(self.error, libc::ENOENT | libc::ENOTDIR) && self.purpose.is_by_path()
    }

    /// Whether it says that a lock is taken.
    pub fn is_contention(self) -> bool {
        self.error == libc::EEXIST
            || (self.purpose == Use::Lock && matches!(self.error, libc::EAGAIN | libc::EACCES))
    }

    /// Whether it says that a device does not know a request.
    fn is_unknown_request(self) -> bool {
        self.purpose == Use::Control && matches!(self.error, libc::ENOTTY | libc::EINVAL)
    }

    /// Whether it says anything about the file, and not about the caller or its question.
    fn is_of_the_file(self) -> bool {
        match self.error {
            _ if self.is_contention() => true,
            libc::ECONNREFUSED => self.purpose == Use::Connect,
            libc::EINVAL | libc::ENOTTY => self.is_unknown_request(),
            libc::ENOENT => self.purpose.is_by_path(),
            libc::EACCES
            | libc::EPERM
            | libc::EROFS
            | libc::ENOSPC
            | libc::EDQUOT
            | libc::EIO
            | libc::ENOTDIR
            | libc::EISDIR
            | libc::ELOOP
            | libc::ENOEXEC
            | libc::ELIBBAD
            | libc::ENODEV
            | libc::ENXIO
            | libc::EBUSY
            | libc::ESTALE
            | libc::ETXTBSY
            | libc::ENAMETOOLONG
            | libc::ENOTCONN
            | libc::EUCLEAN
            | libc::EBADMSG => true,
            _ => false,
        }
    }
}

impl Record {
    /// Whether the library has been reached. All calls before that are `diag`'s own.
    pub fn has_begun(&self) -> bool {
        !self.steps.is_empty()
    }

    pub fn begin_step(&mut self, step: Step) {
        self.is_opening = step == Step::loading();
        if self.steps.last().is_some_and(|(latest, _)| *latest == step) {
            return;
        }
        if self.steps.len() == MOST_STEPS {
            self.steps.drain(MOST_STEPS / 4..MOST_STEPS * 3 / 4);
        }
        self.steps.push((step, self.position));
    }

    /// Takes in a call that has returned.
    pub fn note(&mut self, process: &Process, call: &Call, result: Result<u64, i32>) {
        match result {
            // This call fails by returning the old end of the heap.
            Ok(end) if call.name == "brk" && end < call.arguments[0] => {
                self.note_lack(
                    process,
                    call.name,
                    Lack::Memory,
                    "ENOMEM",
                    Some(call.arguments[0] - end),
                );
            }
            Ok(value) => {
                self.succeeded.insert(call.name);
                if let Some((path, purpose)) = &call.file {
                    self.note_success(process, path, *purpose, value);
                    if *purpose == Use::Map {
                        let most = &mut self.sighting(path).mapped_bytes;
                        *most = call.arguments[1].max(*most);
                    }
                }
            }
            Err(error) => self.note_failure(process, call, error),
        }
    }

    /// Notes that the probe has unmapped a library's code.
    pub fn note_unloading(&mut self, library: &Rc<Path>) {
        let position = self.position;
        let sighting = self.sighting(library);
        sighting.was_dropped |= sighting.loaded_at.is_some_and(|at| position - at <= WHILE_LINKING);
    }

    /// Notes a call that lacked a right or a resource.
    pub fn note_lack(
        &mut self,
        process: &Process,
        name: &str,
        lack: Lack,
        error: &str,
        bytes: Option<u64>,
    ) {
        let is_same = |it: &FailedCall| it.name == name && it.lack == lack && it.error == error;
        let earlier = self.calls.iter().position(is_same).map(|index| self.calls.remove(index));
        self.calls.push(FailedCall {
            name: name.into(),
            lack,
            error: error.into(),
            bytes: bytes.max(earlier.and_then(|earlier| earlier.bytes)),
            position: self.position,
            also_succeeded: false,
            helper: process.helper.as_deref().map(OsText::from),
        });
    }

    fn note_failure(&mut self, process: &Process, call: &Call, error: i32) {
        if let Some(lack) = call.lack(error) {
            // On a file this error is the file's. The other two may be a filter's as well.
            if !(error == libc::EACCES && lack == Lack::Permission && call.file.is_some()) {
                self.note_lack(process, call.name, lack, error_name(error), call.bytes());
            }
            if lack != Lack::Permission {
                return;
            }
        }
        let Some((path, purpose)) = &call.file else { return };
        let failure = Failure { call: call.name, purpose: *purpose, error };
        if purpose.is_by_path() {
            // After a miss, the dynamic linker looks whether the directory is worth searching again.
            let previous = self.latest_miss.take();
            let is_afterthought =
                previous.is_some_and(|miss| is_library(&miss) && miss.parent() == Some(path));
            if is_afterthought && *purpose == Use::Look {
                return;
            }
            self.latest_miss = Some(path.clone());
        }
        let is_lock_file =
            path.extension().is_some_and(|it| it == "lock" || it == "lck" || it == "pid");
        if error == libc::EEXIST && !is_lock_file {
            self.note_success(process, path, Use::Look, 0);
        } else if failure.is_of_the_file() {
            let position = self.position;
            let sighting = self.sighting(path);
            if !(failure.is_unknown_request() && sighting.has_answered) {
                sighting.failure = Some(failure);
                (sighting.position, sighting.helper) = (position, process.helper.clone());
            }
        }
    }

    fn note_success(&mut self, process: &Process, path: &Rc<Path>, purpose: Use, value: u64) {
        let position = self.position;
        let is_loaded = purpose == Use::Load && process.is_probe;
        let is_entry = is_loaded && std::mem::take(&mut self.is_opening);
        let sighting = self.sighting(path);
        let is_made_good = |failure: &mut Failure| match purpose {
            Use::Control => failure.is_unknown_request(),
            Use::Look | Use::Ask(_) => {
                failure.purpose == purpose || (failure.is_miss() && failure.purpose != Use::Run)
            }
            Use::Lock => failure.purpose == Use::Lock,
            Use::Open(_) | Use::Create | Use::Run | Use::Connect => {
                // Opening a file again does not make room for it, or let it run.
                failure.purpose.is_by_path() && (failure.purpose != Use::Run || purpose == Use::Run)
            }
            _ => false,
        };
        sighting.failure.take_if(is_made_good);
        if purpose.is_by_path() {
            sighting.was_found = true;
            if sighting.failure.is_none() {
                (sighting.position, sighting.helper) = (position, process.helper.clone());
            }
        }
        match purpose {
            Use::Open(libc::R_OK) => sighting.was_opened = true,
            Use::Open(_) | Use::Create => sighting.was_written = true,
            Use::Run => sighting.was_run = true,
            Use::Control => sighting.has_answered = true,
            Use::Read => sighting.gave_bytes = sighting.gave_bytes.max(Some(value > 0)),
            Use::Load => sighting.was_mapped_as_code = true,
            _ => {}
        }
        if is_loaded {
            sighting.loaded_at.get_or_insert(position);
        }
        sighting.is_entry |= is_entry;
    }

    fn sighting(&mut self, path: &Rc<Path>) -> &mut Sighting {
        if self.files.len() >= MOST_PATHS {
            // The libraries are few and early, and the review needs them.
            let age = |it: &Sighting| (it.loaded_at.is_some(), it.position);
            let mut files: Vec<_> = self.files.drain().collect();
            files.sort_by_key(|(_, sighting)| age(sighting));
            self.files.extend(files.drain(MOST_PATHS / 2..));
        }
        self.files.entry(path.clone()).or_default()
    }
}

/// The name of an error number, such as `ENOMEM`.
pub fn error_name(error: i32) -> &'static str {
    syscalls::Errno::new(error).name().unwrap_or("an unknown error")
}

/// Whether it is named as shared libraries are: `.so`, and then at most a version.
pub fn is_library(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_version = |rest: &str| {
        let is_number = |part: &str| part.starts_with(|first: char| first.is_ascii_digit());
        rest.strip_prefix('.').is_some_and(|version| version.split('.').all(is_number))
    };
    name.rsplit_once(".so").is_some_and(|(_, rest)| rest.is_empty() || is_version(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(name: &'static str, path: &str, purpose: Use) -> Call {
        Call { name, arguments: [0; 6], file: Some((Path::new(path).into(), purpose)) }
    }

    #[test]
    fn a_flood_of_calls_takes_bounded_room_and_keeps_the_libraries_and_the_end() {
        let (mut record, probe) = (Record::default(), Process::probe());
        record.note(&probe, &call("mmap", "/lib/liba.so", Use::Load), Ok(0));
        for number in 0..5 * MOST_PATHS {
            record.position += 1;
            record.begin_step(Step(format!("step {number}")));
            let error = [libc::EMFILE, libc::ENOENT][number % 2];
            record.note(&probe, &call("openat", &format!("/{number}"), Use::Look), Err(error));
        }
        assert!(record.files.len() <= MOST_PATHS && record.steps.len() <= MOST_STEPS);
        assert_eq!(record.calls.len(), 1);
        for path in ["/lib/liba.so".to_owned(), format!("/{}", 5 * MOST_PATHS - 1)] {
            assert!(record.files.contains_key(Path::new(&path)), "{path}");
        }
    }

    #[test]
    fn a_refusal_is_made_good_by_opening_the_file_but_not_by_looking_at_it() {
        let (mut record, probe) = (Record::default(), Process::probe());
        let open = call("openat", "/a", Use::Open(libc::R_OK));
        record.note(&probe, &open, Err(libc::EACCES));
        record.note(&probe, &call("statx", "/a", Use::Look), Ok(0));
        assert!(record.files[Path::new("/a")].failure.is_some());
        record.note(&probe, &open, Ok(3));
        assert!(record.files[Path::new("/a")].failure.is_none());
        assert!(record.calls.is_empty());
    }

    #[test]
    fn a_device_that_answers_any_request_may_not_know_another() {
        let (mut record, probe) = (Record::default(), Process::probe());
        let request = call("ioctl", "/dev/a", Use::Control);
        let mut error_after = |result| {
            record.note(&probe, &request, result);
            record.files[Path::new("/dev/a")].failure.map(|failure| failure.error)
        };
        assert_eq!(error_after(Err(libc::ENOTTY)), Some(libc::ENOTTY));
        assert_eq!(error_after(Ok(0)), None);
        assert_eq!(error_after(Err(libc::EINVAL)), None);
        assert_eq!(error_after(Err(libc::EACCES)), Some(libc::EACCES));
    }

    #[test]
    fn libraries_are_told_by_their_names() {
        for name in ["/a/libm.so", "libm.so.6", "libLLVM.so.19.1", "libx.so.1debian", "pipe.so"] {
            assert!(is_library(name.as_ref()), "{name}");
        }
        for name in ["/etc/ld.so.cache", "a.sock", "libm.a", "/a.so/b", "libm.so.6.json"] {
            assert!(!is_library(name.as_ref()), "{name}");
        }
    }
}
