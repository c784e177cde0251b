//! `diag build`.

use super::tour;
use crate::cli::{self, Common, Format};
use crate::report::build::Build;
use crate::{files, render, sources};
use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use picocl_diag_inspect::Tour;
use picocl_diag_model::Subject;
use picocl_diag_model::job::Task;
use picocl_diag_model::report::Status;
use picocl_diag_model::run::DeviceKind;
use std::path::Path;

pub fn run(subject: &Subject, options: &cli::Build, common: &Common) -> Result<bool> {
    let compiler =
        sources::Options::new(&options.options, &options.defines, &options.include_directories)?;
    let source = sources::read(&options.file, &compiler, options.output.as_deref())?;
    let (tour, findings) = tour::make(subject, &Task::Build(source), &options.devices, common)?;
    let mut build = Build::new(&tour, findings);
    if let Some(output) = &options.output {
        build.binary_for = save(&tour, output)?;
    }
    let output = match &options.output {
        Some(path) if common.anonymous => path.file_name().map(Path::new),
        path => path.as_deref(),
    };
    render::print(&match common.format {
        Format::Json => render::json(&build),
        _ => render::build::report(&build, output),
    })?;
    Ok(build.findings.is_empty()
        && build.devices.iter().all(|device| device.status == Status::Pass))
}

/// Writes the binary of the device that `Cl::gpu_or_cpu` would pick, and returns its `P:D`.
fn save(tour: &Tour, output: &Path) -> Result<Option<String>> {
    let first = |kind| tour.chosen().find(|(_, _, device)| device.claims(kind));
    let picked = first(DeviceKind::Gpu).or(first(DeviceKind::Cpu)).or(tour.chosen().next());
    let Some((index, _, device)) = picked else { return Ok(None) };
    let Some(binary) = device.built.as_ref().and_then(|built| built.binary.as_ref()) else {
        return Ok(None);
    };
    files::write_output(output, &BASE64_STANDARD.decode(binary)?)?;
    Ok(Some(index))
}
