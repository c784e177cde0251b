//! `diag check`: gather evidence or read it from a file, judge it, and show the report.

use crate::cli::{Check, Common, Format};
use crate::diagnosis::{self, Diagnosis};
use crate::gate::Baseline;
use crate::text::shown;
use crate::{anonymous, files, gate, render, saved};
use anyhow::{Context, Result};
use picocl_diag_model::facts::{Facts, Standing};
use picocl_diag_model::report::Report;
use picocl_diag_model::{Evidence, Subject};
use std::path::{Path, PathBuf};

/// The file name that stands for stdin in `--replay`, and for stdout in `--save`.
const STANDARD_STREAM: &str = "-";

/// Whether a report may go to stdout.
#[derive(PartialEq)]
pub enum Stdout {
    Free,
    /// It is the program's.
    Taken,
}

/// Checks this machine for this shell or another subject, or checks an image.
pub fn run(subject: &Subject, options: &Check, common: &Common) -> Result<bool> {
    let baseline = baseline(options)?;
    let evidence = match options.whom() {
        #[cfg(target_os = "linux")]
        Some(whom) => crate::visit::gather(&whom, subject, common.timeout, options.thorough)?,
        #[cfg(not(target_os = "linux"))]
        Some(_) => anyhow::bail!("--pid, --unit and --user work only on Linux"),
        None => {
            let inspector = diagnosis::inspector(subject, common.timeout);
            let mut evidence =
                diagnosis::gather(&inspector, options.root.as_deref(), options.thorough)?;
            diagnosis::add_environments(subject, &mut evidence, common.timeout)?;
            evidence
        }
    };
    for inspected in evidence.environments.iter().map(|it| &it.evidence).chain([&evidence]) {
        spare_inputs(options, &installed_files(&inspected.facts))?;
    }
    conclude(evidence, baseline, options, common, Stdout::Free)
}

/// Judges saved evidence. The paths in it are another machine's, so none is looked at.
pub fn replay(file: &Path, options: &Check, common: &Common) -> Result<bool> {
    let baseline = baseline(options)?;
    let evidence = if file == Path::new(STANDARD_STREAM) {
        saved::read(std::io::stdin()).context("cannot replay stdin")?
    } else {
        spare_inputs(options, &[file.into()])?;
        let evidence = files::open(file).and_then(saved::read);
        evidence.with_context(|| format!("cannot replay {}", shown(file)))?
    };
    conclude(evidence, baseline, options, common, Stdout::Free)
}

/// Reads the baseline, if there is one. That comes first, so that a bad file wastes no check.
fn baseline(options: &Check) -> Result<Option<Baseline>> {
    let Some(file) = &options.baseline else { return Ok(None) };
    spare_inputs(options, &[file.into()])?;
    Baseline::read(file).map(Some).context("cannot use the baseline")
}

/// Saves the evidence if that was asked for, and shows the report on it.
pub fn conclude(
    mut evidence: Evidence,
    baseline: Option<Baseline>,
    options: &Check,
    common: &Common,
    stdout: Stdout,
) -> Result<bool> {
    let below_baseline = match baseline {
        Some(baseline) => baseline.judge(&evidence, common.anonymous)?,
        None => None,
    };
    if common.anonymous {
        evidence = anonymous::evidence(&evidence)?;
    }
    let saves_to_stdout = options.save.as_deref() == Some(Path::new(STANDARD_STREAM));
    if saves_to_stdout {
        render::print(&saved::text(&evidence)?)?;
    } else if let Some(file) = &options.save {
        files::write_output(file, saved::text(&evidence)?.as_bytes())?;
    }

    let mut report = Diagnosis::of(evidence).report;
    gate::apply(&mut report, &options.require, &options.allow, below_baseline);
    let text = formatted(&report, common);
    match &options.output {
        Some(file) => {
            files::ensure_not_an_input(file, &options.save)?;
            files::write_output(file, render::style::plain(&text).as_bytes())?;
        }
        None if saves_to_stdout || stdout == Stdout::Taken => render::print_aside(&text),
        None => render::print(&text)?,
    }
    Ok(common.accepts(report.verdict))
}

fn formatted(report: &Report, common: &Common) -> String {
    match common.format {
        Format::Text if common.verbose > 0 => render::text::full_report(report),
        Format::Text => render::text::report(report),
        Format::Json => render::json(report),
        Format::Junit => render::junit::report(report, common.deny.is_some()),
        Format::Prometheus => render::prometheus::report(report),
        Format::Markdown => render::markdown::report(report),
    }
}

/// Refuses to write the evidence or the report over a file that the check reads.
pub fn spare_inputs(options: &Check, inputs: &[PathBuf]) -> Result<()> {
    for output in options.save.iter().chain(&options.output) {
        files::ensure_not_an_input(output, inputs)?;
    }
    Ok(())
}

/// The registrations and libraries that the check has read.
pub fn installed_files(facts: &Facts) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in facts.entries.iter().filter(|entry| entry.standing != Standing::Misnamed) {
        files.extend(entry.source.file());
    }
    for layer in &facts.layers {
        files.extend(layer.source.file());
        files.extend(&layer.library.real);
    }
    files.extend(facts.libraries.iter().flat_map(|library| &library.real));
    files.extend(facts.loaders.iter().flat_map(|loader| &loader.library.real));
    files.into_iter().map(|file| facts.host.outside(file).to_path()).collect()
}
