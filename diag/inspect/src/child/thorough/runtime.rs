//! Tests of events and program binaries.

use super::memory::stamp;
use super::{Bench, N};
use crate::child::build::LARGEST_BINARY;
use crate::child::query::growing;
use crate::child::testing::{PATTERN, Tested, build, compare, pattern, read};
use picocl::Out;
use std::time::{Duration, Instant};

/// A read on one queue must wait for a slow kernel on another.
pub fn events(bench: &Bench<'_, '_>) -> Tested {
    const SLOW: Duration = Duration::from_millis(5);
    // llvmpipe ends every loop after 65,535 rounds, so the time comes from several launches.
    const ROUNDS: u32 = 30_000;
    // On a busy machine the kernels may end before the read starts, and then one try shows nothing.
    const TRIES: u32 = 5;
    let (first, second) = (bench.queue, bench.context.queue()?);
    let buffer = first.buffer_from(&[1u32])?.shared(first)?;
    // SAFETY: the signature matches the source, and one work item touches only the first element.
    let mut crawl = unsafe { bench.program.kernel::<(Out<u32>, u32)>(c"crawl")?.elementwise() };
    let (mut expected, mut launches, mut slow_tries) = (1u32, 1, 0);
    crawl.run(first.tracked(), 1, (&buffer, 0))?.wait()?;
    loop {
        let (started, mut found) = (Instant::now(), [0]);
        (1..launches).try_for_each(|_| crawl.run(first, 1, (&buffer, ROUNDS)))?;
        let last = crawl.run(first.tracked(), 1, (&buffer, ROUNDS))?;
        first.flush()?;
        buffer.read(second.after([&last])?, 0, &mut found)?;
        let elapsed = started.elapsed();
        last.wait()?;
        let rounds = (0..launches).flat_map(|_| 0..ROUNDS);
        expected =
            rounds.fold(expected, |x, round| (x ^ x >> 7).wrapping_mul(33).wrapping_add(round));
        compare(&found, 0, |_| expected)?;
        if elapsed > SLOW || launches >= 256 {
            slow_tries += 1;
        } else {
            launches *= 4;
        }
        if slow_tries == TRIES {
            return Ok(());
        }
    }
}

pub fn binary(bench: &Bench<'_, '_>) -> Tested {
    // A program of its own: PoCL compiles every kernel of one that it exports.
    let original = build(bench.context, &format!("{PATTERN}{}", super::SOURCE))?;
    let stored = growing(0, LARGEST_BINARY, |storage| Ok(original.export(storage)?.to_vec()))?;
    // SAFETY: the binary must be trusted, and is the driver's own.
    let loaded = unsafe { bench.context.program_from_binary(&stored) }?;
    let buffer = bench.patterned()?;
    stamp(&loaded)?.run(bench.queue, N, (&buffer, 3))?;
    compare(&read(bench.queue, &buffer, N)?, 0, |index| pattern(index) ^ 3)
}
