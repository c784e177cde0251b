//! `diag check`: collect, probe, judge, render.

use crate::cli::{Check, Common, Format};
use crate::evidence::Evidence;
use crate::facts::{Facts, Source, Standing};
use crate::finding::Finding;
use crate::probe::{Prober, plan};
use crate::report::Report;
use crate::{collect, files, gate, render, rules};
use anyhow::Result;
use std::path::PathBuf;
use std::time::Instant;

pub fn run(options: &Check, common: &Common) -> Result<bool> {
    let (evidence, _, mut report) = diagnose(options, common)?;
    gate::apply(&mut report, &options.require, &options.allow);
    let text = match common.format {
        Format::Text => render::text::report(&report),
        Format::Json => render::json(&report),
        Format::Junit => render::junit::report(&report, common.deny.is_some()),
        Format::Prometheus => render::prometheus::report(&report),
        Format::Markdown => {
            report.anonymise(&evidence.facts.host);
            render::markdown::report(&report)
        }
    };
    match &options.output {
        Some(file) => {
            files::ensure_not_an_input(file, installed_files(&evidence.facts))?;
            files::write_output(file, render::plain(&text).as_bytes())?;
        }
        None => render::print(&text)?,
    }
    Ok(common.accepts(report.verdict))
}

/// The registrations and libraries that the check has read.
fn installed_files(facts: &Facts) -> Vec<PathBuf> {
    let registrations = facts.entries.iter().filter(|entry| entry.standing != Standing::Misnamed);
    let sources = registrations.map(|entry| &entry.source);
    let sources = sources.chain(facts.layers.iter().map(|layer| &layer.source));
    let libraries = facts.drivers.iter();
    let libraries = libraries.chain(facts.loaders.iter().map(|loader| &loader.library));
    let libraries = libraries.chain(facts.layers.iter().map(|layer| &layer.library));
    let files = sources.filter_map(Source::file);
    let files = files.chain(libraries.filter_map(|library| library.real.as_deref()));
    files.map(|file| facts.host.outside(file)).collect()
}

pub fn diagnose(options: &Check, common: &Common) -> Result<(Evidence, Vec<Finding>, Report)> {
    let started = Instant::now();
    let facts = collect::facts(options.root.as_deref(), collect::Depth::Everything)?;
    let mut evidence = plan::gather(facts, options.thorough, &Prober::new(common.timeout))?;
    let changed = rules::changed_files(&evidence);
    collect::footing(&mut evidence.facts, changed);
    log::trace!(
        "evidence: {}",
        serde_json::to_string(&evidence).unwrap_or_else(|error| error.to_string())
    );
    let findings = rules::judge(&evidence);
    let report = Report::new(&evidence, &findings, started.elapsed());
    Ok((evidence, findings, report))
}
