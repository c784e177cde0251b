//! The same stages on the CPU, to check the device's results.

use crate::Result;
use crate::kernels::Rgba;
use crate::layout::{BINS, Layout, SHRINK};
use crate::pipeline::{Intermediates, Shot};
use std::fmt::Debug;

/// Fails at the first stage whose result differs in any element.
pub fn check(layout: &Layout, shot: &Shot, found: &Intermediates) -> Result<()> {
    let rgb = nv12_to_rgb(&shot.nv12, layout.frame, shot.gain);
    compare("nv12_to_rgb", &found.rgb, &rgb)?;
    let thumbnail = resize(&rgb, layout.frame);
    compare("resize", &found.thumbnail, &thumbnail)?;
    let edges = sobel(&thumbnail, layout.thumbnail);
    compare("sobel", &found.edges, &edges)?;
    compare("histogram", &shot.summary[layout.histogram.clone()], &histogram(&edges))?;
    let row_sums = sum_rows(&edges, layout.thumbnail[0]);
    compare("sum_rows", &shot.summary[layout.row_sums.clone()], &row_sums)?;
    let features = multiply(&layout.weights(), &edges, layout.thumbnail);
    compare("multiply", &shot.summary[layout.features.clone()], &features)
}

fn compare<T: PartialEq + Debug>(stage: &str, found: &[T], expected: &[T]) -> Result<()> {
    assert_eq!(found.len(), expected.len());
    for (index, (found, expected)) in found.iter().zip(expected).enumerate() {
        if found != expected {
            return Err(format!("{stage}: element {index} is {found:?}, not {expected:?}").into());
        }
    }
    Ok(())
}

fn nv12_to_rgb(nv12: &[u8], [width, height]: [usize; 2], gain: u16) -> Vec<Rgba> {
    let (lumas, chromas) = nv12.split_at(width * height);
    let mut rgb = Vec::new();
    for y in 0..height {
        for x in 0..width {
            let luma = 298 * ((i32::from(lumas[y * width + x]) - 16) * i32::from(gain) / 256) + 128;
            let chroma = &chromas[y / 2 * width + x / 2 * 2..];
            let (u, v) = (i32::from(chroma[0]) - 128, i32::from(chroma[1]) - 128);
            let byte = |colour: i32| ((luma + colour) / 256).clamp(0, 255) as u8;
            rgb.push([byte(409 * v), byte(-100 * u - 208 * v), byte(516 * u), 255]);
        }
    }
    rgb
}

fn resize(rgb: &[Rgba], [width, _]: [usize; 2]) -> Vec<Rgba> {
    let mut thumbnail = Vec::new();
    for band in rgb.chunks(SHRINK * width) {
        for left in (0..width).step_by(SHRINK) {
            let right = (left + SHRINK).min(width);
            let block: Vec<_> = band.chunks(width).flat_map(|row| &row[left..right]).collect();
            thumbnail.push(std::array::from_fn(|channel| {
                let sum: usize = block.iter().map(|pixel| usize::from(pixel[channel])).sum();
                (sum / block.len()) as u8
            }));
        }
    }
    thumbnail
}

fn sobel(thumbnail: &[Rgba], [width, height]: [usize; 2]) -> Vec<u8> {
    let grey = |x: usize, y: usize| {
        let [red, green, blue, _] = thumbnail[y * width + x].map(i32::from);
        (red + 2 * green + blue) / 4
    };
    let mut edges = Vec::new();
    for y in 0..height {
        for x in 0..width {
            let (left, right) = (x.saturating_sub(1), (x + 1).min(width - 1));
            let (above, below) = (y.saturating_sub(1), (y + 1).min(height - 1));
            let column = |x| grey(x, above) + 2 * grey(x, y) + grey(x, below);
            let row = |y| grey(left, y) + 2 * grey(x, y) + grey(right, y);
            let (across, down) = (column(right) - column(left), row(below) - row(above));
            edges.push(((across.abs() + down.abs()) / 8) as u8);
        }
    }
    edges
}

fn histogram(edges: &[u8]) -> [u32; BINS] {
    let mut bins = [0; BINS];
    for &edge in edges {
        bins[usize::from(edge)] += 1;
    }
    bins
}

fn sum_rows(edges: &[u8], width: usize) -> Vec<u32> {
    edges.chunks(width).map(|row| row.iter().copied().map(u32::from).sum()).collect()
}

fn multiply(a: &[u8], b: &[u8], [columns, depth]: [usize; 2]) -> Vec<u32> {
    let mut product = Vec::new();
    for row in a.chunks(depth) {
        for column in 0..columns {
            let terms = (0..depth).map(|i| u32::from(row[i]) * u32::from(b[i * columns + column]));
            product.push(terms.sum());
        }
    }
    product
}
