//! A function table that tells the parent about each call before making it. `picocl` uses it like
//! any other table, so the core pays nothing for this.

#![allow(unsafe_code)]

use super::channel::step;
use picocl::Cl;
use picocl::ffi::*;
use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

/// A run of calls to one function is announced again only this often, to restart the deadline.
const REPEAT_AFTER: Duration = Duration::from_millis(10);

thread_local! {
    /// The real functions behind the table in use.
    static REAL: RefCell<Option<Api>> = const { RefCell::new(None) };
    static ANNOUNCED: Cell<Option<(Call, Instant)>> = const { Cell::new(None) };
    static QUIET: Cell<bool> = const { Cell::new(false) };
    static LATEST: RefCell<[Option<Instant>; Call::ALL.len()]> = const { RefCell::new([None; Call::ALL.len()]) };
}

macro_rules! define_announcers {
    ($($slot:literal $since:ident $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        fn announcer(call: Call) -> *const c_void {
            $(
                #[allow(non_snake_case)]
                unsafe extern "system" fn $name($($arg: $ty),*) -> $ret {
                    let real = announce(Call::$name).$name().expect("only present functions are wrapped");
                    // SAFETY: the arguments must suit the function. They are the caller's own,
                    // meant for it.
                    unsafe { real($($arg),*) }
                }
            )*
            [$($name as *const c_void),*][call as usize]
        }
    };
}
picocl::ffi::for_each_function!(define_announcers);

#[inline(never)]
fn announce(call: Call) -> Api {
    let is_fresh =
        ANNOUNCED.get().is_some_and(|(last, when)| last == call && when.elapsed() < REPEAT_AFTER);
    if !QUIET.get() && !is_fresh {
        step(call.name());
        ANNOUNCED.set(Some((call, Instant::now())));
    }
    LATEST.with_borrow_mut(|latest| latest[call as usize] = Some(Instant::now()));
    REAL.with_borrow(Clone::clone).expect("the table is used only inside `with`")
}

/// Gives `work` a `Cl` that announces each call and passes it to `api`.
pub fn with<T>(api: &Api, work: impl FnOnce(&Cl) -> T) -> T {
    REAL.set(Some(api.clone()));
    ANNOUNCED.set(None);
    // SAFETY: each entry must behave as the function it is named for, and forwards to it. The
    // table is only lent to `work`, during which `REAL` does not change.
    let announcing = unsafe {
        Api::from_calls(|call| if api.has(call) { announcer(call) } else { std::ptr::null() })
    };
    work(&Cl::new(announcing))
}

/// Announces all of `work` as one `call`, so that announcing does not add to a time being taken.
pub fn as_one<T>(call: Call, work: impl FnOnce() -> T) -> T {
    step(call.name());
    ANNOUNCED.set(None);
    QUIET.set(true);
    let result = work();
    QUIET.set(false);
    result
}

/// When `call` last began.
pub fn latest(call: Call) -> Option<Instant> {
    LATEST.with_borrow(|latest| latest[call as usize])
}
