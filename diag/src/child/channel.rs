//! The child's line to the parent, which is neither stdout nor stderr: drivers print on those.

use crate::probe::protocol::Message;
use std::fs::File;
use std::io::Write;
use std::sync::OnceLock;

static CHANNEL: OnceLock<File> = OnceLock::new();

pub fn open(channel: File) {
    CHANNEL.get_or_init(|| channel);
    super::failure::report_panics();
}

/// Whether this process is a child.
pub fn is_open() -> bool {
    CHANNEL.get().is_some()
}

pub fn send(message: &Message) {
    // The first newline ends any half line that a killed probe left.
    let line = format!("\n{}\n", serde_json::to_string(message).expect("messages are plain data"));
    send_line(&line);
}

/// Sends a message that is already encoded, which takes no memory.
pub fn send_line(line: &str) {
    let mut channel = CHANNEL.get().expect("the channel is opened first");
    if channel.write_all(line.as_bytes()).is_err() {
        // Either the parent is gone, or the driver closed descriptors that are not its own.
        std::process::exit(2);
    }
}

/// Tells the parent what runs next, which also restarts its deadline.
pub fn step(name: &str) {
    send(&Message::Step(name.into()));
}
