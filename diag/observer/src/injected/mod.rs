//! The library as it runs inside a program. These are the functions that the dynamic linker calls;
//! `rtld-audit(7)` describes them.
//!
//! It must never harm the program, so it keeps no descriptor open, starts no thread, allocates
//! nothing from the program's heap, and gives up quietly on whatever is denied to it.

#![allow(unsafe_code)]

mod builds;
mod calls;
mod children;
mod conditions;
mod crash;
mod elf;
mod exits;
mod failures;
mod file;
mod loaders;
mod objects;
mod platforms;
mod runtime;
mod searches;
mod start;
mod state;
mod static_tls;
mod system;
mod table;
mod text;

use core::ffi::{CStr, c_char};
use elf::Object;

/// `LA_ACT_CONSISTENT`.
const ALL_ARE_MAPPED: u32 = 0;

/// Accepts any version of the interface, since the parts that are used here are the same in all.
#[unsafe(no_mangle)]
extern "C" fn la_version(version: u32) -> u32 {
    file::greet();
    file::Unfollowed::open();
    version
}

#[unsafe(no_mangle)]
unsafe extern "C" fn la_objsearch(
    name: *const c_char,
    asker: *const Object,
    place: u32,
) -> *const c_char {
    if let Some(mut state) = state::lock() {
        // SAFETY: the name must be a string, and the cookie an object. The linker passes a string,
        // and starts each cookie off as its object, which is never changed here.
        let (name, asker) = unsafe { (CStr::from_ptr(name), *asker) };
        searches::step(&mut state, name, asker, place);
    }
    name
}

/// Asks for no notice of bindings, which would slow the program's calls.
#[unsafe(no_mangle)]
extern "C" fn la_objopen(object: Object, _namespace: isize, _cookie: *mut usize) -> u32 {
    if let Some(mut state) = state::lock() {
        static_tls::make_room(&mut state, object);
        searches::opened(&mut state, object);
        if !state.has_started && objects::is_among(object, &[b"libc.so", b"libc-2."]) {
            children::adopt(&state, object);
            exits::adopt(object);
        }
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn la_activity(_cookie: *mut usize, activity: u32) {
    if activity == ALL_ARE_MAPPED
        && let Some(mut state) = state::lock()
    {
        state.has_started = true;
        state.objects.settle();
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn la_objclose(object: *const Object) -> u32 {
    if let Some(mut state) = state::lock() {
        // SAFETY: the cookie must be an object, as in `la_objsearch`.
        searches::closed(&mut state, unsafe { *object });
    }
    0
}
