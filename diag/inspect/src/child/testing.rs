//! What the deeper tests and the measurements share: ways to stop, comparing, and reporting.

use super::channel::send;
use super::check::build_log;
use super::query::call_error;
use crate::protocol::Message;
use picocl::{Buffer, Context, Plain, Program, Queue};
use picocl_diag_model::run::{self as record, CallError, Test, TestState};
use std::fmt::Debug;

/// Why a test did not pass.
#[derive(Clone)]
pub struct Stop(pub TestState);

pub type Tested<T = ()> = Result<T, Stop>;

impl From<picocl::Error> for Stop {
    fn from(error: picocl::Error) -> Self {
        Self(TestState::Failed(call_error(error)))
    }
}

pub fn skip_unless(holds: bool, reason: &str) -> Tested {
    if holds { Ok(()) } else { Err(Stop(TestState::Skipped(reason.into()))) }
}

pub fn needs_extension(device: &record::Device, name: &str) -> Tested {
    skip_unless(device.extensions.iter().any(|listed| listed == name), &format!("no {name}"))
}

/// Tells the parent that a test has begun, runs it, and tells how it ended.
pub fn report(name: &str, test: impl FnOnce() -> Tested<TestState>) {
    let tell = |state| send(&Message::Test(Test { name: name.into(), state }));
    tell(TestState::Running);
    tell(test().unwrap_or_else(|Stop(state)| state));
}

/// Builds a program. A failure carries the start of the log.
pub fn build<'cl>(context: &Context<'cl>, source: &str) -> Tested<Program<'cl>> {
    let mut program = context.program(source)?;
    program.build(c"").map_err(|error| {
        let message = format!("{error}: {:.500}", build_log(&program).join("; "));
        Stop(TestState::Failed(CallError { message, ..call_error(error) }))
    })?;
    Ok(program)
}

/// The first `len` elements of a buffer.
pub fn read<'cl, T: Plain>(
    queue: &Queue<'cl>,
    buffer: &Buffer<'cl, T>,
    len: usize,
) -> Tested<Vec<T>> {
    let mut found = vec![T::ZERO; len];
    buffer.read(queue, 0, &mut found)?;
    Ok(found)
}

/// Compares each element, numbered from `first`, with what the host expects there.
pub fn compare<T: PartialEq + Debug>(
    found: &[T],
    first: usize,
    expected: impl Fn(usize) -> T,
) -> Tested {
    match found.iter().zip(first..).find(|(found, index)| **found != expected(*index)) {
        Some((found, index)) => Err(Stop(TestState::Wrong(format!(
            "element {index} is {found:?}, not {:?}",
            expected(index)
        )))),
        None => Ok(()),
    }
}

/// A value that depends on every bit of its address. Kernels know it as `PATTERN`.
pub fn pattern(index: usize) -> u32 {
    (index as u32).wrapping_mul(2_654_435_761)
}

pub const PATTERN: &str = "#define PATTERN(index) ((uint)(index) * 2654435761u)\n";
