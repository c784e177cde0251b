//! Sizing work to the device, picking the quickest variant, and sampling until a figure is stable.

use super::Variant;
use crate::child::testing::Tested;
use picocl_diag_model::run::Figure;
use std::time::{Duration, Instant};

/// How long a launch should take: far above the clock's error, far below a display's watchdog.
pub const TARGET_NANOS: f64 = 6e6;

/// How long to keep sampling a figure that will not settle.
const PATIENCE: Duration = Duration::from_millis(120);

/// The spread at which a figure counts as stable.
const STABLE: f64 = 0.005;

/// The longest that a launch is made, whatever it costs to start one.
pub const LONGEST_NANOS: f64 = 2e8;

/// Grows an amount of work from 1 until it adds about `target` nanoseconds to a launch, and far
/// more than the launch itself costs; or until it is `most`.
pub fn calibrate(
    target: f64,
    most: usize,
    mut run: impl FnMut(usize) -> Tested<f64>,
) -> Tested<usize> {
    // A driver may compile at the first launch of a size, or as llvmpipe does, at every one.
    let least = run(1)?.min(run(1)?);
    let target = target.max(LONGEST_NANOS.min(least * 20.0));
    let (mut amount, mut added) = (1, least.min(target / 4.0));
    while amount < most && added < target / 2.0 {
        amount = most.min((amount as f64 * (target / added.max(1.0)).min(16.0)) as usize);
        added = run(amount)? - least;
        if added >= target / 2.0 {
            added = added.min(run(amount)? - least);
        }
    }
    Ok(amount)
}

/// The variant with the highest rate, each taken as the better of two tries.
pub fn best(variants: &[Variant], mut rate: impl FnMut(Variant) -> Tested<f64>) -> Tested<Variant> {
    if let [only] = variants {
        return Ok(*only);
    }
    let mut best = (f64::MIN, variants[0]);
    for &variant in variants {
        let rate = rate(variant)?.max(rate(variant)?);
        if rate > best.0 {
            best = (rate, variant);
        }
    }
    Ok(best.1)
}

/// Takes at least `least` samples, then more until they agree or patience ends.
pub fn figure(
    least: usize,
    settings: String,
    by_events: bool,
    mut sample: impl FnMut() -> Tested<f64>,
) -> Tested<Figure> {
    let (started, mut values) = (Instant::now(), Vec::new());
    loop {
        values.push(sample()?);
        values.sort_by(f64::total_cmp);
        let quartile = |quarters: usize| values[((values.len() - 1) * quarters + 2) / 4];
        let (median, samples) = (quartile(2), values.len());
        let spread = if median > 0.0 { (quartile(3) - quartile(1)) / median } else { 0.0 };
        let is_settled = samples >= least && (spread <= STABLE || samples >= 4 * least);
        if is_settled || (samples >= 3 && started.elapsed() > PATIENCE) {
            return Ok(Figure { median, spread, samples, by_events, settings, launch: None });
        }
    }
}
