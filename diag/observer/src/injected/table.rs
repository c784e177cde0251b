//! The thunks, and all else that is made from the function table.

#![allow(non_snake_case, non_upper_case_globals, reason = "these are the specification's names")]

use super::builds;
use super::calls::{Call, Visit};
use super::loaders::{Loader, MOST_LOADERS};
use crate::record::FUNCTIONS;

/// What a function returns.
pub trait Returned: Copy {
    fn word(self) -> usize {
        0
    }

    fn status(self) -> i32 {
        0
    }
}

impl Returned for () {}

impl Returned for i32 {
    fn status(self) -> i32 {
        self
    }
}

impl Returned for usize {
    fn word(self) -> usize {
        self
    }
}

macro_rules! table {
    ($($index:literal $name:ident($($arg:ident: $ty:ty),*) -> [$ret:ty]
        $(status($status:ident))? $(callback($callback:ident))?;)*) => {
        /// Each function's place.
        #[allow(dead_code)]
        pub mod function {
            $(pub const $name: usize = $index;)*
        }

        const _: () = assert!([$($index),*].len() <= FUNCTIONS);

        pub fn names() -> impl Iterator<Item = &'static [u8]> {
            concat!($(stringify!($name), " "),*).as_bytes().trim_ascii_end().split(|&c| c == b' ')
        }

        /// The names of a function's arguments, each followed by a space.
        fn argument_names(function: usize) -> &'static str {
            match function {
                $($index => concat!($(stringify!($arg), " "),*),)*
                _ => "",
            }
        }

        #[allow(dead_code, clippy::too_many_arguments)]
        impl Loader {$(
            /// Calls the loader's own function, if it has it.
            ///
            /// # Safety
            /// The arguments must be as OpenCL asks.
            pub unsafe fn $name(self, $($arg: $ty),*) -> Option<$ret> {
                // SAFETY: the address must be 0 or this function's, and was found by its name.
                unsafe {
                    let real: Option<unsafe extern "C" fn($($ty),*) -> $ret> =
                        core::mem::transmute(self.real($index));
                    Some(real?($($arg),*))
                }
            }
        )*}

        /// For each function, the part of its thunks that does not depend on the loader.
        mod observed {
            use super::*;
            $(
                #[inline(always)]
                #[allow(unused_mut, unused_variables, clippy::too_many_arguments)]
                pub unsafe fn $name(loader: Loader, visit: Visit, $(mut $arg: $ty),*) -> $ret {
                    let arguments: &[u64] = &[$($arg as u64),*];
                    let mut own_status = 0_i32;
                    // The arguments mark the frame, which also keeps them out of registers that
                    // would have to be saved. A function that has none has its status to do that.
                    let mark = if arguments.is_empty() {
                        &raw mut own_status as usize
                    } else {
                        arguments.as_ptr() as usize
                    };
                    visit.begin($index, mark);
                    $(if $status == 0 {
                        $status = &raw mut own_status as usize;
                    })?
                    $($callback = builds::wrap(loader, $index, $callback);)?
                    // SAFETY: the arguments are the program's own, or stand in for them.
                    let result = unsafe { real::$name(loader)($($arg),*) };
                    let status = result.status();
                    // A driver may leave the status alone when it succeeds. These two functions
                    // may give a handle although they fail.
                    $(let status = if result == 0
                        || matches!($index, function::clLinkProgram | function::clCreateContextFromType)
                    {
                        // SAFETY: it must point to a status, as the driver has just relied on.
                        unsafe { ($status as *const i32).read_unaligned() }
                    } else {
                        0
                    };)?
                    if status == 0 && Call::is_routine($index) {
                        visit.succeed($index);
                        return result;
                    }
                    visit.review(loader, $index, arguments, result, status)
                }
            )*
        }

        /// For each function, the way for a call that is a thread's first or is made within another.
        mod unusual {
            use super::*;
            $(
                #[cold]
                #[inline(never)]
                #[allow(clippy::too_many_arguments)]
                pub unsafe extern "C" fn $name($($arg: $ty,)* loader: usize) -> $ret {
                    let loader = Loader(loader);
                    // SAFETY: the arguments are the program's own.
                    unsafe {
                        match Visit::find() {
                            Some(visit) => observed::$name(loader, visit, $($arg),*),
                            None => real::$name(loader)($($arg),*),
                        }
                    }
                }
            )*
        }

        /// For each function, the loader's own, which must exist.
        mod real {
            use super::*;
            $(
                #[inline(always)]
                pub unsafe fn $name(loader: Loader) -> unsafe extern "C" fn($($ty),*) -> $ret {
                    // SAFETY: the address must be this function's. No symbol leads to a thunk
                    // until it is.
                    unsafe { core::mem::transmute(loader.real($index)) }
                }
            )*
        }

        $(
            #[allow(clippy::too_many_arguments)]
            unsafe extern "C" fn $name<const LOADER: usize>($($arg: $ty),*) -> $ret {
                // SAFETY: the arguments are the program's own.
                unsafe {
                    match Visit::at_home() {
                        Some(visit) => observed::$name(Loader(LOADER), visit, $($arg),*),
                        None => unusual::$name($($arg,)* LOADER),
                    }
                }
            }
        )*

        fn thunk_of<const LOADER: usize>(function: usize) -> usize {
            match function {
                $($index => $name::<LOADER> as *const () as usize,)*
                _ => 0,
            }
        }
    };
}

include!(env!("PICOCL_TABLE"));

/// The address that stands in for a loader's function.
pub fn thunk(loader: Loader, function: usize) -> usize {
    let sets: [fn(usize) -> usize; MOST_LOADERS] =
        [thunk_of::<0>, thunk_of::<1>, thunk_of::<2>, thunk_of::<3>];
    sets.get(loader.0).map_or(0, |set| set(function))
}

/// The place among a function's arguments of the one with this name.
pub fn argument_place(function: usize, name: &str) -> Option<usize> {
    let mut names = argument_names(function).as_bytes().split(|&c| c == b' ');
    names.position(|known| known == name.as_bytes())
}
