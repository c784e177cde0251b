//! The child's line to the parent, which is neither stdout nor stderr: drivers print on those.

use crate::protocol::Message;
use picocl_diag_model::run::Step;
use std::fs::File;
use std::io::{self, Write};
use std::sync::OnceLock;

static CHANNEL: OnceLock<File> = OnceLock::new();

pub fn open(channel: File) {
    CHANNEL.get_or_init(|| channel);
}

/// Whether this process is a child.
pub fn is_open() -> bool {
    CHANNEL.get().is_some()
}

/// The descriptor that messages are written to.
#[cfg(unix)]
pub fn descriptor() -> std::os::fd::RawFd {
    std::os::fd::AsRawFd::as_raw_fd(CHANNEL.get().expect("the channel is opened first"))
}

/// Sends a message, or ends the process if that is impossible.
pub fn send(message: &Message) {
    if try_send(message).is_err() {
        // Either the parent is gone, or the driver closed descriptors that are not its own.
        std::process::exit(2);
    }
}

/// Sends a message, for a process that has to clean up even if the parent is gone.
pub fn try_send(message: &Message) -> io::Result<()> {
    // The first newline ends any half line that a killed probe left.
    send_line(&format!("\n{}\n", serde_json::to_string(message).expect("messages are plain data")))
}

/// Sends a message that is already encoded, which takes no memory.
pub fn send_line(line: &str) -> io::Result<()> {
    CHANNEL.get().expect("the channel is opened first").write_all(line.as_bytes())
}

/// Tells the parent what runs next, which also restarts its deadline.
pub fn step(name: &str) {
    send(&Message::Step(Step(name.into())));
}
