//! What a record says of its process.

use super::notes::{self, Note};
use super::record_file::RecordFile;
use super::{failures, platforms, searches};
use nix::sys::signal::Signal;
use picocl::Call;
use picocl_diag_model::Subject;
use picocl_diag_model::observation::{Code, Crash, Process, State};
use picocl_diag_observer::record::{Owner, Record, note};
use std::sync::atomic::Ordering::Relaxed;
use std::time::{SystemTime, UNIX_EPOCH};

/// `lived_until` counts only if the record does not say when the process ended.
pub fn process(
    record: &Record,
    file: &RecordFile,
    subject: &Subject,
    lived_until: Option<SystemTime>,
) -> Process {
    let activity = &record.activity;
    let length = record.notes_length.load(Relaxed).min(record.notes.len());
    let notes = notes::parse(&record.notes[..length]);
    let program = subject.program.clone().unwrap_or_default();
    let (loaders, drivers) = searches::read(&notes, &program);
    let (platforms, unasked_platforms) = platforms::read(&notes, &subject.directory);

    let crash_note = notes.iter().rfind(|note| note.kind == note::CRASH);
    let (state, ended) = match (crash_note, activity.exited.load(Relaxed)) {
        (Some(crash), _) => (State::Gone, Some(crash.number(4))),
        (None, 0) if file.is_held() => (State::Running, lived_until.map(nanoseconds)),
        (None, 0) => (State::Gone, lived_until.map(nanoseconds)),
        (None, time) => (State::Exited, Some(time)),
    };

    let (mut calls, mut launches) = (0_u64, 0_u64);
    for thread in activity.threads.iter().chain([&activity.crowd]) {
        calls = calls.saturating_add(thread.calls.load(Relaxed));
        launches = launches.saturating_add(thread.launches.load(Relaxed));
    }
    let exit_note = notes.iter().find(|note| note.kind == note::EXITED_IN);
    let exited_in = exit_note.and_then(|note| Call::ALL.get(note.number(0) as usize));
    Process {
        program,
        is_first: false,
        loaders,
        drivers,
        platforms,
        unasked_platforms,
        calls,
        launches,
        failures: failures::read(record, ended),
        unfinished: file.unfinished(activity),
        crash: crash_note.map(|note| crash(note, subject)),
        exited_in: exited_in.map(|function| function.name().into()),
        calling_threads: activity.threads.iter().filter(|it| it.calls.load(Relaxed) > 0).count(),
        state,
    }
}

fn nanoseconds(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as u64
}

fn crash(note: &Note, subject: &Subject) -> Crash {
    let codes = [
        (Owner::Program, Code::Program),
        (Owner::Loader, Code::Loader),
        (Owner::Driver, Code::Driver),
        (Owner::Kernel, Code::Kernel),
    ];
    let code = codes.into_iter().find(|(owner, _)| *owner as u64 == note.number(2));
    let module = match note.bytes(1) {
        b"" => None,
        b"/proc/self/exe" => subject.program.clone(),
        _ => Some(note.real_path(1, &subject.directory)),
    };
    let function = (note.number(3) as usize).checked_sub(1).and_then(|place| Call::ALL.get(place));
    Crash {
        signal: Signal::try_from(note.number(0) as i32).map_or("a signal", Signal::as_str).into(),
        module,
        code: code.map_or(Code::Unknown, |(_, code)| code),
        function: function.map(|function| function.name().into()),
    }
}
