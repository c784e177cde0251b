//! Tests of buffers and images.

use super::{Bench, N};
use crate::child::testing::{Tested, compare, pattern, read};
use picocl::{Buffer, Device, Elementwise, Format, Image2d, Info, Out, Program, Rect};
use std::time::{Duration, Instant};

/// The kernel that writes the address pattern, with some bits flipped.
pub fn stamp<'cl>(program: &Program<'cl>) -> Tested<Elementwise<'cl, (Out<u32>, u32)>> {
    // SAFETY: the signature matches the source, and work item `i` writes only element `i`.
    Ok(unsafe { program.kernel(c"stamp")?.elementwise() })
}

pub fn map(bench: &Bench<'_, '_>) -> Tested {
    let (queue, part) = (bench.queue, 256..700);
    let mut buffer = bench.patterned()?;
    stamp(bench.program)?.run(queue, N, (&buffer, 1))?;
    let mut mapped = buffer.map_mut(queue, part.clone())?;
    compare(&mapped, part.start, |index| pattern(index) ^ 1)?;
    mapped.fill(7);
    mapped.unmap()?;
    compare(&read(queue, &buffer, N)?, 0, |index| {
        if part.contains(&index) { 7 } else { pattern(index) ^ 1 }
    })
}

pub fn copy(bench: &Bench<'_, '_>) -> Tested {
    let (from, to) = (bench.patterned()?, bench.patterned()?);
    to.copy_from(bench.queue, 3, &from, 500..1001)?;
    compare(&read(bench.queue, &to, N)?, 0, |index| {
        pattern(if (3..504).contains(&index) { index + 497 } else { index })
    })
}

pub fn sub_buffers(bench: &Bench<'_, '_>) -> Tested {
    let queue = bench.queue;
    let start = (queue.device().get(Device::MEM_BASE_ADDR_ALIGN)? as usize / 32).clamp(1, 1 << 20);
    let (part, len) = (start..start + N, start + N + 9);
    let parent = queue.buffer_from(&vec![5; len])?;
    stamp(bench.program)?
        .run(queue.tracked(), N, (&*parent.sub_buffer(queue, part.clone())?, 2))?
        .wait()?;
    compare(&read(queue, &parent, len)?, 0, |index| {
        if part.contains(&index) { pattern(index - start) ^ 2 } else { 5 }
    })
}

pub fn images(bench: &Bench<'_, '_>) -> Tested {
    const WIDTH: usize = 32;
    const HEIGHT: usize = 20;
    let queue = bench.queue;
    let (from, to) = (
        queue.image(Format::RGBA_U8, [WIDTH, HEIGHT])?,
        queue.image(Format::RGBA_U8, [HEIGHT, WIDTH])?,
    );
    let mut pixels: Vec<_> =
        (0..WIDTH * HEIGHT).map(|index| pattern(index).to_le_bytes()).collect();
    from.write(queue, Rect::of(from.size()), &pixels, WIDTH)?;
    let mut kernel = bench.program.kernel::<(Image2d<[u8; 4]>, Image2d<[u8; 4]>)>(c"transpose")?;
    // SAFETY: the signature matches, and the images have the range's size, one of them transposed.
    unsafe { kernel.launch(queue, [WIDTH, HEIGHT], (&from, &to)) }?;
    to.read(queue, Rect::of(to.size()), &mut pixels, HEIGHT)?;
    compare(&pixels, 0, |index| pattern(index % HEIGHT * WIDTH + index / HEIGHT).to_be_bytes())
}

/// Writes a pattern and its complement, which shows stuck bits and addresses that alias. It takes up
/// to an eighth of the memory and 512 MiB, and less where that would be slow.
pub fn address_pattern(bench: &Bench<'_, '_>) -> Tested {
    const QUICK: Duration = Duration::from_millis(60);
    let (device, mut stamp) = (bench.queue.device(), stamp(bench.program)?);
    let bytes = (device.get(Device::GLOBAL_MEM_SIZE)? / 8)
        .min(device.get(Device::MAX_MEM_ALLOC_SIZE)?)
        .min(512 << 20);
    let most = (bytes as usize / 4 / N).max(1) * N;
    // The first launch may compile, which says nothing about the device's speed.
    stamp.run(bench.queue.tracked(), N, (&bench.patterned()?, 0))?.wait()?;
    let mut len = most.min(16 * N);
    loop {
        let (buffer, mut quickest) = (bench.queue.buffer(len)?, Duration::MAX);
        for salt in [0, !0] {
            let started = Instant::now();
            stamp.run(bench.queue, len, (&buffer, salt))?;
            verify(bench, &buffer, salt)?;
            quickest = quickest.min(started.elapsed());
        }
        if len == most || quickest > QUICK {
            return Ok(());
        }
        len = most.min(len * 8);
    }
}

fn verify<'cl>(bench: &Bench<'_, 'cl>, buffer: &Buffer<'cl, u32>, salt: u32) -> Tested {
    let mut chunk = vec![0; buffer.len().min(1 << 20)];
    for start in (0..buffer.len()).step_by(chunk.len()) {
        chunk.truncate(buffer.len() - start);
        buffer.read(bench.queue, start, &mut chunk)?;
        compare(&chunk, start, |index| pattern(index) ^ salt)?;
    }
    Ok(())
}
