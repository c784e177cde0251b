//! Testing that a loader passes every argument and result through. Its functions are called on
//! objects that carry a recording dispatch table, so nothing has to be registered.

#![allow(unsafe_code)]

use super::channel::{send, step};
use crate::protocol::Message;
use picocl::ffi::*;
use std::cell::RefCell;

/// What every recorder returns, cut to its result's size.
const RESULT: u64 = 0x5EED_0000_1234_5678;

/// More slots than any dispatch table has, and more arguments than any function.
const SLOTS: usize = 256;
const ARGUMENTS: usize = 16;

thread_local! {
    /// The call that reached a recorder, and its arguments.
    static ARRIVED: RefCell<Option<(Call, Vec<u64>)>> = const { RefCell::new(None) };
}

/// What was sent through the loader, each argument with its name, and the expected and real results.
struct Sent {
    arguments: Vec<(&'static str, u64)>,
    expected: u64,
    returned: u64,
}

macro_rules! define_test {
    ($($slot:literal $since:ident $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        fn recorder(call: Call) -> usize {
            $(
                #[allow(non_snake_case, clippy::unused_unit)]
                extern "system" fn $name($($arg: $ty),*) -> $ret {
                    ARRIVED.set(Some((Call::$name, vec![$($arg.to_word()),*])));
                    // SAFETY: a callback made this way must not be called, and no result is one.
                    unsafe { Word::from_word(RESULT) }
                }
            )*
            [$($name as *const () as usize),*][call as usize]
        }

        /// # Safety
        /// The loader must be able to find a recording table through `words`.
        #[allow(unused_mut, unused_variables)]
        unsafe fn call_loader(api: &Api, call: Call, words: [u64; ARGUMENTS]) -> Option<Sent> {
            let mut words = words.into_iter();
            // SAFETY: the made-up arguments must never be used. A loader only passes them on, to a
            // recorder, and if it does more, the crash is the finding.
            unsafe {
                match call {
                    $(Call::$name => {
                        $(let $arg = <$ty>::from_word(words.next()?);)*
                        let arguments = vec![$((stringify!($arg), $arg.to_word())),*];
                        let returned = api.$name().ok()?($($arg),*).to_word();
                        Some(Sent { arguments, expected: <$ret>::from_word(RESULT).to_word(), returned })
                    })*
                    _ => None,
                }
            }
        }
    };
}
picocl::ffi::for_each_function!(define_test);

pub fn run(loader: &Library) {
    // SAFETY: the symbols must be OpenCL's, as programs trust them to be.
    let api = unsafe { Api::from_lookup(|name| loader.symbol(name)) };
    let table = vec![0; SLOTS].leak();
    Call::ALL.iter().for_each(|&call| table[call.slot()] = recorder(call));
    let block = |words: [usize; 4]| Box::into_raw(Box::new(words)) as usize;
    // A loader answers these itself.
    let own = [Call::clGetPlatformIDs, Call::clUnloadCompiler, Call::clGetExtensionFunctionAddress];

    for &call in Call::ALL.iter().filter(|call| api.has(**call) && !own.contains(call)) {
        // Each argument is the address of an object of its own, so all differ, even cut to 32 bits.
        let mut words = [(); ARGUMENTS].map(|()| block([table.as_ptr() as usize, 0, 0, 0]));
        match call {
            Call::clCreateContext => {
                (words[0], words[2]) = (block([0; 4]), block([words[2], 0, 0, 0]))
            }
            Call::clCreateContextFromType => {
                words[0] = block([CL_CONTEXT_PLATFORM as usize, words[0], 0, 0])
            }
            Call::clWaitForEvents => words[1] = block([words[1], 0, 0, 0]),
            _ => {}
        }
        step(call.name());
        // SAFETY: the loader must find the table; each object, or list of one, leads to it.
        let Some(sent) = (unsafe { call_loader(&api, call, words.map(|word| word as u64)) }) else {
            continue;
        };
        match ARRIVED.take() {
            // ocl-icd rightly refuses a platform that it has not listed.
            None if call == Call::clCreateContextFromType => {}
            arrived => send(&Message::Dispatched(call.name().into(), fault(call, &sent, arrived))),
        }
    }
}

fn fault(call: Call, sent: &Sent, arrived: Option<(Call, Vec<u64>)>) -> Option<String> {
    let Some((reached, received)) = arrived else {
        return Some("it never reaches the driver".into());
    };
    if reached != call {
        return Some(format!("it reaches the driver's {reached}"));
    }
    let mut pairs = sent.arguments.iter().zip(received).zip(1..);
    match pairs.find(|(((_, word), received), _)| word != received) {
        Some((((name, word), received), place)) => Some(format!(
            "argument {place} (`{name}`) is sent as {word:#x} and arrives as {received:#x}"
        )),
        None => (sent.returned != sent.expected).then(|| {
            format!("the driver's result {:#x} comes back as {:#x}", sent.expected, sent.returned)
        }),
    }
}
