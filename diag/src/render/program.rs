//! What a program did, for people.

use super::style::{FAINT, STRONG, paint};
use picocl_diag_model::report::{FailedCall, Process, Program};
use picocl_diag_model::text::counted;

/// The most processes that are shown. JSON has them all.
const MOST_SHOWN: usize = 3;

pub fn lines(program: &Program) -> String {
    let Program { name, ending, seconds, processes, .. } = program;
    let mut text = format!("{} {name} {ending} after {seconds:.1} s\n", paint(STRONG, "Program"));
    if let Some(reason) = &program.not_observed {
        text += &format!("  its loader, devices and calls were not observed: {reason}\n");
    }
    for process in processes.iter().take(MOST_SHOWN) {
        if processes.len() > 1 {
            text += &format!("{} {}\n", paint(STRONG, "Process"), process.executable);
        }
        text += &process_lines(process);
    }
    let more = processes.len().saturating_sub(MOST_SHOWN).saturating_add(program.more_processes);
    if more > 0 {
        text += &format!("and {more} more that turned to OpenCL\n");
    }
    text
}

fn process_lines(process: &Process) -> String {
    let mut text = String::new();
    let mut line = |label: &str, rest: &str| text += &format!("  {label:<7} {rest}\n");
    let loader = process.loader.as_deref().unwrap_or("none");
    line("loader", &format!("{loader}  {}", paint(FAINT, &process.loader_reason)));
    let file_name = |path: &String| path.rsplit('/').next().unwrap_or_default().to_owned();
    if !process.drivers_loaded.is_empty() {
        line("loaded", &Vec::from_iter(process.drivers_loaded.iter().map(file_name)).join(", "));
    }
    for driver in &process.drivers_lost {
        line("lost", driver);
    }
    for device in &process.devices {
        let label = if device.chosen { "used" } else { "offered" };
        line(label, &format!("{} ({})", device.name, device.kind));
    }
    let launched = counted(process.launches as usize, "kernel");
    line("made", &format!("{}, and launched {launched}", counted(process.calls as usize, "call")));
    for call in &process.failed_calls {
        line("failed", &failed_call(call));
    }
    for function in &process.unfinished_calls {
        line("was in", function);
    }
    text
}

fn failed_call(call: &FailedCall) -> String {
    let mut text = format!("{}: {} ({})", call.function, call.status_name, call.status);
    if let Some(detail) = &call.detail {
        text += &format!(" for {detail}");
    }
    if call.count > 1 {
        text += &format!(", {} times", call.count);
    }
    text
}
