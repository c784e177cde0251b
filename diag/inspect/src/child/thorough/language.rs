//! Tests of the kernel language.

use super::{Bench, N};
use crate::child::testing::{Stop, Tested, compare, pattern};
use picocl::{Device, Info, Kernel, Range};
use picocl_diag_model::run::TestState;

fn patterns() -> Vec<u32> {
    (0..N).map(pattern).collect()
}

pub fn vectors(bench: &Bench<'_, '_>) -> Tested {
    // SAFETY: each work item touches one `uint4` of each buffer, and there are `N / 4`.
    let found = unsafe { bench.apply(c"vectors", N / 4, &patterns(), N) }?;
    compare(&found, 0, |index| {
        let bytes = pattern(index ^ 3).to_ne_bytes().map(|byte| byte.saturating_add(100));
        u32::from_ne_bytes(bytes)
            .wrapping_add(3 * (pattern(index) >> 16) + 3 * (pattern(index) & 0xFFFF))
    })
}

pub fn range_2d(bench: &Bench<'_, '_>) -> Tested {
    const WIDTH: usize = 40;
    const HEIGHT: usize = 23;
    // SAFETY: the kernel reads one element, and writes one for each work item.
    let found = unsafe { bench.apply(c"range_2d", [WIDTH, HEIGHT], &[1u32], WIDTH * HEIGHT) }?;
    compare(&found, 0, |index| {
        1 + ((index % WIDTH) | (index / WIDTH) << 8 | HEIGHT << 16 | 2 << 24) as u32
    })
}

pub fn local_memory(bench: &Bench<'_, '_>) -> Tested {
    let most = bench.program.kernel::<()>(c"pass_on")?.get(Kernel::WORK_GROUP_SIZE)?;
    let group = 1 << most.clamp(1, 64).ilog2();
    // SAFETY: each work item touches its own element, and a group fits the kernel's 64.
    let found =
        unsafe { bench.apply(c"pass_on", Range::from(N).in_groups([group]), &patterns(), N) }?;
    compare(&found, 0, |index| pattern(index - index % group + (index + 3) % group).wrapping_add(3))
}

pub fn atomics(bench: &Bench<'_, '_>) -> Tested {
    // SAFETY: each work item reads its own element, and writes within the first 16.
    let found = unsafe { bench.apply(c"tally", N, &patterns(), 16) }?;
    let mut expected = [0u32; 16];
    for x in patterns() {
        expected[x as usize % 13] += 1;
        (expected[13], expected[14], expected[15]) =
            (expected[13].wrapping_add(x), expected[14].max(x), expected[15] ^ x);
    }
    compare(&found, 0, |index| expected[index])
}

/// Division and subtraction of doubles are correctly rounded.
pub fn fp64(bench: &Bench<'_, '_>) -> Tested {
    let input: Vec<_> = (0..N).map(|index| f64::from(pattern(index + 1)) + 0.1).collect();
    // SAFETY: each work item touches its own element and the first.
    let found = unsafe { bench.apply(c"doubles", N, &input, N) }?;
    compare(&found, 0, |index| input[index] / 3.0 - input[0])
}

/// Every result is a whole number below 2,048, and so exact in any rounding mode.
pub fn fp16(bench: &Bench<'_, '_>) -> Tested {
    let input: Vec<_> = (0..N).map(|index| (index % 88) as f32 - 44.0).collect();
    // SAFETY: each work item touches its own element.
    let found = unsafe { bench.apply(c"halves", N, &input, N) }?;
    compare(&found, 0, |index| input[index] * input[index] + input[index])
}

/// A built-in, its exact value, and the ULPs that the full and the embedded profile allow it.
type Function = (&'static str, fn(f64) -> f64, [f64; 2]);

const FUNCTIONS: [Function; 6] = [
    ("sin", libm::sin, [4.0, 4.0]),
    ("exp", libm::exp, [3.0, 4.0]),
    ("log", libm::log, [3.0, 4.0]),
    ("sqrt", f64::sqrt, [3.0, 4.0]),
    ("reciprocal", f64::recip, [2.5, 3.0]),
    ("pow", |x| libm::pow(x, 1.5), [16.0, 16.0]),
];

pub fn math(bench: &Bench<'_, '_>) -> Tested {
    let is_embedded = bench.queue.device().string::<64>(Device::PROFILE)?.starts_with("EMBEDDED");
    let input: Vec<_> = (0..N).map(|index| 0.013 + index as f32 * 0.0391).collect();
    // SAFETY: each work item reads its own element, and writes its own six.
    let found: Vec<f32> = unsafe { bench.apply(c"functions", N, &input, N * FUNCTIONS.len()) }?;
    for (index, (row, &x)) in found.chunks(FUNCTIONS.len()).zip(&input).enumerate() {
        for (&found, (name, function, bounds)) in row.iter().zip(FUNCTIONS) {
            let (exact, allowed) = (function(x.into()), bounds[usize::from(is_embedded)]);
            let ulps = (f64::from(found) - exact).abs()
                / libm::exp2(libm::log2(exact.abs()).floor() - 23.0);
            if ulps > allowed || ulps.is_nan() {
                let what = format!(
                    "element {index}: {name}({x}) is {found}, {ulps:.1} ULP from {exact}, where {allowed} are allowed"
                );
                return Err(Stop(TestState::Wrong(what)));
            }
        }
    }
    Ok(())
}
