//! Which queue may use what, old drivers, and what is released. On the fake driver.

use opencl_sys::CL_PLATFORM_VERSION;
use picocl::ffi::CL_EVENT_COMMAND_EXECUTION_STATUS;
use picocl::*;
use picocl_tests::{Fake, answers, fault, json};

fn open(cl: &Cl) -> (Context<'_>, Queue<'_>) {
    let context = cl.gpu_or_cpu().unwrap().context().unwrap();
    let queue = context.queue().unwrap();
    (context, queue)
}

#[test]
fn types_cross_threads_as_the_specification_allows() {
    fn send<T: Send>() {}
    fn shared<T: Send + Sync>() {}
    fn error<T: Copy + std::error::Error + Send + Sync>() {}
    shared::<(
        Cl,
        Platform,
        Device,
        Context,
        Queue,
        Program,
        Buffer<u8>,
        Image<u8>,
        Event,
        Pinned<u8>,
        MappingMut<u8>,
    )>();
    send::<(Kernel<(In<u8>,)>, Transfer<Pinned<u8>>)>();
    error::<Error>();
    error::<reference::Failure>();

    let fake = Fake::new(json!({}));
    let cl = fake.cl();
    let device = cl.gpu_or_cpu().unwrap();
    std::thread::scope(|scope| {
        (0..4).for_each(|_| {
            _ = scope.spawn(|| {
                assert_eq!(
                    device.context().unwrap().queue().unwrap().pinned::<u8>(9).unwrap().len(),
                    9
                )
            })
        })
    });
    assert_eq!(fake.live_objects(), 0);
}

#[test]
fn listings_take_turns() {
    let cl = Fake::new(fault("clGetDeviceIDs", json!({ "sleep": 25 }))).cl();
    let start = std::time::Instant::now();
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(|| cl.gpu_or_cpu().unwrap())));
    assert!(start.elapsed().as_millis() >= 4 * 25);
}

#[test]
fn objects_of_another_queue_or_context_are_refused() -> Result<()> {
    let (ours, theirs) = (Fake::new(json!({})).cl(), Fake::new(json!({})).cl());
    let ((context, queue), (_, foreign)) = (open(&ours), open(&theirs));
    let (sibling, buffer) = (context.queue()?, queue.buffer::<u8>(4)?);
    assert_eq!(buffer.write(&sibling, 0, &[1]), Err(Error::NotShared));

    let mut buffer = buffer.shared(&queue)?;
    let event = buffer.write(sibling.tracked(), 0, &[1])?;
    assert_eq!(buffer.write(&foreign, 0, &[1]), Err(Error::Foreign));
    assert_eq!(buffer.map(&foreign, 0..1).unwrap_err(), Error::Foreign);
    assert_eq!(foreign.after([&event]).unwrap_err(), Error::Foreign);
    assert_eq!(queue.after([&event; 17]).unwrap_err(), Error::TooSmall { needed: 17 });

    let mut kernel = context.build("", c"")?.kernel::<(In<u8>,)>(c"k")?;
    // SAFETY: the kernel must stay in bounds, and the fake driver runs nothing for this one.
    unsafe {
        assert_eq!(kernel.launch(&foreign, 1, (&foreign.buffer(4)?,)), Err(Error::Foreign));
        assert_eq!(kernel.launch(&queue, 1, (&foreign.buffer(4)?,)), Err(Error::Foreign));
    }
    Ok(())
}

#[test]
fn an_opencl_1_1_driver_works_and_newer_functions_are_errors() -> Result<()> {
    let fake = Fake::new(answers(&[(CL_PLATFORM_VERSION, json!({ "text": "OpenCL 1.1 old" }))]));
    let cl = fake.cl();
    reference::check(cl.gpu_or_cpu()?).unwrap();
    let (context, queue) = open(&cl);
    let mut buffer = queue.buffer::<u32>(3)?;
    assert_eq!(*buffer.map(&queue, 0..3)?, [0; 3]);
    queue.image(Format::R8, [2, 2])?;
    assert_eq!(fake.calls(Call::clCreateImage2D), 1);
    assert_eq!(buffer.fill(&queue, 0..1, 1), Err(Error::Missing(Call::clEnqueueFillBuffer)));
    assert_eq!(
        context.build("", c"")?.kernel_names(&mut [0; 64]).err(),
        Some(Error::Missing(Call::clGetProgramInfo))
    );
    // SAFETY: there are no properties, and the module never reaches the driver.
    unsafe {
        assert_eq!(
            context.queue_with(&[]).unwrap_err(),
            Error::Missing(Call::clCreateCommandQueueWithProperties)
        );
        assert_eq!(
            context.program_from_il(&[]).unwrap_err(),
            Error::Missing(Call::clCreateProgramWithIL)
        );
    }
    Ok(())
}

#[test]
fn a_transfer_gives_its_frame_back_only_when_the_driver_is_done_with_it() {
    let start = |script| {
        let fake = Fake::new(script);
        let cl = fake.cl();
        let (_, queue) = open(&cl);
        let transfer =
            queue.buffer_from(&[1u8]).unwrap().start_read(&queue, 0, queue.pinned(1).unwrap());
        let got_it_back = transfer
            .map_or_else(|rejected| rejected.frame.is_some(), |transfer| transfer.wait().is_ok());
        drop(queue);
        // A leaked frame keeps its buffer and its queue.
        (got_it_back, fake.live_objects())
    };
    assert_eq!(start(json!({})), (true, 0));
    assert_eq!(start(fault("clEnqueueReadBuffer", json!({ "fail": -5 }))), (true, 0));
    assert_eq!(start(fault("clEnqueueReadBuffer", "null")), (false, 2));
    assert_eq!(start(fault("clGetEventInfo", json!({ "fail": -5 }))), (false, 2));
    let mut unfinished = fault("clWaitForEvents", json!({ "fail": -5 }));
    unfinished["answers"][CL_EVENT_COMMAND_EXECUTION_STATUS.to_string()] = json!({ "u32": 1 });
    assert_eq!(start(unfinished), (false, 2));
}
