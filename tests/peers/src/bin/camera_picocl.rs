//! The camera example's own pipeline, under an executor that only sleeps and polls.

#[path = "../../../../core/examples/camera/kernels.rs"]
mod kernels;
#[allow(dead_code, reason = "only the example reads the intermediate results")]
#[path = "../../../../core/examples/camera/pipeline.rs"]
mod pipeline;

use peers::camera::{self, Run, layout};
use picocl::{Cl, Device, Info, StaticCl};
use pipeline::Pipeline;
use std::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

static CL: StaticCl = StaticCl::new();

fn main() -> Result<()> {
    let mut run = Run::start();
    let device = CL.get_or_try_init(Cl::load)?.gpu_or_cpu()?;
    let mut pipeline = Pipeline::new(device, run.size)?;
    let mut shot = pipeline.shot()?;
    run.draw(&mut shot.nv12);
    block_on(async {
        for number in run.frames() {
            shot.gain = camera::gain(number);
            shot = pipeline.process(shot).await?;
            run.note(number, pipeline.layout(), &shot.summary);
        }
        let result = run.finish(pipeline.layout(), &shot.summary);
        println!("{result} {}", device.string::<256>(Device::NAME)?);
        Ok(())
    })
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    static TABLE: RawWakerVTable = RawWakerVTable::new(
        |data| RawWaker::new(data, &TABLE),
        |_| camera::wake(),
        |_| camera::wake(),
        |_| (),
    );
    // SAFETY: the table's functions must suit any thread, and they use only the static semaphore.
    let waker = unsafe { Waker::new(std::ptr::null(), &TABLE) };
    let mut future = std::pin::pin!(future);
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(result) => return result,
            Poll::Pending => camera::sleep(),
        }
    }
}
