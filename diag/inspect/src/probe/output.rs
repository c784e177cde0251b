//! Keeping a bounded record of what a child prints.

use picocl_diag_model::text;
use std::collections::VecDeque;

/// Bytes kept from the start of the output, and as many from its end.
const KEPT: usize = 2048;

/// The start and the end of an output.
#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
}

impl Capture {
    /// Takes the next bytes.
    pub fn keep(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(KEPT);
        self.tail.drain(..excess);
        self.dropped += excess as u64;
    }

    /// The printable lines.
    pub fn lines(self) -> Vec<String> {
        let Self { mut head, tail, dropped } = self;
        if dropped > 0 {
            head.extend(format!("\n[{dropped} bytes left out]\n").bytes());
        }
        head.extend(tail);
        text::lines(&head)
    }
}
