//! What the library must not do to the process that holds it: leave work running, or let threads
//! into a driver that cannot take them.

use opencl_sys::CL_PLATFORM_VERSION;
use picocl::{Call, In, Out, Result, reference};
use picocl_tests::{Fake, Machine, json, real, run};
use std::time::Instant;

#[test]
fn the_last_holder_of_a_queue_waits_for_its_commands() -> Result<()> {
    let fake = Fake::new(json!({}));
    let cl = fake.cl();
    let queue = cl.gpu_or_cpu()?.context()?.queue()?;
    let pinned = queue.pinned::<u8>(1)?;
    drop(queue);
    assert_eq!(fake.calls(Call::clFinish), 1);
    // Its unmapping is a command too.
    drop(pinned);
    assert_eq!((fake.calls(Call::clFinish), fake.live_objects()), (2, 0));
    Ok(())
}

/// PoCL compiles a kernel for its group size on a thread of its own, after the launch returns.
#[test]
#[ignore = "needs PoCL"]
fn returning_just_after_a_launch_leaves_nothing_running() -> Result<()> {
    const CHILD: &str = "PICOCL_TEST_ALONE";
    if std::env::var_os(CHILD).is_none() {
        for driver in [real::pocl(), real::pocl7()] {
            // A new machine has a cold cache.
            let mut machine = Machine::new();
            machine.set(CHILD, "1").set("PICOCL_TEST_DRIVER", driver);
            machine.set("ASAN_OPTIONS", std::env::var_os("ASAN_OPTIONS").unwrap_or_default());
            let mut child = machine.command(std::env::current_exe().unwrap());
            assert!(run(child.args(["returning_just_after", "--ignored"])).contains("1 passed"));
        }
        return Ok(());
    }
    let context = real::in_process().gpu_or_cpu()?.context()?;
    let (queue, program) = (context.queue()?, context.build(reference::SOURCE, c"")?);
    let kernel = program.kernel::<(In<f32>, In<f32>, Out<f32>)>(c"multiply")?;
    let buffer = queue.buffer_from(&[2.0; 64])?;
    // SAFETY: the signature matches the source, and work item `i` touches only element `i`.
    let mut multiply = unsafe { kernel.elementwise() };
    let launch = multiply.run(queue.tracked(), 64, (&buffer, &buffer, &buffer))?;
    drop(queue);
    assert!(launch.is_complete()?);
    Ok(())
}

#[test]
fn calls_to_an_opencl_1_0_platform_take_turns() -> Result<()> {
    const PAUSE: u128 = 40;
    let fake = Fake::new(json!({
        "answers": { CL_PLATFORM_VERSION.to_string(): { "text": "OpenCL 1.0 old" } },
        "faults": [{ "at": "clEnqueueNDRangeKernel", "do": { "sleep": PAUSE as u64 } }],
    }));
    let cl = fake.cl();
    let device = cl.gpu_or_cpu()?;
    let context = device.context()?;
    let (queue, program) = (context.queue()?, context.build("", c"")?);
    let start = Instant::now();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| reference::check(context.device()).unwrap());
            scope.spawn(|| {
                // SAFETY: the kernel must stay in bounds, and the fake driver runs nothing for it.
                unsafe { program.kernel::<()>(c"k").unwrap().launch(&queue, 1, ()) }.unwrap()
            });
        }
    });
    assert!(start.elapsed().as_millis() >= 8 * PAUSE);
    device.context()?.queue()?.finish()
}
