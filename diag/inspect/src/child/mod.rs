//! The child process: the only code that enters a driver or a loader.
//!
//! The *probe* is the process that loads the library. On Unix it runs under a *warden*, which cleans
//! up after it. On Windows a job object and one *sweeper* for all probes do that.

mod announce;
mod bench;
mod build;
mod channel;
mod check;
mod dispatch;
mod entry;
mod failure;
mod properties;
mod query;
#[cfg(unix)]
mod stand_in;
mod survey;
#[cfg(windows)]
mod sweeper;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
mod testing;
mod thorough;
#[cfg(unix)]
mod warden;

pub use thorough::built_ins;

#[cfg(target_os = "linux")]
pub use system::file_holding;

use crate::protocol::{CHILD_FLAG, Message, Order};
use anyhow::{Context, Result};
use channel::send;
use picocl::{Device, Platform};
use picocl_diag_model::job::{Selector, Task};
use picocl_diag_model::run::{self as record, Outcome, Step};

/// Whether an inspection started this process. If so, the program has only to call [`child_main`].
pub fn is_child() -> bool {
    role().is_some()
}

/// Does the work that an inspection started this process for.
pub fn child_main() -> Result<()> {
    let work = role().context("this process is not a child")?;
    work()
}

/// The work that the first argument asks for.
fn role() -> Option<fn() -> Result<()>> {
    match std::env::args_os().nth(1)?.to_str()? {
        CHILD_FLAG => Some(probe),
        #[cfg(windows)]
        crate::os::SWEEPER_FLAG => Some(sweeper::main),
        _ => None,
    }
}

/// Takes an order from the parent, and does its job.
fn probe() -> Result<()> {
    let order = system::start()?;
    let mut index = 0;
    let visited = entry::for_each_platform(&order.job, &mut |platform, record| {
        visit(&order, index, platform, record);
        index += 1;
    });
    if let Err(refusal) = visited {
        send(&Message::Refused(refusal));
    }
    send(&Message::Finished);
    send(&Message::Step(Step::exiting()));
    Ok(())
}

/// Reports platform number `index` of the library, and does the task on its chosen devices.
fn visit(order: &Order, index: usize, platform: Platform<'_>, record: record::Platform) {
    let (job, origin) = (&order.job, record.origin.clone());
    let devices = survey::report(order, platform, record);
    for (place, (device, described)) in devices.iter().enumerate() {
        let is_chosen = |selector: &Selector| {
            selector.matches(job.first_platform + index, origin.as_ref(), place, described)
        };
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
        Task::BuiltIns(names) => built_ins::run(device, described, names),
        Task::Info(filters) => {
            send(&Message::Answers(properties::of_device(device, described, filters)))
        }
        Task::Build(source) => send(&Message::Built(build::run(device, described, source))),
        Task::Bench(wanted) => bench::run(device, described, wanted),
    }
}
