//! `diag run`: run a program, and diagnose OpenCL as that program met it.

use super::check::{Stdout, conclude, installed_files, spare_inputs};
use crate::cli::{Check, Common, Run};
use crate::diagnosis;
use anyhow::{Context, Result, ensure};
use picocl_diag_inspect::program::{self, Observed};
use picocl_diag_model::Subject;
use picocl_diag_rules::program as rules;
use std::path::{Path, PathBuf};

pub fn run(subject: &Subject, options: &Run, common: &Common) -> Result<bool> {
    let (name, arguments) = options.words.split_first().context("name a program to run")?;
    let outputs =
        Check { output: options.output.clone(), save: options.save.clone(), ..Check::default() };
    // The program may run for hours, so a mistake in these has to show first.
    spare_inputs(&outputs, &Vec::from_iter(options.words.iter().map(PathBuf::from)))?;
    for directory in options.output.iter().chain(&options.save).filter_map(|file| file.parent()) {
        let exists = directory == Path::new("") || directory.is_dir();
        ensure!(exists, "cannot write into {}, which is no directory", directory.display());
    }

    let Observed { mut observation, subjects, at_start } =
        program::observe(subject, name, arguments)?;
    observation.subject = rules::most_troubled(&observation);
    let subject = observation.subject.map_or(&at_start, |place| &subjects[place]);
    let inspector = diagnosis::inspector(subject, common.timeout);
    let mut evidence = inspector.read_facts()?;
    evidence.observation = Some(observation.clone());
    if rules::needs_diagnosis(&evidence) {
        observation.is_diagnosed = true;
        evidence = inspector.inspect(None, false)?;
        evidence.observation = Some(observation);
        diagnosis::complete(&inspector, &mut evidence)?;
    }
    spare_inputs(&outputs, &installed_files(&evidence.facts))?;
    conclude(evidence, None, &outputs, common, Stdout::Taken)
}
