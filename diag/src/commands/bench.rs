//! `diag bench`.

use super::tour;
use crate::cli::{self, Common, Format};
use crate::render;
use crate::report::bench::Bench;
use anyhow::Result;
use picocl_diag_model::Subject;
use picocl_diag_model::job::Task;
use std::io::IsTerminal;
use std::time::Instant;

pub fn run(subject: &Subject, options: &cli::Bench, common: &Common) -> Result<bool> {
    let started = Instant::now();
    let (tour, findings) =
        tour::make(subject, &Task::Bench(options.tests.clone()), &options.devices, common)?;
    let bench = Bench::new(&tour, findings, started.elapsed().as_secs_f64());
    render::print(&match common.format {
        Format::Json => render::json(&bench),
        _ => render::bench::report(&bench, std::io::stdout().is_terminal()),
    })?;
    Ok(bench.findings.is_empty() && bench.devices.iter().all(|device| device.failed.is_empty()))
}
