//! Stored views, shared mappings, limited access, and creating memory while a kernel runs.

use super::memory::{PART, image_over};
use super::{Cases, device, program, successor};
use picocl::{Access, Error, Format, Out, Rect};

pub fn sweep(cases: &mut Cases) {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        cases.run(format!("stored views dropped in the order {order:?}"), || {
            let context = device().context()?;
            let (queue, mut kernel) = (context.queue()?, successor(&program(&context)?)?);
            let whole = queue.buffer::<u32>(3 * PART)?.into_view();
            let part = whole.sub_buffer(&queue, PART..3 * PART)?;
            let inner = part.sub_buffer(&queue, PART..2 * PART)?;
            let (mut views, ones) =
                ([whole, part, inner].map(Some), queue.buffer_from(&[1; PART])?);
            for index in order {
                let (view, mut found) = (views[index].take().unwrap(), [0; PART]);
                kernel.run(&queue, PART, (&ones, &view))?;
                view.read(&queue, 0, &mut found)?;
                assert_eq!(found, [2; PART]);
                kernel.run(&queue, PART, (&ones, &view))?;
            }
            Ok(())
        });
    }
    cases.run("an image outlives its buffer", || {
        let queue = device().context()?.queue()?;
        let whole = queue.buffer_from(&[0x0707_0707u32; PART])?.into_view();
        if image_over(&queue, &whole)?.is_some() {
            let image = whole.image(&queue, Format::RGBA_U8, [8, 4], PART / 4)?;
            drop(whole);
            let mut pixel = [[0; 4]];
            image.read(&queue, Rect::of([1, 1]), &mut pixel, 1)?;
            assert_eq!(pixel, [[7; 4]]);
        }
        Ok(())
    });
    cases.run("mapping a shared buffer waits for other queues", || {
        let context = device().context()?;
        let (queue, other) = (context.queue()?, context.queue()?);
        let mut kernel = successor(&program(&context)?)?;
        let mut buffer = queue.buffer::<u32>(PART)?.shared(&queue)?;
        for _ in 0..20 {
            kernel.run(&other, PART, (&buffer, &buffer))?;
        }
        assert_eq!(*buffer.map(&queue, 0..PART)?, [20; PART]);
        let part = buffer.sub_buffer(&queue, 0..PART)?;
        for _ in 0..20 {
            kernel.run(&other, PART, (&part, &part))?;
        }
        std::mem::forget(part);
        buffer.map_mut(&queue, 0..PART)?.iter_mut().for_each(|element| *element += 1);
        assert_eq!(buffer.start_read(&other, 0, vec![0; PART])?.wait()?, [41; PART]);
        Ok(())
    });
    cases.run("read-only and write-only buffers", || {
        let context = device().context()?;
        let (queue, mut kernel) = (context.queue()?, successor(&program(&context)?)?);
        let input = queue.buffer_from_with(Access::ReadOnly, &[4; PART])?;
        let output = queue.buffer_with(Access::WriteOnly, PART)?;
        kernel.run(&queue, PART, (&input, &output))?;
        let frame: Box<[u32]> = Box::new([0; PART]);
        assert_eq!(*output.start_read(&queue, 0, frame)?.wait()?, [5; PART]);
        let part = input.sub_buffer(&queue, 0..PART)?;
        assert_eq!(kernel.run(&queue, PART, (&input, &part)), Err(Error::Access));
        assert_eq!(kernel.run(&queue, PART, (&output, &output)), Err(Error::Access));
        Ok(())
    });
    cases.run("creating memory does not wait for a kernel", || {
        let source = "kernel void slow(global uint *out, uint turns) {
            uint x = 1;
            for (uint i = 0; i < turns; i++) x = x * x + i;
            *out = x;
        }";
        let context = device().context()?;
        let queue = context.queue()?;
        let mut slow = context.build(source, c"")?.kernel::<(Out<u32>, u32)>(c"slow")?;
        let out = queue.buffer_from(&[0])?;
        // Waiting for the queue would end the kernel every time, however long that is.
        let outran_one = (10..32).any(|power| {
            // SAFETY: the signature matches, and the one work item writes one element.
            let running = unsafe { slow.launch(queue.tracked(), 1, (&out, 1 << power)) }.unwrap();
            let (buffer, mut host) =
                (queue.buffer::<u32>(PART).unwrap(), queue.host_buffer::<u8>(7).unwrap());
            let mut frame = queue.pinned::<u32>(PART).unwrap();
            let is_running = !running.is_complete().unwrap();
            assert_eq!(*frame, [0; PART]);
            frame.fill(9);
            assert_eq!(*buffer.start_read(&queue, 0, frame).unwrap().wait().unwrap(), [0; PART]);
            assert_eq!(*host.map(&queue, 0..7).unwrap(), [0u8; 7]);
            is_running
        });
        assert!(outran_one);
        Ok(())
    });
}
