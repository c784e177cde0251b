//! The knock-out sweep: takes away, in turn, each thing that a healthy OpenCL run uses, and scores
//! whether `diag` names it. It shares no code with `diag`, and needs no other tool.

mod cases;
mod record;
mod run;
mod score;
mod stage;
mod sweep;

use anyhow::Result;
use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;

/// Knocks out each file, limit and system call that a driver uses, and scores diag's answers.
/// Exits with 1 if the scores are below the bar.
#[derive(Parser)]
struct Options {
    /// The driver's library, as an .icd file would name it
    #[arg(required_unless_present = "rescore")]
    driver: Option<String>,
    /// The diag to score
    #[arg(long, value_name = "FILE")]
    diag: PathBuf,
    /// tests/peers/bare_check.c, compiled
    #[arg(long, value_name = "FILE", required_unless_present = "rescore")]
    bare: Option<PathBuf>,
    /// A trivial C program. Where it fails too, no dynamic program can start
    #[arg(long, value_name = "FILE", default_value = "/bin/true")]
    trivial: PathBuf,
    /// A variable that the driver needs. Only PATH and LD_LIBRARY_PATH are inherited
    #[arg(long, value_name = "NAME=VALUE")]
    env: Vec<String>,
    /// How many cases run side by side
    #[arg(long, default_value = "1")]
    jobs: std::num::NonZeroUsize,
    /// Run only this many cases, drawn at random
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// The seed for --sample
    #[arg(long, default_value = "1")]
    seed: u64,
    /// Take only the cases whose title holds this text; may be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Print the cases, and run none
    #[arg(long)]
    list: bool,
    /// Keep each case's evidence and results here. A later sweep replaces the cases that it repeats
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// Judge what --keep saved with `diag --replay`, and run no driver
    #[arg(long, value_name = "DIR", conflicts_with_all = ["driver", "keep", "sample"])]
    rescore: Option<PathBuf>,
}

impl Options {
    fn selects(&self, case: &cases::Case) -> bool {
        self.only.is_empty() || self.only.iter().any(|text| case.title().contains(text))
    }
}

fn main() -> Result<ExitCode> {
    if let Ok(order) = std::env::var(stage::ORDER) {
        return Ok(stage::enter(&order));
    }
    let options = Options::parse();
    let results = match &options.rescore {
        Some(directory) => sweep::rescore(&options, directory)?,
        None => sweep::sweep(&options)?,
    };
    let is_good = options.list || score::print(&results);
    Ok(if is_good { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
