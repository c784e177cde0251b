//! The sizes of the pipeline's data.

use std::ops::Range;

/// How many times smaller each side of the thumbnail is. `kernels.cl` has the same number.
pub const SHRINK: usize = 4;
/// The histogram has a bin for each value of a byte.
pub const BINS: usize = 256;
/// How many weighted sums are taken of each column of edges.
pub const FEATURES: usize = 12;

/// Sizes are a width and a height. Ranges are places in the summary, which holds all that the host
/// wants of a frame, so that one transfer brings it back.
#[derive(Clone, Debug)]
pub struct Layout {
    pub frame: [usize; 2],
    pub thumbnail: [usize; 2],
    pub histogram: Range<usize>,
    pub row_sums: Range<usize>,
    pub features: Range<usize>,
}

impl Layout {
    /// Each part of the summary starts on a multiple of the device's `alignment_in_bits`.
    pub fn new(frame: [u16; 2], alignment_in_bits: u32) -> Self {
        let frame = frame.map(usize::from);
        let [width, height] = frame.map(|side| side.div_ceil(SHRINK));
        let after = |previous: &Range<usize>, len: usize| {
            let start = previous.end.next_multiple_of((alignment_in_bits / 32).max(1) as usize);
            start..start + len
        };
        let histogram = 0..BINS;
        let row_sums = after(&histogram, height);
        let features = after(&row_sums, FEATURES * width);
        Self { frame, thumbnail: [width, height], histogram, row_sums, features }
    }

    pub fn frame_pixels(&self) -> usize {
        self.frame[0] * self.frame[1]
    }

    pub fn nv12_bytes(&self) -> usize {
        self.frame_pixels() / 2 * 3
    }

    pub fn thumbnail_pixels(&self) -> usize {
        self.thumbnail[0] * self.thumbnail[1]
    }

    pub fn summary_len(&self) -> usize {
        self.features.end
    }

    /// Stands in for a trained matrix. It has `FEATURES` rows, and a column for each row of edges.
    pub fn weights(&self) -> Vec<u8> {
        (0..FEATURES * self.thumbnail[1]).map(|index| (index * 7 % 31) as u8).collect()
    }
}
