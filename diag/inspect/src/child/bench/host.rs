//! What the host waits for: builds, launches and transfers.

use super::{Rig, sampling};
use crate::child::announce;
use crate::child::testing::{Tested, build, compare, pattern, read, skip_unless};
use picocl::{Buffer, Call, Context, Device, Elementwise, Info, Out, reference};
use picocl_diag_model::run::{Figure, Timing};
use std::time::Instant;

/// The most bytes in one transfer.
const LARGEST_TRANSFER: u64 = 256 << 20;

/// Bytes in OpenCL's largest type, to which drivers align buffers.
const ALIGNMENT: usize = 128;

/// Nanoseconds that `work`, which makes `call`, takes on the host.
fn timed(call: Call, work: impl FnOnce() -> picocl::Result<()>) -> Tested<f64> {
    announce::as_one(call, || {
        let started = Instant::now();
        work()?;
        Ok(started.elapsed().as_nanos() as f64)
    })
}

/// There is only one first build, so it has one sample.
pub fn build_time(context: &Context<'_>) -> Tested<Figure> {
    let started = Instant::now();
    build(context, reference::SOURCE)?;
    let median = started.elapsed().as_secs_f64() * 1e3;
    Ok(Figure {
        median,
        spread: 0.0,
        samples: 1,
        by_events: false,
        settings: "the reference kernel, no cache".into(),
        launch: None,
    })
}

/// A kernel of one work item that stores a count, which shows that the last launch ran.
struct Marker<'r, 'cl> {
    rig: &'r Rig<'cl>,
    kernel: Elementwise<'cl, (Out<u32>, u32)>,
    out: Buffer<'cl, u32>,
    count: u32,
}

impl<'r, 'cl> Marker<'r, 'cl> {
    /// Launches it once, because the first launch may compile.
    fn new(rig: &'r Rig<'cl>) -> Tested<Self> {
        // SAFETY: the signature matches the source, and work item `i` writes only element `i`.
        let kernel = unsafe { rig.kernel("mark")?.elementwise() };
        let mut marker = Self { rig, kernel, out: rig.queue.buffer_from(&[0])?, count: 0 };
        marker.launch()?;
        Ok(marker)
    }

    fn launch(&mut self) -> Tested<Timing> {
        self.count += 1;
        self.rig.time(|| self.kernel.run(self.rig.queue.tracked(), 1, (&self.out, self.count)))
    }

    fn measure(mut self, by_events: bool, nanos: impl Fn(Timing) -> u64) -> Tested<Figure> {
        let figure = sampling::figure(50, "one work item".into(), by_events, || {
            Ok(nanos(self.launch()?) as f64 / 1e3)
        })?;
        compare(&read(&self.rig.queue, &self.out, 1)?, 0, |_| self.count)?;
        Ok(figure)
    }
}

pub fn one_launch(rig: &Rig<'_>) -> Tested<Timing> {
    Marker::new(rig)?.launch()
}

/// From the kernel's being queued until it starts.
pub fn launch_latency(rig: &Rig<'_>) -> Tested<Figure> {
    skip_unless(rig.by_events, "the device's event times cannot be trusted")?;
    Marker::new(rig)?.measure(true, |timing| {
        timing.stamps.map_or(0, |[queued, _, start, _]| start.saturating_sub(queued))
    })
}

/// From before the launch until the host knows that the kernel is done.
pub fn round_trip(rig: &Rig<'_>) -> Tested<Figure> {
    Marker::new(rig)?.measure(false, |timing| timing.host)
}

/// Writes and reads from ordinary memory, then from pinned memory.
pub fn transfers(rig: &Rig<'_>) -> Tested<Vec<Figure>> {
    let (queue, device) = (&rig.queue, rig.queue.device());
    let bytes = LARGEST_TRANSFER
        .min(device.get(Device::GLOBAL_MEM_SIZE)? / 16)
        .min(device.get(Device::MAX_MEM_ALLOC_SIZE)?);
    let len = (bytes as usize / 4).max(1);
    let buffer = queue.buffer::<u32>(len)?;
    let both_ways = |host: &mut [u32], salt: u32| -> Tested<[Figure; 2]> {
        let bytes = size_of_val(host);
        let figure = |sample: &mut dyn FnMut() -> Tested<f64>| {
            sampling::figure(3, format!("{} MB", bytes.div_ceil(1_000_000)), false, || {
                Ok(bytes as f64 / sample()?)
            })
        };
        host.iter_mut().enumerate().for_each(|(index, element)| *element = pattern(index) ^ salt);
        let write = figure(&mut || {
            timed(Call::clEnqueueWriteBuffer, || {
                buffer.write(queue, 0, host).and_then(|()| queue.finish())
            })
        })?;
        host.fill(0);
        let read =
            figure(&mut || timed(Call::clEnqueueReadBuffer, || buffer.read(queue, 0, host)))?;
        compare(host, 0, |index| pattern(index) ^ salt)?;
        Ok([write, read])
    };
    // For a GPU, ordinary memory is several times slower, so less of it takes as long. A CPU copies
    // at full speed only what is too large for its caches, and is aligned as its own buffers are.
    let ordinary_len = if rig.shape.is_cpu { len } else { len.div_ceil(4) };
    let mut memory = vec![0; ordinary_len + ALIGNMENT / 4];
    let start = memory.as_ptr().align_offset(ALIGNMENT);
    let ordinary = both_ways(&mut memory[start..][..ordinary_len], 1)?;
    drop(memory);
    Ok([ordinary, both_ways(&mut queue.pinned(len)?, 2)?].concat())
}
