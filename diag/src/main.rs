//! `diag` checks an OpenCL install, and names the cause and the fix of whatever is wrong.
//!
//! Data flows one way: `collect` reads `facts`, `probe` adds what each `child` saw to make the
//! `evidence`, `rules` turn that into findings, and `render` shows the `report`.

// Most facts, and the fixes for them, exist only on Unix.
#![cfg_attr(windows, allow(dead_code))]
// Clippy asks this of constant initialisers too where threads use the system's key storage.
#![cfg_attr(not(target_os = "linux"), allow(clippy::missing_const_for_thread_local))]

mod action;
mod child;
mod cli;
mod collect;
mod commands;
mod evidence;
mod facts;
mod files;
mod finding;
mod fleet;
mod gate;
mod known;
mod probe;
mod properties;
mod redact;
mod render;
mod repair;
mod report;
mod rules;
mod sources;
mod text;

use anyhow::Result;
use clap::Parser;
use cli::{Cli, Command, Format};
use std::io::Write;
use std::process::ExitCode;

const FOUND_ERRORS: u8 = 1;
const DIAG_FAILED: u8 = 2;

fn main() -> ExitCode {
    let first_argument = std::env::args_os().nth(1).unwrap_or_default();
    let outcome = match first_argument.to_str() {
        Some(probe::protocol::CHILD_FLAG) => child::main().map(|()| true),
        #[cfg(windows)]
        Some(probe::system::SWEEPER_FLAG) => child::sweeper::main().map(|()| true),
        _ => run(&Cli::parse()),
    };
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => FOUND_ERRORS.into(),
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "diag: {}", text::printable(format!("{error:#}")));
            DIAG_FAILED.into()
        }
    }
}

fn run(cli: &Cli) -> Result<bool> {
    let level = ["warn", "info", "debug", "trace"][usize::from(cli.common.verbose).min(3)];
    env_logger::Builder::from_env(env_logger::Env::new().default_filter_or(level)).init();
    let is_check = matches!(cli.command, None | Some(Command::Check(_)));
    anyhow::ensure!(
        is_check || matches!(cli.common.format, Format::Text | Format::Json),
        "only `check` has that format; use text or json"
    );
    let has_check_options = cli.check != cli::Check::default();
    match &cli.command {
        None => commands::check::run(&cli.check, &cli.common),
        Some(Command::Check(check)) if *check == cli::Check::default() => {
            commands::check::run(&cli.check, &cli.common)
        }
        Some(_) if has_check_options => {
            anyhow::bail!("the options of `check` go together, after that word")
        }
        Some(Command::Check(check)) => commands::check::run(check, &cli.common),
        Some(Command::Info(options)) => commands::info::run(options, &cli.common),
        Some(Command::Build(options)) => commands::build::run(options, &cli.common),
        Some(Command::Bench(options)) => commands::bench::run(options, &cli.common),
        Some(Command::Fix(options)) => commands::fix::run(options, &cli.common),
        Some(Command::Diff { before, after }) => commands::diff::run(before, after, &cli.common),
        Some(Command::Summary { reports }) => commands::summary::run(reports, &cli.common),
        #[cfg(feature = "manual")]
        Some(Command::Manual { directory }) => commands::manual::run(directory),
        Some(Command::Explain { code }) => commands::explain::run(code.as_deref(), &cli.common),
    }
}
