//! What a program did, for people.

use super::style::{FAINT, STRONG, paint};
use picocl_diag_model::report::{FailedCall, Host, OfferedDevice, Process, Program};
use picocl_diag_model::text::counted;
use picocl_diag_rules::knowledge::statuses;

/// The most processes that are shown. JSON has them all.
const MOST_SHOWN: usize = 3;

pub fn lines(program: &Program, host: &Host) -> String {
    let Program { name, ending, seconds, processes, .. } = program;
    let (heading, account) = (paint(STRONG, "Program"), super::text::account(host));
    let mut text = format!("{heading} {name} {ending} after {seconds:.1} s, as {account}\n");
    if let Some(reason) = &program.not_observed {
        text += &format!("  its loader, devices and calls were not observed: {reason}\n");
    }
    for process in processes.iter().take(MOST_SHOWN) {
        if processes.len() > 1 {
            text += &format!("{} {}\n", paint(STRONG, "Process"), process.executable);
        }
        text += &process_lines(process, program.exit_status == Some(0));
    }
    let more = processes.len().saturating_sub(MOST_SHOWN).saturating_add(program.more_processes);
    if more > 0 {
        text += &format!("and {more} more that turned to OpenCL\n");
    }
    text
}

fn process_lines(process: &Process, has_succeeded: bool) -> String {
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
        line(label, &offered_device(device));
    }
    let launched = match process.launches {
        0 => "no kernel".into(),
        launches => counted(launches as usize, "kernel"),
    };
    line("made", &format!("{}, and launched {launched}", counted(process.calls as usize, "call")));
    for call in &process.failed_calls {
        // Programs that work have failed calls too, as when they ask each platform for a GPU.
        if has_succeeded {
            line("went on", &format!("after {}", failed_call(call)));
        } else {
            line("failed", &failed_call(call));
        }
    }
    for function in &process.unfinished_calls {
        line("was in", function);
    }
    text
}

fn offered_device(device: &OfferedDevice) -> String {
    let OfferedDevice { name, kind, platform, driver_version, .. } = device;
    format!("{name} ({kind})  {}", super::devices::platform_and_driver(platform, driver_version))
}

fn failed_call(call: &FailedCall) -> String {
    let name = statuses::label(call.status);
    let mut text = format!("{}: {name} ({})", call.function, call.status);
    if let Some(detail) = &call.detail {
        text += &format!(" for {detail}");
    }
    if call.count > 1 {
        text += &format!(", {} times", call.count);
    }
    text
}
