//! A process's searches for loaders and drivers.

use super::notes::Note;
use picocl_diag_model::OsText;
use picocl_diag_model::observation::{Place, Search};
use picocl_diag_observer::record::{note, place};

/// The most searches of each kind that are kept.
const MOST_SEARCHES: usize = 64;

/// A search, and how far it came.
struct Attempt {
    search: Search,
    is_for_driver: bool,
    was_opened: bool,
    is_loader: bool,
}

/// The searches for loaders, and those for drivers.
pub fn read(notes: &[Note], program: &OsText) -> (Vec<Search>, Vec<Search>) {
    let mut attempts: Vec<Attempt> = Vec::new();
    let mut used = Vec::new();
    for note in notes {
        let file = || Some(note.real_path(0, &OsText::default()));
        match note.kind {
            note::SEARCH => attempts.push(begin(note, program)),
            note::CANDIDATE | note::OPENED => {
                let found = file();
                // The linker does not say that it has opened a file which it has under another name.
                let is_open = |it: &&Attempt| !it.search.was_dropped && it.search.found == found;
                let earlier = attempts.iter().rev().skip(1).find(is_open).map(|it| it.is_loader);
                let Some(attempt) = attempts.last_mut() else { continue };
                attempt.was_opened = note.kind == note::OPENED || earlier.is_some();
                attempt.is_loader = note.flag(2) || earlier == Some(true);
                attempt.search.was_dropped = !attempt.was_opened;
                attempt.search.found = found;
                attempt.search.place = place_of(note.number(1));
            }
            note::DROPPED => {
                let dropped = file();
                if let Some(attempt) = attempts.iter_mut().rfind(|it| it.search.found == dropped) {
                    attempt.search.was_dropped = true;
                }
            }
            note::USED => used.push(file()),
            _ => {}
        }
    }

    let (mut loaders, mut drivers) = (Vec::new(), Vec::new());
    for attempt in attempts {
        if attempt.is_for_driver {
            add(&mut drivers, attempt.search);
        } else if attempt.is_loader || !attempt.was_opened {
            add(&mut loaders, attempt.search);
        }
    }
    loaders.sort_by_key(|search| search.was_dropped || !used.contains(&search.found));
    (loaders, drivers)
}

fn begin(note: &Note, program: &OsText) -> Attempt {
    let is_programs = note.bytes(1).is_empty();
    let search = Search {
        name: note.path(0),
        asker: if is_programs { program.clone() } else { note.real_path(1, &OsText::default()) },
        is_linked: note.flag(2),
        ..Search::default()
    };
    Attempt { search, is_for_driver: note.flag(3), was_opened: false, is_loader: false }
}

fn place_of(number: u64) -> Place {
    match number as u32 {
        place::PRELOAD => Place::Preload,
        place::GIVEN => Place::Path,
        place::VARIABLE => Place::Variable,
        place::RUN_PATH => Place::RunPath,
        _ => Place::System,
    }
}

/// Adds a search unless it repeats one.
fn add(searches: &mut Vec<Search>, new: Search) {
    let is_repeat = searches.iter().any(|old| {
        (&old.name, &old.asker, &old.found, old.was_dropped)
            == (&new.name, &new.asker, &new.found, new.was_dropped)
    });
    if !is_repeat && searches.len() < MOST_SEARCHES {
        searches.push(new);
    }
}
