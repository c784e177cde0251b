//! Clones, zeroing that fails, frames and errors. On the fake driver.

use opencl_sys::CL_EVENT_COMMAND_EXECUTION_STATUS;
use picocl::*;
use picocl_tests::{Fake, answers, fault, json};

#[test]
fn a_static_is_filled_once_and_not_by_a_failure() -> Result<()> {
    static CL: StaticCl = StaticCl::new();
    assert_eq!(CL.get_or_try_init(|| Err(Error::NoDevice)).err(), Some(Error::NoDevice));
    assert!(CL.get().is_none());
    let fake = Fake::new(json!({}));
    let cl = CL.get_or_try_init(|| Ok::<_, Error>(fake.cl()))?;
    assert!(std::ptr::eq(cl, CL.get_or_try_init(|| Err(Error::NoDevice))?));
    let queue: Queue<'static> = cl.gpu_or_cpu()?.context()?.clone().queue()?;
    let (buffer, clone) = (queue.buffer::<u8>(4)?, queue.clone());
    drop(queue);
    std::thread::spawn(move || buffer.write(&clone, 0, &[1])).join().unwrap()?;
    assert_eq!(fake.live_objects(), 0);
    Ok(())
}

#[test]
fn a_clone_that_the_driver_refuses_leaks_the_queue_and_works() -> Result<()> {
    let fake = Fake::new(fault("clRetainCommandQueue", json!({ "fail": -5 })));
    let cl = fake.cl();
    let clone = cl.gpu_or_cpu()?.context()?.queue()?.clone();
    clone.finish()?;
    drop(clone);
    assert_eq!(fake.calls(Call::clReleaseCommandQueue), 0);
    Ok(())
}

#[test]
fn memory_whose_zeroing_failed_is_never_shown() -> Result<()> {
    let failed = json!({ "u32": -5i32 as u32 });
    let cl = Fake::new(answers(&[(CL_EVENT_COMMAND_EXECUTION_STATUS, failed)])).cl();
    let queue = cl.gpu_or_cpu()?.context()?.queue()?;
    let (mut buffer, other) = (queue.buffer::<u8>(4)?, queue.buffer_from(&[1u8; 4])?);
    let aborted = Some(Error::Aborted(Status(-5)));
    assert_eq!(buffer.read(&queue, 0, &mut [0]).err(), aborted);
    assert_eq!(buffer.read_rect(&queue, Rect::of([1, 1]), 1, &mut [0], 1).err(), aborted);
    assert_eq!(buffer.start_read(&queue, 0, vec![0]).err().map(Error::from), aborted);
    assert_eq!(other.copy_from(&queue, 0, &buffer, 0..4).err(), aborted);
    assert_eq!(buffer.sub_buffer(&queue, 0..4).err(), aborted);
    assert_eq!(buffer.map(&queue, 0..4).err(), aborted);
    assert_eq!(buffer.shared(&queue).err(), aborted);
    Ok(())
}

#[test]
#[allow(clippy::result_large_err, reason = "the frame in the error is what is tested")]
fn a_rejected_borrowed_frame_becomes_any_error() -> Result<()> {
    type Boxed = Box<dyn std::error::Error>;
    type Sendable = Box<dyn std::error::Error + Send + Sync>;
    let cl = Fake::new(json!({})).cl();
    let queue = cl.gpu_or_cpu()?.context()?.queue()?;
    let buffer = queue.buffer::<u8>(4)?;
    let start = || buffer.start_read(&queue, 1, queue.pinned(4).unwrap()).map(drop);
    let boxed = || -> Result<(), Boxed> { Ok(start()?) };
    let sendable = || -> Result<(), Sendable> { Ok(start()?) };
    let any = || -> anyhow::Result<()> { Ok(start()?) };
    assert_eq!(boxed().unwrap_err().downcast_ref(), Some(&Error::OutOfRange));
    assert_eq!(sendable().unwrap_err().downcast_ref(), Some(&Error::OutOfRange));
    assert_eq!(any().unwrap_err().downcast_ref(), Some(&Error::OutOfRange));
    Ok(())
}

#[test]
fn each_refusal_has_its_own_variant() -> Result<()> {
    let fake = Fake::new(json!({}));
    let cl = fake.cl();
    let context = cl.gpu_or_cpu()?.context()?;
    let queue = context.queue()?;
    let mut buffer = queue.buffer::<u8>(4)?.shared(&queue)?;
    assert_eq!(buffer.write(&queue, 0, &[]), Err(Error::Empty));
    assert_eq!(buffer.write_rect(&queue, Rect::of([1, 0]), 1, &[1], 1), Err(Error::Empty));
    assert_eq!(buffer.write(&queue, 4, &[1]), Err(Error::OutOfRange));
    assert_eq!(queue.buffer::<u32>(usize::MAX).err(), Some(Error::Overflow));
    for _ in 0..4 {
        buffer.write(&context.queue()?, 0, &[1])?;
    }
    assert_eq!(buffer.map(&queue, 0..4).err(), Some(Error::TooManyQueues));
    drop((buffer, queue, context));
    assert_eq!(fake.live_objects(), 0);
    Ok(())
}
