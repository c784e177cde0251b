//! Runs the cases, keeps their evidence, and judges kept evidence again.

use crate::Options;
use crate::cases::{self, Case, Knockout};
use crate::record::Touched;
use crate::run::{Ended, run};
use crate::score::{Bare, Report, Trial};
use crate::stage::{self, Order};
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;
use std::time::Duration;

/// The file of kept results, with a line of JSON for each case.
const RESULTS: &str = "cases.jsonl";

/// The exit status with which `diag` says that it failed itself.
const DIAG_FAILED: i32 = 2;

struct Sweep<'a> {
    options: &'a Options,
    driver: &'a str,
    bare: &'a Path,
    mount_point: tempfile::TempDir,
    /// After how long the bare check, or one call under `diag`, counts as hung.
    patience: Duration,
}

/// Records a healthy run, and tries the cases that the options select.
pub fn sweep(options: &Options) -> Result<Vec<Trial>> {
    let mut sweep = Sweep {
        options,
        driver: options.driver.as_deref().context("no driver")?,
        bare: options.bare.as_deref().context("no bare check")?,
        mount_point: tempfile::tempdir()?,
        patience: Duration::from_secs(300),
    };
    let recorded = sweep.staged(None, sweep.bare, &[], true)?;
    ensure!(recorded.status.success(), "cannot record a healthy run: {}", recorded.log);
    let touched: Touched = serde_json::from_str(&recorded.output)?;
    let mut cases = cases::all(&touched, sweep.driver);
    println!("These belong to one process, so /proc stands for them: {:?}", touched.per_process);
    if nix::unistd::getuid().is_root() {
        println!("The kernel does not hold the machine's real root to NPROC");
    }
    let total = cases.len();
    cases.retain(|case| options.selects(case));
    if let Some(count) = options.sample {
        fastrand::Rng::with_seed(options.seed).shuffle(&mut cases);
        cases.truncate(count);
    }
    println!("{}: {} of {total} cases", sweep.driver, cases.len());
    if options.list {
        cases.iter().for_each(|case| println!("{}", case.title()));
        return Ok(Vec::new());
    }

    let healthy = sweep.staged(None, &options.diag, &["--format", "json"], false)?;
    ensure!(healthy.status.success(), "diag fails unharmed: {}{}", healthy.output, healthy.log);
    sweep.patience = Duration::from_secs_f64((10.0 * healthy.seconds).max(20.0));
    if let Some(directory) = &options.keep {
        fs::create_dir_all(directory)?;
    }
    side_by_side(options, cases, |case| {
        let trial = sweep.attempt(case, healthy.seconds)?;
        eprintln!("{}: {:?}", trial.case.title(), trial.grade());
        if let Some(directory) = &options.keep {
            let mut file =
                fs::File::options().create(true).append(true).open(directory.join(RESULTS))?;
            file.write_all((serde_json::to_string(&trial)? + "\n").as_bytes())?;
        }
        Ok(trial)
    })
}

