//! The visitor's reply. The subject's own code can print to the same pipe, or flood it.

use anyhow::{Result, bail, ensure};
use picocl_diag_model::Evidence;
use picocl_diag_model::text::each_line;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::io::{self, PipeReader, Read, Write};
use std::time::{Duration, Instant};

/// What the line with the evidence starts with.
const MARK: &str = "picocl-evidence ";

/// The most bytes that are read, which is also the limit on saved evidence.
const LONGEST: usize = 16 << 20;

/// How many lines of any other output an error repeats, and how many characters of them.
const LAST_LINES: usize = 3;
const LONGEST_COMPLAINT: usize = 500;

/// Sends the evidence to the caller.
pub fn send(evidence: &Evidence) -> Result<()> {
    let line = format!("\n{MARK}{}\n", serde_json::to_string(evidence)?);
    Ok(io::stdout().write_all(line.as_bytes())?)
}

/// Reads the pipe to its end, and returns the text of the evidence.
pub fn receive(mut pipe: PipeReader, patience: Duration) -> Result<Vec<u8>> {
    let (started, mut printed, mut portion) = (Instant::now(), Vec::new(), vec![0; 1 << 16]);
    loop {
        let left = patience.saturating_sub(started.elapsed());
        ensure!(!left.is_zero(), "it gave no answer within {} s", patience.as_secs());
        let mut streams = [PollFd::new(&pipe, PollFlags::IN)];
        match poll(&mut streams, Timespec::try_from(left).ok().as_ref()) {
            Ok(0) | Err(rustix::io::Errno::INTR) => continue,
            ready => ready?,
        };
        let count = pipe.read(&mut portion)?;
        if count == 0 {
            break;
        }
        printed.extend(&portion[..count]);
        ensure!(printed.len() <= LONGEST, "it printed more than {} MiB", LONGEST >> 20);
    }
    let mut lines = printed.split(|&byte| byte == b'\n');
    if let Some(evidence) = lines.find_map(|line| line.strip_prefix(MARK.as_bytes())) {
        return Ok(evidence.to_vec());
    }
    let lines: Vec<_> = each_line(&printed).collect();
    ensure!(!lines.is_empty(), "it ended without a word");
    bail!("{:.LONGEST_COMPLAINT$}", lines[lines.len().saturating_sub(LAST_LINES)..].join("; "))
}
