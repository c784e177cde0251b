//! A camera pipeline of six kernels. One thread captures frames into pinned memory. The other
//! awaits them and the device in an event loop, and checks every stage against the CPU.
//!
//! Usage: `camera [WIDTH HEIGHT [FRAMES]]`

mod capture;
mod kernels;
mod layout;
mod pipeline;
mod reference;

use async_channel::{Receiver, Sender};
use picocl::{Cl, Device, Info, StaticCl};
use pipeline::{Pipeline, Shot};
use std::process::ExitCode;

/// A box keeps each error's detail, such as a build's log or which argument is too short.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Every object borrows the `Cl`, so with this one they are all `'static`.
static CL: StaticCl = StaticCl::new();

/// The camera fills one shot while the device works on the other.
const SHOTS: usize = 2;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let ([width, height], frames) = arguments().ok_or(
        "usage: camera [WIDTH HEIGHT [FRAMES]], where each side is even and from 2 to 65534",
    )?;
    let device = CL.get_or_try_init(Cl::load)?.gpu_or_cpu()?;
    let mut pipeline = Pipeline::new(device, [width, height])?;

    let (to_camera, empty) = async_channel::bounded(SHOTS);
    let (filled, from_camera) = async_channel::bounded(SHOTS);
    for _ in 0..SHOTS {
        to_camera.send_blocking(pipeline.shot()?)?;
    }
    let checked = std::thread::scope(|scope| {
        scope.spawn(|| capture::run(width.into(), frames, empty, filled));
        pollster::block_on(serve(&mut pipeline, from_camera, to_camera))
    })?;

    let name = device.string::<256>(Device::NAME)?;
    println!("{checked} frames of {width} x {height} match the CPU at every stage, on {name}");
    Ok(())
}

/// Processes and checks frames until the camera stops, and gives their number. Any executor can
/// run this beside its other tasks.
async fn serve(
    pipeline: &mut Pipeline,
    from_camera: Receiver<Shot>,
    to_camera: Sender<Shot>,
) -> Result<usize> {
    let mut checked = 0;
    while let Ok(shot) = from_camera.recv().await {
        let shot = pipeline.process(shot).await?;
        // An application would use `shot.summary` here, and leave the rest on the device.
        let intermediates = pipeline.intermediates().await?;
        reference::check(pipeline.layout(), &shot, &intermediates)?;
        checked += 1;
        // A camera that has sent its last frame takes no more shots, and this one is dropped.
        to_camera.send(shot).await.ok();
    }
    Ok(checked)
}

/// The size of a frame and the number of frames, if they are valid.
fn arguments() -> Option<([u16; 2], usize)> {
    let words: Vec<String> = std::env::args().skip(1).collect();
    let (size, frames): ([u16; 2], usize) = match words.as_slice() {
        [] => ([640, 480], 10),
        [width, height] => ([width.parse().ok()?, height.parse().ok()?], 10),
        [width, height, frames] => {
            ([width.parse().ok()?, height.parse().ok()?], frames.parse().ok()?)
        }
        _ => return None,
    };
    // NV12 has one colour for each block of 2 by 2 pixels.
    size.iter().all(|side| *side > 0 && side.is_multiple_of(2)).then_some((size, frames))
}
