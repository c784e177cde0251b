//! Acting out the script's faults.

use crate::script::{Act, SCRIPT, beside};
use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

static CALLS: Mutex<BTreeMap<&str, usize>> = Mutex::new(BTreeMap::new());

static RANDOM: LazyLock<Mutex<fastrand::Rng>> = LazyLock::new(|| {
    Mutex::new(SCRIPT.seed.map_or_else(fastrand::Rng::new, fastrand::Rng::with_seed))
});

/// This process's number. Each appends one byte to a file, which the system does one at a time.
static PROCESS: LazyLock<u64> = LazyLock::new(|| {
    let mut file =
        std::fs::File::options().create(true).append(true).open(beside("processes")).unwrap();
    file.write_all(b".").unwrap();
    file.stream_position().unwrap()
});

/// Counts the call and acts out its faults. Returns the one that changes the call's result, if any.
pub fn at(step: &'static str) -> Option<&'static Act> {
    let nth = *CALLS.lock().unwrap().entry(step).and_modify(|count| *count += 1).or_insert(1);
    if SCRIPT.trace {
        let mut file =
            std::fs::File::options().create(true).append(true).open(beside("calls")).unwrap();
        file.write_all(format!("{} {step}\n", std::process::id()).as_bytes()).unwrap();
    }
    let is_loaded =
        |name: &String| std::fs::read_to_string("/proc/self/maps").unwrap().contains(name);
    let due =
        SCRIPT.faults.iter().filter(|fault| fault.at == step && fault.nth.is_none_or(|n| n == nth));
    due.filter(|fault| fault.beside.as_ref().is_none_or(is_loaded))
        .filter(|fault| fault.processes.as_ref().is_none_or(|chosen| chosen.contains(&PROCESS)))
        .filter(|fault| fault.chance.is_none_or(|chance| RANDOM.lock().unwrap().f64() < chance))
        .map(|fault| &fault.act)
        .find(|act| perform(act))
}

/// Returns whether the act is left for the caller, because it changes the result.
fn perform(act: &Act) -> bool {
    match act {
        Act::Fail(_)
        | Act::Null
        | Act::Miscompute(_)
        | Act::Size(_)
        | Act::Zero(_)
        | Act::ZeroBehind(_)
        | Act::Wrap(..) => return true,
        // SAFETY: none; crashing is the purpose. A volatile write is not optimised away.
        Act::Crash => unsafe { std::ptr::without_provenance_mut::<u8>(8).write_volatile(0) },
        Act::Abort => std::process::abort(),
        Act::Hang => loop {
            for signal in [libc::SIGINT, libc::SIGTERM] {
                // SAFETY: a handler must be async-signal-safe, and ignoring runs none.
                unsafe { libc::signal(signal, libc::SIG_IGN) };
            }
            std::thread::sleep(Duration::from_secs(3600));
        },
        // SAFETY: `_exit` has no precondition.
        Act::Exit(code) => unsafe { libc::_exit(*code) },
        Act::Quit(code) => std::process::exit(*code),
        Act::Sleep(millis) => std::thread::sleep(Duration::from_millis(*millis)),
        Act::Print(text) => println!("{text}"),
        Act::Flood(mebibytes) => {
            (0..*mebibytes).for_each(|_| print!("{}", "flooding the log\n".repeat(1 << 16)))
        }
        // SAFETY: nothing may rely on the descriptors afterwards, and this driver prints no more.
        Act::CloseOutput => (0..3).for_each(|descriptor| _ = unsafe { libc::close(descriptor) }),
        Act::Daemon(seconds) => {
            _ = std::process::Command::new("setsid").args(["-f", "sleep", seconds]).status()
        }
        Act::Litter(name) => _ = std::fs::write(name, "litter"),
        Act::Shell(command) => {
            let status = std::process::Command::new("sh").args(["-ec", command]).status();
            if !status.is_ok_and(|status| status.success()) {
                std::process::abort();
            }
        }
        Act::Eat(mebibytes) => {
            (0..*mebibytes).for_each(|_| _ = std::hint::black_box(vec![1u8; 1 << 20].leak()))
        }
    }
    false
}

/// How many times the function with this NUL-terminated name was called.
///
/// # Safety
/// `name` must be a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn fake_calls(name: *const std::ffi::c_char) -> usize {
    // SAFETY: the caller passes a C string.
    let name = unsafe { std::ffi::CStr::from_ptr(name) }.to_string_lossy();
    CALLS.lock().unwrap().get(&*name).copied().unwrap_or(0)
}

#[used]
#[cfg_attr(unix, unsafe(link_section = ".init_array"))]
#[cfg_attr(windows, unsafe(link_section = ".CRT$XCU"))]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn on_exit() {
        at("exit");
    }
    extern "C" fn on_load() {
        at("dlopen");
        // SAFETY: the handler must outlive its registration, and goes with the library.
        unsafe { libc::atexit(on_exit) };
    }
    on_load
};
