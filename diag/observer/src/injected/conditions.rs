//! Noting the conditions under which the process reaches OpenCL.

use super::objects::Objects;
use super::start;
use super::state::State;
use super::system::{self, Memory};
use super::text::Field::{Number, Text};
use super::text::{PATH_ROOM, Writer};
use crate::record::{Owner, note};

/// The kernel numbers its resources from 0.
const RESOURCES: usize = 16;

/// Room for as many groups as the kernel allows.
const GROUPS_ROOM: usize = 4 << 16;

/// Makes the record if there is none yet, and puts the present conditions in it.
pub fn record(state: &mut State) {
    let Some(mut scratch) = Memory::new(GROUPS_ROOM) else { return };
    let mut measure = Writer::new(&mut []);
    write(&mut measure, &state.objects, scratch.bytes());
    if !state.recorder.has_tried() {
        state.recorder.begin(measure.length);
    }
    let Some(mut room) = Memory::new(measure.length + PATH_ROOM) else { return };
    let mut writer = Writer::new(room.bytes());
    write(&mut writer, &state.objects, scratch.bytes());
    if let Some(conditions) = writer.finish() {
        state.recorder.set_conditions(conditions);
    }
}

fn write(writer: &mut Writer, objects: &Objects, scratch: &mut [u8]) {
    if let Some((first, second)) = scratch.split_at_mut_checked(PATH_ROOM) {
        let fields = [Text(start::executable(first)), Text(system::directory(second))];
        writer.push_note(note::PROGRAM, &fields);
    }
    let (user, group) = (Number(system::user().into()), Number(system::group().into()));
    writer.push_note(note::ACCOUNT, &[user, group, Text(system::groups(scratch))]);
    for resource in 0..RESOURCES {
        if let Some([soft, hard]) = system::limit(resource) {
            writer.push_note(note::LIMIT, &[Number(resource as u64), Number(soft), Number(hard)]);
        }
    }
    // SAFETY: no thread may change the variables meanwhile, which a loader's `getenv` needs too.
    for variable in unsafe { start::strings(variables(objects)) } {
        writer.push_note(note::VARIABLE, &[Text(variable.to_bytes())]);
    }
    for entry in objects.all().iter().skip(1).filter(|entry| entry.owner == Owner::Program) {
        writer.push_note(note::LIBRARY, &[Text(entry.object.path())]);
    }
}

/// The present list of variables.
fn variables(objects: &Objects) -> *const usize {
    // A program that names the list has the one copy of it that is used.
    let Some(program) = objects.all().first().filter(|entry| entry.is_settled) else {
        return start::variables();
    };
    let own = program.object.address_of(b"__environ").or(program.object.address_of(b"environ"));
    match own.or_else(|| objects.in_c_library(b"__environ")) {
        // SAFETY: the symbol must be a pointer, as C declares it.
        Some(address) => unsafe { *(address as *const *const usize) },
        None => start::variables(),
    }
}