impl Sweep<'_> {
    fn attempt(&self, case: Case, healthy_seconds: f64) -> Result<Trial> {
        let knockout = Some(&case.knockout);
        let checked = self.staged(knockout, self.bare, &[], false)?;
        let bare = if checked.status.success() {
            Bare::Works
        } else if checked.status.code() == Some(stage::NOT_STAGED.into()) {
            Bare::NotStaged
        } else if self.staged(knockout, &self.options.trivial, &[], false)?.status.success() {
            Bare::Fails
        } else {
            Bare::NothingStarts
        };
        let mut trial = Trial {
            case: case.clone(),
            bare,
            bare_ending: checked.summary(),
            bare_seconds: checked.seconds,
            diag_ending: String::new(),
            has_given_up: false,
            diag_seconds: 0.0,
            healthy_seconds,
            evidence: None,
            report: None,
        };
        if matches!(bare, Bare::NotStaged | Bare::NothingStarts) {
            return Ok(trial);
        }

        // Evidence leaves by the pipe, because the knock-out may not let diag write a file.
        let output =
            if self.options.keep.is_some() { ["--save", "-"] } else { ["--format", "json"] };
        let timeout = self.patience.as_secs().to_string();
        let arguments = [output[0], output[1], "--timeout", &timeout];
        let judged = self.staged(knockout, &self.options.diag, &arguments, false)?;
        (trial.diag_ending, trial.diag_seconds) = (judged.summary(), judged.seconds);
        trial.has_given_up = judged.status.code() == Some(DIAG_FAILED);
        match &self.options.keep {
            Some(directory) if !judged.output.is_empty() => {
                let name = case.title().replace(['/', ' '], "_") + ".json";
                fs::write(directory.join(&name), judged.output)?;
                trial.report = replay(self.options, &directory.join(&name))?;
                trial.evidence = Some(name);
            }
            _ => trial.report = serde_json::from_str(&judged.output).ok(),
        }
        Ok(trial)
    }

    fn staged(
        &self,
        knockout: Option<&Knockout>,
        program: &Path,
        arguments: &[&str],
        is_recorded: bool,
    ) -> Result<Ended> {
        let order = Order {
            mount_point: self.mount_point.path().into(),
            driver: self.driver.into(),
            knockout: knockout.cloned(),
            program: std::path::absolute(program)?,
            arguments: arguments.iter().map(|word| word.to_string()).collect(),
            is_recorded,
        };
        let mut command = Command::new(std::env::current_exe()?);
        command.env_clear().env("HOME", stage::HOME).env("TMPDIR", stage::TEMPORARY);
        command.envs(std::env::vars_os().filter(|(it, _)| it == "PATH" || it == "LD_LIBRARY_PATH"));
        for setting in &self.options.env {
            let (name, value) = setting.split_once('=').context("--env takes NAME=VALUE")?;
            command.env(name, value);
        }
        // diag may wait out a hang several times.
        let patience = self.patience * if program == self.options.diag { 6 } else { 1 };
        run(command.env(stage::ORDER, serde_json::to_string(&order)?), patience)
    }
}

/// Judges kept evidence with today's `diag`.
pub fn rescore(options: &Options, directory: &Path) -> Result<Vec<Trial>> {
    let mut latest = BTreeMap::new();
    for line in fs::read_to_string(directory.join(RESULTS))?.lines() {
        let trial: Trial = serde_json::from_str(line)?;
        if options.selects(&trial.case) {
            latest.insert(trial.case.title(), trial);
        }
    }
    side_by_side(options, latest.into_values().collect(), |mut trial| {
        if let Some(name) = &trial.evidence {
            trial.report = replay(options, &directory.join(name))?;
        }
        Ok(trial)
    })
}

fn replay(options: &Options, evidence: &Path) -> Result<Option<Report>> {
    let mut command = Command::new(&options.diag);
    let output = command.args(["--format", "json", "--replay"]).arg(evidence).output()?;
    std::io::stderr().write_all(&output.stderr)?;
    Ok(serde_json::from_slice(&output.stdout).ok())
}

fn side_by_side<T: Send>(
    options: &Options,
    items: Vec<T>,
    work: impl Fn(T) -> Result<Trial> + Sync,
) -> Result<Vec<Trial>> {
    let queue = Mutex::new(items.into_iter());
    let next = || queue.lock().unwrap().next();
    let mut trials = Vec::new();
    std::thread::scope(|scope| {
        let worker = || std::iter::from_fn(next).map(&work).collect::<Result<Vec<_>>>();
        let workers: Vec<_> = (0..options.jobs.get()).map(|_| scope.spawn(worker)).collect();
        for worker in workers {
            trials.extend(worker.join().unwrap()?);
        }
        anyhow::Ok(())
    })?;
    trials.sort_by_key(|trial| trial.case.title());
    Ok(trials)
}
