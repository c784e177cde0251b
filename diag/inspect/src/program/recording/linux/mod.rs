//! Putting the observer into a program, and gathering the records of its processes.

mod build_log;
mod conditions;
mod failures;
mod home;
mod notes;
mod platforms;
mod record_file;
mod searches;
mod summary;

use super::{Recorded, UNSUPPORTED};
use home::Home;
use picocl_diag_model::Subject;
use picocl_diag_model::observation::{Process, State};
use record_file::RecordFile;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::time::SystemTime;

/// The most processes that are kept. Beyond that, the one with the least to tell gives way.
const MOST_PROCESSES: usize = 64;

/// The variable that names the dynamic linker's auditing libraries.
const AUDIT: &str = "LD_AUDIT";

/// The recording of one run of a program.
pub struct Recording {
    subject: Subject,
    home: Home,
    /// The records of the processes that have not been seen to end, by their files' names.
    open: BTreeMap<OsString, RecordFile>,
    kept: Vec<Kept>,
    more_processes: usize,
}

/// A process whose record has been read.
struct Kept {
    id: u32,
    parent: u32,
    began: u64,
    process: Process,
    subject: Subject,
}

impl Recording {
    /// Gets ready to observe a program that starts under these conditions, or says why it cannot.
    pub fn new(subject: &Subject) -> Result<Self, String> {
        if picocl_diag_observer::LIBRARY.is_empty() {
            return Err(UNSUPPORTED.into());
        }
        Ok(Self {
            subject: subject.clone(),
            home: Home::new(&subject.environment)?,
            open: BTreeMap::new(),
            kept: Vec::new(),
            more_processes: 0,
        })
    }

    /// The variables to set for the program.
    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        let mut libraries = OsString::new();
        if let Some(own) = self.subject.environment.non_empty(AUDIT) {
            libraries.push(own.to_os_string());
            libraries.push(":");
        }
        libraries.push(self.home.library());
        vec![(AUDIT.into(), libraries)]
    }

    /// Notes how long each call in progress has lasted. It also reads and removes the records of
    /// processes that have ended, so that a long script does not fill the disk.
    pub fn look(&mut self) {
        self.find_new_records();
        for (name, mut file) in std::mem::take(&mut self.open) {
            if file.look() {
                self.open.insert(name, file);
            } else {
                self.keep(&file, None);
                file.remove();
            }
        }
    }

    /// Keeps the calls that are in progress now, because someone has asked the program to stop.
    pub fn note_interruption(&mut self) {
        self.look();
        self.open.values_mut().for_each(RecordFile::note_interruption);
    }

    /// Reads all the records. `first` is the process that `diag` started, which has just ended.
    pub fn finish(mut self, first: u32) -> Recorded {
        let now = SystemTime::now();
        self.find_new_records();
        for mut file in std::mem::take(&mut self.open).into_values() {
            file.look();
            self.keep(&file, Some((first, now)));
        }
        self.kept.sort_by_key(|kept| kept.began);
        // A process that turned into another program has a record for each. One that was started
        // again before it made any call has nothing to tell.
        self.kept.dedup_by(|later, earlier| {
            let is_superseded = later.id == earlier.id && earlier.process.calls == 0;
            if is_superseded {
                std::mem::swap(later, earlier);
            }
            is_superseded
        });
        if let Some(last) = self.kept.iter_mut().rfind(|kept| kept.id == first) {
            last.process.is_first = true;
            if last.process.state == State::Running {
                // Only a child that it forked still has its record.
                last.process.state = State::Gone;
            }
        }
        Recorded {
            saw_first: self.home.has_greeting(first)
                || self.kept.iter().any(|kept| kept.id == first),
            processes: self.kept.into_iter().map(|kept| (kept.process, kept.subject)).collect(),
            more_processes: self.more_processes,
            unfollowed: self.home.unfollowed(),
        }
    }

    fn find_new_records(&mut self) {
        for (name, path) in self.home.records() {
            self.open.entry(name).or_insert_with(|| RecordFile::new(path));
        }
    }

    /// `end` is the first process and when it ended, once it has.
    fn keep(&mut self, file: &RecordFile, end: Option<(u32, SystemTime)>) {
        let Some((record, conditions)) = file.read() else { return };
        let activity = &record.activity;
        let lived_until = match end {
            Some((first, time)) if activity.process == first || file.is_held() => Some(time),
            _ => None,
        };
        let subject = conditions::subject(&conditions, &self.subject);
        let process = summary::process(&record, file, &subject, lived_until);
        let subject =
            Subject { loader: process.loader().and_then(|it| it.found.clone()), ..subject };
        let (id, parent, began) = (activity.process, activity.parent, activity.began);
        self.kept.push(Kept { id, parent, began, process, subject });

        if self.kept.len() > MOST_PROCESSES
            && let Some(dullest) = (0..self.kept.len()).min_by_key(|&at| self.kept[at].interest())
        {
            self.kept.swap_remove(dullest);
            self.more_processes += 1;
        }
    }
}

impl Kept {
    /// How much it has to tell. Of two that are alike, the later is nearer to how the program ended.
    fn interest(&self) -> impl Ord + use<> {
        let process = &self.process;
        (
            self.parent == std::process::id(),
            process.crash.is_some() || !process.unfinished.is_empty(),
            process.loader().is_none()
                || process.failures.iter().any(|failed| !failed.worked_later),
            process.calls > 0,
            self.began,
        )
    }
}
