//! Stands in for a camera.

use crate::pipeline::{Shot, UNIT_GAIN};
use async_channel::{Receiver, Sender};

/// Fills each empty shot that it is sent, until it has sent `frames` or the other side has gone.
pub fn run(width: usize, frames: usize, empty: Receiver<Shot>, filled: Sender<Shot>) {
    for number in 0..frames {
        let Ok(mut shot) = empty.recv_blocking() else { return };
        draw(&mut shot.nv12, width, number);
        // A camera's exposure control would choose this.
        shot.gain = UNIT_GAIN - 32 + (number % 8) as u16 * 16;
        if filled.send_blocking(shot).is_err() {
            return;
        }
    }
}

/// Draws a moving pattern in both planes, with gentle slopes and sharp edges.
fn draw(nv12: &mut [u8], width: usize, number: usize) {
    for (y, row) in nv12.chunks_exact_mut(width).enumerate() {
        for (x, byte) in row.iter_mut().enumerate() {
            *byte = ((x + number * 5) ^ (y * 3)) as u8;
        }
    }
}
