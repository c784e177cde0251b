//! The report as a block to paste into a bug tracker.

use picocl_diag_model::report::Report;

pub fn report(report: &Report) -> String {
    let host = &report.host;
    let mut body =
        format!("System {}, kernel {}, {}\n", host.system, host.kernel, host.architecture);
    body.extend(report.devices.iter().map(|device| {
        format!("Device {}: {}, driver {}\n", device.name, device.version, device.driver_version)
    }));
    // Whoever reads a bug report cannot ask again with `-v`.
    let body = format!("{body}\n{}", super::style::plain(&super::text::full_report(report)));
    // Inside a fence longer than any run of backticks, nothing is markup.
    let longest = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!(
        "### OpenCL check: {} (diag {})\n\n{fence}text\n{body}{fence}\n",
        report.verdict.name(),
        report.diag_version
    )
}
