//! Every order of dropping objects while their commands are in flight. Each is used once more
//! just before it goes, and each case has a context of its own, so the last reference is real.

use super::memory::{KINDS, Kind, Modelled, PART, image_over};
use super::{Cases, device, program, successor};
use picocl::{Context, Event, Format, Info, Kernel, Queue, Rect, Result};

/// An object's last use, which also drops it.
type Ending<'a> = Box<dyn FnOnce() -> Result<()> + 'a>;

fn dropping<'a>(object: impl Sized + 'a) -> Ending<'a> {
    Box::new(move || {
        drop(object);
        Ok(())
    })
}

fn timing(event: Event<'static>) -> Ending<'static> {
    Box::new(move || {
        // Waiting for an unfinished command would leave nothing in flight for the other objects.
        if event.is_complete()? {
            event.wait()?.times()?;
        }
        Ok(())
    })
}

fn orders(count: usize) -> Vec<Vec<usize>> {
    let Some(last) = count.checked_sub(1) else { return vec![Vec::new()] };
    let mut all = Vec::new();
    for shorter in orders(last) {
        for place in 0..count {
            all.push([&shorter[..place], &[last], &shorter[place..]].concat());
        }
    }
    all
}

fn end_in<const N: usize>(order: &[usize], endings: [Ending<'_>; N]) -> Result<()> {
    let mut endings = endings.map(Some);
    order.iter().try_for_each(|&index| endings[index].take().unwrap()())
}

fn open() -> Result<(Context<'static>, Queue<'static>)> {
    let context = device().context()?;
    let queue = context.profiling_queue()?;
    Ok((context, queue))
}

pub fn sweep(cases: &mut Cases) {
    for (order, kind) in orders(5).iter().zip(KINDS.into_iter().cycle()) {
        cases.run(format!("drop context, queue, program, kernel, {kind:?} as {order:?}"), || {
            let (context, queue) = open()?;
            let (program, buffer) = (program(&context)?, Modelled::new(&queue, kind, 0)?.buffer);
            let mut kernel = successor(&program)?;
            kernel.run(&queue, 16, (&buffer, &*buffer.sub_buffer(&queue, PART..2 * PART)?))?;
            let program: Ending<'_> = Box::new(move || successor(&program).map(drop));
            let kernel: Ending<'_> =
                Box::new(move || kernel.kernel().get(Kernel::WORK_GROUP_SIZE).map(drop));
            end_in(order, [dropping(context), dropping(queue), program, kernel, dropping(buffer)])
        });
        cases.run(format!("drop context, queue, {kind:?}, transfer, pinned as {order:?}"), || {
            let (context, queue) = open()?;
            let (buffer, pinned) =
                (Modelled::new(&queue, kind, 7)?.buffer, queue.pinned::<u32>(9)?);
            let transfer = buffer.start_read(&queue, 0, queue.pinned(2)?)?;
            let transfer: Ending<'_> = Box::new(move || {
                assert_eq!(*transfer.wait()?, [7, 8]);
                Ok(())
            });
            let pinned: Ending<'_> = Box::new(move || {
                assert_eq!(*pinned, [0; 9]);
                Ok(())
            });
            end_in(order, [dropping(context), dropping(queue), dropping(buffer), transfer, pinned])
        });
        cases.run(format!("drop context, two queues, buffer, event as {order:?}"), || {
            let (context, first) = open()?;
            let (second, buffer) =
                (context.queue()?, Modelled::new(&first, Kind::Shared, 0)?.buffer);
            let event = buffer.fill(first.tracked(), 0..PART, 1)?;
            // The first queue is not flushed, as after an early return.
            buffer.copy_from(second.after([&event])?, PART, &buffer, 0..PART)?;
            end_in(
                order,
                [
                    dropping(context),
                    dropping(first),
                    dropping(second),
                    dropping(buffer),
                    timing(event),
                ],
            )
        });
    }

    for (order, kind) in orders(4).iter().zip(KINDS.into_iter().cycle()) {
        cases.run(format!("drop context, queue, {kind:?}, event as {order:?}, then views"), || {
            let (context, queue) = open()?;
            let buffer = Modelled::new(&queue, kind, 0)?.buffer;
            // Nothing uses the views again, so the compiler lets them outlive their parent.
            let (part, _image) =
                (buffer.sub_buffer(&queue, 0..PART)?, image_over(&queue, &buffer)?);
            let event = part.fill(queue.tracked(), 0..PART, 1)?;
            end_in(order, [dropping(context), dropping(queue), dropping(buffer), timing(event)])
        });
        cases.run(format!("drop context, queue, image, event as {order:?}"), || {
            let (context, queue) = open()?;
            let image = queue.image(Format::RGBA_U8, [4, 4])?;
            let event = image.write(queue.tracked(), Rect::of([1, 1]), &[[1; 4]], 1)?;
            end_in(order, [dropping(context), dropping(queue), dropping(image), timing(event)])
        });
    }

    for count in 1..=6 {
        cases.run(format!("drop a shared buffer whose parts {count} queues are using"), || {
            let (context, first) = open()?;
            let mut kernel = successor(&program(&context)?)?;
            let queues = (0..count).map(|_| context.queue()).collect::<Result<Vec<_>>>()?;
            let buffer = first.buffer::<u32>(1 << 20)?.shared(&first)?;
            for (index, queue) in queues.iter().enumerate() {
                let part = buffer.sub_buffer(&first, index << 17..(index + 1) << 17)?;
                kernel.run(queue, part.len(), (&part, &part))?;
                part.fill(queue, 0..part.len(), 1)?;
            }
            drop(buffer);
            queues.iter().try_for_each(Queue::finish)
        });
    }

    for (order, kind) in orders(3).iter().flat_map(|order| KINDS.map(|kind| (order, kind))) {
        if kind == Kind::Shared {
            continue;
        }
        cases.run(format!("drop context, queue, {kind:?} still mapped as {order:?}"), || {
            let (context, queue) = open()?;
            let mut buffer = Modelled::new(&queue, kind, 0)?.buffer;
            buffer.map(&queue, 0..PART)?;
            std::mem::forget(buffer.map_mut(&queue, 0..PART)?);
            end_in(order, [dropping(context), dropping(queue), dropping(buffer)])
        });
    }
}
