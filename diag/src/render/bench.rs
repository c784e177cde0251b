//! The benchmark's figures for people.

use super::style::{ACCENT, BAD, FAINT, STRONG, paint};
use crate::measurements::{self, Measurement};
use crate::report::bench::{Bench, Device, Launch};
use picocl_diag_model::text::duration;

const BAR_WIDTH: f64 = 20.0;

const HOST_CLOCK: &str =
    "  Kernels were timed by the host's clock: the device's event times cannot be trusted.";

/// With `bars`, each rate gets a bar, scaled to the largest of its kind on that device.
pub fn report(bench: &Bench, bars: bool) -> String {
    let mut text = String::new();
    for device in &bench.devices {
        text += &device_lines(device, bars).join("\n");
        text += "\n\n";
    }
    text += &super::text::findings(&bench.findings);
    text + &format!("Done in {:.1} s\n", bench.seconds)
}

fn device_lines(device: &Device, bars: bool) -> Vec<String> {
    let title = paint(STRONG, format_args!("{} {}", device.index, device.name));
    let mut lines = vec![format!("{title}  {}", paint(FAINT, &device.driver))];
    for measurement in &measurements::ALL {
        if let Some(result) = result(device, measurement, bars) {
            lines.push(format!("  {:<16}{result}", measurement.label));
        }
    }
    if let Some(launch) = &device.launch {
        lines.push(launch_line(launch));
    }
    if device.details.iter().any(|(key, detail)| is_kernel(key) && detail.clock == "host") {
        lines.push(HOST_CLOCK.into());
    }
    lines
}

/// The figure, or why there is none. There is nothing to say of one that was not asked for.
fn result(device: &Device, measurement: &Measurement, bars: bool) -> Option<String> {
    let Measurement { key, unit, .. } = *measurement;
    if let Some(reason) = device.skipped.get(key) {
        return Some(paint(FAINT, format_args!("skipped: {reason}")));
    }
    if let Some(fault) = device.failed.get(key) {
        return Some(format!("{} {fault}", paint(BAD, "FAIL")));
    }
    let (median, detail) = (*device.results.get(key)?, device.details.get(key)?);
    // Smaller figures get more decimals.
    let decimals = [1000.0, 10.0, 1.0, 0.1, 0.01].iter().filter(|&&bound| median < bound).count();
    let spread = format!("±{:.1}%", detail.spread * 50.0);
    let mut text = format!("{median:>9.decimals$} {unit:<6} {spread:>6}  ");
    if bars {
        text += &paint(ACCENT, format_args!("{:<21}", bar(device, measurement, median)));
    }
    Some(text + &paint(FAINT, &detail.settings))
}

fn launch_line(launch: &Launch) -> String {
    let time = |nanos: u64| duration(nanos as f64);
    let mut line = String::from("  One multiply: ");
    if let Some(stamps) = launch.device_ns {
        let [_, submit, start, end] = stamps.map(time);
        line += &format!("queued 0, submit {submit}, start {start}, end {end}; ");
    }
    format!("{line}the host waited {}", time(launch.host_ns))
}

/// Whether a measurement times a kernel, which the device's own clock should do.
fn is_kernel(key: &str) -> bool {
    key.ends_with("ops") || ["global_gbps", "multiply_gbps", "local_gbps"].contains(&key)
}

fn bar(device: &Device, measurement: &Measurement, value: f64) -> String {
    if !measurement.is_rate() {
        return String::new();
    }
    let mut largest = value;
    for other in measurements::ALL.iter().filter(|other| other.kind == measurement.kind) {
        if let Some(&figure) = device.results.get(other.key) {
            largest = largest.max(figure);
        }
    }
    let eighths = (value / largest * BAR_WIDTH * 8.0).ceil() as usize;
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}
