//! A build's logs and kernels for people.

use super::style::{FAINT, STRONG, mark, paint};
use crate::report::build::Build;
use crate::text::shown;
use picocl_diag_model::report::Status;
use picocl_diag_model::text::bytes;
use std::path::Path;

pub fn report(build: &Build, output: Option<&Path>) -> String {
    let mut text = String::new();
    let margin = format!("  {} ", paint(FAINT, "|"));
    for device in &build.devices {
        let reason = device.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        let title = paint(STRONG, format_args!("{} {}", device.index, device.name));
        text += &format!("{} {title}{reason}\n", mark(device.status));
        for line in device.log.lines() {
            text.extend([&margin, line, "\n"]);
        }
        for kernel in device.kernels.iter().flatten() {
            let (name, arguments) = (paint(STRONG, &kernel.name), kernel.arguments.join(", "));
            text += &format!("  kernel {name}({arguments})\n");
            let (local, private) = (bytes(kernel.local_bytes), bytes(kernel.private_bytes));
            text += &format!(
                "    groups of up to {}, {local} local, {private} private\n",
                kernel.work_group_size
            );
        }
        if device.status == Status::Pass && device.kernels.is_none() {
            text += "  Before OpenCL 1.2, a device cannot list a program's kernels.\n";
        }
    }
    if let Some(output) = output {
        text += &match &build.binary_for {
            Some(index) => format!("Wrote {} for device {index}.\n", shown(output)),
            None => format!("{} was not written.\n", shown(output)),
        };
    }
    text + &super::text::findings(&build.findings)
}
