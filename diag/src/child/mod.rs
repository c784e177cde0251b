//! The child process: the only code that enters a driver or a loader.

mod announce;
mod bench;
mod build;
mod channel;
mod check;
mod dispatch;
mod entry;
mod failure;
mod properties;
#[cfg(unix)]
mod stand_in;
mod survey;
#[cfg(windows)]
pub mod sweeper;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod testing;
mod thorough;
#[cfg(unix)]
mod warden;

use crate::probe::protocol::{EXITING, Job, Message, Task};
use crate::probe::record::{self, Outcome};
use crate::probe::selector::Selector;
use anyhow::Result;
use channel::{send, step};
use picocl::{Device, Platform};

/// Takes a job from the parent and does it.
pub fn main() -> Result<()> {
    let job = system::start()?;
    let mut index = 0;
    let visited = entry::for_each_platform(&job, &mut |platform, record| {
        visit(&job, index, platform, record);
        index += 1;
    });
    if let Err(refusal) = visited {
        send(&Message::Refused(refusal));
    }
    send(&Message::Finished);
    step(EXITING);
    Ok(())
}

fn visit(job: &Job, index: usize, platform: Platform<'_>, record: record::Platform) {
    let devices = survey::report(job, platform, record).unwrap_or_default();
    for (place, (device, described)) in devices.iter().enumerate() {
        let is_chosen =
            |selector: &Selector| selector.matches(job.first_platform + index, place, described);
        if job.devices.is_empty() || job.devices.iter().any(is_chosen) {
            send(&Message::Begin(place));
            work(&job.task, *device, described);
        }
    }
}

fn work(task: &Task, device: Device<'_>, described: &record::Device) {
    match task {
        Task::List => {}
        Task::Check | Task::Thorough => {
            send(&Message::Outcome(Outcome::Interrupted));
            let outcome = check::run(device);
            let go_on = *task == Task::Thorough && matches!(outcome, Outcome::Passed(_));
            send(&Message::Outcome(outcome));
            if go_on {
                thorough::run(device, described);
            }
        }
        Task::Info(filters) => {
            send(&Message::Answers(properties::of_device(device, described, filters)))
        }
        Task::Build(source) => send(&Message::Built(build::run(device, described, source))),
        Task::Bench(wanted) => bench::run(device, described, wanted),
    }
}
