//! Making room for the thread-local variables of the libraries that a program links to.
//!
//! With an auditing library, glibc fixes the size of each thread's storage before it has seen those
//! libraries, and an allocator's or a sanitizer's variables then do not fit. A tunable adds room, but
//! takes it from every thread's stack. So only a process that needs it is started again with it,
//! which is before any of its own code has run.

use super::elf::Object;
use super::objects::is_support;
use super::start;
use super::state::State;
use super::system::{self, File, Memory};
use super::text::{PATH_ROOM, Writer};
use crate::record::TUNABLES_MARK;

/// About what glibc sets aside for an auditing library's variables, of which this one has none.
const SPARE: usize = 384;
/// What is added for the libraries that are still to come.
const MARGIN: usize = 1024;
/// The tunable's value when it is not set.
const USUAL_ROOM: usize = 512;
/// The kernel takes no more arguments and variables than this.
const LARGEST_COMMAND: usize = 6 << 20;

const VARIABLE: &[u8] = b"GLIBC_TUNABLES=";
const TUNABLE: &[u8] = b"glibc.rtld.optional_static_tls=";

pub fn make_room(state: &mut State, object: Object) {
    if state.has_started || object.path().is_empty() || is_support(object) {
        return;
    }
    state.thread_storage += object.thread_storage();
    if state.thread_storage <= SPARE {
        return;
    }
    // SAFETY: the list must stay as it is, and no code that could change it has run.
    let mut variables = unsafe { start::strings(start::variables()) };
    let tunables = variables.find_map(|variable| variable.to_bytes().strip_prefix(VARIABLE));
    let tunables = tunables.unwrap_or_default();
    let added = last_value(tunables, TUNABLES_MARK.as_bytes()).unwrap_or(0);
    if state.thread_storage > added {
        let own_room = last_value(tunables, TUNABLE).unwrap_or(USUAL_ROOM).saturating_sub(added);
        start_again(tunables, own_room, state.thread_storage + MARGIN);
    }
}

fn last_value(tunables: &[u8], name: &[u8]) -> Option<usize> {
    let value = tunables.rsplit(|&byte| byte == b':').find_map(|item| item.strip_prefix(name))?;
    let value = core::str::from_utf8(value).ok()?;
    match value.strip_prefix("0x") {
        Some(digits) => usize::from_str_radix(digits, 16).ok(),
        None => value.parse().ok(),
    }
}

/// Returns only if it fails.
fn start_again(tunables: &[u8], own_room: usize, added: usize) -> Option<()> {
    let mut setting_room = Memory::new(tunables.len() + PATH_ROOM)?;
    let mut setting = Writer::new(setting_room.bytes());
    setting.push(VARIABLE).push(tunables).push(if tunables.is_empty() { b"" } else { b":" });
    setting.push(TUNABLES_MARK.as_bytes()).push_decimal(added as u64);
    setting.push(b":").push(TUNABLE).push_decimal((own_room + added) as u64);
    let setting = setting.finish_string()?;

    // SAFETY: as in `make_room`.
    let others = || unsafe { start::strings(start::variables()) };
    let mut variables = Memory::new((others().count() + 2) * size_of::<usize>())?;
    let kept = others().filter(|variable| !variable.to_bytes().starts_with(VARIABLE));
    for (word, variable) in variables.words().iter_mut().zip(kept.chain([setting])) {
        *word = variable.as_ptr() as usize;
    }

    // These two agree with each other also for a script, and for a linker that was run by name.
    let mut command_room = Memory::new(LARGEST_COMMAND)?;
    let command = read_all(File::for_reading(c"/proc/self/cmdline")?, command_room.bytes())?;
    let mut path = [0; PATH_ROOM];
    system::read_link(c"/proc/self/exe", &mut path)?;
    let path = core::ffi::CStr::from_bytes_until_nul(&path).ok()?;

    let words = || command.split_inclusive(|&byte| byte == 0);
    let mut arguments = Memory::new((words().count() + 1) * size_of::<usize>())?;
    for (word, argument) in arguments.words().iter_mut().zip(words()) {
        *word = argument.as_ptr() as usize;
    }
    // SAFETY: both lists must be of strings and end in a null, and each has a word left at zero.
    unsafe { system::execute(path, arguments.words().as_ptr(), variables.words().as_ptr()) };
    None
}

fn read_all(file: File, room: &mut [u8]) -> Option<&[u8]> {
    let mut length = 0;
    loop {
        match file.read(room.get_mut(length..)?)? {
            0 => return room.get(..length),
            more => length += more,
        }
    }
}
