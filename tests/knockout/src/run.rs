//! Runs a command for a limited time.

use anyhow::Result;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use std::io::Read;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

/// A command that has ended, or was killed.
pub struct Ended {
    pub status: ExitStatus,
    pub output: String,
    pub log: String,
    pub seconds: f64,
}

impl Ended {
    /// How it ended, and the last thing that it complained of.
    pub fn summary(&self) -> String {
        let last = self.log.lines().rfind(|line| !line.is_empty() && !line.starts_with("note:"));
        format!("{} {}", self.status, last.unwrap_or_default())
    }
}

/// Runs a command, and kills its process group if it outlasts `patience`. Its output goes through
/// pipes, which a limit on file size does not touch.
pub fn run(command: &mut Command, patience: Duration) -> Result<Ended> {
    let started = Instant::now();
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.process_group(0).spawn()?;
    let texts = [collect(child.stdout.take()), collect(child.stderr.take())];
    while child.try_wait()?.is_none() {
        if started.elapsed() > patience {
            killpg(Pid::from_raw(child.id().try_into()?), Signal::SIGKILL)?;
            break;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    let (status, seconds) = (child.wait()?, started.elapsed().as_secs_f64());
    // A helper that outlives the command may hold a pipe open.
    let [output, log] = texts.map(|it| it.recv_timeout(Duration::from_secs(5)).unwrap_or_default());
    Ok(Ended { status, output, log, seconds })
}

fn collect(pipe: Option<impl Read + Send + 'static>) -> Receiver<String> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let mut bytes = Vec::new();
        if let Some(mut pipe) = pipe {
            _ = pipe.read_to_end(&mut bytes);
        }
        _ = sender.send(String::from_utf8_lossy(&bytes).into_owned());
    });
    receiver
}
