//! Uses each part of the core once.

use picocl::{Cl, Device, Format, In, Info, Kernel, Out, Range, Rect, Result, reference::SOURCE};

/// Whether every result was right.
pub fn run(cl: &Cl) -> Result<bool> {
    let device = cl.gpu_or_cpu()?;
    let mut right = device.extensions(&mut [0; 64])?.contains("cl_in_image");
    right &= device.string::<64>(Device::VERSION)?.as_bytes().starts_with(b"OpenCL");
    let context = device.context()?;
    let (queue, other) = (context.profiling_queue()?, context.queue()?);

    let (mut storage, built) = ([0; 64], context.build(SOURCE, c"")?);
    built.log(&mut storage)?;
    // SAFETY: the binary must be trusted, and is our own export.
    let program = unsafe { context.program_from_cache(built.export(&mut storage)?, SOURCE, c"") }?;
    let kernel = program.kernel::<(In<f32>, In<f32>, Out<f32>)>(c"multiply")?;
    let group = kernel.get(Kernel::WORK_GROUP_SIZE)?;
    // SAFETY: the signature matches the source, and work item `i` touches only element `i`.
    let mut multiply = unsafe { kernel.elementwise() };

    let (a, b) = (queue.buffer::<f32>(8)?.shared(&queue)?, queue.buffer_from(&[3.0; 8])?);
    let (mut c, mut frame) = (queue.host_buffer(8)?, queue.pinned(8)?);
    frame.fill(2.0);
    let writing = a.start_write(&other, 0, frame)?;
    let items = Range::from(8).in_groups([group]);
    multiply.run(queue.after([writing.event()])?, items, (&a, &b, &c))?.wait()?.nanos()?;
    right &= *c.start_read(&queue, 0, writing.wait()?)?.wait()? == [6.0; 8];

    c.sub_buffer(&queue, 4..8)?.fill(&queue, 0..2, 1.0)?;
    c.copy_from(&queue, 0, &b, 0..1)?;
    c.map_mut(&queue, 7..8)?.fill(7.0);
    right &= *c.map(&queue, 0..8)? == [3.0, 6.0, 6.0, 6.0, 1.0, 1.0, 6.0, 7.0];

    let (rect, mut pixels) = (Rect::of([2, 2]), [0.0; 4]);
    c.write_rect(&queue, rect, 4, &pixels, 2)?;
    c.copy_rect_from(&queue, [2, 0], 4, &b, rect, 4)?;
    c.copy_rect_from(&queue, [0, 0], 2, &*c.sub_buffer(&queue, 4..8)?, rect, 2)?;
    c.read_rect(&queue, rect, 4, &mut pixels, 2)?;
    queue.image(Format::R_F32, [2, 2])?.write(&queue, rect, &pixels, 2)?;
    c.image(&queue, Format::R_F32, [2, 2], 4)?.read(&queue, rect, &mut pixels, 2)?;
    queue.finish()?;
    Ok(right)
}
