//! The command line.

use crate::gate::Requirement;
use crate::measurements;
use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use picocl_diag_model::job::Selector;
use picocl_diag_model::report::Verdict;
use picocl_diag_model::visit::Whom;
use picocl_diag_rules::RULES;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

/// Checks an OpenCL install, and names the cause and the fix of whatever is wrong.
#[derive(Debug, Parser)]
#[command(
    name = "diag",
    version,
    after_help = "Exit status: 0 no errors, 1 at least one error, 2 bad usage or diag itself failed."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub common: Common,
    #[command(flatten, next_help_heading = "Options of check")]
    pub check: Check,
}

#[derive(Debug, Subcommand)]
pub enum Command {
    /// Run the whole diagnosis (the default)
    Check(Check),
    /// Run a program, and say what OpenCL did for it and why
    Run(Run),
    /// Show every platform and device property
    Info(Info),
    /// Build a kernel file on the devices
    Build(Build),
    /// Measure bandwidth, compute, transfers and latency
    Bench(Bench),
    /// Show the causes and fixes of a finding or of an OpenCL status
    Explain {
        /// A code such as driver-crash, a status such as -1001 or CL_OUT_OF_RESOURCES, or a message that holds one; every finding if left out
        #[arg(allow_hyphen_values = true)]
        code: Option<String>,
        /// The rest of a message that was pasted without quotes
        #[arg(allow_negative_numbers = true)]
        words: Vec<String>,
    },
    /// Show the repairs that are certain; make or undo them
    Fix(Fix),
    /// Compare two JSON reports of check or of bench; exit 1 on a regression
    Diff { before: PathBuf, after: PathBuf },
    /// Sum up many hosts' JSON reports
    Summary {
        /// Files, or directories of .json files
        #[arg(required = true)]
        reports: Vec<PathBuf>,
    },
    #[cfg(feature = "manual")]
    #[command(hide = true)]
    Manual { directory: PathBuf },
}

