//! The measurements of `diag bench`. Every kernel's output is verified.

#![allow(unsafe_code)]

mod arithmetic;
mod bandwidth;
mod host;
mod sampling;

use super::testing::{self, PATTERN, Stop, Tested, build, needs_extension, skip_unless};
use super::{announce, check};
use picocl::{
    Call, Context, Device, DeviceType, Event, Info, Kernel, Key, Program, Queue, Signature,
};
use picocl_diag_model::run::{self as record, Figure, TestState, Timing};
use std::cell::LazyCell;
use std::ffi::CString;
use std::time::Instant;

/// What the measurements work with.
struct Rig<'cl> {
    queue: Queue<'cl>,
    program: Program<'cl>,
    shape: Shape,
    /// Whether the device's event times can be trusted.
    by_events: bool,
}

/// What a kind of device is likely to be quickest with, and its size.
#[derive(Clone, Copy)]
struct Shape {
    /// Whether it is a CPU that vectorises within a work item. llvmpipe does so across items.
    is_cpu: bool,
    /// Bytes in a CPU's vector register.
    register: usize,
    units: usize,
}

/// One vector width and work-group size.
#[derive(Clone, Copy)]
struct Variant {
    width: usize,
    group: usize,
}

pub fn run(device: Device<'_>, described: &record::Device, wanted: &[String]) {
    let is_wanted = |group: &str| wanted.is_empty() || wanted.iter().any(|name| name == group);
    let context = LazyCell::new(|| -> Tested<_> {
        skip_unless(device.flag(Device::COMPILER_AVAILABLE)?, "no compiler")?;
        Ok(device.context()?)
    });
    let has = |kind: &&arithmetic::Kind| {
        is_wanted(kind.group)
            && kind.extension.is_none_or(|name| needs_extension(described, name).is_ok())
    };
    let rig = LazyCell::new(|| {
        Rig::new(
            context.as_ref().map_err(Clone::clone)?,
            &Vec::from_iter(arithmetic::KINDS.iter().filter(has)),
        )
    });
    let rig = || rig.as_ref().map_err(Stop::clone);
    let measure = |group: &str, key: &str, work: &mut dyn FnMut() -> Tested<Figure>| {
        if is_wanted(group) {
            testing::report(key, || work().map(TestState::Measured));
        }
    };

    measure("build", "build_ms", &mut || host::build_time(context.as_ref().map_err(Clone::clone)?));
    for kind in &arithmetic::KINDS {
        measure(kind.group, kind.key, &mut || {
            kind.extension.map_or(Ok(()), |name| needs_extension(described, name))?;
            arithmetic::measure(rig()?, kind)
        });
    }
    let memory = LazyCell::new(|| bandwidth::allocate(rig()?));
    measure("global", "global_gbps", &mut || {
        bandwidth::global(rig()?, memory.as_ref().map_err(Clone::clone)?)
    });
    measure("multiply", "multiply_gbps", &mut || {
        bandwidth::multiply(rig()?, memory.as_ref().map_err(Clone::clone)?)
    });
    drop(memory);
    let transfers = LazyCell::new(|| host::transfers(rig()?));
    for (index, key) in
        ["write_gbps", "read_gbps", "pinned_write_gbps", "pinned_read_gbps"].into_iter().enumerate()
    {
        measure("transfer", key, &mut || transfers.clone().map(|figures| figures[index].clone()));
    }
    measure("latency", "launch_us", &mut || host::launch_latency(rig()?));
    measure("latency", "round_trip_us", &mut || host::round_trip(rig()?));
}

impl<'cl> Rig<'cl> {
    fn new(context: &Context<'cl>, kinds: &[&arithmetic::Kind]) -> Tested<Self> {
        let device = context.device();
        let floats = device
            .get(Key::<_, u32>::new(opencl_sys::CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT))
            .unwrap_or(4);
        let shape = Shape {
            is_cpu: device.get(Device::TYPE)?.contains(DeviceType::CPU) && floats > 1,
            register: 4 << floats.clamp(4, 16).ilog2(),
            units: device.get(Device::MAX_COMPUTE_UNITS)?.clamp(1, 4096) as usize,
        };
        let instances =
            kinds.iter().map(|kind| kind.instances(shape)).chain([bandwidth::instances(shape)]);
        let source = format!(
            "{PATTERN}#define READS {}\n{}{}",
            bandwidth::READS,
            include_str!("kernels.cl"),
            String::from_iter(instances)
        );
        let queue = context.profiling_queue().or_else(|_| context.queue())?;
        let mut rig = Self { queue, program: build(context, &source)?, shape, by_events: false };
        rig.by_events = host::one_launch(&rig)?.kernel_nanos().is_ok();
        Ok(rig)
    }

    fn kernel<P: Signature>(&self, name: &str) -> Tested<Kernel<'cl, P>> {
        Ok(self.program.kernel(&CString::new(name).expect("kernel names have no NUL"))?)
    }

    /// The variants of the kernels `<stem><width>` that are worth trying and that the device can run.
    fn variants(&self, stem: &str, widths: &[usize], groups: &[usize]) -> Tested<Vec<Variant>> {
        let mut variants = Vec::new();
        for &width in widths {
            let most =
                self.kernel::<()>(&format!("{stem}{width}"))?.get(Kernel::WORK_GROUP_SIZE)?.max(1);
            let mut fitting: Vec<_> =
                groups.iter().map(|&group| group.min(1 << most.ilog2())).collect();
            fitting.dedup();
            variants.extend(fitting.into_iter().map(|group| Variant { width, group }));
        }
        Ok(variants)
    }

    /// Times one command from before it is submitted until it has finished.
    fn time(&self, launch: impl FnOnce() -> picocl::Result<Event<'cl>>) -> Tested<Timing> {
        let (done, elapsed) = announce::as_one(Call::clEnqueueNDRangeKernel, || {
            let started = Instant::now();
            (launch().and_then(Event::wait), started.elapsed())
        });
        Ok(check::timing(self.queue.device(), done?.times(), elapsed))
    }

    /// A command's nanoseconds, by the better clock.
    fn nanos(&self, timing: &Timing) -> f64 {
        timing
            .kernel_nanos()
            .ok()
            .filter(|&nanos| self.by_events && nanos > 0)
            .unwrap_or(timing.host) as f64
    }
}

impl Shape {
    /// The vector widths to try for elements of this size. GPUs gain from wide loads and from fewer
    /// loop tests. A CPU is quickest with a full register, and compiles each variant slowly.
    fn widths(self, element: usize) -> Vec<usize> {
        if self.is_cpu { vec![(self.register / element).clamp(2, 16)] } else { vec![4, 2] }
    }
}

/// The OpenCL C name of a vector type.
fn vector(scalar: &str, width: usize) -> String {
    if width == 1 { scalar.into() } else { format!("{scalar}{width}") }
}

impl std::fmt::Display for Variant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "width {}, groups of {}", self.width, self.group)
    }
}
