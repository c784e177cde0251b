//! `diag build`.

use crate::cli::{self, Common, Format};
use crate::probe::protocol::Task;
use crate::probe::tour::Tour;
use crate::report::Status;
use crate::report::build::Build;
use crate::{files, render, sources};
use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use picocl::DeviceType;
use std::path::Path;

pub fn run(options: &cli::Build, common: &Common) -> Result<bool> {
    let compiler =
        sources::Options::new(&options.options, &options.defines, &options.include_directories)?;
    let source = sources::read(&options.file, &compiler, options.output.as_deref())?;
    let (tour, findings) = super::tour(&Task::Build(source), &options.devices, common)?;
    let mut build = Build::new(&tour, findings);
    if let Some(output) = &options.output {
        build.binary_for = save(&tour, output)?;
    }
    render::print(&match common.format {
        Format::Json => render::json(&build),
        _ => render::build::report(&build, options.output.as_deref()),
    })?;
    Ok(build.findings.is_empty()
        && build.devices.iter().all(|device| device.status == Status::Pass))
}

/// Writes the binary of the device that `Cl::gpu_or_cpu` would pick, and returns its `P:D`.
fn save(tour: &Tour, output: &Path) -> Result<Option<String>> {
    let first = |kind: DeviceType| tour.chosen().find(|(.., device)| device.kind & kind.0 != 0);
    let Some((index, _, device)) =
        [DeviceType::GPU, DeviceType::CPU, DeviceType::ALL].into_iter().find_map(first)
    else {
        return Ok(None);
    };
    let Some(binary) = device.built.as_ref().and_then(|built| built.binary.as_ref()) else {
        return Ok(None);
    };
    files::write_output(output, &BASE64_STANDARD.decode(binary)?)?;
    Ok(Some(index))
}
