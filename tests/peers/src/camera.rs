//! What the `camera_*` programs share. `camera.c` does the same.
//!
//! Usage: `camera_* WIDTH HEIGHT FRAMES`. A program draws one picture, processes it a few times to
//! warm up, and then times `FRAMES` more, each with a new gain. It prints the nanoseconds that a frame
//! took, a checksum of the summaries of the warm-up and of the last frame, and the device.

#[path = "../../../core/examples/camera/layout.rs"]
pub mod layout;

use layout::Layout;
use std::{mem::MaybeUninit, ops::Range, time::Instant};

/// How many frames are not timed. They have each gain once.
const WARM_UP: usize = 8;

/// One run's settings, clock and checksum.
pub struct Run {
    pub size: [u16; 2],
    frames: usize,
    checksum: u32,
    start: Instant,
}

impl Run {
    /// Reads the arguments, and makes the semaphore ready.
    pub fn start() -> Self {
        const USAGE: &str = "the arguments are WIDTH HEIGHT FRAMES";
        let word = |index| std::env::args().nth(index).expect(USAGE);
        let size = [1, 2].map(|index| word(index).parse().expect(USAGE));
        // SAFETY: the semaphore must not be in use yet, and a program starts one run.
        assert_eq!(unsafe { libc::sem_init((&raw mut ENDED).cast(), 0, 0) }, 0);
        Self { size, frames: word(3).parse().expect(USAGE), checksum: 0, start: Instant::now() }
    }

    /// Draws the picture.
    pub fn draw(&self, nv12: &mut [u8]) {
        let width = usize::from(self.size[0]);
        for (index, byte) in nv12.iter_mut().enumerate() {
            *byte = ((index % width) ^ (index / width * 3)) as u8;
        }
    }

    /// The numbers of all frames to process.
    pub fn frames(&self) -> Range<usize> {
        0..WARM_UP + self.frames
    }

    /// Takes note of a processed frame.
    #[inline(always)]
    pub fn note(&mut self, number: usize, layout: &Layout, summary: &[u32]) {
        if number < WARM_UP {
            self.add_summary(layout, summary);
            self.start = Instant::now();
        }
    }

    /// Stops the clock, and gives the nanoseconds for each frame and the checksum.
    pub fn finish(mut self, layout: &Layout, summary: &[u32]) -> String {
        let nanoseconds = self.start.elapsed().as_nanos() / self.frames as u128;
        self.add_summary(layout, summary);
        format!("{nanoseconds} {:08x}", self.checksum)
    }

    fn add_summary(&mut self, layout: &Layout, summary: &[u32]) {
        for part in [&layout.histogram, &layout.row_sums, &layout.features] {
            for &value in &summary[part.clone()] {
                self.checksum = self.checksum.wrapping_mul(31).wrapping_add(value);
            }
        }
    }
}

/// The gain of a frame.
#[inline(always)]
pub fn gain(number: usize) -> u16 {
    224 + (number % 8) as u16 * 16
}

/// Stands in for an event loop's descriptor, and is the same in each program.
static mut ENDED: MaybeUninit<libc::sem_t> = MaybeUninit::uninit();

/// Ends one [`sleep`], from any thread. It needs a [`Run`] to have started.
#[inline(always)]
pub fn wake() {
    // SAFETY: the semaphore must be initialised, which `Run::start` did.
    unsafe { libc::sem_post((&raw mut ENDED).cast()) };
}

/// Sleeps until [`wake`] has been called.
#[inline(always)]
pub fn sleep() {
    // SAFETY: the semaphore must be initialised, which `Run::start` did.
    while unsafe { libc::sem_wait((&raw mut ENDED).cast()) } != 0 {}
}
