//! Following into the programs that a process starts, whatever variables it gives them.
//!
//! This may run in a signal handler, or after `vfork` in the parent's memory. So it takes no lock,
//! and makes its list of variables on the stack.

use super::elf::Object;
use super::file::{self, Unfollowed};
use super::state::State;
use super::text::Writer;
use super::{loaders, start, system};
use crate::record::{LIBRARY_NAME, SETTINGS_ROOM};
use core::ffi::{CStr, c_char};
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const VARIABLE: &[u8] = b"LD_AUDIT=";
/// The room for that variable, with the program's own auditing libraries.
const SETTING_ROOM: usize = 1024;

/// A function of the C library's that starts a program. It returns 0 or not at all if it succeeds.
struct Starter {
    name: &'static [u8],
    /// The place among its arguments of the program's path or name, if it takes one.
    path: Option<usize>,
    /// The place of the list of variables.
    list: usize,
    /// If it takes no list, the starter that does the same with one.
    twin: Option<usize>,
}

const STARTERS: [Starter; 8] = [
    Starter { name: b"execve", path: Some(0), list: 2, twin: None },
    Starter { name: b"execvpe", path: Some(0), list: 2, twin: None },
    Starter { name: b"execv", path: Some(0), list: 2, twin: Some(0) },
    Starter { name: b"execvp", path: Some(0), list: 2, twin: Some(1) },
    Starter { name: b"execveat", path: None, list: 3, twin: None },
    Starter { name: b"fexecve", path: None, list: 2, twin: None },
    Starter { name: b"posix_spawn", path: Some(1), list: 5, twin: None },
    Starter { name: b"posix_spawnp", path: Some(1), list: 5, twin: None },
];

/// No starter has more arguments, and one that has fewer ignores the rest.
type Arguments = [usize; 6];
type Function = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> i32;

/// For each starter, the C library's code for each of its versions.
static REAL: [[AtomicUsize; 2]; 8] = [const { [const { AtomicUsize::new(0) }; 2] }; 8];
/// Where the C library finds the process's own list of variables.
static ENVIRON: AtomicUsize = AtomicUsize::new(0);

macro_rules! thunks {
    ($($starter:literal)*) => { [$([thunk::<$starter, 0>, thunk::<$starter, 1>]),*] };
}
const THUNKS: [[Function; 2]; 8] = thunks!(0 1 2 3 4 5 6 7);

/// Redirects the starters of a C library that nothing is bound to yet.
pub fn adopt(state: &State, library: Object) {
    let mut objects = state.objects.all().iter();
    let Some(environ) = objects.find_map(|entry| entry.object.address_of(b"__environ")) else {
        return;
    };
    ENVIRON.store(environ, Relaxed);
    for ((starter, reals), thunks) in STARTERS.iter().zip(&REAL).zip(THUNKS) {
        let mut versions = reals.iter().zip(thunks);
        loaders::redirect(library, starter.name, &mut |address| {
            let (real, thunk) = versions.next()?;
            real.store(address, Relaxed);
            Some(thunk as usize)
        });
    }
}

