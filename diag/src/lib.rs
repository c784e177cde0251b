//! The `diag` program: its commands, its repairs and its formats.
//!
//! Data flows one way. `picocl-diag-inspect` gathers *evidence* about a *subject*, or [`saved`]
//! reads it from a file. `picocl-diag-rules` turns it into findings and a report, and `render`
//! shows that. The public items are for tests and fuzzers, and may change in any release.

pub mod anonymous;
mod cli;
mod commands;
mod diagnosis;
mod files;
mod fleet;
mod gate;
mod measurements;
mod question;
mod redact;
mod render;
mod repair;
mod report;
pub mod saved;
mod sources;
#[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
mod stack;
mod text;
#[cfg(target_os = "linux")]
mod visit;

#[cfg(unix)]
pub use files::survive;

use anyhow::Result;
use clap::Parser;
use cli::{Cli, Command, Format};
use picocl_diag_inspect::{child_main, is_child, this_process};
use picocl_diag_model::text::printable;
use std::io::{IoSlice, Write};

const ALL_WELL: u8 = 0;
const FOUND_ERRORS: u8 = 1;
const DIAG_FAILED: u8 = 2;

/// Runs the program with this process's arguments, and returns its exit status.
pub fn main() -> u8 {
    let parent = || {
        #[cfg(target_os = "linux")]
        if picocl_diag_inspect::visit::is_visitor() {
            return visit::visitor_main().map(|()| true);
        }
        run(Cli::parse())
    };
    #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
    let parent = || stack::with_enough(parent);
    let outcome = if is_child() { child_main().map(|()| true) } else { parent() };
    match outcome {
        Ok(true) => ALL_WELL,
        Ok(false) => FOUND_ERRORS,
        Err(error) => {
            let line = format!("diag: {}\n", printable(format!("{error:#}")));
            if std::io::stderr().write_all(line.as_bytes()).is_err() {
                // The error may be that a filter denies `write`, and this is another call.
                let _ = std::io::stderr().write_vectored(&[IoSlice::new(line.as_bytes())]);
            }
            DIAG_FAILED
        }
    }
}

/// Runs a command, and returns whether all was well. This is the one place that makes a subject.
fn run(cli: Cli) -> Result<bool> {
    start_log(cli.common.verbose);
    #[cfg(unix)]
    survive(libc::SIGXFSZ);
    let (command, mut common) = cli.into_command()?;
    // Markdown is for pasting into a public place.
    common.anonymous |= common.format == Format::Markdown;
    let common = &common;
    match &command {
        Command::Check(options) => match &options.replay {
            Some(file) => commands::check::replay(file, options, common),
            None => commands::check::run(&this_process(), options, common),
        },
        Command::Run(options) => commands::run::run(&this_process(), options, common),
        Command::Info(options) => commands::info::run(&this_process(), options, common),
        Command::Build(options) => commands::build::run(&this_process(), options, common),
        Command::Bench(options) => commands::bench::run(&this_process(), options, common),
        Command::Fix(options) => commands::fix::run(&this_process(), options, common),
        Command::Diff { before, after } => commands::diff::run(before, after, common),
        Command::Summary { reports } => commands::summary::run(reports, common),
        Command::Explain { code, words } => commands::explain::run(code.as_deref(), words, common),
        #[cfg(feature = "manual")]
        Command::Manual { directory } => commands::manual::run(directory),
    }
}

fn start_log(verbosity: u8) {
    let level = match verbosity {
        0 => "warn",
        1 => "info",
        2 => "debug",
        _ => "trace",
    };
    env_logger::Builder::from_env(env_logger::Env::new().default_filter_or(level)).init();
}
