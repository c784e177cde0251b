//! Kernels that stream through global memory.

use super::sampling::{self, LONGEST_NANOS};
use super::{Rig, Shape, Variant, vector};
use crate::child::testing::{Stop, Tested, compare, pattern, read};
use picocl::{Buffer, Device, In, Info, Key, Out, Range};
use picocl_diag_model::run::{Figure, TestState};

/// Vectors that each work item of the global kernel reads.
pub const READS: usize = 128;

/// Work is sized in blocks of this many elements, which every variant's groups divide.
const BLOCK: usize = 1 << 17;

pub fn instances(shape: Shape) -> String {
    let both = |width| {
        let (integers, floats) = (vector("uint", width), vector("float", width));
        format!(
            "GLOBAL(global_{width}, {integers}, {width})\nMULTIPLY(multiply_{width}, {floats}, {width})\n"
        )
    };
    shape.widths(4).into_iter().map(both).collect()
}

/// A buffer far larger than the caches, where a quarter of the memory allows that.
pub fn allocate<'cl>(rig: &Rig<'cl>) -> Tested<Buffer<'cl, u32>> {
    let device = rig.queue.device();
    let memory = device.get(Device::GLOBAL_MEM_SIZE)?;
    let cache =
        device.get(Key::<_, u64>::new(opencl_sys::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE)).unwrap_or(0);
    // GPUs report only their smallest cache, and have the bandwidth to need a long pass anyway.
    let wanted = if rig.shape.is_cpu { cache.saturating_mul(8) } else { memory / 16 }
        .clamp(512 << 20, 4 << 30);
    let bytes = wanted
        .min(memory / 4)
        .min(device.get(Device::MAX_MEM_ALLOC_SIZE)?)
        .min(usize::MAX as u64 / 8);
    // An odd count keeps the streams of one kernel out of each other's memory banks.
    Ok(rig.queue.buffer((((bytes as usize / 4 / BLOCK).max(4) - 1) | 1) * BLOCK)?)
}

fn variants(rig: &Rig<'_>, stem: &str, cpu_groups: &[usize]) -> Tested<Vec<Variant>> {
    rig.variants(
        stem,
        &rig.shape.widths(4),
        if rig.shape.is_cpu { cpu_groups } else { &[256, 128] },
    )
}

fn settings(variant: Variant, bytes: usize) -> String {
    format!("{variant}, {} MB", bytes.div_ceil(1_000_000))
}

pub fn global<'cl>(rig: &Rig<'cl>, data: &Buffer<'cl, u32>) -> Tested<Figure> {
    let (queue, variants) = (&rig.queue, variants(rig, "global_", &[1, 8])?);
    // SAFETY: the signature matches the source, and work item `i` writes only element `i`.
    let mut number = unsafe { rig.kernel::<(Out<u32>,)>("number")?.elementwise() };
    let number =
        |blocks| Ok(rig.nanos(&rig.time(|| number.run(queue.tracked(), blocks * BLOCK, (data,)))?));
    let len = sampling::calibrate(LONGEST_NANOS, data.len() / BLOCK, number)? * BLOCK;

    let items = |variant: Variant| len / READS / variant.width;
    let out = queue.buffer::<u32>(variants.iter().copied().map(items).max().unwrap_or(1))?;
    let rate = |variant: Variant| {
        let mut kernel = rig.kernel::<(In<u32>, Out<u32>)>(&format!("global_{}", variant.width))?;
        let range = Range::from(items(variant)).in_groups([variant.group]);
        // SAFETY: the signature matches; the items read `len` elements in all and write one each.
        let timing = rig.time(|| unsafe { kernel.launch(queue.tracked(), range, (data, &out)) })?;
        Ok((len + items(variant)) as f64 * 4.0 / rig.nanos(&timing))
    };
    let variant = sampling::best(&variants, rate)?;
    let figure = sampling::figure(5, settings(variant, len * 4), rig.by_events, || rate(variant))?;

    // The pattern is linear, so the sum of some elements is the pattern of the sum of their indices.
    let (width, group) = (variant.width as u64, variant.group as u64);
    let (reads, below) = (READS as u64, |count: u64| count * (count - 1) / 2);
    compare(&read(queue, &out, items(variant))?, 0, |item| {
        let (steps, first) =
            (reads / 8, item as u64 / group * group * (reads / 8) + item as u64 % group);
        let vectors = reads * first
            + 8 * group * below(steps)
            + steps * steps * items(variant) as u64 * below(8);
        pattern((width * width * vectors + reads * below(width)) as usize)
    })?;
    Ok(figure)
}

/// `c[i] = a[i] * b[i]`, counting the 12 bytes that each element moves.
pub fn multiply<'cl>(rig: &Rig<'cl>, data: &Buffer<'cl, u32>) -> Tested<Figure> {
    let (queue, variants) = (&rig.queue, variants(rig, "multiply_", &[256])?);
    let stride = data.len() / 3 / BLOCK * BLOCK;
    let mut factors = rig.kernel::<(Out<u32>, u32)>("factors")?;
    let mut reset = |len: usize| {
        // SAFETY: the signature matches, and the kernel stays within three strides.
        Ok(rig.nanos(
            &rig.time(|| unsafe { factors.launch(queue.tracked(), len, (data, stride as u32)) })?,
        ))
    };
    let len =
        sampling::calibrate(LONGEST_NANOS, stride / BLOCK, |blocks| reset(blocks * BLOCK))? * BLOCK;

    let launch = |variant: Variant| {
        let mut kernel = rig.kernel::<(Out<u32>, u32)>(&format!("multiply_{}", variant.width))?;
        let range = Range::from(len / variant.width).in_groups([variant.group]);
        // SAFETY: the signature matches, and the kernel stays within three strides.
        rig.time(|| unsafe { kernel.launch(queue.tracked(), range, (data, stride as u32)) })
    };
    let rate = |variant| Ok(len as f64 * 12.0 / rig.nanos(&launch(variant)?));
    let variant = sampling::best(&variants, rate)?;
    // Only the chosen variant's own products may count.
    reset(len)?;
    let figure = sampling::figure(5, settings(variant, len * 12), rig.by_events, || rate(variant))?;
    let figure = Figure { launch: Some(launch(variant)?), ..figure };

    let verdict = queue.buffer_from(&[0u32; 2])?;
    // SAFETY: the signature matches, and the kernel stays within three strides and two verdicts.
    unsafe {
        rig.kernel::<(In<u32>, u32, Out<u32>)>("products")?.launch(
            queue,
            len,
            (data, stride as u32, &verdict),
        )
    }?;
    match read(queue, &verdict, 2)?[..] {
        [1, 0] => Ok(figure),
        [1, wrong] => {
            Err(Stop(TestState::Wrong(format!("element {} is not the product", wrong - 1))))
        }
        _ => Err(Stop(TestState::Wrong("the kernel that checks the products did not run".into()))),
    }
}
