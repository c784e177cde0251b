//! Awaiting a command on a driver whose callbacks come late.

use picocl::ffi::{CL_DEVICE_VENDOR_ID, CL_EVENT_COMMAND_EXECUTION_STATUS};
use picocl::{Call, Result};
use picocl_tests::{Fake, answers, json};
use std::task::{Context, Waker};

/// How often a command that never ends is polled until its future asks for a callback.
fn polls_until_callback(vendor: u32) -> Result<usize> {
    let fake = Fake::new(answers(&[
        (CL_DEVICE_VENDOR_ID, json!({ "u32": vendor })),
        (CL_EVENT_COMMAND_EXECUTION_STATUS, json!({ "u32": 1 })),
    ]));
    let cl = fake.cl();
    let queue = cl.gpu_or_cpu()?.context()?.queue()?;
    let mut future = std::pin::pin!(queue.marker()?.into_future());
    let mut polls = 0;
    while fake.calls(Call::clSetEventCallback) == 0 {
        assert!(future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        polls += 1;
    }
    assert_eq!(fake.calls(Call::clFlush), 1);
    Ok(polls)
}

#[test]
#[ignore = "its quarter of a million polls take minutes under an emulator"]
fn only_on_nvidia_does_a_future_poll_before_it_sleeps() -> Result<()> {
    assert_eq!(polls_until_callback(0x8086)?, 1);
    assert_eq!(polls_until_callback(0x10de)?, (1 << 18) + 1);
    Ok(())
}
