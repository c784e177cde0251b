//! Counting the calls that fail, by kind.

use super::builds::{self, BuildLog};
use super::calls::{self, Call};
use super::table::{self, function};
use super::text::{copy, copy_string};
use super::{state, system};
use crate::record::{ARGUMENTS, Failure, NAME_ROOM};
use core::ffi::{CStr, c_char};
use core::sync::atomic::Ordering::Relaxed;

const CL_KERNEL_FUNCTION_NAME: u32 = 0x1190;
const CL_INVALID_KERNEL_NAME: i32 = -46;
/// The statuses from `CL_INVALID_WORK_ITEM_SIZE` to `CL_INVALID_ARG_INDEX`. A driver that gives one
/// has accepted the kernel's handle, so it is safe to ask about.
const KERNEL_MISUSED: core::ops::RangeInclusive<i32> = -55..=-49;
/// `CL_INVALID_WORK_ITEM_SIZE` and `CL_INVALID_WORK_GROUP_SIZE`.
const GROUP_REFUSED: [i32; 2] = [-55, -54];

pub fn note(call: &Call) {
    note_with_log(call, builds::log_of(call));
}

pub fn note_with_log(call: &Call, mut log: Option<BuildLog>) {
    let mut failure = Failure {
        count: 1,
        order: 0,
        time: system::now(),
        function: call.function as u32,
        status: call.status,
        arguments: [0; ARGUMENTS],
        group: work_group(call),
        kernel: kernel_name(call),
    };
    for (kept, given) in failure.arguments.iter_mut().zip(call.arguments) {
        *kept = *given;
    }

    let Some(mut state) = state::lock() else { return };
    let Some(record) = state.recorder.record() else { return };
    // SAFETY: the record must be mapped, and stays so.
    failure.order = unsafe { &(*record).activity }.failures.fetch_add(1, Relaxed) + 1;
    calls::await_successes();
    let Some((failures, logs)) = state.recorder.failures() else { return };
    let mut replaced_order = None;
    if let Some(known) = failures.iter_mut().find(|known| is_same_kind(known, &failure)) {
        replaced_order = Some(known.order);
        *known = Failure { count: known.count + 1, ..failure };
    } else if let Some(oldest) = failures.iter_mut().min_by_key(|known| known.order) {
        *oldest = failure;
    }
    if let Some(log) = &mut log
        && let Some(kept) =
            logs.iter_mut().min_by_key(|kept| (Some(kept.order) != replaced_order, kept.order))
    {
        kept.order = failure.order;
        copy(&mut kept.device, &log.device);
        copy_string(&mut kept.text, log.excerpt());
    }
}

fn is_same_kind(known: &Failure, new: &Failure) -> bool {
    if known.count == 0 || known.function != new.function || known.status != new.status {
        return false;
    }
    match table::argument_place(new.function as usize, "device_type") {
        Some(place) => known.arguments.get(place) == new.arguments.get(place),
        None => true,
    }
}

fn kernel_name(call: &Call) -> [u8; NAME_ROOM] {
    let mut name = [0; NAME_ROOM];
    let (given, kernel) = (call.argument("kernel_name"), call.argument("kernel"));
    if given != 0 && call.status == CL_INVALID_KERNEL_NAME {
        // SAFETY: it must be a string, which the driver has just read it as.
        copy(&mut name, unsafe { CStr::from_ptr(given as *const c_char) }.to_bytes());
    } else if kernel != 0 && KERNEL_MISUSED.contains(&call.status) {
        let room = name.as_mut_ptr() as usize;
        // SAFETY: the kernel must be valid, as its status shows, and there is that much room.
        unsafe { call.loader.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, NAME_ROOM, room, 0) };
    }
    name
}

fn work_group(call: &Call) -> [u64; 3] {
    let mut group = [0; 3];
    let sizes = call.argument("local_work_size") as *const usize;
    if call.function == function::clEnqueueNDRangeKernel
        && GROUP_REFUSED.contains(&call.status)
        && !sizes.is_null()
    {
        for (dimension, size) in group.iter_mut().enumerate().take(call.argument("work_dim")) {
            // SAFETY: there must be a size for each dimension, which the driver has just read.
            *size = unsafe { sizes.add(dimension).read_unaligned() } as u64;
        }
    }
    group
}
