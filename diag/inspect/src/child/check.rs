//! Running the core's reference check on one device.

use super::query::call_error;
use super::{announce, query};
use picocl::reference::{self, FOR_REPEATS, Failure, LAUNCHES};
use picocl::{Call, Device, Info, Program, Times};
use picocl_diag_model::run::{Outcome, Timing};
use picocl_diag_model::text;
use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// Most bytes in a build log.
const LARGEST_LOG: usize = 8 << 20;

/// Lines kept from the start of a log that serves as evidence, and as many from its end.
const KEPT_LINES: usize = 1000;

pub fn run(device: Device<'_>) -> Outcome {
    let mut log = Vec::new();
    let mut first_done = None;
    let mut is_enough = |launches| {
        launches >= LAUNCHES || first_done.get_or_insert_with(Instant::now).elapsed() > FOR_REPEATS
    };
    let checked = reference::check_repeatedly(device, &mut is_enough, &mut |program| {
        log = build_log(program)
    });
    match checked.result {
        Ok(passed) => {
            let launched = announce::latest(Call::clEnqueueNDRangeKernel);
            let waited = announce::latest(Call::clGetEventInfo);
            let on_host = match (launched, waited) {
                (Some(launched), Some(waited)) => waited - launched,
                _ => Duration::ZERO,
            };
            Outcome::Passed(timing(device, passed.times, on_host))
        }
        Err(Failure::NoCompiler) => Outcome::NoCompiler,
        Err(Failure::Error(error)) => Outcome::Failed { error: call_error(error), build_log: log },
        Err(Failure::Wrong(mismatch)) => Outcome::Wrong {
            total: reference::ELEMENTS,
            miscomputed: mismatch.wrong - mismatch.unwritten,
            unwritten: mismatch.unwritten,
            launches: checked.launches,
            wrong_launches: checked.wrong_launches,
            first: format!(
                "element {} is {:?}, not {:?}",
                mismatch.index, mismatch.found, mismatch.expected
            ),
        },
    }
}

/// A launch's times on the device, beside how long the host waited for it.
pub fn timing(device: Device<'_>, times: picocl::Result<Times>, host: Duration) -> Timing {
    let stamps = times.map(|times| [times.queued, times.submit, times.start, times.end]);
    Timing {
        stamps: stamps.map_err(|error| error.to_string()),
        resolution: device.get(Device::PROFILING_TIMER_RESOLUTION).unwrap_or(0) as u64,
        host: host.as_nanos() as u64,
    }
}

/// The first and last lines of a program's build log, as evidence.
pub fn build_log(program: &Program<'_>) -> Vec<String> {
    let log = whole_build_log(program);
    let mut lines = text::each_line(&log);
    let mut kept: Vec<_> = lines.by_ref().take(KEPT_LINES).collect();
    let (mut last, mut left_out) = (VecDeque::new(), 0);
    for line in lines {
        if last.len() == KEPT_LINES {
            last.pop_front();
            left_out += 1;
        }
        last.push_back(line);
    }
    if left_out > 0 {
        kept.push(format!("[{} left out]", text::counted(left_out, "line")));
    }
    kept.extend(last);
    kept
}

/// A program's build log as the driver gave it, or why there is none.
pub fn whole_build_log(program: &Program<'_>) -> Vec<u8> {
    query::growing(0, LARGEST_LOG, |storage| Ok(program.log(storage)?.to_vec()))
        .unwrap_or_else(|error| format!("the build log cannot be read: {error}").into())
}
