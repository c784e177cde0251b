//! Following the dynamic linker's searches, and noting those for loaders and drivers.

use super::elf::Object;
use super::objects::{Entry, is_support};
use super::state::State;
use super::system::{self, Memory};
use super::text::Field::{Number, Text};
use super::text::{PATH_ROOM, Writer, copy_string, file_name};
use super::{calls, conditions, loaders};
use crate::record::{Owner, note, place, until_nul};
use core::ffi::CStr;
use core::sync::atomic::Ordering::Relaxed;

/// The search in progress. The linker makes one at a time.
pub struct Search {
    name: [u8; PATH_ROOM],
    asker: Option<Object>,
    place: u32,
    is_linked: bool,
    is_for_driver: bool,
    is_noted: bool,
}

impl Search {
    pub const fn new() -> Self {
        Self {
            name: [0; PATH_ROOM],
            asker: None,
            place: 0,
            is_linked: false,
            is_for_driver: false,
            is_noted: false,
        }
    }
}

/// The linker begins a search for this name, or is about to try this path.
pub fn step(state: &mut State, name: &CStr, asker: Object, place: u32) {
    if place == place::GIVEN {
        begin(state, name.to_bytes(), asker);
    }
    let is_preload = !state.has_started && !state.search.is_linked;
    state.search.place = if is_preload { place::PRELOAD } else { place };
    if state.search.is_noted && name.to_bytes().contains(&b'/') && system::exists(name) {
        note_path(state, note::CANDIDATE, name.to_bytes(), false);
    }
}

fn begin(state: &mut State, name: &[u8], asker: Object) {
    let is_linked = asker.links_to(name);
    let owner = state.objects.owner_of(asker);
    let is_in_call = calls::in_progress().is_some();
    // A sanitizer opens libraries in its callers' stead.
    let is_by_sanitizer = is_in_call
        && owner == Owner::Program
        && !is_support(asker)
        && asker.address_of(b"dlopen").is_some();
    copy_string(&mut state.search.name, name);
    state.search.asker = Some(asker);
    state.search.is_linked = is_linked;
    state.search.is_for_driver = !is_linked && (owner == Owner::Loader || is_by_sanitizer);
    state.search.is_noted = false;
    let is_by_driver = is_in_call || matches!(owner, Owner::Driver | Owner::Kernel);
    if state.search.is_for_driver || (!is_by_driver && file_name(name).starts_with(b"libOpenCL")) {
        note_search(state);
    }
}

fn note_search(state: &mut State) {
    if state.recorder.is_crowded() {
        return;
    }
    if !calls::have_begun() {
        conditions::record(state);
    }
    let search = &state.search;
    let fields = [
        Text(until_nul(&search.name)),
        Text(search.asker.as_ref().map(Object::path).unwrap_or_default()),
        Number(search.is_linked.into()),
        Number(search.is_for_driver.into()),
    ];
    state.recorder.note(note::SEARCH, &fields);
    state.search.is_noted = true;
}

/// The linker has mapped a file, and has bound nothing to it yet.
pub fn opened(state: &mut State, object: Object) {
    let owner = owner_of_new(state, object);
    if owner == Owner::Loader {
        state.loaders.adopt(object);
        if !state.search.is_noted {
            note_search(state);
        }
    }
    let is_noted = state.search.is_noted;
    if is_noted {
        note_path(state, note::OPENED, object.path(), owner == Owner::Loader);
    }
    state.objects.add(Entry { object, owner, is_noted, is_settled: false });
    state.search.asker = None;
    state.search.is_noted = false;
}

fn owner_of_new(state: &State, object: Object) -> Owner {
    let Some(asker) = state.search.asker else { return Owner::Program };
    let is_by_driver = matches!(state.objects.owner_of(asker), Owner::Driver | Owner::Kernel);
    if is_by_driver && state.has_built && !state.search.is_linked && !object.has_soname() {
        Owner::Kernel
    } else if is_by_driver || state.search.is_for_driver || calls::in_progress().is_some() {
        Owner::Driver
    } else if loaders::is_loader(object) {
        Owner::Loader
    } else {
        Owner::Program
    }
}

/// The linker is about to unmap a file, or the process is exiting and the file is done with.
pub fn closed(state: &mut State, object: Object) {
    if state.objects.all().first().is_some_and(|program| program.object == object) {
        state.is_exiting = true;
        if let Some(record) = state.recorder.record() {
            // SAFETY: the record must be mapped, and stays so.
            unsafe { &(*record).activity }.exited.store(system::now(), Relaxed);
        }
    }
    // Nothing is unmapped from here on, and a destructor may yet make calls or crash.
    if state.is_exiting {
        return;
    }
    state.search.asker = None;
    let Some(entry) = state.objects.remove(object) else { return };
    let is_rejected = entry.owner == Owner::Driver && calls::in_progress().is_some();
    if entry.is_noted && (is_rejected || !entry.is_settled) {
        note_path(state, note::DROPPED, object.path(), false);
    }
    if entry.owner == Owner::Loader {
        state.loaders.release(object);
        state.described.clear();
    }
}

/// Makes a note about a file, whose path may be relative to a directory that is later left.
pub fn note_path(state: &mut State, kind: u8, path: &[u8], is_loader: bool) {
    let Some(mut room) = Memory::new(3 * PATH_ROOM) else { return };
    let Some((directory, room)) = room.bytes().split_at_mut_checked(PATH_ROOM) else { return };
    let mut whole = Writer::new(room);
    if !path.starts_with(b"/") {
        whole.push(system::directory(directory)).push(b"/");
    }
    whole.push(path);
    if let Some(whole) = whole.finish() {
        let place = Number(state.search.place.into());
        state.recorder.note(kind, &[Text(whole), place, Number(is_loader.into())]);
    }
}