unsafe extern "C" fn thunk<const STARTER: usize, const VERSION: usize>(
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> i32 {
    // SAFETY: the arguments must suit this starter, and are the program's own.
    unsafe { start_program(STARTER, VERSION, [a, b, c, d, e, f]) }.unwrap_or(-1)
}

/// Calls the C library's own starter. The arguments must suit it.
unsafe fn call(starter: usize, version: usize, [a, b, c, d, e, f]: Arguments) -> Option<i32> {
    let address = REAL.get(starter)?.get(version)?.load(Relaxed);
    // SAFETY: the address must be 0 or the starter's, and was found by its name.
    unsafe {
        let real: Option<Function> = core::mem::transmute(address);
        Some(real?(a, b, c, d, e, f))
    }
}

#[inline(never)]
unsafe fn start_program(place: usize, version: usize, arguments: Arguments) -> Option<i32> {
    let starter = STARTERS.get(place)?;
    let list = match starter.twin {
        // SAFETY: the symbol must be a pointer, as C declares it.
        Some(_) => unsafe { *(ENVIRON.load(Relaxed) as *const usize) },
        None => *arguments.get(starter.list)?,
    };
    // SAFETY: the list must be null or end in a null, which the starter asks of its caller too.
    let variables = || unsafe { start::strings(list as *const usize) };
    let path = starter.path.and_then(|place| arguments.get(place)).filter(|&&path| path != 0);
    // SAFETY: the path must be a string, likewise.
    let path = path.map(|&path| unsafe { CStr::from_ptr(path as *const c_char) });

    let mut library_room = [0; SETTINGS_ROOM];
    let library = file::in_home(LIBRARY_NAME, &mut library_room)?;
    let is_named = auditors(variables()).any(|it| it == library.to_bytes());
    let is_readable = system::may_read(library);
    let can_record = is_readable && file::may_record() && !path.is_some_and(changes_account);
    // Alone among the starters, this one refuses a null list.
    let is_refused = list == 0 && starter.name == b"fexecve";
    let needs_change = if is_named { !is_readable } else { can_record && !is_refused };

    let mut result = None;
    if needs_change {
        let mut start_with = |new_list: usize| {
            let mut arguments = arguments;
            *arguments.get_mut(starter.list)? = new_list;
            // SAFETY: the arguments are the program's own, with a list that is as sound.
            counted(can_record, || unsafe {
                call(starter.twin.unwrap_or(place), version, arguments)
            })
        };
        // The stack may be small, so a short list takes little of it.
        let (library, start_with) = (library.to_bytes(), &mut start_with);
        result = match variables().count() {
            ..126 => with_changed_list::<128, _>(variables, library, !is_named, start_with),
            126..1022 => with_changed_list::<1024, _>(variables, library, !is_named, start_with),
            _ => with_changed_list::<8192, _>(variables, library, !is_named, start_with),
        };
    }
    // SAFETY: the arguments are the program's own.
    result
        .or_else(|| counted(is_named && can_record, || unsafe { call(place, version, arguments) }))
}

/// Starts a program, and counts it unless it is followed. That comes first, as a success may not return.
fn counted(is_followed: bool, start: impl FnOnce() -> Option<i32>) -> Option<i32> {
    if !is_followed {
        Unfollowed::add(1);
    }
    let result = start();
    if !is_followed && result != Some(0) {
        Unfollowed::add(-1);
    }
    result
}

/// The auditing libraries that these variables name.
fn auditors<'a>(variables: impl Iterator<Item = &'a CStr>) -> impl Iterator<Item = &'a [u8]> {
    let values = variables.filter_map(|variable| variable.to_bytes().strip_prefix(VARIABLE));
    values.flat_map(|value| value.split(|&byte| byte == b':')).filter(|item| !item.is_empty())
}

/// Lends out a copy of the variables that names this library or does not, if there is room for one.
#[inline(never)]
fn with_changed_list<'a, const ROOM: usize, List: Iterator<Item = &'a CStr>>(
    variables: impl Fn() -> List,
    library: &[u8],
    is_wanted: bool,
    start: &mut dyn FnMut(usize) -> Option<i32>,
) -> Option<i32> {
    let mut setting_room = [0; SETTING_ROOM];
    let mut setting = Writer::new(&mut setting_room);
    let others = auditors(variables()).filter(|&auditor| auditor != library);
    for (place, auditor) in
        others.map(|it| -> &[u8] { it }).chain(is_wanted.then_some(library)).enumerate()
    {
        setting.push(if place == 0 { VARIABLE } else { b":" }).push(auditor);
    }
    let setting = setting.finish_string()?;

    let mut list = [0; ROOM];
    let mut words = list.iter_mut();
    for variable in variables().filter(|variable| !variable.to_bytes().starts_with(VARIABLE)) {
        *words.next()? = variable.as_ptr() as usize;
    }
    if !setting.is_empty() {
        *words.next()? = setting.as_ptr() as usize;
    }
    *words.next()? = 0;
    start(list.as_ptr() as usize)
}

/// Whether the program is setuid to another account, so that the linker ignores the variable.
fn changes_account(path: &CStr) -> bool {
    const SETUID: u32 = 0o4000;
    path.to_bytes().contains(&b'/')
        && system::owner_and_mode(path)
            .is_some_and(|(owner, mode)| mode & SETUID != 0 && owner != system::user())
}
