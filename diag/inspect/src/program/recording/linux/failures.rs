//! The calls of a process that failed.

use super::build_log;
use picocl::Call;
use picocl::ffi::Status;
use picocl_diag_model::observation::FailedCall;
use picocl_diag_model::text::{self, printable};
use picocl_diag_observer::record::{Failure, Record, until_nul};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

macro_rules! argument_names {
    ($($slot:literal $since:ident $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty;)*) => {
        /// For each function, the names of its arguments.
        const ARGUMENT_NAMES: &[&[&str]] = &[$(&[$(stringify!($arg)),*]),*];
    };
}
picocl::ffi::for_each_function!(argument_names);

/// `lived_until` is in nanoseconds since 1970.
pub fn read(record: &Record, lived_until: Option<u64>) -> Vec<FailedCall> {
    let mut failures = Vec::from_iter(record.failures.iter().filter(|failure| failure.count > 0));
    failures.sort_by_key(|failure| failure.order);
    failures.into_iter().filter_map(|failure| describe(record, failure, lived_until)).collect()
}

fn describe(record: &Record, failure: &Failure, lived_until: Option<u64>) -> Option<FailedCall> {
    let function = *Call::ALL.get(failure.function as usize)?;
    let has_succeeded_since =
        |call: Call| record.succeeded_at[call as usize].load(Relaxed) >= failure.order;
    let mut failed = FailedCall {
        function: function.name().into(),
        status: failure.status,
        status_name: Status(failure.status).name().unwrap_or_default().into(),
        count: failure.count,
        kinds: argument(failure, "device_type"),
        detail: detail(failure),
        succeeded_later: has_succeeded_since(function),
        worked_later: Call::ALL.iter().any(|&call| is_work(call) && has_succeeded_since(call)),
        survived_for: lived_until.map(|end| Duration::from_nanos(end.saturating_sub(failure.time))),
        ..FailedCall::default()
    };
    if let Some(log) = record.logs.iter().find(|log| log.order == failure.order) {
        let text = until_nul(&log.text);
        failed.build_log = build_log::messages(text, text.len() == log.text.len());
        failed.device = Some(printable(until_nul(&log.device)).trim().into());
    }
    Some(failed)
}

/// Whether its success shows that the process got on with its job. To unmap is only to clean up.
fn is_work(call: Call) -> bool {
    use Call::*;
    match call {
        clCreateContext | clCreateContextFromType | clBuildProgram | clLinkProgram => true,
        clEnqueueUnmapMemObject | clEnqueueSVMUnmap | clEnqueueSVMFree => false,
        _ => call.name().starts_with("clEnqueue"),
    }
}

fn argument(failure: &Failure, name: &str) -> Option<u64> {
    let names = ARGUMENT_NAMES.get(failure.function as usize)?;
    failure.arguments.get(names.iter().position(|known| *known == name)?).copied()
}

fn detail(failure: &Failure) -> Option<String> {
    let mut parts = Vec::new();
    let kernel = until_nul(&failure.kernel);
    if !kernel.is_empty() {
        parts.push(format!("kernel {}", printable(kernel)));
    }
    if let Some(index) = argument(failure, "arg_index") {
        parts.push(format!("argument {index}"));
    }
    if let Some(size) = argument(failure, "size").or(argument(failure, "arg_size")) {
        parts.push(text::bytes(size));
    }
    if let Some(key) = argument(failure, "key") {
        parts.push(format!("property {key:#06x}"));
    }
    let group = Vec::from_iter(failure.group.iter().filter(|&&size| size > 0).map(u64::to_string));
    if !group.is_empty() {
        parts.push(format!("work-group of {}", group.join(" x ")));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}
