//! The conditions under which a process reached OpenCL, as a subject.

use super::AUDIT;
use super::notes::{self, Note};
use crate::os::RESOURCES;
use nix::unistd::{Uid, User};
use picocl_diag_model::subject::{Account, Environment, Limit};
use picocl_diag_model::text::printable;
use picocl_diag_model::{OsText, Subject};
use picocl_diag_observer::record::{TUNABLES_MARK, note};

const TUNABLES: &str = "GLIBC_TUNABLES";

/// The subject that the notes describe, or the one that started the program if there are none.
pub fn subject(conditions: &[u8], starter: &Subject) -> Subject {
    let notes = notes::parse(conditions);
    if notes.is_empty() {
        return starter.clone();
    }
    let mut subject = Subject { account: starter.account.clone(), ..Subject::default() };
    for note in &notes {
        match note.kind {
            note::PROGRAM => {
                subject.program = Some(note.path(0));
                // The kernel has a word instead of a path for a directory that is out of reach.
                subject.directory =
                    Some(note.path(1)).filter(OsText::is_absolute).unwrap_or_default();
            }
            note::ACCOUNT => subject.account = account(note, &starter.account),
            note::LIMIT => add_limit(&mut subject, note),
            note::VARIABLE => add_variable(&mut subject.environment, note.bytes(0)),
            // The kernel's own library has a name and no file.
            note::LIBRARY if note.bytes(0).contains(&b'/') => {
                let path = subject.directory.to_path().join(note.path(0).to_path());
                subject.libraries.push(path.into());
            }
            _ => {}
        }
    }
    remove_additions(&mut subject.environment, &starter.environment);
    subject
}

fn account(note: &Note, starter: &Account) -> Account {
    let (user, group) = (note.number(0) as u32, note.number(1) as u32);
    let groups =
        note.bytes(2).as_chunks().0.iter().map(|&bytes| u32::from_le_bytes(bytes)).collect();
    if user == starter.user {
        return Account { group, groups, ..starter.clone() };
    }
    let name = match User::from_uid(Uid::from_raw(user)) {
        Ok(Some(known)) => printable(known.name),
        _ => user.to_string(),
    };
    Account { name, user, group, groups, is_privileged: user == 0, can_raise_limits: false }
}

fn add_limit(subject: &mut Subject, note: &Note) {
    let finite = |field| Some(note.number(field)).filter(|&value| value != u64::MAX);
    for (resource, number) in RESOURCES {
        if note.number(0) == number as u64
            && let Some(soft) = finite(1)
        {
            subject.limits.insert(resource, Limit { soft, hard: finite(2) });
        }
    }
}

/// Of two variables with one name, `getenv` finds the first.
fn add_variable(environment: &mut Environment, setting: &[u8]) {
    if let Some(equals) = setting.iter().position(|&byte| byte == b'=').filter(|&at| at > 0) {
        let value = OsText::from_bytes(&setting[equals + 1..]);
        environment.0.entry(OsText::from_bytes(&setting[..equals])).or_insert(Some(value));
    }
}

/// Takes out what was added for the observer's sake.
fn remove_additions(environment: &mut Environment, starter: &Environment) {
    let mut shorten = |name: &str, keep: &dyn Fn(&OsText) -> Vec<OsText>| {
        let Some(value) = environment.get(name) else { return };
        let kept = OsText::list(keep(value), ':');
        if kept.is_empty() && !starter.has(name) {
            environment.0.remove(&name.into());
        } else {
            environment.0.insert(name.into(), Some(kept));
        }
    };
    shorten(AUDIT, &|value| value.items(':').filter(|it| !super::home::is_observer(it)).collect());
    shorten(TUNABLES, &|value| {
        // Each addition is the mark, and one tunable after it.
        let mut kept = Vec::new();
        let mut items = value.items(':');
        while let Some(item) = items.next() {
            if item.as_str().starts_with(TUNABLES_MARK) {
                items.next();
            } else {
                kept.push(item);
            }
        }
        kept
    });
}
