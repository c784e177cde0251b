//! The safe API on real drivers: every operation on every kind of memory object, every drop order,
//! and the values and states that drivers get wrong.
//!
//! The cases run in a child process, which is started again after each crash, so one run names
//! every case that fails. With `PICOCL_TEST_DRIVER=LIBRARY`, any one of these tests sweeps that
//! driver instead. `PICOCL_TEST_ONLY_CASES=TEXT` runs the cases whose names hold the text.

mod commands;
mod drops;
mod edges;
mod holding;
mod images;
mod kernels;
mod memory;
mod waking;

use picocl::{Context, Device, Elementwise, In, Out, Program, Result, Status};
use picocl_tests::real;
use std::path::PathBuf;
use std::process::Command;

const FIRST_CASE: &str = "PICOCL_TEST_FIRST_CASE";
const ONLY_CASES: &str = "PICOCL_TEST_ONLY_CASES";
const STARTING: &str = "starting case: ";
const FINISHED: &str = "every case has run";

const SOURCE: &str = "kernel void successor(global const uint *in, global uint *out) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
}";

type Successor = Elementwise<'static, (In<u32>, Out<u32>)>;

fn successor(program: &Program<'static>) -> Result<Successor> {
    // SAFETY: the signature matches `SOURCE`, and work item `i` touches only element `i`.
    Ok(unsafe { program.kernel(c"successor")?.elementwise() })
}

/// The program of `SOURCE`, compiled once for the process.
fn program(context: &Context<'static>) -> Result<Program<'static>> {
    static STORED: std::sync::OnceLock<Vec<u8>> = std::sync::OnceLock::new();
    let stored = STORED.get_or_init(|| {
        context.build(SOURCE, c"").unwrap().export(&mut vec![0; 1 << 22]).unwrap().to_vec()
    });
    // SAFETY: the binary must be trusted, and is our own export.
    unsafe { context.program_from_binary(stored) }
}

fn device() -> Device<'static> {
    real::in_process().gpu_or_cpu().unwrap()
}

/// The value, or `None` if the driver refused with one of these statuses.
fn unless_refused<T>(result: Result<T>, statuses: &[Status]) -> Result<Option<T>> {
    match result {
        Err(error) if error.status().is_some_and(|status| statuses.contains(&status)) => Ok(None),
        other => other.map(Some),
    }
}

/// Runs the cases from the one that the parent asked for.
struct Cases {
    first: usize,
    /// Text that a case's name must hold.
    only: String,
    group: &'static str,
    seen: usize,
}

impl Cases {
    fn run(&mut self, name: impl AsRef<str>, case: impl FnOnce() -> Result<()>) {
        let name = format!("{}: {}", self.group, name.as_ref());
        if !name.contains(&self.only) {
            return;
        }
        self.seen += 1;
        if self.seen > self.first {
            println!("\n{STARTING}{name}");
            case().unwrap();
        }
    }
}

fn sweep(test: &str, driver: PathBuf) {
    if let Ok(first) = std::env::var(FIRST_CASE) {
        let only = std::env::var(ONLY_CASES).unwrap_or_default();
        let mut cases = Cases { first: first.parse().unwrap(), only, group: "commands", seen: 0 };
        commands::sweep(&mut cases);
        cases.group = "edges";
        edges::sweep(&mut cases);
        cases.group = "kernels";
        kernels::sweep(&mut cases);
        cases.group = "images";
        images::sweep(&mut cases);
        cases.group = "waking";
        waking::sweep(&mut cases);
        cases.group = "holding";
        holding::sweep(&mut cases);
        cases.group = "drops";
        drops::sweep(&mut cases);
        return println!("{FINISHED}");
    }
    // Not a staged machine: that would hide the GPU of a driver that is being tried.
    let cache = tempfile::tempdir().unwrap();
    let mut child = Command::new("timeout");
    child.arg("900").arg(std::env::current_exe().unwrap()).args([test, "--ignored", "--nocapture"]);
    child.env("PICOCL_TEST_DRIVER", driver).env("RUSTICL_ENABLE", "llvmpipe");
    child.env("XDG_CACHE_HOME", cache.path());
    // Freed memory is overwritten, so that a driver that uses it crashes every time.
    child.env("GLIBC_TUNABLES", "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0");
    let (mut done, mut failures) = (0, 0);
    loop {
        let output = child.env(FIRST_CASE, done.to_string()).output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        let started =
            Vec::from_iter(printed.lines().filter_map(|line| line.strip_prefix(STARTING)));
        done += started.len();
        if !output.status.success() {
            let log = String::from_utf8_lossy(&output.stderr);
            eprintln!("FAILED: {:?}: {}\n{log}", started.last(), output.status);
            failures += 1;
        }
        if printed.contains(FINISHED) || started.is_empty() {
            break;
        }
    }
    println!("{done} cases ran");
    assert!(done > 0 && failures == 0, "{failures} of {done} cases failed");
}

#[test]
#[ignore = "needs PoCL"]
fn pocl_3() {
    sweep("sweep::pocl_3", chosen_or(real::pocl));
}

#[test]
#[ignore = "needs PoCL 7"]
fn pocl_7() {
    sweep("sweep::pocl_7", chosen_or(real::pocl7));
}

#[test]
#[ignore = "needs Rusticl"]
fn rusticl() {
    sweep("sweep::rusticl", chosen_or(real::rusticl));
}

#[test]
#[ignore = "needs Oclgrind"]
fn oclgrind() {
    sweep("sweep::oclgrind", chosen_or(real::oclgrind));
}

fn chosen_or(usual: fn() -> PathBuf) -> PathBuf {
    std::env::var_os("PICOCL_TEST_DRIVER").map_or_else(usual, PathBuf::from)
}