#[derive(Debug, Default, PartialEq, Args)]
pub struct Check {
    /// Also run the deeper tests of the devices and the loader
    #[arg(long, conflicts_with = "root")]
    pub thorough: bool,
    /// Check as this running process, with its account, variables, limits, mounts and loader
    #[arg(long, value_name = "N", conflicts_with_all = ["unit", "user", "root", "replay"])]
    pub pid: Option<u32>,
    /// Check in a copy of this systemd service, and find the setting that breaks it
    #[arg(long, value_name = "NAME", conflicts_with_all = ["user", "root", "replay"])]
    pub unit: Option<String>,
    /// Check as this account, with its groups and its home
    #[arg(long, value_name = "NAME", conflicts_with_all = ["root", "replay"])]
    pub user: Option<String>,
    /// Inspect a mounted image instead of this machine, and run none of it
    #[arg(long, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Fail unless a working device is all of these: gpu, cpu, count=2, vendor=TEXT, name=TEXT, platform=TEXT, driver=580.82, version=1.2, memory=8GiB, extension=NAME
    #[arg(long, value_name = "TERM,...", conflicts_with = "root")]
    pub require: Vec<Requirement>,
    /// Fail if this machine offers less than the one whose JSON report this is
    #[arg(long, value_name = "REPORT", conflicts_with = "root")]
    pub baseline: Option<PathBuf>,
    /// Make a note of each finding with this code
    #[arg(long, value_name = "CODE", value_delimiter = ',', hide_possible_values = true, value_parser = PossibleValuesParser::new(RULES.iter().map(|rule| rule.code)))]
    pub allow: Vec<String>,
    /// Write the report to this file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write the evidence to this file, for --replay; - is stdout
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// Judge saved evidence instead of this machine, and run nothing; - is stdin
    #[arg(long, value_name = "FILE", conflicts_with_all = ["root", "thorough"])]
    pub replay: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Run {
    /// Write the report to this file, and not to stderr
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Write the evidence to this file, for --replay
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// The program, and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    pub words: Vec<OsString>,
}

#[derive(Debug, Args)]
pub struct Fix {
    /// Make the repairs, then check again
    #[arg(long, conflicts_with = "undo")]
    pub apply: bool,
    /// Take back the last repair
    #[arg(long)]
    pub undo: bool,
    /// Where journals are kept [default: /var/lib/picocl, or %ProgramData%\picocl]
    #[arg(long, value_name = "DIR")]
    pub state_dir: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Devices {
    /// Only these devices: P:D or P as `diag info -l` numbers them, a type such as gpu, or part of a name
    #[arg(short = 'd', long = "device", value_name = "DEVICE")]
    pub chosen: Vec<Selector>,
}

#[derive(Debug, Args)]
pub struct Info {
    #[command(flatten)]
    pub devices: Devices,
    /// Only list the platforms and devices
    #[arg(short, long)]
    pub list: bool,
    /// Print clinfo's raw lines
    #[arg(long)]
    pub raw: bool,
    /// Only the properties whose names hold this, as raw lines
    #[arg(long = "prop", value_name = "NAME", conflicts_with = "list")]
    pub properties: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Build {
    /// The OpenCL C file. Its includes are looked for beside it
    pub file: PathBuf,
    #[command(flatten)]
    pub devices: Devices,
    /// Options for the compiler, such as "-cl-std=CL2.0 -Werror"
    #[arg(long, default_value = "", allow_hyphen_values = true, hide_default_value = true)]
    pub options: String,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Look for includes here too
    #[arg(short = 'I', value_name = "DIR")]
    pub include_directories: Vec<PathBuf>,
    /// Write a binary for picocl to load, for the first chosen GPU, else CPU
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct Bench {
    #[command(flatten)]
    pub devices: Devices,
    /// Only these measurements
    #[arg(short, long = "test", value_name = "NAME", value_delimiter = ',', value_parser = measurements::GROUPS)]
    pub tests: Vec<String>,
}

#[derive(Debug, Args)]
pub struct Common {
    /// How to print the result. The last three are for check and run
    #[arg(long, global = true, value_enum, default_value_t = Format::Text)]
    pub format: Format,
    /// How long one driver call may take
    #[arg(long, global = true, value_name = "SECONDS", default_value = "60", value_parser = seconds)]
    pub timeout: Duration,
    /// Exit with status 1 on warnings too
    #[arg(long, global = true, value_enum)]
    pub deny: Option<Deny>,
    /// Leave out the names of the account, the host and private directories. Markdown implies it
    #[arg(long, global = true)]
    pub anonymous: bool,
    /// Show every driver and note, and log to stderr; twice for every driver call
    #[arg(short, long, global = true, action = ArgAction::Count)]
    pub verbose: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Junit,
    Prometheus,
    Markdown,
}

impl Cli {
    /// The command that was meant, which is `check` if none was named. It is an error if an option
    /// does not go with it.
    pub fn into_command(self) -> Result<(Command, Common)> {
        let Self { command, common, check } = self;
        let command = match command {
            None => Command::Check(check),
            Some(Command::Check(after_word)) if after_word == Check::default() => {
                Command::Check(check)
            }
            Some(command) if check == Check::default() => command,
            Some(_) => bail!("the options of `check` go together, after that word"),
        };
        let is_check = matches!(command, Command::Check(_) | Command::Run(_));
        ensure!(
            is_check || matches!(common.format, Format::Text | Format::Json),
            "only `check` and `run` have that format; use text or json"
        );
        let is_tour = matches!(command, Command::Info(_) | Command::Build(_) | Command::Bench(_));
        ensure!(
            is_check || is_tour || !common.anonymous,
            "--anonymous is for `check`, `run`, `info`, `build` and `bench`"
        );
        Ok((command, common))
    }
}

impl Check {
    /// The subject that the options name in place of this shell.
    pub fn whom(&self) -> Option<Whom> {
        let process = self.pid.map(Whom::Process);
        process.or(self.unit.clone().map(Whom::Unit)).or(self.user.clone().map(Whom::Account))
    }
}

impl Common {
    /// Whether a verdict gives exit status 0.
    pub fn accepts(&self, verdict: Verdict) -> bool {
        match verdict {
            Verdict::Pass => true,
            Verdict::Warn => self.deny.is_none(),
            Verdict::Fail => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Deny {
    Warnings,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above 0")
}
